"""Flows such as "solar to battery", as the import, export, generation, charge and discharge that they add up to."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from wattsieve.readings.parsed import ParsedTable, Values
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.series.power_series import PowerSeries, meters_of
from wattsieve.readings.series.registers import only_rises

_LEAVING: dict[Role | None, Role] = {Role.GRID: Role.IMPORT, Role.SOLAR: Role.SOLAR, Role.BATTERY: Role.DISCHARGE}
_ENTERING: dict[Role | None, Role] = {Role.GRID: Role.EXPORT, Role.BATTERY: Role.CHARGE}
_WITHOUT_EXPORT = {Role.IMPORT, Role.SOLAR, Role.FLOW}
_NET = {Role.IMPORT: Role.GRID, Role.CHARGE: Role.BATTERY, Role.DISCHARGE: Role.BATTERY}


def with_flow_ends(group: Sequence[PowerSeries]) -> list[PowerSeries]:
    """`group`, and each flow again in the role of each of its ends that has no meter of its own."""
    flows = [series for series in group if series.column.role == Role.FLOW]
    ends = [(_LEAVING.get(flow.column.stated.source), flow) for flow in flows]
    ends += [(_ENTERING.get(flow.column.stated.target), flow) for flow in flows]
    metered = {series.column.role for series in group}
    parts = [(role, flow) for role, flow in ends if role and not metered & {role, _NET.get(role)}]
    if any(role == Role.SOLAR for role, _ in parts):
        # What was exported or stored came from the panels too, unless flows say where it came from.
        for role in sorted({Role.EXPORT, Role.CHARGE} - {role for role, _ in ends}):
            parts += [(Role.SOLAR, series) for series in chain(*meters_of(group, [role])[:1])]
    pairs = {(flow.column.stated.source, flow.column.stated.target) for flow in flows}
    if pairs == {(Role.SOLAR, Role.USE)} and metered - {Role.SUBMETER, Role.INPUT} == _WITHOUT_EXPORT:
        # With no battery, what the home did not use of its generation was exported.
        parts += [(Role.EXPORT, series) for series in chain(*meters_of(group, [Role.SOLAR])[:1])]
        parts += [(Role.EXPORT, replace(flow, watts=0 - flow.watts)) for flow in flows]
    derived = [series.planned(role=role, name=series.column.header, priority=1) for role, series in parts]
    # Beside flows from the grid, a stated use only fills gaps.
    shift = any(role == Role.IMPORT for role, _ in parts)
    return derived + [
        series.planned(priority=(series.column.priority or 1) + 1)
        if shift and series.column.role == Role.USE
        else series
        for series in group
    ]


def blank_flows_as_zero(table: ParsedTable, values: Values) -> Values:
    """One flow's `values`, with 0 in the blank cells of rows that have other readings. A register stays as it is."""
    if only_rises(values):
        return values
    has_reading = np.any([~np.isnan(others) for others in table.values], axis=0)
    return np.where(np.isnan(values) & has_reading, 0, values)
