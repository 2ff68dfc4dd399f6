"""Results go to stdout; notes and progress go to stderr. Users' text is never read as markup."""

import json
import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from wattsieve.cli.terminal import text_only, unfiltered, visible
from wattsieve.core.messages import Message
from wattsieve.core.progress import listening


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(result: dict[str, Any]) -> None:
    """Print `result` as JSON, with null for NaN and infinity."""
    print(json.dumps(_without_nan(result), indent=2))


def print_notes(notes: Iterable[str]) -> None:
    """Print each note on a line of stderr."""
    for note in notes:
        print(f"note: {visible(note)}", file=sys.stderr)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], title: str | None = None) -> None:
    """Print text cells, the first column to the left and the rest to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    title = title and visible(title)
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for position, heading in enumerate(header):
        table.add_column(visible(heading), justify="right" if position else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(visible, row))
    width = None if sys.stdout.isatty() else 200
    Console(file=unfiltered(sys.stdout), markup=False, emoji=False, highlight=False, width=width).print(table)


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show the progress of the work inside the block, on a terminal only."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    bars = Progress(console=Console(file=unfiltered(sys.stderr)), transient=True, redirect_stdout=False)
    task = bars.add_task("Working", total=None)

    def show(label: str, done: int, total: int) -> None:
        bars.update(task, description=escape(visible(label)), completed=done, total=total)

    # The bars put a stream of their own in stderr's place, which obeys escape codes.
    with bars, text_only(), listening(show):
        yield


def shown(value: float | str | None, spec: str) -> str:
    """`value` in the format `spec`, or a dash if it was not measured."""
    return "-" if value is None or (isinstance(value, float) and math.isnan(value)) else format(value, spec)


def print_reasons(verdicts: Mapping[str, str], reasons: Mapping[str, str]) -> None:
    """Print the reason for each verdict below good. Appliances that share a reason share a line."""
    names = defaultdict(list)
    for name, reason in reasons.items():
        names[verdicts[name], reason].append(name)
    for (verdict, reason), sharing in names.items():
        print(visible(f"{', '.join(sharing)} ({verdict}): {reason}"))


def print_guesses(names: Iterable[str]) -> None:
    """Say which names are guesses, if any are, and how to correct one."""
    if listed := ", ".join(names):
        print(visible(Message("names_are_guesses", appliances=listed)))


def print_loads(loads: Iterable[tuple[str, str, str | None]]) -> None:
    """Print each found load's name and description, with the rule behind its guess if there is one."""
    for name, words, rule in loads:
        print(visible(f"{name}: {words}."))
        if rule:
            print(visible(f"  {rule}"))
