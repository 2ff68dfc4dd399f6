"""Traces to a Recording: phases and tariffs summed, overlaps counted once, export and solar put in their places."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import chain
from typing import NamedTuple

import numpy as np

from wattsieve.core.arrays import Bools, Floats, true_runs
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import FINE_PERIOD_S, Origin, Recording
from wattsieve.readings.cells import listed, shortened
from wattsieve.readings.context import ReadContext
from wattsieve.readings.filling import filled, switch_watts
from wattsieve.readings.grid import Grid, Span, choose_grid, outlasts
from wattsieve.readings.headers import GENERIC, MAINS_ROLES, PREFERRED, USER_NAMED, Role
from wattsieve.readings.limits import check_size
from wattsieve.readings.meters import Meter, choose_meters, named_meters, require_clear_mains
from wattsieve.readings.power_series import PowerSeries, span_of
from wattsieve.readings.quantities import POWER, SWITCH
from wattsieve.readings.spacing import COARSE_MS, usual_spacing
from wattsieve.readings.times import DAY_MS, HOUR_MS, SECOND_MS, format_time
from wattsieve.readings.units import IDLE_W, KILOWATT, WATT

# Watts in each row, and which rows come from coarse readings.
_Measured = tuple[Floats, Bools | None]

_PHASES = ("1", "2", "3")
_DUSK_W = 100
_LEAST_HOME_W = 50
_SHORTEST_NIGHT_MS, _LONGEST_NIGHT_MS = 5 * HOUR_MS, 20 * HOUR_MS


def assemble(
    group: list[PowerSeries], context: ReadContext, zone: str, span: Span, later: Iterable[list[PowerSeries]] = ()
) -> Recording:
    """`later` yields each further channel's group. Each list is emptied once used, to free a data set's rows."""
    require_clear_mains(group, context)
    if not group:
        raise InputError("no_power_column", context.source, columns=listed(list(context.origins)) or "only times")
    builder = _with_whole_home(group, context, span)
    named = defaultdict(list)
    for series in (series for series in group if series.column.role in (Role.INPUT, Role.SUBMETER)):
        named[series.column.name].append(series)
    group.clear()
    for channel_series in chain(named.values(), later):
        if channel_series:
            builder.add_named(channel_series)
        channel_series.clear()
    if builder.cut:
        code = "cut_to_fit_period" if context.whole_span else "cut_to_mains"
        context.notes.append(Message("data_set_cut_to_mains" if later else code, channels=listed(builder.cut)))
    return builder.recording(zone)


def _with_whole_home(group: Sequence[PowerSeries], context: ReadContext, span: Span) -> "_Builder":
    draws, solars = choose_meters(group, MAINS_ROLES, context), choose_meters(group, [Role.SOLAR], context)
    exports = choose_meters(group, [Role.EXPORT], context, beside=draws[0] if draws else ())
    builder = _Builder(choose_grid(draws or exports or [group], context, span, group), context)
    builder.add_whole_home(draws, exports, solars)
    for roles, meters in ((MAINS_ROLES, draws), ([Role.SOLAR], solars), ([Role.EXPORT], exports)):
        headers = [series.column.header for series in group if series.column.role in roles]
        unused = [header for header in headers if context.origins[header].channel is None]
        if unused and meters[0][0].column.rank != USER_NAMED:
            context.notes.append(Message("spare_meter_unused", used=_headers(meters[0]), unused=listed(unused)))
    return builder


def _headers(group: Sequence[PowerSeries]) -> str:
    return listed([series.column.header for series in group])


class _Flow(NamedTuple):
    """A meter's watts, its coarse rows, and each phase's watts by number."""

    watts: Floats
    coarse: Bools | None
    phases: dict[str, Floats]


class _Net(NamedTuple):
    """The net draw as one meter gives it. `exported` is None unless the export is recorded apart."""

    mains: Floats
    exported: Floats | None
    phases: dict[str, Floats]
    coarse: Bools | None


class _Builder:
    def __init__(self, grid: Grid, context: ReadContext) -> None:
        self._grid, self._context, self._notes = grid, context, context.notes
        self._channels: dict[str, Floats] = {}
        self._switches: set[str] = set()
        self._coarse: Bools | None = None
        self.cut: list[str] = []

    def _summed(self, group: Sequence[PowerSeries], channel: str) -> _Measured:
        """The sum of the different parts, and the rows that are coarse in any of them."""
        check_size(self._context.source, len(self._grid), len(self._channels) + 1, "too_many_channels")
        parts = defaultdict(list)
        for series in group:
            parts[series.column.key].append(series)
        self._record(group, channel)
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
        """A tariff or an array may start later than the `other`, or stop sooner."""
        first, last = np.clip(self._grid.blank.row_at(np.array(span_of(group)) // SECOND_MS), 0, len(watts))
        is_absent = np.isnan(watts) & ~np.isnan(other)
        is_absent[first + 1 : last] = False
        if np.count_nonzero(is_absent) * self._grid.step > DAY_MS:
            self._notes.append(Message("zero_outside_readings", columns=_headers(group)))
        return np.where(is_absent, np.float32(0), watts)

    def _record(self, group: Sequence[PowerSeries], channel: str, role: Role | None = None) -> None:
        for series in group:
            unit = None if series.kind == SWITCH else series.unit.name
            origin = Origin(series.column.header, role or series.column.role, channel, unit, series.kind)
            self._context.origins[origin.column] = origin

    def _outlasts_grid(self, group: Sequence[PowerSeries]) -> bool:
        options, segments = self._context.options, self._grid.segments
        if options.start or options.end or group[0].column.role in (*MAINS_ROLES, Role.INPUT):
            return False
        return any(outlasts(series, segments[0].start, segments[-1].stop, self._grid.step) for series in group)

    def _note_sum(self, group: Sequence[PowerSeries], channel: str) -> None:
        self._notes.append(Message("columns_summed", columns=_headers(group), channel=channel))

    def _by_phase(self, group: Sequence[PowerSeries], channel: str) -> _Flow:
        """As `_summed`, with each phase's own watts if the group are those of two or three."""
        phases = list(dict.fromkeys(series.column.phase for series in group))
        are_tariffs = any(series.column.rank == USER_NAMED and series.column.tariff for series in group)
        if are_tariffs or not (1 < len(phases) <= len(_PHASES) and all(phases)):
            return _Flow(*self._summed(group, channel), {})
        sums = [self._summed([series for series in group if series.column.phase == phase], channel) for phase in phases]
        total = reduce(np.add, (watts for watts, _ in sums))
        if channel == "mains":
            self._note_sum(group, channel)
        lacking = np.count_nonzero(np.isnan(total) & ~np.all([np.isnan(watts) for watts, _ in sums], axis=0))
        if lacking > len(total) / 1000:
            self._notes.append(Message("phases_incomplete", rows=int(lacking)))
        numbers = phases if set(phases) <= set(_PHASES) else _PHASES
        by_number = {number: watts for number, (watts, _) in zip(numbers, sums, strict=False)}
        return _Flow(total, reduce(union, (coarse for _, coarse in sums)), by_number)

    def _overlaid(self, group: list[PowerSeries]) -> _Measured:
        """One measurement from several files. The one with the shortest period is used, and others fill its gaps."""
        if len(group) > 1:
            group = sorted(group, key=lambda series: usual_spacing(series.edges))
        watts, coarse = self._grid.means(group[0])
        for series in group[1:]:
            filler, rows = self._grid.means(series)
            coarse = union(coarse, restricted(rows, np.isnan(watts)))
            watts = self._filled(watts, filler, rows)
        return watts, coarse

    def _filled(self, watts: Floats, filler: Floats, coarse: Bools | None) -> Floats:
        return filled(watts, filler, np.ones(len(watts), dtype=bool) if self._grid.step > COARSE_MS else coarse)

    def _fills(self, meter: Meter, rows: Bools, channel: str) -> bool:
        """Whether a spare meter fills any `rows`. Its columns count as used only if so."""
        if not rows.any():
            self._context.origins |= {
                series.column.header: Origin(series.column.header, Role.IGNORED) for series in meter
            }
            return False
        hours = np.count_nonzero(rows) * self._grid.step / HOUR_MS
        code = "gaps_filled_from_switch" if meter[0].kind == SWITCH else "gaps_filled"
        self._notes.append(Message(code, hours=float(hours), channel=channel, columns=_headers(meter)))
        return True

    def _fill_from(
        self, meters: Sequence[Meter], watts: Floats, channel: str, measure: Callable[[Meter], _Measured]
    ) -> _Measured:
        """`watts` with its gaps filled from each of `meters` in turn, and the rows that are coarse as a result."""
        coarse = None
        for meter in meters:
            if (gaps := np.isnan(watts)).any():
                filler, rows = measure(meter)
                if self._fills(meter, gaps & ~np.isnan(filler), channel):
                    watts = self._filled(watts, filler, rows)
                    coarse = union(coarse, restricted(rows, gaps & (watts > IDLE_W)))
        return watts, coarse

    def add_whole_home(self, draws: list[Meter], exports: list[Meter], solars: list[Meter]) -> None:
        generated, solar_coarse = self._solar(solars) if solars else (None, None)
        export = self._export(exports) if exports else None
        if not draws:
            self._notes.append(Message("no_mains_recorded"))
            self._add(solar=generated, mains_export=export.watts if export else None)
            return
        draw, drawn = draws[0], self._by_phase(draws[0], "mains")
        is_guess = export is None and bool(solars) and solars[0][0].column.rank < PREFERRED
        if (
            generated is not None
            and is_guess
            and _is_consumption(draw, drawn.watts)
            and _stops_during_production(drawn.watts, generated)
        ):
            self._notes.append(Message("production_is_export"))
            self._record(draw, "mains", Role.IMPORT)
            self._record(solars[0], "mains_export", Role.EXPORT)
            export, generated = _Flow(generated, None, {}), None
        net = self._net(draw, drawn, generated, export)
        for meter in draws[1:]:
            if (gaps := np.isnan(net.mains)).any():
                filler = self._net(meter, self._by_phase(meter, "mains"), generated, export)
                if self._fills(meter, gaps & ~np.isnan(filler.mains), "mains"):
                    net = self._filled_net(net, filler)
        self._coarse = union(net.coarse, solar_coarse)
        self._add(mains=net.mains, solar=generated, mains_export=self._whole_export(net, export))
        if self._grid.step <= COARSE_MS:
            self._add(**{f"mains_l{number}": net.phases[number] for number in sorted(net.phases)})
        if generated is None and (net.exported is not None or np.fmin.reduce(net.mains) < -IDLE_W):
            self._notes.append(Message("solar_unrecorded"))

    def _whole_export(self, net: _Net, export: _Flow | None) -> Floats | None:
        """With `whole_span`, export counts where the mains has no reading too."""
        if export is None or not self._context.whole_span or not (export.watts[np.isnan(net.mains)] > 0).any():
            return net.exported
        exported = np.maximum(-net.mains, 0) if net.exported is None else net.exported
        return np.where(np.isnan(net.mains), export.watts, exported)

    def _add(self, **channels: Floats | None) -> None:
        self._channels |= {name: watts for name, watts in channels.items() if watts is not None}

    def _solar(self, meters: list[Meter]) -> tuple[Floats | None, Bools | None]:
        watts, coarse = self._fill_from(meters[1:], self._generated(meters[0])[0], "solar", self._generated)
        column = meters[0][0].column
        return (
            (watts, coarse)
            if np.fmax.reduce(watts) > 0 or column.rank == USER_NAMED or column.is_native
            else (None, None)
        )

    def _export(self, meters: list[Meter]) -> _Flow:
        best = self._by_phase(meters[0], "mains_export")
        watts, coarse = self._fill_from(
            meters[1:], best.watts, "mains_export", lambda m: self._summed(m, "mains_export")
        )
        return _Flow(watts, union(coarse, restricted(best.coarse, watts > IDLE_W)), best.phases)

    def _net(self, draw: Meter, drawn: _Flow, generated: Floats | None, export: _Flow | None) -> _Net:
        """`drawn` may be the net draw, the import or the home's use."""
        mains, coarse, phases = drawn
        exported, export_coarse, sent = export or (None, None, {})
        is_signed = bool(np.fmin.reduce(mains) < -IDLE_W)
        is_consumption = _is_consumption(draw, mains) and (
            draw[0].column.rank > GENERIC or _continues_during_export(mains, exported)
        )
        if generated is not None and is_consumption:
            mains, exported = mains - generated, None
        elif exported is not None and (is_signed or not np.fmax.reduce(exported) > 0):
            exported = None
        elif exported is not None:
            # An export register may begin later than the import's, when the panels went up.
            exported = np.where(np.isnan(mains), mains, np.nan_to_num(exported))
            mains = mains - exported
            coarse = union(coarse, restricted(export_coarse, ~np.isnan(mains)))
            phases = {number: watts - np.nan_to_num(sent.get(number, 0)) for number, watts in phases.items()}
        elif generated is not None and not is_signed and not draw[0].column.is_native:
            self._notes.append(Message("export_unrecorded"))
        return _Net(mains, exported, phases, coarse)

    def _filled_net(self, net: _Net, filler: _Net) -> _Net:
        """Import and export are filled apart where the filler has both, since a coarse step holds some of each."""
        gaps = np.isnan(net.mains)
        exported = np.maximum(-net.mains, 0) if net.exported is None else net.exported
        if filler.exported is None:
            mains = self._filled(net.mains, filler.mains, filler.coarse)
            exported = np.where(gaps, np.maximum(-mains, 0), exported)
        else:
            imported = self._filled(net.mains + exported, filler.mains + filler.exported, filler.coarse)
            exported = self._filled(exported, filler.exported, filler.coarse)
            mains = np.where(gaps, imported - exported, net.mains)
        return _Net(
            mains,
            None if net.exported is None and filler.exported is None else exported,
            {number: np.where(gaps, filler.phases.get(number, watts), watts) for number, watts in net.phases.items()},
            union(net.coarse, restricted(filler.coarse, gaps)),
        )

    def _generated(self, group: Meter) -> _Measured:
        watts, coarse = self._summed(group, "solar")
        if not np.fmax.reduce(watts) > 0 and group[0].column.rank != USER_NAMED and not group[0].column.is_native:
            return watts, coarse
        # Many inverters go silent after dusk.
        gaps = true_runs(np.isnan(watts))
        before, after = watts[np.maximum(gaps[:, 0] - 1, 0)], watts[np.minimum(gaps[:, 1], len(watts) - 1)]
        lengths = np.diff(self._grid.blank.time_of(gaps))[:, 0] * SECOND_MS
        # In wattsieve's own form an empty cell is a gap, so it takes a whole night of them to mean otherwise.
        shortest = _SHORTEST_NIGHT_MS if group[0].column.is_native else 0
        is_night = (np.fmax(before, after) < _DUSK_W) & (lengths >= shortest) & (lengths < _LONGEST_NIGHT_MS)
        for first, end in gaps[is_night]:
            watts[first:end] = 0
        if is_night.any():
            self._notes.append(Message("solar_zero_at_night"))
        return watts, coarse

    def add_named(self, group: list[PowerSeries]) -> None:
        column, name = group[0].column, group[0].column.name
        if column.role == Role.INPUT and not column.is_native:
            if self._grid.step > COARSE_MS:
                return
            group = [series for series in group if not series.column.duplicate]
        best, *spares = named_meters(group)

        def measure(meter: Meter) -> _Measured:
            own, rows = self._summed(meter, name)
            if meter[0].kind == SWITCH and best[0].kind != SWITCH:
                return switch_watts(own, watts), rows
            if column.role == Role.SUBMETER and not column.is_native and "mains" in self._channels:
                own = self._in_plausible_unit(meter, own)
            return own, rows

        watts, coarse = measure(best)
        watts, coarse_fill = self._fill_from(spares, watts, name, measure)
        coarse = union(coarse, coarse_fill)
        if best[0].kind == SWITCH:
            self._switches.add(name)
            watts = np.minimum(watts, np.float32(1))
        # An hour's mean does not say when an appliance ran, so nothing may be learnt from it.
        unknown = union(restricted(coarse, watts > IDLE_W), self._coarse)
        is_label = column.role == Role.SUBMETER and self._grid.step <= COARSE_MS
        self._channels[name] = (
            np.where(unknown, np.float32(np.nan), watts) if is_label and unknown is not None else watts
        )

    def _in_plausible_unit(self, group: list[PowerSeries], watts: Floats) -> Floats:
        """Sensors that state no unit mix W and kW, and the home's own draw tells which a submeter has."""
        series = group[0]
        if series.kind != POWER or any(each.column.unit or each.unit != series.unit for each in group):
            return watts
        home = self._channels["mains"] + np.nan_to_num(self._channels.get("solar", 0))
        known = ~np.isnan(home + watts)
        home, own = home[known], watts[known]
        high = own > own.max(initial=0) / 2
        if high.sum() < 3:
            return watts
        # Unrecorded solar or a battery can supply an appliance while the grid gives nothing.
        is_too_large = home.min() >= 0 and np.mean((own[high] > 2 * home[high]) & (home[high] > _LEAST_HOME_W)) > 0.8
        if series.unit == KILOWATT and is_too_large:
            unit = WATT
        elif series.unit == WATT and _is_visible_in_mains(home, own * np.float32(KILOWATT.scale), high):
            unit = KILOWATT
        else:
            return watts
        self._record([replace(each, unit=unit) for each in group], series.column.name)
        self._notes.append(
            Message(
                "submeter_unit_corrected",
                column=shortened(series.column.header),
                unit=unit.name,
                assumed=series.unit.name,
            )
        )
        return watts * np.float32(unit.scale / series.unit.scale)

    def recording(self, zone: str) -> Recording:
        blank = self._grid.blank
        if not any(np.fmax.reduce(watts) > -np.inf for watts in self._channels.values()):
            raise InputError("all_readings_empty", self._context.source)
        if blank.skips:
            self._notes.append(_skips_note(blank))
        spans = np.empty((0, 2), np.int64) if self._coarse is None else blank.time_of(true_runs(self._coarse))
        if len(spans):
            code = "means_span_rows" if blank.is_coarse else "coarse_stretches"
            hours = float(np.diff(spans).sum() / 3600)
            self._notes.append(Message(code, hours=hours, minutes=FINE_PERIOD_S // 60))
        return replace(
            blank,
            channels=self._channels,
            zone=zone,
            switches=frozenset(self._switches),
            notes=tuple(dict.fromkeys(self._notes)),
            source=self._context.source,
            coarse_spans=tuple((start, end) for start, end in spans.tolist()),
            origins=tuple(self._context.origins.values()),
        )


def _skips_note(recording: Recording) -> Message:
    row, _ = max(recording.skips, key=lambda skip: skip[1])
    start, end = map(format_time, recording.time_of([row - 1, row]) * SECOND_MS)
    others = len(recording.skips) - 1
    return Message("empty_spans_skipped" if others else "empty_span_skipped", start=start, end=end, others=others)


def _is_consumption(draw: Meter, watts: Floats) -> bool:
    return draw[0].column.role == Role.CONSUMPTION and not np.fmin.reduce(watts) < -IDLE_W


def _continues_during_export(draw: Floats, exported: Floats | None) -> bool:
    """Whether "consumption" is the home's use, which goes on while it exports, and not import, which stops."""
    return exported is None or not (exported > IDLE_W).any() or (draw[exported > IDLE_W] > IDLE_W).mean() > 0.9


def _stops_during_production(draw: Floats, produced: Floats) -> bool:
    """Whether the draw often falls to nothing while there is production, as a home's own use never does."""
    during = draw[(produced > _DUSK_W) & ~np.isnan(draw)]
    return len(during) > 0 and bool(np.mean(during <= IDLE_W) > 0.2)


def _is_visible_in_mains(home: Floats, part: Floats, high: Bools) -> bool:
    """Whether the home's draw has room for a part in its `high` rows, and rises by about as much."""
    if high.all() or np.mean(part[high] <= 1.1 * home[high]) < 0.9:
        return False
    home_rise, part_rise = (np.median(watts[high]) - np.median(watts[~high]) for watts in (home, part))
    return bool(part_rise > 500 and 0.7 < home_rise / part_rise < 1.4)


def restricted(coarse: Bools | None, rows: Bools) -> Bools | None:
    return None if coarse is None else coarse & rows


def union(one: Bools | None, other: Bools | None) -> Bools | None:
    return other if one is None else one if other is None else one | other
