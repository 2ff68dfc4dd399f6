"""Completes series that take turns: a file may give each tariff's energy only while that tariff runs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wattsieve.readings.columns.headers import MAINS_ROLES
from wattsieve.readings.parsed import ParsedTable
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.series.registers import only_rises

# At a change of tariff, both may have a row.
_MOST_SHARED = 0.2


def with_idle_tariffs(tables: Sequence[ParsedTable]) -> list[ParsedTable]:
    """The tables, with a zero in each tariff's series wherever another tariff of its meter ran."""
    result = list(tables)
    meters = defaultdict(list)
    for number, table in enumerate(tables):
        for at, column in enumerate(table.columns):
            is_counted = table.is_history or (column.stated.kind or table.energy) == "register"
            if column.tariff and column.role in (*MAINS_ROLES, Role.EXPORT) and not is_counted:
                meters[column.role, column.name, column.phase, column.duplicate, table.marks_end].append((number, at))
    for places in meters.values():
        parts = [(tables[number].ms, tables[number].values[at]) for number, at in places]
        known = [times[~np.isnan(values)] for times, values in parts]
        running = np.unique(np.concatenate(known))
        is_shared = sum(map(len, known)) > (1 + _MOST_SHARED) * len(running)
        tariffs = {tables[number].columns[at].tariff for number, at in places}
        if len(tariffs) < max(2, len(places)) or is_shared or any(only_rises(values, 10) for _, values in parts):
            continue
        for number, at in places:
            table = result[number]
            times = np.union1d(table.ms, running)
            columns = np.full((len(table.values), len(times)), np.nan)
            columns[:, np.searchsorted(times, table.ms)] = table.values
            columns[at, np.isnan(columns[at]) & np.isin(times, running)] = 0
            result[number] = replace(table, times=times, values=tuple(columns))
    return result
