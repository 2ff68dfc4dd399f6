"""Chooses which series measure the home's draw, its export and its generation, when the files offer several.

A meter is a list of series whose sum is one flow. Of several meters, the best is used, and the others fill its gaps.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from wattsieve.core.arrays import Doubles, Floats, Ints
from wattsieve.core.errors import InputError
from wattsieve.readings.columns.headers import GENERIC, MAINS_ROLES, PLANNED, USER_NAMED
from wattsieve.readings.columns.roles import names_an_appliance
from wattsieve.readings.columns.units import IDLE_W
from wattsieve.readings.containers.cells import listed
from wattsieve.readings.context import ReadContext
from wattsieve.readings.detection.answers import plan_line
from wattsieve.readings.plans.plan import BATTERY_ROLES, INTERVAL, POWER, REGISTER, SWITCH, Role
from wattsieve.readings.series.cleaning import extremes
from wattsieve.readings.series.grid import onto_grid
from wattsieve.readings.series.power_series import (
    Meter,
    PowerSeries,
    is_ever_nonzero,
    lies_mostly_outside,
    span_of,
)
from wattsieve.readings.time.spacing import COARSE_MS, as_array, usual_spacing
from wattsieve.readings.time.times import HOUR_MS

# A meter that shows less than this share of another measures only a part, such as a socket or one leg of two.
_LEAST_RATIO = 2 / 3
_MOST_RATIO = 5
_COMPARED_ROWS = 500
# Two records of one energy differ by up to these shares: in all, and row by row.
_ROUNDING, _ROW_ROUNDING = 0.005, 0.05


def _best_kind(group: Sequence[PowerSeries]) -> list[PowerSeries]:
    """The best series of one thing: power before a register, unless it misses energy, and either before on/off."""
    kinds = {series.kind for series in group}
    worse = {SWITCH} if kinds - {SWITCH} else set()
    if POWER in kinds:
        are_samples = all(_misses_energy(series, group) for series in group if series.kind == POWER)
        worse.add(POWER if are_samples else REGISTER)
    return [series for series in group if series.kind not in worse]


def _misses_energy(power: PowerSeries, group: Sequence[PowerSeries]) -> bool:
    """Whether power is a slow sample, and not a mean: a register that is read as often counts a little more or less."""
    registers = [other for other in group if other.kind == REGISTER and _is_same_flow(other, power)]
    if not registers or (spacing := usual_spacing(power.edges)) < COARSE_MS:
        return False
    pairs = (shared_means([power], [other]) for other in registers if usual_spacing(other.edges) <= spacing)
    return any(_ROUNDING * counted < abs(sampled - counted) < counted / 2 for sampled, counted in filter(None, pairs))


def _is_same_flow(one: PowerSeries, other: PowerSeries) -> bool:
    return one.source == other.source and one.column.key[:-1] == other.column.key[:-1]


def _total_or_parts(group: Sequence[PowerSeries]) -> list[PowerSeries]:
    """Either the total or its phases or tariffs, so that nothing counts twice."""
    forms = defaultdict(list)
    for series in group:
        forms[bool(series.column.phase), bool(series.column.tariff) and series.column.role != Role.INPUT].append(series)
    total, *detailed = (forms[form] for form in sorted(forms))
    # A "total" that is well under the sum of the parts is some other meter, such as a socket's.
    is_too_small = detailed and _mean_watts(detailed[0]) > 1.2 * abs(_mean_watts(total))
    return detailed[0] if is_too_small else total


def _mean_watts(group: Sequence[PowerSeries]) -> float:
    return sum({series.column.key: series.mean_watts for series in group}.values())


def _overlap(groups: Sequence[Sequence[PowerSeries]]) -> bool:
    spans = sorted(map(span_of, groups))
    return any(start + (end - start) / 2 < earlier[1] for earlier, (start, end) in pairwise(spans))


def _without(group: Sequence[PowerSeries], meter: Meter) -> list[PowerSeries]:
    return [series for series in group if not any(series is used for used in meter)]


def _drawn(meter: Meter, rows: range) -> Floats:
    """The meter's mean in each row, with flow the other way counted as nothing."""
    parts: dict[object, Floats] = {}
    for series in meter:
        watts = onto_grid(replace(series, kind=POWER, watts=np.maximum(series.watts, 0)), rows)[0]
        parts[series.column.key] = np.fmax(parts.get(series.column.key, watts), watts)
    return np.asarray(np.sum(list(parts.values()), axis=0))


