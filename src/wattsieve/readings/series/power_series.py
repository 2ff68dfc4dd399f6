"""One column of a file as watts over time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wattsieve.core.arrays import Bools, Ints
from wattsieve.readings.columns.headers import Column
from wattsieve.readings.columns.units import Unit
from wattsieve.readings.parsing import Values


@dataclass(frozen=True)
class PowerSeries:
    """One column as a step function: `watts[i]` holds from `edges[i]` to `edges[i + 1]`, in Unix milliseconds.

    NaN is a gap. `kind` and `unit` say what the file held. `coarse` marks the steps that are means over more than
    `FINE_PERIOD_S`. `period_s` is a data set's stated period, and `step_ms` is the spacing of regular rows, or else 0.
    A series that `is_held` was logged on change, so its last value continues, at least to `export_end_ms`.
    """

    source: str
    column: Column
    kind: str
    unit: Unit
    edges: Ints | range
    watts: Values
    coarse: Bools | None = None
    is_held: bool = False
    period_s: int | None = None
    step_ms: int = 0
    export_end_ms: int = 0

    @property
    def span(self) -> tuple[int, int]:
        """Unix milliseconds from the first reading to the end of the last."""
        known = ~np.isnan(self.watts)
        return int(self.edges[int(known.argmax())]), int(self.edges[len(known) - int(known[::-1].argmax())])

    @property
    def mean_watts(self) -> float:
        """The time-weighted mean of the known steps, or 0 if there are none."""
        known = ~np.isnan(self.watts)
        lengths = np.ones(len(known)) if isinstance(self.edges, range) else np.diff(self.edges)
        return float(np.average(self.watts[known], weights=lengths[known])) if known.any() else 0.0


def span_of(group: Sequence[PowerSeries]) -> tuple[int, int]:
    """Unix milliseconds from the first reading of any series to the end of the last."""
    starts, ends = zip(*(series.span for series in group), strict=True)
    return min(starts), max(ends)


def lies_mostly_outside(group: Sequence[PowerSeries], others: Sequence[PowerSeries]) -> bool:
    """Whether over half the span of `group` is before or after that of `others`."""
    (start, end), (first, last) = span_of(group), span_of(others)
    return min(end, last) - max(start, first) < (end - start) / 2
