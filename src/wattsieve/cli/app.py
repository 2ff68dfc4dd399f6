"""The `wattsieve` command."""

import atexit
import gc
import importlib
import sys
from typing import Annotated

import typer

from wattsieve.cli.terminal import text_only, visible
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message

# Each is a module beside this one, with a function of the same name.
_COMMANDS = (
    "demo", "inspect", "train", "adapt", "disaggregate", "evaluate", "rules", "explain", "discover", "report", "live",
    "fleet", "serve", "reproduce", "benchmark",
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


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"wattsieve {version('wattsieve')}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Options that come before a command."""


def main() -> None:
    """Run the command line. Bad input prints one line and exits with status 2."""
    # Collecting Numba's and pandas' objects on the way out takes a quarter of a small command's time.
    atexit.register(gc.freeze)
    try:
        app(prog_name="wattsieve")
    except InputError as error:
        print(f"error: {visible(str(error))}", file=sys.stderr)
        sys.exit(2)
    except MemoryError:
        print("error:", Message("out_of_memory"), file=sys.stderr)
        sys.exit(2)
