"""The whole-home channels: the net draw from the grid, its phases, export, solar generation and a battery."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from wattsieve.core.arrays import Bools, Floats, true_runs
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.readings.columns.headers import MAINS_ROLES
from wattsieve.readings.columns.units import IDLE_W
from wattsieve.readings.plans.plan import BATTERY_ROLES, Role
from wattsieve.readings.series.channels import ChannelBuilder, Flow, Measured, restricted, union
from wattsieve.readings.series.flow_ends import with_flow_ends
from wattsieve.readings.series.power_series import Meter, PowerSeries, lies_mostly_outside, meters_of
from wattsieve.readings.time.spacing import COARSE_MS, usual_spacing
from wattsieve.readings.time.times import DAY_MS, HOUR_MS, SECOND_MS

DUSK_W = 100
# A day's first and last hours of sun give less than this share of the peak.
_DUSK_SHARE = 0.25
# A mains that is worked out from other meters may be this far below zero with no export.
_NOISE_W = 100
# A use that differs from the other channels' sum by less than this share is that sum, rounded.
_SAME_USE = 0.002
# Sensors that lag each other leave less than this share of the use below zero.
_MOST_NEGATIVE_USE = 0.1
_SHORTEST_NIGHT_MS, _LONGEST_NIGHT_MS = 5 * HOUR_MS, 20 * HOUR_MS


class _Net(NamedTuple):
    """The net draw as one meter gives it. `exported` is None unless the export is recorded apart."""

    mains: Floats
    exported: Floats | None
    phases: dict[str, Floats]
    coarse: Bools | None

    @property
    def export_watts(self) -> Floats:
        """The recorded export, or else the negative part of the net draw."""
        return np.maximum(-self.mains, 0) if self.exported is None else self.exported


def add_whole_home(builder: ChannelBuilder, group: Sequence[PowerSeries]) -> None:
    """Add `mains`, and `solar`, `battery`, `mains_export` and the phases where the planned series record them."""
    group = with_flow_ends(group)
    draws, exports, solars = (meters_of(group, roles) for roles in (MAINS_ROLES, [Role.EXPORT], [Role.SOLAR]))
    generated, solar_coarse = solar_flow(builder, solars) if solars else (None, None)
    export = export_flow(builder, exports) if exports else None
    battery, battery_coarse = battery_flow(builder, group)
    if not draws:
        builder.notes.append(Message("no_mains_recorded"))
        builder.add(solar=generated, battery=battery, mains_export=export.watts if export else None)
        if export and not meters_of(group, [Role.SUBMETER]):
            builder.coarse = export.coarse
        return
    draw, drawn = draws[0], builder.by_phase(draws[0], "mains")
    net = _net(builder, draw, drawn, generated, battery, export)
    is_plain = generated is None and battery is None and net.exported is None
    if is_plain and not builder.context.is_own_output:
        net = net._replace(mains=_without_negative_noise(builder, net.mains))
    is_plain = is_plain and not is_signed(net.mains)
    uses = [] if is_plain or draw[0].column.role == Role.USE else [m for m in draws if m[0].column.role == Role.USE]
    for meter in draws[1:]:
        # Without the generation, a use that runs beside the grid's meter does not give the draw.
        if generated is None and any(meter is use for use in uses) and not lies_mostly_outside(meter, draw):
            continue
        if (gaps := np.isnan(net.mains)).any():
            filler = _net(builder, meter, builder.by_phase(meter, "mains"), generated, battery, export)
            if builder.fills(meter, gaps & ~np.isnan(filler.mains), "mains"):
                net = _filled_net(builder, net, filler)
    builder.coarse = union(net.coarse, union(solar_coarse, battery_coarse))
    builder.add(mains=net.mains, solar=generated, battery=battery, mains_export=_whole_export(builder, net, export))
    if builder.grid.step <= COARSE_MS:
        builder.add(**{f"mains_l{number}": net.phases[number] for number in sorted(net.phases)})
    home = builder.grid.blank.with_channels(builder.channels)
    if uses:
        builder.add(mains_use=_stated_use(builder, uses[0], home))
    if not home.shows_all_use and ((net.exported is not None and battery is None) or is_signed(home.net_use)):
        builder.notes.append(Message("solar_unrecorded"))
    builder.notes.extend(_doubts_on_use(home.with_channels(builder.channels)))


def _doubts_on_use(home: Recording) -> Iterator[Message]:
    """Notes on where mains + solar + battery does not give the home's use."""
    if "mains_use" in home.channels or "battery" not in home.channels:
        return
    hours = np.count_nonzero(np.isnan(home.channels["battery"]) & ~np.isnan(home.mains)) * home.period_s / 3600
    if hours >= 1:
        yield Message("battery_unknown", hours=hours)
    if "solar" in home.channels:
        watts = home.mains + home.channels["solar"] + home.channels["battery"]
        if (kwh := home.kwh(np.maximum(-watts, 0))) > _MOST_NEGATIVE_USE * home.kwh(home.net_use):
            yield Message("use_below_zero", kwh=kwh)