def shared_means(other: Meter, meter: Meter) -> tuple[float, float] | None:
    """The mean watts of each where both have readings, or None if that is too short a time."""
    starts, ends = zip(span_of(other), span_of(meter), strict=True)
    start, end = max(starts), min(ends)
    step = max((end - start) // _COMPARED_ROWS, *(usual_spacing(series.edges) for series in other + meter))
    least_rows = max(3, HOUR_MS // 2 // step)
    if other[0].kind == SWITCH or end - start < least_rows * step:
        return None
    theirs, ours = (_drawn(group, range(start, end - step + 1, step)) for group in (other, meter))
    both = ~np.isnan(theirs + ours)
    return (float(theirs[both].mean()), float(ours[both].mean())) if both.sum() >= least_rows else None


def _agrees(other: Meter, meter: Meter) -> bool:
    """Whether `other` may measure what `meter` does, judged where both have readings."""
    if (means := shared_means(other, meter)) is None:
        return True
    ratio = (means[0] + IDLE_W) / (means[1] + IDLE_W)
    # With solar, the grid supplies only some of the home's use, and a net register runs backwards.
    is_grid = other[0].column.role != Role.USE and other[0].column.rank > GENERIC
    may_be_less = (is_grid and meter[0].column.role == Role.USE) or (
        other[0].column.role in MAINS_ROLES and np.fmin.reduce(other[0].watts) < -IDLE_W
    )
    return bool(ratio < _MOST_RATIO and (may_be_less or ratio > _LEAST_RATIO))


def _with_fillers(
    first: Meter, others: Sequence[PowerSeries], best: Callable[[Sequence[PowerSeries]], Meter]
) -> list[Meter]:
    """`first`, and then each meter among `others` that measures the same. `best` picks the next."""
    meters = [first]
    while others:
        try:
            meter = best(others)
        except InputError:
            # Which of two spare meters is the home's matters only if much of the time depends on it.
            if first[0].column.rank < PLANNED and lies_mostly_outside(others, first):
                raise
            break
        others = _without(others, meter)
        can_fill = meter[0].column.role == Role.SUBMETER or any(map(is_ever_nonzero, meter))
        if can_fill and all(_agrees(meter, better) for better in meters):
            meters.append(meter)
    return meters


def _after_planned(
    offered: Sequence[PowerSeries], planned: list[Meter], best: Callable[[Sequence[PowerSeries]], Meter]
) -> list[Meter]:
    """The meters that a plan states, or else the best one, and then those that can fill their gaps."""
    meters = planned or [best(offered)]
    return meters + _with_fillers(meters[0], _without(offered, list(chain(*meters))), best)[1:]


def _planned_meters(offered: Sequence[PowerSeries], roles: Sequence[Role]) -> list[Meter]:
    """The meters that a plan states, best first. A phase, tariff or array that it does not know joins its like."""
    rest = [series for series in offered if series.column.priority or series.column.rank == PLANNED]
    new, meters = _without(offered, rest), []

    def order(series: PowerSeries) -> tuple[int, int]:
        return series.column.priority or 1, roles.index(series.column.role)

    while rest:
        first = min(map(order, rest))
        meter = [series for series in rest if order(series) == first]
        if not all(series.column.priority for series in meter):
            meter = _total_or_parts(_best_kind(meter))
        meter += [series for series in new if _is_further_part(series, meter[0])]
        rest, new = _without(rest, meter), _without(new, meter)
        meters.append(meter)
    return meters


def _is_further_part(series: PowerSeries, part: PowerSeries) -> bool:
    new, known = series.column, part.column
    if (series.kind, bool(new.phase), bool(new.tariff)) != (part.kind, bool(known.phase), bool(known.tariff)):
        return False
    if new.role == Role.SOLAR:
        return bool(new.name) == bool(known.name)
    return new.name == known.name and bool(new.phase or new.tariff or new.role == Role.SUBMETER)


def choose_meters(
    group: Sequence[PowerSeries], roles: Sequence[Role], context: ReadContext, beside: Sequence[PowerSeries] = ()
) -> list[Meter]:
    """The meters of the flow that `roles` describe, best first.

    Earlier roles are preferred, and so are the files that `beside` came from.
    """

    def preference(series: PowerSeries) -> tuple[int, int]:
        return series.column.rank, -roles.index(series.column.role)

    def best(offered: Sequence[PowerSeries]) -> Meter:
        sources = {series.source for series in beside}
        offered = [series for series in offered if series.source in sources] or offered
        working = list(filter(is_ever_nonzero, offered)) or offered
        kinds, top = {series.kind for series in _best_kind(working)}, max(map(preference, _best_kind(working)))
        rivals = [series for series in offered if series.kind in kinds and preference(series) == top]
        return _summed_meter(rivals) if roles[0] in (Role.SOLAR, *BATTERY_ROLES) else _one_meter(rivals, context)

    offered = [series for series in group if series.column.role in roles]
    if not offered:
        return []
    if chosen := [series for series in offered if series.column.rank == USER_NAMED]:
        # The user preferred these to the meters that ran at the same time, so only those from other times fill gaps.
        return _with_fillers(chosen, [t for t in _without(offered, chosen) if lies_mostly_outside([t], chosen)], best)
    return _after_planned(offered, _planned_meters(offered, roles), best)


def named_meters(group: Sequence[PowerSeries]) -> list[Meter]:
    """The meters of one appliance or input, best first."""

    def best(offered: Sequence[PowerSeries]) -> Meter:
        return _best_kind(offered) if offered[0].column.is_native else _total_or_parts(_best_kind(offered))

    is_planned = any(series.column.priority for series in group)
    return _after_planned(group, _planned_meters(group, [group[0].column.role]) if is_planned else [], best)


def _one_meter(group: Sequence[PowerSeries], context: ReadContext) -> Meter:
    meters = defaultdict(list)
    for series in group:
        meters[series.column.name, series.column.duplicate].append(series)
    if len(meters) == 1:
        return _total_or_parts(group)
    if _overlap(list(meters.values())):
        if steps := _steps_of_a_register(list(meters.values())):
            return steps
        if fuller := _fuller_of_twins(list(meters.values())):
            return fuller
        headers = listed([series.column.header for series in group])
        if group[0].column.role == Role.EXPORT:
            raise InputError("ambiguous_export", context.source, columns=headers)
        are_namesakes = len(group) == len(meters) and len({series.column.label for series in group}) == 1
        if are_namesakes and (by_sign := _roles_by_sign(group)):
            raise InputError("same_header_by_sign", context.source, columns=headers, by_sign=by_sign)
        if are_namesakes and len(group) == 2:
            first, second = ({"column": series.column.label} for series in group)
            raise InputError(
                "same_header_twice",
                context.source,
                columns=headers,
                as_export=plan_line([first | {"role": "import"}, second | {"role": "export"}]),
                summed=plan_line(
                    [first | {"role": "import", "tariff": "1"}, second | {"role": "import", "tariff": "2"}]
                ),
            )
        raise InputError("ambiguous_mains", context.source, columns=headers)
    # Of a meter that was replaced or renamed, the earlier ones are left to fill in.
    return _total_or_parts(max(meters.values(), key=lambda meter: span_of(meter)[1]))


def _fuller_of_twins(meters: Sequence[Meter]) -> Meter:
    """Of two columns of one table with the same energy, as by the hour and by the quarter, the fuller. Else empty."""
    if [len(meter) for meter in meters] != [1, 1]:
        return []
    sparse, full = sorted(chain(*meters), key=lambda each: (np.isfinite(each.watts).sum(), each.kind == INTERVAL))
    if sparse.source != full.source or REGISTER in (sparse.kind, full.kind):
        return []
    known = np.flatnonzero(np.isfinite(sparse.watts))
    # A longer interval's energy stands in its first row or in its last.
    for edges in (as_array(sparse.edges)[known], as_array(sparse.edges)[known + 1]):
        theirs, ours = (np.diff(_energy_until(series, edges)) for series in (sparse, full))
        if np.abs(theirs - ours).sum() < _ROW_ROUNDING * np.abs(ours).sum():
            return [full]
    return []


def _energy_until(series: PowerSeries, ms: Ints) -> Doubles:
    edges = as_array(series.edges)
    return np.asarray(np.interp(ms, edges, np.append(0, np.nancumsum(series.watts * np.diff(edges)))))


def _roles_by_sign(group: Sequence[PowerSeries]) -> str | None:
    """A plan for columns of which one is never negative, one never positive, and any third is both, as their net is."""
    ranges = (extremes(series.watts * series.column.sign) for series in group)
    roles = ["import" if lowest >= 0 else "export" if highest <= 0 else "ignored" for lowest, highest in ranges]
    if sorted(roles) not in (["export", "import"], ["export", "ignored", "import"]):
        return None
    return plan_line({"column": group[0].column.label, "role": role} for role in roles)


def _steps_of_a_register(meters: Sequence[Meter]) -> Meter:
    """Of a register and the same energy for each interval, the latter, which has the first interval too. Else empty."""
    by_kind = {meter[0].kind: _total_or_parts(meter) for meter in meters}
    if len(meters) != 2 or by_kind.keys() != {REGISTER, INTERVAL}:
        return []
    total, steps = _mean_watts(by_kind[REGISTER]), _mean_watts(by_kind[INTERVAL])
    return by_kind[INTERVAL] if abs(total - steps) <= 0.05 * abs(total) else []


def _summed_meter(group: Sequence[PowerSeries]) -> Meter:
    """The column that names no array or battery, which is the total, or else all of them, to be summed."""
    totals = [series for series in group if not series.column.name and not series.column.duplicate]
    return _total_or_parts(totals or group)


def require_clear_mains(group: Sequence[PowerSeries], context: ReadContext) -> None:
    """Stop and ask for the mains if no header names the whole home but some column could be it."""
    unknown = [
        series.column.header
        for series in group
        if series.column.role == Role.SUBMETER and series.kind != SWITCH and not series.column.is_native
        if not series.column.stated.role
        if not names_an_appliance(series.column.name)
    ]
    if unknown and not any(series.column.role in (*MAINS_ROLES, Role.FLOW) for series in group):
        raise InputError("mains_not_named", context.source, columns=listed(unknown))
