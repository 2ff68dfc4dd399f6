"""Sums, overlays and gap filling that turn power series into a recording's channels."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import chain
from typing import NamedTuple

import numpy as np

from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.messages import Message
from wattsieve.core.recording import Origin
from wattsieve.readings.columns.headers import MAINS_ROLES
from wattsieve.readings.columns.units import IDLE_W
from wattsieve.readings.containers.cells import listed
from wattsieve.readings.context import ReadContext
from wattsieve.readings.limits import check_size
from wattsieve.readings.plans.plan import SWITCH, Role
from wattsieve.readings.series.filling import filled
from wattsieve.readings.series.grid import Grid, outlasts
from wattsieve.readings.series.power_series import Meter, PowerSeries, span_of
from wattsieve.readings.time.spacing import COARSE_MS, usual_spacing
from wattsieve.readings.time.times import DAY_MS, HOUR_MS, SECOND_MS

# Watts in each row, and which rows come from coarse readings. None stands for no such rows.
Measured = tuple[Floats, Bools | None]

_PHASES = ("1", "2", "3")


class Flow(NamedTuple):
    """A meter's watts, its coarse rows, and each phase's watts by number."""

    watts: Floats
    coarse: Bools | None
    phases: dict[str, Floats]


class ChannelBuilder:
    """The channels of a recording that is being assembled on `grid`.

    `switches` names the on/off channels. `coarse` marks the rows where the mains or solar is only a coarse mean. `cut`
    names the channels that have readings outside the grid.
    """

    def __init__(self, grid: Grid, context: ReadContext) -> None:
        self.grid, self.context, self.notes = grid, context, context.notes
        self.channels: dict[str, Floats] = {}
        self.switches: set[str] = set()
        self.coarse: Bools | None = None
        self.cut: list[str] = []

    def add(self, **channels: Floats | None) -> None:
        """Add each of these channels that is not None."""
        self.channels |= {name: watts for name, watts in channels.items() if watts is not None}

    def summed(self, group: Sequence[PowerSeries], channel: str) -> Measured:
        """The sum of a meter's phases, tariffs or circuits, and the rows that are coarse in any of them."""
        check_size(self.context.source, len(self.grid), len(self.channels) + 1, "too_many_channels")
        parts = defaultdict(list)
        for series in group:
            parts[series.column.key].append(series)
        self.record(group, channel)
        if self._outlasts_grid(group):
            self.cut.append(channel)
        first, *others = parts.values()
        total, coarse = self._overlaid(first)
        for count, part in enumerate(others, 1):
            watts, rows = self._overlaid(part)
            coarse, column = union(coarse, rows), part[0].column
            if not column.phase and np.isnan(total + watts).all():
                total = np.fmax(total, watts)
            elif not column.phase and (column.tariff or column.role == Role.SOLAR):
                earlier = list(chain(first, *others[: count - 1]))
                total = self._zero_outside(total, earlier, watts) + self._zero_outside(watts, part, total)
            else:
                total = total + watts
        if others and group[0].column.role in (Role.SUBMETER, Role.SOLAR):
            self._note_sum(group, channel)
        return total, coarse

    def _zero_outside(self, watts: Floats, group: Sequence[PowerSeries], other: Floats) -> Floats:
        """Count a tariff or solar array as 0 W before its first reading and after its last, where `other` is known."""
        first, last = np.clip(self.grid.blank.row_at(np.array(span_of(group)) // SECOND_MS), 0, len(watts))
        is_absent = np.isnan(watts) & ~np.isnan(other)
        is_absent[first + 1 : last] = False
        if np.count_nonzero(is_absent) * self.grid.step > DAY_MS:
            self.notes.append(Message("zero_outside_readings", columns=listed_headers(group)))
        return np.where(is_absent, np.float32(0), watts)

    def record(self, group: Sequence[PowerSeries], channel: str) -> None:
        """Record in the origins that these columns feed `channel`."""
        for series in group:
            unit = None if series.kind == SWITCH else series.unit.name
            origin = Origin(series.column.header, series.column.role.in_origins, channel, unit, series.kind)
            self.context.origins[origin.column] = origin

    def _outlasts_grid(self, group: Sequence[PowerSeries]) -> bool:
        options, segments = self.context.options, self.grid.segments
        if options.start or options.end or group[0].column.role in (*MAINS_ROLES, Role.INPUT):
            return False
        return any(outlasts(series, segments[0].start, segments[-1].stop, self.grid.step) for series in group)

    def _note_sum(self, group: Sequence[PowerSeries], channel: str) -> None:
        self.notes.append(Message("columns_summed", columns=listed_headers(group), channel=channel))

    def by_phase(self, group: Sequence[PowerSeries], channel: str) -> Flow:
        """As `summed`, and also each phase's watts if the meter has two or three phases."""
        phases = list(dict.fromkeys(series.column.phase for series in group))
        are_tariffs = any(series.column.tariff and series.column.phase not in _PHASES for series in group)
        if are_tariffs or not (1 < len(phases) <= len(_PHASES) and all(phases)):
            return Flow(*self.summed(group, channel), {})
        sums = [self.summed([series for series in group if series.column.phase == phase], channel) for phase in phases]
        total = reduce(np.add, (watts for watts, _ in sums))
        if channel == "mains":
            self._note_sum(group, channel)
        lacking = np.count_nonzero(np.isnan(total) & ~np.all([np.isnan(watts) for watts, _ in sums], axis=0))
        if lacking > len(total) / 1000:
            self.notes.append(Message("phases_incomplete", rows=int(lacking)))
        numbers = phases if set(phases) <= set(_PHASES) else _PHASES
        by_number = {number: watts for number, (watts, _) in zip(numbers, sums, strict=False)}
        return Flow(total, reduce(union, (coarse for _, coarse in sums)), by_number)

    def _means(self, series: PowerSeries) -> Measured:
        kept = self.context.gridded.pop(id(series.watts), None) or (series.watts, self.grid.means(series))
        if self.context.is_scratch:
            self.context.gridded[id(series.watts)] = kept
        return kept[1]

    def _overlaid(self, group: list[PowerSeries]) -> Measured:
        """One measurement from several files. The one with the shortest period is used, and others fill its gaps."""
        if len(group) > 1:
            group = sorted(group, key=lambda series: usual_spacing(series.edges))
        watts, coarse = self._means(group[0])
        for series in group[1:]:
            filler, rows = self._means(series)
            coarse = union(coarse, restricted(rows, np.isnan(watts)))
            watts = self.filled(watts, filler, rows)
        return watts, coarse

    def filled(self, watts: Floats, filler: Floats, coarse: Bools | None) -> Floats:
        """`watts` with `filler` in its gaps. `coarse` marks the filler's coarse rows; on a coarse grid, all are."""
        return filled(watts, filler, np.ones(len(watts), dtype=bool) if self.grid.step > COARSE_MS else coarse)

    def fills(self, meter: Meter, rows: Bools, channel: str) -> bool:
        """Whether a spare meter fills any `rows`. Its columns count as used only if so."""
        if not rows.any():
            self.context.origins |= {
                series.column.header: Origin(series.column.header, Role.IGNORED.in_origins) for series in meter
            }
            return False
        hours = np.count_nonzero(rows) * self.grid.step / HOUR_MS
        code = "gaps_filled_from_switch" if meter[0].kind == SWITCH else "gaps_filled"
        self.notes.append(Message(code, hours=float(hours), channel=channel, columns=listed_headers(meter)))
        return True

    def fill_from(
        self, meters: Sequence[Meter], watts: Floats, channel: str, measure: Callable[[Meter], Measured]
    ) -> Measured:
        """`watts` with its gaps filled from each of `meters` in turn, and the rows that are coarse as a result."""
        coarse = None
        for meter in meters:
            if (gaps := np.isnan(watts)).any():
                filler, rows = measure(meter)
                if self.fills(meter, gaps & ~np.isnan(filler), channel):
                    watts = self.filled(watts, filler, rows)
                    coarse = union(coarse, restricted(rows, gaps & (watts > IDLE_W)))
        return watts, coarse


def listed_headers(group: Sequence[PowerSeries]) -> str:
    """The series' headers, for a message."""
    return listed([series.column.header for series in group])


def restricted(coarse: Bools | None, rows: Bools) -> Bools | None:
    """The coarse rows that are among `rows`. None stands for no rows."""
    return None if coarse is None else coarse & rows


def union(one: Bools | None, other: Bools | None) -> Bools | None:
    """The rows that are in either mask. None stands for no rows."""
    return other if one is None else one if other is None else one | other
