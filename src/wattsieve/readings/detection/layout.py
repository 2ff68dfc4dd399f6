"""Detects a table's layout from its headers and a sample of its cells: its vendor, its time columns and its form."""

from dataclasses import dataclass, replace

import pyarrow as pa

from wattsieve.readings.columns.headers import is_mains_header
from wattsieve.readings.columns.other_things import IDENTIFIER
from wattsieve.readings.containers.cells import is_number, is_text
from wattsieve.readings.containers.layout import cell_kind
from wattsieve.readings.containers.tables import Table
from wattsieve.readings.detection.forms import find_form, is_identifier, units_column
from wattsieve.readings.plans.plan import FormPlan, Plan, Role, TimePlan
from wattsieve.readings.plans.stating import spaced
from wattsieve.readings.time.time_columns import TimeColumns, find_time_columns, tidy_time_column
from wattsieve.readings.vendors.catalogue import Vendor, find_vendor


@dataclass(frozen=True)
class Layout:
    """A table's `plan` so far, with its headers resolved to positions. Its `series` are still those that were stated.

    `values` are the columns to parse as numbers, and `spare` says why each other column of numbers is not one.
    """

    plan: Plan
    vendor: Vendor
    times: TimeColumns
    labels: tuple[int, ...]
    values: tuple[int, ...]
    units: int | None
    spare: dict[int, str]


def detect_layout(table: Table, stated: Plan) -> Layout:
    """Fill in what `stated` leaves open, from the vendor's plan and then from the table.

    A tidy table, of `time`, `mains` and appliances, has no vendor and a known layout.
    """
    tidy = tidy_time_column(table) if "mains" in table.names and stated.time == TimePlan() else None
    vendor = Vendor() if tidy and stated.vendor is None else find_vendor(table.names, stated.vendor)
    time = stated.time.over(replace(vendor.plan.time, zone=None, date_order=None))
    form = stated.form.over(vendor.plan.form)
    times = tidy or find_time_columns(table, time)
    used = {spaced(entry.column) for entry in stated.series if entry.column and entry.role not in (None, Role.IGNORED)}
    forced = {at for at, name in enumerate(table.names) if spaced(name) in used} - {*times.positions}
    others = [at for at in range(len(table.names)) if at not in times.all_positions or at in forced]
    units = units_column(table, form, others)
    numeric = [at for at in others if at != units and (at in forced or not _holds_words(table, at))]
    identifiers = [at for at in numeric if not tidy and at not in forced and is_identifier(table, at)]
    readable = [at for at in numeric if at not in identifiers]
    labels, values = find_form(table, form, times.positions, others, readable, is_wide=bool(tidy or forced))
    spare = {at: "The rows' values are in another column." for at in numeric if at not in (*labels, *values)}
    spare |= {at: IDENTIFIER for at in identifiers if at in spare}
    for at in times.all_positions - {*times.positions, *values}:
        spare[at] = "The rows' times are taken from another column."

    def headers(positions: tuple[int, ...]) -> tuple[str, ...]:
        return tuple(table.names[at] for at in positions)

    found_time = TimePlan(
        columns=headers(times.positions), clock=times.zone, stamp=times.stamp, registers=times.registers
    )
    found_form = FormPlan(
        labels=headers(labels),
        values=headers(values) if labels else None,
        units=None if units is None else table.names[units],
        energy="interval" if times.has_start_and_end or (times.stamp == "end" and not time.stamp) else None,
    )
    plan = replace(
        stated,
        files=None,
        vendor=vendor.name,
        container=stated.container.over(table.container),
        time=time.over(found_time),
        form=form.over(found_form),
    )
    return Layout(plan, vendor, times, labels, values, units, spare)


def _holds_words(table: Table, position: int) -> bool:
    cells = table.sample[position]
    if not is_text(cells):
        return not (is_number(cells) or pa.types.is_boolean(cells.type) or pa.types.is_null(cells.type))
    if is_mains_header(table.names[position]):
        return False
    if sum(cell_kind(cell or "") == "text" for cell in cells.slice(0, 10).to_pylist()) < min(2, len(cells)):
        return False
    return table.numbers(cells, table.names[position]).is_words
