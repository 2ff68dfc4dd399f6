"""Checks a finished plan against physics, before it is used. A contradiction ends in one question."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message, as_flag
from wattsieve.readings.columns.headers import MAINS_ROLES, PLANNED, english_words
from wattsieve.readings.columns.roles import USE
from wattsieve.readings.columns.units import IDLE_W, WATT, WATT_HOUR
from wattsieve.readings.context import ReadContext
from wattsieve.readings.detection.answers import assigned, for_shell, planned_as
from wattsieve.readings.detection.samples import HomeSample, thinned
from wattsieve.readings.detection.scales import exceeds, shows_in
from wattsieve.readings.detection.signs import may_be_reversed_use
from wattsieve.readings.limits import MOST_WATTS
from wattsieve.readings.plans.plan import SWITCH, Role
from wattsieve.readings.series.channels import listed_headers
from wattsieve.readings.series.flow_ends import with_flow_ends
from wattsieve.readings.series.grid import Grid
from wattsieve.readings.series.mains import is_signed
from wattsieve.readings.series.power_series import Meter, PowerSeries, by_channel, is_ever_nonzero, meters_of
from wattsieve.readings.time.spacing import usual_spacing
from wattsieve.readings.time.times import DAY_MS, HOUR_MS

# The least mean and peak of a home: of a router and a fridge, and in a day in which somebody lives there.
_LEAST_W, _LEAST_DAILY_W = (10, 100), (75, 750)
_NIGHT_ENDS_HOUR = 4
_NOT_WHOLE_HOME = (Role.SUBMETER, Role.INPUT)

# Takes a home's planned series and their grid, and gives its question, if any.
# It must not doubt what `column.stated` holds, unless that cannot be applied.
Check = Callable[[Sequence[PowerSeries], Grid, ReadContext], Message | None]


def _export_needs_a_source(group: Sequence[PowerSeries], grid: Grid, context: ReadContext) -> Message | None:
    """Use and export give the draw from the grid only if generation is known too."""
    draws, exports = meters_of(group, MAINS_ROLES), meters_of(group, [Role.EXPORT])
    if not (draws and exports) or draws[0][0].column.role != Role.USE or meters_of(with_flow_ends(group), [Role.SOLAR]):
        return None
    if not any(map(is_ever_nonzero, exports[0])):
        return None
    return Message("use_and_export_alone", context.source, columns=listed_headers(draws[0]))


def _home_uses_enough(group: Sequence[PowerSeries], grid: Grid, context: ReadContext) -> Message | None:
    """A home does not average 2 W, so such numbers are in another unit."""
    draw = _doubtable_draw(group, HOUR_MS)
    if not draw or context.unit or draw[0].column.stated.unit or (unit := draw[0].unit) not in (WATT, WATT_HOUR):
        return None
    # Over a day, watt-hours in each minute or quarter of an hour show too, although they are not as small.
    is_long = unit == WATT and _doubtable_draw(group, DAY_MS)
    least_mean, least_peak = _LEAST_DAILY_W if is_long else _LEAST_W
    if any(_peak(series) > least_peak for series in group if series.column.role not in _NOT_WHOLE_HOME):
        return None
    watts = np.abs(HomeSample(group, grid, context).home.net_use)
    watts = watts[~np.isnan(watts)]
    if not len(watts) or not 0 < (mean := float(watts.mean())) < least_mean:
        return None
    hours = usual_spacing(draw[0].edges) / HOUR_MS
    factors = {"kWh": 1000.0} if unit.is_energy else {"kW": 1000.0, "Wh": 1 / hours, "kWh": 1000 / hours}
    means = {name: mean * k for name, k in factors.items() if mean * k > least_mean and watts.max() * k < MOST_WATTS}
    alike = [series for series in group if series.unit == unit and series.kind != SWITCH]
    alike = [series for series in alike if _peak(series) <= least_peak]
    is_all = len(alike) == len(group) and not (context.some_lack_units and draw[0].column.unit)
    choices = [
        (name, name if is_all else assigned(alike, name), f"{watts:,.{watts < 10:d}f} W")
        for name, watts in (means | {unit.name: mean}).items()
    ]
    answers = ", or ".join(f"{as_flag('unit')} {value} for a mean of {watts}" for _, value, watts in choices)
    fields = {
        "unit": unit.name,
        "columns": listed_headers(draw),
        "mean_w": mean,
        "answers": answers,
        "choices": choices,
    }
    return Message("home_uses_too_little", context.source, **fields) if means else None


def _mains_draws(group: Sequence[PowerSeries], grid: Grid, context: ReadContext) -> Message | None:
    """With no generation or battery to explain it, a mains is positive at times, and above all at night."""
    draw = _doubtable_draw(group, DAY_MS)
    if not draw or draw[0].column.stated.sign or not any(is_signed(thinned(series.watts)) for series in draw):
        return None
    sample = HomeSample(group, grid, context)
    if sample.home.has_own_supply and not may_be_reversed_use(draw):
        return None
    mains, sign = sample.of(draw), draw[0].column.sign
    if np.fmax.reduce(mains) <= 0:
        return _never_positive(draw, sign, context)
    if draw[0].column.role != Role.GRID or not context.zone or context.zone == "UTC" or grid.step > HOUR_MS:
        return None
    mains = sample.home.mains
    hours = pd.to_datetime(sample.seconds, unit="s", utc=True).tz_convert(context.zone).hour
    night = mains[(hours < _NIGHT_ENDS_HOUR) & ~np.isnan(mains)]
    if len(night) and np.mean(night < -IDLE_W) > 0.9:
        answers = {"as_reversed": planned_as(draw, sign=-sign), "as_written": planned_as(draw, sign=sign)}
        return Message("mains_exports_at_night", context.source, columns=listed_headers(draw), **answers)
    return None


def _reversal_is_shown(group: Sequence[PowerSeries], grid: Grid, context: ReadContext) -> Message | None:
    """A clamp that is on backwards is negative day and night, but so is the meter of a wind or water turbine."""
    draw = next(iter(meters_of(group, MAINS_ROLES)), [])
    columns = [series.column for series in draw]
    if not draw or not all(each.role == Role.GRID and each.sign < 0 and not each.stated.sign for each in columns):
        return None
    # A header that says use or consumption, or a column of the use beside it, settles the sign.
    if any(USE.search(english_words(each.header)) for each in columns) or meters_of(group, [Role.USE]):
        return None
    if any(is_signed(thinned(series.watts)) for series in draw):
        return None
    sample = HomeSample(group, grid, context)
    plugs = (meter for named in by_channel(group) for meter in meters_of(named, [Role.SUBMETER]))
    if any(shows_in(sample.of(draw), sample.of(plug)) for plug in plugs):
        return None
    return _never_positive(draw, 1, context)


def _never_positive(draw: Meter, sign: int, context: ReadContext) -> Message:
    """The question about a mains that is never positive with this `sign`."""
    return Message(
        "mains_never_positive",
        context.source,
        columns=listed_headers(draw),
        as_export=planned_as(draw, role="export", sign=-sign),
        as_reversed=planned_as(draw, sign=-sign),
        as_written=planned_as(draw, role="grid", sign=sign),
    )


def _submeters_fit(group: Sequence[PowerSeries], grid: Grid, context: ReadContext) -> Message | None:
    """No appliance draws far more than the home, both while it runs and on average."""
    draw = _doubtable_draw(group, DAY_MS)
    if not draw or draw[0].column.rank >= PLANNED:
        return None
    meters = [meter for named in by_channel(group) for meter in meters_of(named, [Role.SUBMETER])[:1]]
    least = _rough_mean(draw) if meters else 0
    meters = [meter for meter in meters if _is_open(meter) and _rough_mean(meter) > least]
    if not meters:
        return None
    sample = HomeSample(group, grid, context)
    for meter in sorted(meters, key=_rough_mean, reverse=True):
        if exceeds(sample.home.net_use, sample.of(meter)):
            return Message(
                "submeter_exceeds_mains",
                context.source,
                columns=listed_headers(meter),
                mains=listed_headers(draw),
                as_mains=for_shell(",".join(dict.fromkeys(series.column.header for series in meter))),
                left_out=assigned(meter, ""),
                as_written=assigned(meter, meter[0].unit.name),
            )
    return None


def _doubtable_draw(group: Sequence[PowerSeries], least_ms: int) -> Meter:
    """The best meter of the draw, if it spans at least `least_ms` and is not a tidy table's, which is read as it is."""
    draws = meters_of(group, MAINS_ROLES)
    if not draws or draws[0][0].column.is_tidy:
        return []
    return draws[0] if any(series.edges[-1] - series.edges[0] >= least_ms for series in draws[0]) else []


def _is_open(meter: Meter) -> bool:
    return not (meter[0].column.stated.unit or meter[0].column.stated.role)


def _peak(series: PowerSeries) -> float:
    return float(np.fmax.reduce(np.abs(thinned(series.watts)), initial=0))


def _rough_mean(meter: Meter) -> float:
    parts = {series.column.key: thinned(series.watts) for series in meter}
    return sum(float(np.nansum(watts)) / max(int((~np.isnan(watts)).sum()), 1) for watts in parts.values())


CHECKS: tuple[Check, ...] = (
    _export_needs_a_source,
    _home_uses_enough,
    _mains_draws,
    _reversal_is_shown,
    _submeters_fit,
)


def check_plan(group: Sequence[PowerSeries], grid: Grid, context: ReadContext) -> None:
    """Stop with the question of the first of `CHECKS` that fails."""
    for check in CHECKS:
        if question := check(group, grid, context):
            raise InputError(question)
