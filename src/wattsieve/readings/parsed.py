"""A table whose cells have become times and numbers."""

from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from wattsieve.core.arrays import Ints
from wattsieve.readings.columns.headers import Column
from wattsieve.readings.plans.plan import END, HISTORY, START
from wattsieve.readings.time.spacing import as_array

Values = NDArray[Any]


@dataclass(frozen=True)
class ParsedTable:
    """Columns of numbers that share one column of times, each with its description.

    `times` are milliseconds since 1970, as a range if evenly spaced. If `is_naive`, they are wall-clock times, in
    `zone` if the file names one. `offsets` pairs some times with the UTC offsets written beside them. `is_own_output`
    marks a table that wattsieve wrote, whose units need no checks. The rows came from `files`. `stamp`, `registers`,
    `logging` and `energy` are as in their plan, and `usual_zone` and `usual_stamp` are their vendor's.

    `is_in_local_spelling` marks times that are not one column of ISO times or numbers, as programs write them.

    A research data set may state its `period_s`, and that a plug is off while it sends nothing (`silent_is_off`). An
    export of rows logged on change runs until `export_end_ms`. `step_ms` is the spacing of rows that are regular except
    for gaps, each of which is held as one empty row.
    """

    source: str
    times: Ints | range
    columns: tuple[Column, ...]
    values: tuple[Values, ...]
    files: tuple[str, ...] = ()
    logging: str | None = None
    energy: str | None = None
    usual_zone: str | None = None
    is_naive: bool = False
    is_in_local_spelling: bool = False
    zone: str | None = None
    date_order: str | None = None
    offsets: tuple[tuple[int, int], ...] = ()
    stamp: str | None = START
    usual_stamp: str | None = None
    registers: str | None = None
    is_own_output: bool = False
    period_s: int | None = None
    silent_is_off: bool = False
    export_end_ms: int = 0
    step_ms: int = 0

    @property
    def is_history(self) -> bool:
        """Whether rows are logged on change, and older ones as hourly means."""
        return self.logging == HISTORY

    @property
    def marks_end(self) -> bool:
        """Whether a row's time is the end of its interval. In a history, that holds only for the hourly means."""
        return self.stamp == END

    @property
    def ms(self) -> Ints:
        """The times as an array of milliseconds."""
        return as_array(self.times)

    def select(self, rows: Any) -> "ParsedTable":
        """A table of these rows, given as a slice, a mask or indices."""
        return replace(self, times=self.ms[rows], values=tuple(values[rows] for values in self.values))
