"""The whole-home channels: the net draw from the grid, its phases, export and solar generation."""

from functools import partial
from typing import NamedTuple

import numpy as np

from wattsieve.core.arrays import Bools, Floats, true_runs
from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import GENERIC, PREFERRED, USER_NAMED, Role
from wattsieve.readings.columns.units import IDLE_W
from wattsieve.readings.series.channels import ChannelBuilder, Flow, Measured, restricted, union
from wattsieve.readings.series.meters import Meter
from wattsieve.readings.time.spacing import COARSE_MS
from wattsieve.readings.time.times import HOUR_MS, SECOND_MS

_DUSK_W = 100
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


def add_whole_home(builder: ChannelBuilder, draws: list[Meter], exports: list[Meter], solars: list[Meter]) -> None:
    """Add `mains`, and `solar`, `mains_export` and the phases where they are recorded.

    `draws`, `exports` and `solars` are the meters of each flow, best first; the later ones fill gaps in the first.
    """
    generated, solar_coarse = _solar(builder, solars) if solars else (None, None)
    export = _export(builder, exports) if exports else None
    if not draws:
        builder.notes.append(Message("no_mains_recorded"))
        builder.add(solar=generated, mains_export=export.watts if export else None)
        return
    draw, drawn = draws[0], builder.by_phase(draws[0], "mains")
    may_be_export = export is None and bool(solars) and solars[0][0].column.rank < PREFERRED
    is_ambiguous = may_be_export and _is_consumption(draw, drawn.watts)
    if generated is not None and is_ambiguous and _stops_during_production(drawn.watts, generated):
        builder.notes.append(Message("production_is_export"))
        builder.record(draw, "mains", Role.IMPORT)
        builder.record(solars[0], "mains_export", Role.EXPORT)
        export, generated = Flow(generated, None, {}), None
    net = _net(builder, draw, drawn, generated, export)
    for meter in draws[1:]:
        if (gaps := np.isnan(net.mains)).any():
            filler = _net(builder, meter, builder.by_phase(meter, "mains"), generated, export)
            if builder.fills(meter, gaps & ~np.isnan(filler.mains), "mains"):
                net = _filled_net(builder, net, filler)
    builder.coarse = union(net.coarse, solar_coarse)
    builder.add(mains=net.mains, solar=generated, mains_export=_whole_export(builder, net, export))
    if builder.grid.step <= COARSE_MS:
        builder.add(**{f"mains_l{number}": net.phases[number] for number in sorted(net.phases)})
    if generated is None and (net.exported is not None or np.fmin.reduce(net.mains) < -IDLE_W):
        builder.notes.append(Message("solar_unrecorded"))


def _whole_export(builder: ChannelBuilder, net: _Net, export: Flow | None) -> Floats | None:
    """With `whole_span`, export counts where the mains has no reading too."""
    if export is None or not builder.context.whole_span or not (export.watts[np.isnan(net.mains)] > 0).any():
        return net.exported
    return np.where(np.isnan(net.mains), export.watts, net.export_watts)


def _solar(builder: ChannelBuilder, meters: list[Meter]) -> tuple[Floats | None, Bools | None]:
    measure = partial(_generated, builder)
    watts, coarse = builder.fill_from(meters[1:], measure(meters[0])[0], "solar", measure)
    return (watts, coarse) if _is_generation(meters[0], watts) else (None, None)


def _export(builder: ChannelBuilder, meters: list[Meter]) -> Flow:
    best = builder.by_phase(meters[0], "mains_export")
    measure = partial(builder.summed, channel="mains_export")
    watts, coarse = builder.fill_from(meters[1:], best.watts, "mains_export", measure)
    return Flow(watts, union(coarse, restricted(best.coarse, watts > IDLE_W)), best.phases)


def _net(builder: ChannelBuilder, draw: Meter, drawn: Flow, generated: Floats | None, export: Flow | None) -> _Net:
    """The net draw from `drawn`, which may be the net draw already, the import or the home's consumption."""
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
    if not _is_generation(group, watts):
        return watts, coarse
    # Many inverters go silent after dusk.
    gaps = true_runs(np.isnan(watts))
    before, after = watts[np.maximum(gaps[:, 0] - 1, 0)], watts[np.minimum(gaps[:, 1], len(watts) - 1)]
    lengths = np.diff(builder.grid.blank.time_of(gaps))[:, 0] * SECOND_MS
    # In wattsieve's own form an empty cell is a gap, so it takes a whole night of them to mean otherwise.
    shortest = _SHORTEST_NIGHT_MS if group[0].column.is_native else 0
    is_night = (np.fmax(before, after) < _DUSK_W) & (lengths >= shortest) & (lengths < _LONGEST_NIGHT_MS)
    for first, end in gaps[is_night]:
        watts[first:end] = 0
    if is_night.any():
        builder.notes.append(Message("solar_zero_at_night"))
    return watts, coarse


def _is_consumption(draw: Meter, watts: Floats) -> bool:
    """Whether a meter is named as the home's consumption, and is never negative."""
    return draw[0].column.role == Role.CONSUMPTION and not np.fmin.reduce(watts) < -IDLE_W


def _continues_during_export(draw: Floats, exported: Floats | None) -> bool:
    """Whether "consumption" is the home's use, which goes on while it exports, and not import, which stops."""
    return exported is None or not (exported > IDLE_W).any() or (draw[exported > IDLE_W] > IDLE_W).mean() > 0.9


def _stops_during_production(draw: Floats, produced: Floats) -> bool:
    """Whether the draw often falls to nothing while there is production, as a home's own use never does."""
    during = draw[(produced > _DUSK_W) & ~np.isnan(draw)]
    return len(during) > 0 and bool(np.mean(during <= IDLE_W) > 0.2)


def _is_generation(meter: Meter, watts: Floats) -> bool:
    """Whether a solar column is kept. Some exports have one that is zero throughout, in homes with no panels."""
    return bool(np.fmax.reduce(watts) > 0) or meter[0].column.rank == USER_NAMED or meter[0].column.is_native
