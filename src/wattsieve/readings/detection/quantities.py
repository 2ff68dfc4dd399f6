"""What a column's numbers measure, and in which unit. Where neither the header nor the values settle it, ask."""

import re
from dataclasses import replace

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import MAINS_ROLES, Column, english_words
from wattsieve.readings.columns.roles import names_an_appliance
from wattsieve.readings.columns.units import KILOWATT_HOUR, WATT, WATT_HOUR, Unit
from wattsieve.readings.containers.cells import shortened
from wattsieve.readings.context import ReadContext
from wattsieve.readings.limits import MOST_WATTS
from wattsieve.readings.parsed import ParsedTable, Values
from wattsieve.readings.plans.plan import INTERVAL, KINDS, POWER, REGISTER, SWITCH, Role
from wattsieve.readings.series.registers import falls_short_of_restarting, is_monotone_or_net, is_register, only_rises
from wattsieve.readings.time.spacing import COARSE_MS, usual_spacing
from wattsieve.readings.time.times import DAY_MS, HOUR_MS, YEAR_MS

# A whole-home peak under this suggests kW: every home passes 25 W, and few stay above 25 kW.
_LEAST_PEAK_W = 25
# A large home's peak may pass 25 kW, but its median stays under this.
_USUAL_KW = 10
# Even a large home draws less than this in its quiet hours.
_MOST_QUIET_KW = 3
# Few homes average less than the first, more than the second for days, or more than the third for hours.
_LEAST_MEAN_W, _MOST_DAILY_W, _MOST_HOURLY_W = 50, 3_000, 15_000


