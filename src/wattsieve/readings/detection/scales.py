"""Detects whether a submeter is in W or kW, by how it shows in the mains."""

from dataclasses import replace

import numpy as np

from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.messages import Message
from wattsieve.readings.columns.units import KILOWATT, WATT, Unit
from wattsieve.readings.containers.cells import shortened
from wattsieve.readings.context import ReadContext
from wattsieve.readings.detection.quantities import is_precise
from wattsieve.readings.detection.samples import HomeSample, thinned
from wattsieve.readings.plans.plan import POWER, Role
from wattsieve.readings.series.grid import Grid
from wattsieve.readings.series.power_series import Meter, PowerSeries, by_channel, meters_of

_LEAST_HOME_W = 50
# No appliance draws this many kW.
_MOST_KW = 25
# A step that stands out of the mains' noise.
_LEAST_STEP_W = 40


def with_plausible_units(group: list[PowerSeries], grid: Grid, context: ReadContext) -> list[PowerSeries]:
    """The series, with each submeter rescaled if the mains shows kW and not W, or the reverse."""
    submeters = [meter for named in by_channel(group) for meter in meters_of(named, [Role.SUBMETER])]
    meters = [meter for meter in submeters if _is_open(meter, context)]
    if not meters or "mains" not in (sample := HomeSample(group, grid, context)).home.channels:
        return group
    home = np.where(np.isnan(sample.home.net_use), sample.home.mains, sample.home.net_use)
    pairs = [_both_known(home, sample.of(meter)) for meter in meters]
    units = [_other_unit(meter, *pair) for meter, pair in zip(meters, pairs, strict=True)]
    in_kilowatts = {meter[0].source for meter, unit in zip(meters, units, strict=True) if unit == KILOWATT}
    in_watts = {meter[0].source for meter in submeters if meter[0].unit == WATT and not _is_tiny(meter)}
    rescaled = {}
    for meter, (total, own), shown in zip(meters, pairs, units, strict=True):
        assumed = meter[0].unit
        # One that is too small to show follows the others of its file.
        follows = assumed == WATT and meter[0].source in in_kilowatts - in_watts and own.any()
        if unit := shown or (KILOWATT if follows and _fits(total, own * np.float32(KILOWATT.scale)) else None):
            header = shortened(meter[0].column.header)
            context.notes.append(
                Message("submeter_unit_corrected", column=header, unit=unit.name, assumed=assumed.name)
            )
            for series in meter:
                watts = series.watts * np.float32(unit.scale / assumed.scale)
                column = replace(series.column, unproven=series.column.unproven - {"unit", "kind"})
                rescaled[id(series)] = replace(series, column=column, unit=unit, watts=watts)
    return [rescaled.get(id(series), series) for series in group]


def _is_tiny(meter: Meter) -> bool:
    return not any((thinned(series.watts) > _MOST_KW).any() for series in meter)


def _is_open(meter: Meter, context: ReadContext) -> bool:
    """Whether a meter has no unit, or is said to be in W by its header or a tidy table and looks like kW."""
    first = meter[0]
    if first.kind != POWER or any(series.column.stated.unit or series.unit != first.unit for series in meter):
        return False
    if not any(series.column.unit or series.column.is_native for series in meter):
        return True
    if first.unit != WATT or context.unit or context.is_own_output or not _is_tiny(meter):
        return False
    return any((thinned(series.watts) % 1 > 0).any() for series in meter)


def _both_known(home: Floats, own: Floats) -> tuple[Floats, Floats]:
    known = ~np.isnan(home + own)
    return home[known], own[known]


def _high(own: Floats) -> Bools:
    return np.asarray(own > own.max(initial=0) / 2)


def _fits(home: Floats, part: Floats) -> bool:
    return bool(np.mean(part <= 1.1 * np.abs(home)) >= 0.9)


def exceeds(home: Floats, own: Floats) -> bool:
    """Whether a submeter, whenever it is high, draws over twice what the home does. Both are watts in the same rows."""
    home, own = _both_known(home, own)
    high = _high(own)
    # Unrecorded solar or a battery can supply an appliance while the grid gives nothing.
    is_over = (own[high] > 2 * home[high]) & (home[high] > _LEAST_HOME_W)
    return bool(high.sum() >= 3 and home.min() >= 0 and is_over.mean() > 0.8)


def _other_unit(meter: Meter, home: Floats, own: Floats) -> Unit | None:
    assumed, column = meter[0].unit, meter[0].column
    if assumed == KILOWATT and exceeds(home, own):
        return WATT
    # A plug's standby, in tenths of a watt, may follow some large load. Kilowatts come with more decimals.
    if (column.unit or column.is_native) and not (own.any() and is_precise(own[own != 0])):
        return None
    part = own * np.float32(KILOWATT.scale)
    raises = _raises_mains(home, part, is_said=bool(column.unit or column.is_native))
    return KILOWATT if assumed == WATT and (raises or _steps_with_mains(home, part)) else None


def shows_in(home: Floats, own: Floats) -> bool:
    """Whether the home's draw rises when a submeter does, and by about as much. Both are watts in the same rows."""
    home, own = _both_known(home, own)
    return _raises_mains(home, own, is_said=True) or _steps_with_mains(home, own)


def _raises_mains(home: Floats, part: Floats, is_said: bool) -> bool:
    """Whether the home's draw has room for a part in its high rows, and rises by about as much.

    If the part `is_said` to be in watts, the rise must also be more than chance gives in so many rows.
    """
    high = _high(part)
    if high.sum() < 3 or high.all() or not _fits(home[high], part[high]):
        return False
    home_rise, part_rise = (np.median(watts[high]) - np.median(watts[~high]) for watts in (home, part))
    chance = np.std(home - part) * np.sqrt(1 / high.sum() + 1 / (~high).sum())
    return bool(part_rise > max(500, 4 * chance * is_said) and 0.7 < home_rise / part_rise < 1.4)


def _steps_with_mains(home: Floats, part: Floats) -> bool:
    """Whether the home's draw mostly steps when a part does, and by about as much."""
    steps = np.diff(part)
    at = np.abs(steps) > _LEAST_STEP_W
    return bool(at.sum() >= 10 and np.mean(np.abs(np.diff(home)[at] / steps[at] - 1) < 0.3) > 0.5)