def _stated_use(builder: ChannelBuilder, meter: Meter, home: Recording) -> Floats | None:
    """A meter of the use, unless it is too slow for the rows or the other channels give the same."""
    if min(usual_spacing(series.edges) for series in meter) > 2 * builder.grid.step and home.shows_all_use:
        return None
    use, coarse = builder.summed(meter, "mains_use")
    if np.nansum(np.abs(use - home.net_use)) <= _SAME_USE * np.nansum(use):
        builder.record(meter, "mains")
        return None
    return np.maximum(use if coarse is None else np.where(coarse & (not home.is_coarse), np.float32(np.nan), use), 0)


def _without_negative_noise(builder: ChannelBuilder, mains: Floats) -> Floats:
    """The mains with 0 W for slightly negative rows, if they are few and at all hours, unlike export from panels."""
    if not -_NOISE_W < np.fmin.reduce(mains) < 0 or len(mains) * builder.grid.step < 2 * DAY_MS:
        return mains
    rows = np.flatnonzero(mains < 0)
    bunching = abs(np.exp(2j * np.pi * builder.grid.blank.time_of(rows) / DAY_S).mean())
    if len(rows) > len(mains) / 20 or (bunching > 0.7 and len(rows) > 3):
        return mains
    builder.notes.append(Message("negative_noise_removed", rows=len(rows)))
    return np.maximum(mains, 0)


def is_signed(watts: Floats) -> bool:
    """Whether a meter ever runs backwards by more than a clamp's noise."""
    return bool(np.fmin.reduce(watts) < -IDLE_W)


def _whole_export(builder: ChannelBuilder, net: _Net, export: Flow | None) -> Floats | None:
    """With `whole_span`, export counts where the mains has no reading too."""
    if export is None or not builder.context.whole_span or not (export.watts[np.isnan(net.mains)] > 0).any():
        return net.exported
    return np.where(np.isnan(net.mains), export.watts, net.export_watts)


def solar_flow(builder: ChannelBuilder, meters: list[Meter]) -> Measured:
    """Generation from the first of `meters`, with its gaps filled from the others."""
    measure = partial(_generated, builder)
    return builder.fill_from(meters[1:], measure(meters[0])[0], "solar", measure)


def export_flow(builder: ChannelBuilder, meters: list[Meter]) -> Flow:
    """Export from the first of `meters`, with its gaps filled from the others."""
    best = builder.by_phase(meters[0], "mains_export")
    measure = partial(builder.summed, channel="mains_export")
    watts, coarse = builder.fill_from(meters[1:], best.watts, "mains_export", measure)
    return Flow(watts, union(coarse, restricted(best.coarse, watts > IDLE_W)), best.phases)


