"""Gives each series its priority, and sets aside those that no meter needs."""

from collections import Counter, defaultdict
from itertools import chain

import numpy as np

from wattsieve.readings.columns.headers import MAINS_ROLES, PLANNED
from wattsieve.readings.context import ReadContext
from wattsieve.readings.detection.meters import choose_meters, named_meters
from wattsieve.readings.plans.plan import BATTERY_ROLES, Role
from wattsieve.readings.series.power_series import Meter, PowerSeries, by_channel, is_ever_nonzero


def with_priorities(group: list[PowerSeries], context: ReadContext) -> list[PowerSeries]:
    """The series that are used, each with its meter's priority and role."""
    draws = choose_meters(group, MAINS_ROLES, context)
    flows = [draws, choose_meters(group, [Role.EXPORT], context, beside=draws[0] if draws else ())]
    if has_solar := any(map(_is_generation, group)):
        flows.append(choose_meters(group, [Role.SOLAR], context))
    flows += [choose_meters(group, [role], context) for role in BATTERY_ROLES]
    flows += map(named_meters, by_channel([series for series in group if not _is_second_input(series)]))
    planned = {
        id(series): series.planned(priority=priority, role=meter[0].column.role)
        for meters in flows
        for priority, meter in enumerate(chain.from_iterable(map(_without_repeats, meters)), 1)
        for series in meter
    }
    planned |= {id(series): series for series in group if series.column.role == Role.FLOW}
    for series in (series for series in group if id(series) not in planned):
        if is_ever_nonzero(series) and (has_solar or series.column.role != Role.SOLAR):
            context.draft.set_aside(series.column, "Another meter was preferred, and it cannot fill that one's gaps.")
        else:
            context.draft.set_aside(series.column, "It shows no flow.", is_proven=False)
        context.spare_meters.append(series.column)
    return [planned[id(series)] for series in group if id(series) in planned]


def _without_repeats(meter: Meter) -> list[Meter]:
    """A meter, and then its columns that measure the same again, such as a register's state and its sum."""
    seen: Counter[object] = Counter()
    meters = defaultdict(list)
    for series in meter:
        key = series.source, series.column.key, series.unit.is_energy
        meters[seen[key]].append(series)
        seen[key] += 1
    return list(meters.values())


def _is_generation(series: PowerSeries) -> bool:
    """Some exports have a solar column that is zero throughout, in homes with no panels."""
    column = series.column
    return column.role == Role.SOLAR and bool(
        np.fmax.reduce(series.watts) > 0 or column.rank >= PLANNED or column.is_native
    )


def _is_second_input(series: PowerSeries) -> bool:
    column = series.column
    return column.role == Role.INPUT and column.duplicate > 0 and not (column.is_native or column.stated.role)
