"""Detects each series' direction, and those that flow both ways where they should not."""

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import MAINS_ROLES, USER_NAMED, english_words
from wattsieve.readings.columns.roles import USE
from wattsieve.readings.columns.units import IDLE_W
from wattsieve.readings.containers.cells import shortened
from wattsieve.readings.context import ReadContext
from wattsieve.readings.plans.plan import SWITCH, Role
from wattsieve.readings.series.cleaning import extremes
from wattsieve.readings.series.power_series import Meter, PowerSeries
from wattsieve.readings.time.times import DAY_MS, HOUR_MS

_REAL_FLOW_W = 200
_SHORTEST_NIGHT_HOURS = 4


def with_direction(series: PowerSeries, context: ReadContext) -> PowerSeries | None:
    """The series with its column's `sign` settled, or None if it is set aside. Its watts are still as in the file.

    Meters differ on the sign of circuits, export and generation, and an inverter draws a little at night.
    """
    column = series.column
    if _is_two_way(series):
        if column.role == Role.SOLAR:
            raise InputError("solar_flows_both_ways", series.source, column=shortened(column.header))
        context.notes.append(Message("two_way_column_left_out", column=shortened(column.header)))
        context.draft.set_aside(column, "It flows both ways, which no appliance does.")
        return None
    lowest, highest = extremes(series.watts)
    if series.kind != SWITCH and not max(-lowest, highest) > 4 * IDLE_W:
        # Next to nothing looks the same in any unit, kind and direction.
        doubts = {"kind", "sign", *(() if column.unit or context.unit else ["unit"])}
        series = series.planned(unproven=frozenset(doubts))
    if (
        column.stated.sign
        or not lowest < 0
        or column.role not in (*MAINS_ROLES, Role.EXPORT, Role.SOLAR, Role.SUBMETER)
    ):
        return series
    if column.role in MAINS_ROLES:
        # Few homes export through a whole night, so this clamp may be on backwards. A check asks for more proof.
        is_reversed = highest <= 0 and series.edges[-1] - series.edges[0] >= DAY_MS and not context.is_own_output
        # One leg of a home's use may rest.
        may_rest = bool(column.phase) and column.role != Role.GRID
        is_import = column.role == Role.IMPORT and not column.tariff
        is_reversed = is_reversed and (is_import or not _may_be_export(series, may_rest))
    else:
        is_reversed = bool(np.nansum(series.watts, dtype=np.float64) < 0) and -lowest > max(highest, 4 * IDLE_W)
    if is_reversed:
        context.notes.append(Message("sign_reversed"))
    return series.planned(sign=-1) if is_reversed else series


def may_be_reversed_use(draw: Meter) -> bool:
    """Whether a meter that is named as consumption is never positive. No balance tells that from a net surplus."""
    return all(USE.search(english_words(each.column.header)) and extremes(each.watts)[1] <= 0 for each in draw)


def _may_be_export(series: PowerSeries, may_rest: bool) -> bool:
    """Whether a series that is never positive may stop at night: it rests each day, or its rows do not show nights."""
    rows = np.arange(0, len(series.watts), len(series.watts) // 50_000 + 1)
    rows, edges = rows[~np.isnan(series.watts[rows])], series.edges
    hours = (edges.start + rows * edges.step if isinstance(edges, range) else edges[rows]) // HOUR_MS % 24
    running = np.bincount(hours, series.watts[rows] < -4 * IDLE_W, 24)
    counts = np.bincount(hours, minlength=24)
    # Hours have no rows in daily totals, and where a logger sleeps or writes only changes.
    is_idle = counts == 0 if may_rest else running <= counts / 2
    return bool(running.any() and np.count_nonzero(is_idle) >= _SHORTEST_NIGHT_HOURS)


def _is_two_way(series: PowerSeries) -> bool:
    """Whether an appliance or generation often gives power as well as takes it."""
    column, sample = series.column, series.watts[:: len(series.watts) // 50_000 + 1]
    is_stated = column.is_native or column.rank == USER_NAMED or column.stated.role or column.stated.sign
    if column.role not in (Role.SUBMETER, Role.SOLAR) or is_stated:
        return False
    return bool(min(np.mean(sample > _REAL_FLOW_W), np.mean(sample < -_REAL_FLOW_W)) >= 0.05)
