"""The `wattsieve` command."""

import importlib
import sys

import typer

from wattsieve.cli.terminal import text_only, visible
from wattsieve.core.errors import InputError

# Each is a module beside this one, with a function of the same name.
_COMMANDS = (
    "demo", "inspect", "train", "adapt", "disaggregate", "evaluate", "rules", "discover", "report", "live", "fleet",
    "reproduce",
)  # fmt: skip

app = typer.Typer(
    help="Split one electricity meter's readings into what each appliance used.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _name in _COMMANDS:
    # Only the command itself is filtered, so Typer's help keeps its colours.
    app.command(_name)(text_only()(getattr(importlib.import_module(f"wattsieve.cli.{_name}"), _name)))


def main() -> None:
    try:
        app(prog_name="wattsieve")
    except InputError as error:
        print(f"error: {visible(str(error))}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("error: there is not enough memory. Read less at once, with --start, --end or --period.", file=sys.stderr)
        sys.exit(2)
