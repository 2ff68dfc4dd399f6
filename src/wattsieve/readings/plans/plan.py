"""The plan for reading one file. A field that is None is open, and detection settles it."""

from dataclasses import dataclass, fields, replace
from enum import StrEnum
from typing import Any, Self

# What a column's numbers measure, and the word for each in a plan.
POWER, INTERVAL, REGISTER, SWITCH = "power", "energy per interval", "cumulative energy", "on/off"
KINDS = {"power": POWER, "interval": INTERVAL, "register": REGISTER, "switch": SWITCH}
# When a file gains a row. `HISTORY` is on change, with older rows as hourly means, as Home Assistant keeps them.
PERIODIC, ON_CHANGE, HISTORY = "periodic", "on_change", "history"
# Which end of its row a time is, and when in its row a register was read.
START, END = "start", "end"
AT_STAMP, ROW_END = "at_stamp", "row_end"


class Role(StrEnum):
    """What a series measures, and so which way is positive. In every home, use = grid + solar + battery.

    `GRID` is the net draw, and `IMPORT` and `EXPORT` are its two directions. `BATTERY` is the net discharge, and
    `CHARGE` and `DISCHARGE` are its two. `USE` is the home's consumption from all sources. A `FLOW` runs from one of
    `FLOW_ENDS` to another. `INPUT` is an auxiliary whole-home reading, such as reactive power.
    """

    GRID = "grid"
    IMPORT = "import"
    EXPORT = "export"
    USE = "use"
    SOLAR = "solar"
    BATTERY = "battery"
    CHARGE = "charge"
    DISCHARGE = "discharge"
    FLOW = "flow"
    INPUT = "input"
    SUBMETER = "submeter"
    IGNORED = "ignored"

    @property
    def in_origins(self) -> str:
        """Its name in a recording's `origins`."""
        return {Role.GRID: "mains", Role.USE: "consumption"}.get(self, self.value)


BATTERY_ROLES = (Role.BATTERY, Role.CHARGE, Role.DISCHARGE)
FLOW_ENDS = (Role.GRID, Role.SOLAR, Role.BATTERY, Role.USE)


@dataclass(frozen=True, kw_only=True)
class Section:
    """A table of a plan's TOML.

    `unproven` names the fields that this file suggests but cannot prove, such as the unit of a column of zeros. They
    are saved as comments, so that they do not bind the next file.
    """

    unproven: frozenset[str] = frozenset()

    def settings(self) -> dict[str, Any]:
        """The fields that have a value, by name."""
        values = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "unproven"}
        return {name: value for name, value in values.items() if value is not None}

    def over(self, other: Self) -> Self:
        """This section, with its open fields taken from `other`."""
        own = self.settings()
        return replace(other, **own, unproven=self.unproven | (other.unproven - own.keys()))


@dataclass(frozen=True, kw_only=True)
class ContainerPlan(Section):
    """How a file's bytes become cells. `header_row` counts from 1, and is 0 if there is no header."""

    separator: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    decimal: str | None = None


@dataclass(frozen=True, kw_only=True)
class TimePlan(Section):
    """When each row is.

    `columns` is one header, a date's and a time of day's, or one for each part from the year down. `zone` is the
    home's, and `clock` is the zone in which the file writes its times, where it has its own. `stamp` says whether a
    time is the `start` or `end` of its row. `registers` is `row_end` if a running total is read one row later than its
    time says.
    """

    columns: tuple[str, ...] | None = None
    format: str | None = None
    date_order: str | None = None
    zone: str | None = None
    clock: str | None = None
    stamp: str | None = None
    registers: str | None = None
    logging: str | None = None


@dataclass(frozen=True, kw_only=True)
class FormPlan(Section):
    """Wide form has no `labels`, and a column for each series.

    Long form has a series for each combination of the cells in `labels`, in each of the columns `values`. `units` is a
    column of units. `energy` is the kind of every energy series that states none.
    """

    labels: tuple[str, ...] | None = None
    values: tuple[str, ...] | None = None
    units: str | None = None
    energy: str | None = None


@dataclass(frozen=True, kw_only=True)
class SeriesPlan(Section):
    """One series: the `column` with this header or label, or each one that the pattern `match` fits.

    `read_as` stands in for the header in detection. `sign` is -1 if the values run against the role's direction.
    Series of one flow or appliance with the same `priority` are added up, and those with a higher number fill their
    gaps. A flow runs from `source` to `target`. `reason` says why a series is ignored.
    """

    column: str | None = None
    match: str | None = None
    read_as: str | None = None
    role: Role | None = None
    name: str | None = None
    source: Role | None = None
    target: Role | None = None
    unit: str | None = None
    kind: str | None = None
    sign: int | None = None
    phase: str | None = None
    tariff: str | None = None
    priority: int | None = None
    reason: str | None = None


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How to read a file. Where a home has several plans, each is for the files whose names fit one of its `files`."""

    files: tuple[str, ...] | None = None
    vendor: str | None = None
    container: ContainerPlan = ContainerPlan()
    time: TimePlan = TimePlan()
    form: FormPlan = FormPlan()
    series: tuple[SeriesPlan, ...] = ()
