"""Volkszähler's CSV: for each channel, comments that name it, then rows of a time, a value and a count of readings."""

from collections.abc import Iterator, Sequence

from wattsieve.readings.containers.base import MemoryTable, Table, batched_columns
from wattsieve.readings.containers.layout import Row


def volkszaehler_table(source: str, head: Sequence[Row], rows: Iterator[Row]) -> Table | None:
    """A row for each reading of each channel, or None if `head`, the file's first rows, are not Volkszähler's."""
    if not any(list(row[:2]) == ["# source:", "volkszaehler.org"] for row in head[:5]):
        return None
    begins = next((row[1] for row in head if row[0] == "# from:" and len(row) > 1), None)
    first = next((row[0] for row in head if row[0][:1].isdigit()), None)
    # Where the data begin before their first row, each row is the mean since the one before it.
    names = ["time" if begins in (first, None) else "end", "name", "power"]
    return MemoryTable(source, names, batched_columns(source, _readings(rows), len(names)))


def _readings(rows: Iterator[Row]) -> Iterator[Row]:
    title = ""
    for row in (row for row in rows if len(row) > 1):
        if row[0] == "# title:":
            title = row[1]
        elif title and row[0] and not row[0].startswith("#"):
            yield row[0], title, row[1]