def _sample(values: Values) -> Values:
    spread = values[:: len(values) // 50_000 + 1]
    return np.asarray(spread[np.isfinite(spread)])


def find_quantity(
    table: ParsedTable, column: Column, values: Values, context: ReadContext
) -> tuple[Column, str, Unit] | None:
    """The column with its kind and unit, or None for an extra column that may hold anything."""
    kind, header = KINDS.get(column.stated.kind or ""), shortened(column.header)
    is_state = column.role == Role.SUBMETER and column.quantity == "state" and column.unit is None
    if is_state and np.isin(values[~np.isnan(values)], (0, 1)).all():
        return column, SWITCH, WATT
    if kind == SWITCH:
        raise InputError("plan_switch_not_on_off", table.source, column=header)
    unit = _stated_unit(table, column, values, context) or _inferred_unit(table, column, values, context)
    if unit is None:
        context.notes.append(Message("unitless_column_left_out", column=header))
        context.draft.set_aside(column, "It has no unit.", is_proven=False)
        return None
    if kind and unit.is_energy == (kind == POWER):
        raise InputError("plan_kind_contradicts_unit", table.source, column=header, kind=kind, unit=unit.name)
    if kind or not unit.is_energy:
        return column, kind or POWER, unit
    kind = KINDS[table.energy] if table.energy else _energy_kind(table, column, values, unit, context)
    if kind == INTERVAL and _repeats_a_total(table, column, values):
        context.draft.set_aside(column, "It repeats a longer period's total in each row.")
        return None
    if kind == INTERVAL and not table.energy and only_rises(values, 0):
        column = replace(column, unproven=column.unproven | {"kind"})
    return column, kind, unit


def _repeats_a_total(table: ParsedTable, column: Column, values: Values) -> bool:
    """Whether a column that is named as a day's or a month's energy stays the same from one shorter row to the next."""
    if not re.search(r"\b(daily|monthly)\b", english_words(column.header)) or usual_spacing(table.times) > HOUR_MS:
        return False
    flowing = values[np.abs(values) > 0]
    return len(flowing) > 1 and bool(np.mean(np.diff(flowing) == 0) > 0.9)


def _energy_kind(table: ParsedTable, column: Column, values: Values, unit: Unit, context: ReadContext) -> str:
    # If one column is clearly a register, so are those in the same unit that barely move.
    spacing = usual_spacing(table.times)
    pairs = zip(table.columns, table.values, strict=True)
    beside = any(other.unit == column.unit and only_rises(others, 20) for other, others in pairs)
    is_open = column.role in MAINS_ROLES and not column.says_register
    if is_open and only_rises(values) and falls_short_of_restarting(values):
        raise InputError("register_or_interval", table.source, column=shortened(column.header))
    if is_register(values[:200_000] * unit.scale, spacing) or (beside and is_monotone_or_net(values)):
        return REGISTER
    if _never_falls(values) and any(
        _is_counterpart(column, other) and is_register(others[:200_000] * unit.scale, spacing)
        for other, others in zip(table.columns, table.values, strict=True)
    ):
        return REGISTER
    if only_rises(values, 1):
        if column.says_register:
            return REGISTER
        if column.role in MAINS_ROLES and _may_be_register(table, column, values * unit.scale, spacing):
            raise InputError("register_or_interval", table.source, column=shortened(column.header))
        context.notes.append(Message("energy_assumed_per_row", column=shortened(column.header)))
    return INTERVAL


def _never_falls(values: Values) -> bool:
    return bool((np.diff(_sample(values)) >= 0).all())


def _is_counterpart(column: Column, other: Column) -> bool:
    """Whether two columns are directions, tariffs or phases of one meter, which logs them all in one way."""
    roles = {column.role, other.role}
    are_parts = len(roles) == 1 and (column.tariff, column.phase) != (other.tariff, other.phase)
    return other.unit == column.unit and (are_parts or roles == {Role.IMPORT, Role.EXPORT})


def _may_be_register(table: ParsedTable, column: Column, watt_hours: Values, spacing_ms: int) -> bool:
    """Whether a few rising values would give a likely home as a running total, and no likelier one as they stand."""
    known = np.isfinite(watt_hours)
    ms, totals = table.ms[known], watt_hours[known]
    as_rows = np.median(totals) * HOUR_MS / max(spacing_ms, 1)
    as_total = (totals[-1] - totals[0]) * HOUR_MS / max(ms[-1] - ms[0], 1)
    if not _never_falls(totals) or as_total < _LEAST_MEAN_W:
        return False
    if spacing_ms < DAY_MS - HOUR_MS:
        return bool(as_rows > _MOST_HOURLY_W)
    # Use may well rise for a few days or months on end.
    is_long = len(totals) > (4 if column.role == Role.USE else 2)
    return bool(as_rows > _MOST_DAILY_W or (is_long and as_total > 2 * _LEAST_MEAN_W))


def _stated_unit(table: ParsedTable, column: Column, values: Values, context: ReadContext) -> Unit | None:
    """The unit from the header or the `unit` option.

    The option applies to the columns that state no unit. If all state one, it overrides them.
    """
    unit = context.unit
    if unit is None or (column.unit and (context.some_lack_units or column.stated.unit)):
        return column.unit
    if column.unit and column.unit != unit:
        context.notes.append(Message("header_unit_overridden", unit=unit.name))
    if column.unit or (column.role in MAINS_ROLES and not table.is_history):
        return unit
    if column.quantity == ("power" if unit.is_energy else "energy"):
        return None
    sample = _sample(values)
    if not unit.is_energy and len(sample) and np.quantile(np.abs(sample), 0.999) * unit.scale > MOST_WATTS:
        context.notes.append(Message("too_large_for_unit", column=shortened(column.header), unit=unit.name))
        return WATT
    return unit


def _inferred_unit(table: ParsedTable, column: Column, values: Values, context: ReadContext) -> Unit | None:
    """The unit that a unitless column's values show, or None to leave it out. Stops if the values do not decide."""
    sample = _sample(values)
    if table.is_own_output or not sample.any():
        return KILOWATT_HOUR if column.quantity == "energy" else WATT
    is_whole_home = column.role in MAINS_ROLES
    if column.tariff and np.isin(sample, (0, 1)).all() and any(other.unit for other in table.columns):
        # It marks the rows of a tariff.
        return None
    has_fractions = bool((sample != np.rint(sample)).any())
    usual, peak = np.quantile(np.abs(sample), [0.5, 0.999])
    is_main_flow = column.role in (*MAINS_ROLES, Role.SOLAR, Role.EXPORT)
    is_large_home = is_whole_home and not column.phase and usual < _USUAL_KW and peak < MOST_WATTS / 1000
    is_small = bool(peak < _LEAST_PEAK_W or is_large_home)
    mains_unit = next((other.unit for other in table.columns if other.role in MAINS_ROLES), None)
    if mains_unit and mains_unit != WATT and not is_whole_home:
        if not (column.is_native or column.role != Role.SUBMETER or names_an_appliance(column.name)):
            return None
        unit = mains_unit if mains_unit.scale == 1 or (is_small and has_fractions) or only_rises(values) else WATT
        context.notes.append(Message("unit_follows_mains", column=shortened(column.header), unit=unit.name))
        return unit
    if column.is_native and column.quantity != "energy":
        is_count = has_fractions and sample[0] > 0 and only_rises(sample, 20 if sample[0] > 9 * np.ptp(sample) else 100)
        may_be_kilowatts = is_small and has_fractions and np.quantile(np.abs(sample), 0.1) < _MOST_QUIET_KW
        if is_whole_home and ((may_be_kilowatts and len(sample) >= 30) or is_count):
            raise _unit_question(table, column, sample)
        return WATT
    is_logged_total = column.quantity == "energy" and (column.stated.kind or table.energy) == "register"
    if is_logged_total or (column.quantity != "power" and not column.stated.kind and only_rises(values)):
        return _register_unit(table, column, values, context)
    could_be_energy = column.quantity == "energy" or (
        column.quantity is None
        and not table.is_history
        and (table.energy == "interval" or usual_spacing(table.times) > COARSE_MS)
    )
    # A phase or a plug may really draw a few watts, and a meter may export next to nothing.
    could_be_kilowatts = is_small and ((is_whole_home and not column.phase) or (is_main_flow and is_precise(sample)))
    if could_be_energy and column.role == Role.INPUT:
        return None
    if could_be_energy and column.role == Role.SUBMETER and mains_unit:
        return WATT if names_an_appliance(column.name) else None
    if could_be_energy or could_be_kilowatts:
        raise _unit_question(table, column, sample)
    if column.role != Role.INPUT:
        context.notes.append(Message("unit_assumed_watts"))
    return WATT


def is_precise(sample: Values) -> bool:
    """Whether the values have several decimals, which suggests kilowatts and not a few watts."""
    return bool((np.abs(sample * 10 - np.rint(sample * 10)) > 0.005).mean() > 0.1)


def _register_unit(table: ParsedTable, column: Column, values: Values, context: ReadContext) -> Unit:
    """Wh or kWh for a unitless register: whichever gives a mean power that a home could have."""
    known = np.isfinite(values)
    waits, steps = np.diff(table.ms[known]), np.diff(values[known])
    # A clock that jumped by years would distort the mean power.
    waits, steps = waits[waits <= 2 * YEAR_MS], steps[waits <= 2 * YEAR_MS]
    # The median rate, because the highest rises may be recoveries from dips.
    rises, lengths = steps[steps > 0], waits[steps > 0]
    mean_kw = np.median(rises / lengths) * HOUR_MS * lengths.sum() / waits.sum() if len(rises) else 0
    unit = WATT_HOUR if mean_kw > (4 if column.role == Role.SUBMETER else 20) else KILOWATT_HOUR
    context.notes.append(Message("register_unit_inferred", column=shortened(column.header), unit=unit.name))
    return unit


def _unit_question(table: ParsedTable, column: Column, sample: Values) -> InputError:
    return InputError(
        "ambiguous_unit",
        table.source,
        column=shortened(column.header),
        value=float(np.sort(sample[sample != 0])[np.count_nonzero(sample) // 2]),
    )
