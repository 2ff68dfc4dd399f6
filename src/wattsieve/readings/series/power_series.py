"""One column of a file as watts over time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wattsieve.core.arrays import Bools, Ints
from wattsieve.readings.columns.headers import Column
from wattsieve.readings.columns.units import Unit
from wattsieve.readings.parsed import Values
from wattsieve.readings.plans.plan import Role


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

    def planned(self, unproven: frozenset[str] = frozenset(), **settings: Any) -> "PowerSeries":
        """The series with more of its column's plan settled. `unproven` adds to the column's."""
        return replace(self, column=replace(self.column, unproven=self.column.unproven | unproven, **settings))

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


# Series whose sum is one flow. Of several meters, the first is used, and the others fill its gaps.
Meter = list[PowerSeries]


def meters_of(group: Sequence[PowerSeries], roles: Sequence[Role]) -> list[Meter]:
    """The meters that have one of `roles`, in the order of their planned priority."""
    meters = defaultdict(list)
    for series in group:
        if series.column.role in roles:
            meters[series.column.priority or 1].append(series)
    return [meters[priority] for priority in sorted(meters)]


def by_channel(group: Sequence[PowerSeries]) -> list[list[PowerSeries]]:
    """The series of each appliance and auxiliary input."""
    named = defaultdict(list)
    for series in group:
        if series.column.role in (Role.INPUT, Role.SUBMETER):
            named[series.column.name].append(series)
    return list(named.values())


def replanned(group: Sequence[PowerSeries], chosen: Sequence[PowerSeries], **settings: Any) -> list[PowerSeries]:
    """`group`, with these settings `planned` for the `chosen` series."""
    return [series.planned(**settings) if any(series is each for each in chosen) else series for series in group]


def is_ever_nonzero(series: PowerSeries) -> bool:
    """Whether a series has any power. A total that was never set up reads zero throughout."""
    return bool(np.fmax.reduce(series.watts) > 0 or np.fmin.reduce(series.watts) < 0)


def span_of(group: Sequence[PowerSeries]) -> tuple[int, int]:
    """Unix milliseconds from the first reading of any series to the end of the last."""
    starts, ends = zip(*(series.span for series in group), strict=True)
    return min(starts), max(ends)


def lies_mostly_outside(group: Sequence[PowerSeries], others: Sequence[PowerSeries]) -> bool:
    """Whether over half the span of `group` is before or after that of `others`."""
    (start, end), (first, last) = span_of(group), span_of(others)
    return min(end, last) - max(start, first) < (end - start) / 2