def battery_flow(builder: ChannelBuilder, group: Sequence[PowerSeries]) -> tuple[Floats | None, Bools | None]:
    """What the battery gives out, if there is one: by a meter of its net flow, or else discharge less charge."""
    measure, flows, coarse = partial(builder.summed, channel="battery"), {}, None
    for role in BATTERY_ROLES:
        if meters := meters_of(group, [role]):
            watts, rows = measure(meters[0])
            flows[role], filled = builder.fill_from(meters[1:], watts, "battery", measure)
            if role == Role.BATTERY or Role.BATTERY not in flows:
                coarse = union(coarse, restricted(union(rows, filled), np.abs(flows[role]) > IDLE_W))
    net = flows.pop(Role.BATTERY, None)
    if not flows:
        return net, coarse
    # Some loggers leave the idle direction blank.
    both = np.array([watts if role == Role.DISCHARGE else -watts for role, watts in flows.items()])
    apart = np.where(np.isnan(both).all(axis=0), np.float32(np.nan), np.nansum(both, axis=0))
    return apart if net is None else np.where(np.isnan(net), apart, net), coarse


def _net(
    builder: ChannelBuilder,
    draw: Meter,
    drawn: Flow,
    generated: Floats | None,
    battery: Floats | None,
    export: Flow | None,
) -> _Net:
    """The net draw from `drawn`, which may be the net draw already, the import or the home's consumption."""
    mains, coarse, phases = drawn
    exported, export_coarse, sent = export or (None, None, {})
    supplies = [watts for watts in (generated, battery) if watts is not None]
    if supplies and draw[0].column.role == Role.USE:
        mains, exported = mains - sum(supplies), None
    elif exported is not None and (is_signed(mains) or not np.fmax.reduce(exported) > 0):
        exported = None
    elif exported is not None:
        # An export register may begin later than the import's, when the panels went up.
        exported = np.where(np.isnan(mains), mains, np.nan_to_num(exported))
        mains = mains - exported
        coarse = union(coarse, restricted(export_coarse, ~np.isnan(mains)))
        phases = {number: watts - np.nan_to_num(sent.get(number, 0)) for number, watts in phases.items()}
    elif generated is not None and not is_signed(mains) and not draw[0].column.is_native:
        builder.notes.append(Message("export_unrecorded"))
    return _Net(mains, exported, phases, coarse)


def _filled_net(builder: ChannelBuilder, net: _Net, filler: _Net) -> _Net:
    """Import and export are filled apart where the filler has both, since a coarse step holds some of each."""
    gaps, exported = np.isnan(net.mains), net.export_watts
    if filler.exported is None:
        mains = builder.filled(net.mains, filler.mains, filler.coarse)
        exported = np.where(gaps, np.maximum(-mains, 0), exported)
    else:
        imported = builder.filled(net.mains + exported, filler.mains + filler.exported, filler.coarse)
        exported = builder.filled(exported, filler.exported, filler.coarse)
        mains = np.where(gaps, imported - exported, net.mains)
    return _Net(
        mains,
        None if net.exported is None and filler.exported is None else exported,
        {number: np.where(gaps, filler.phases.get(number, watts), watts) for number, watts in net.phases.items()},
        union(net.coarse, restricted(filler.coarse, gaps)),
    )


def _generated(builder: ChannelBuilder, group: Meter) -> Measured:
    """A solar meter's watts and coarse rows, with 0 W for the gaps that are nights."""
    watts, coarse = builder.summed(group, "solar")
    # Many inverters go silent after dusk.
    gaps = true_runs(np.isnan(watts))
    before, after = watts[np.maximum(gaps[:, 0] - 1, 0)], watts[np.minimum(gaps[:, 1], len(watts) - 1)]
    lengths = np.diff(builder.grid.blank.time_of(gaps))[:, 0] * SECOND_MS
    # In wattsieve's own form an empty cell is a gap, so it takes a whole night of them to mean otherwise.
    shortest = _SHORTEST_NIGHT_MS if group[0].column.is_native else 0
    # The mean of a long row at dusk still holds some daylight.
    twilight = _DUSK_SHARE * min(builder.grid.step / HOUR_MS, 1) * np.fmax.reduce(watts)
    dusk = np.where(lengths >= _SHORTEST_NIGHT_MS, max(DUSK_W, twilight), DUSK_W)
    is_night = (np.fmax(before, after) < dusk) & (lengths >= shortest) & (lengths < _LONGEST_NIGHT_MS)
    if is_night.any():
        watts = watts.copy()
        for first, end in gaps[is_night]:
            watts[first:end] = 0
        builder.notes.append(Message("solar_zero_at_night"))
    return watts, coarse
