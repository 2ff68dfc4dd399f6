"""The state of one read: the user's options and plans, and what has been found so far."""

import re
from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import replace

from wattsieve.appliances.names import appliance_list, canonical_name, snake_case
from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message, as_flag
from wattsieve.core.recording import REMAINDER, Origin
from wattsieve.readings.columns.headers import MAINS_ROLES, PLANNED, USER_NAMED, Column, submeter_name
from wattsieve.readings.columns.units import Unit, find_unit
from wattsieve.readings.containers.cells import listed, shortened
from wattsieve.readings.options import ReadOptions, assignments, checked_date_order, period_seconds
from wattsieve.readings.plans.draft import Draft, plan_for
from wattsieve.readings.plans.loading import load_plans
from wattsieve.readings.plans.plan import END, START, Plan, Role, SeriesPlan, TimePlan
from wattsieve.readings.plans.stating import as_stated, entries_for, spaced
from wattsieve.readings.time.zones import require_zone

_UNWANTED = "An option left it out."


def _unit(text: str) -> Unit:
    unit = find_unit(text)
    if unit is None:
        raise InputError("unknown_unit", text=shortened(text))
    return unit


def _is_called(column: Column, word: str) -> bool:
    """Whether the user's word is the header, the header less its device or unit, or the channel's name."""
    wanted, header = snake_case(word), snake_case(re.sub(r"[(\[][^(\[]*$", "", column.header))
    return bool(wanted) and (
        wanted == snake_case(column.header)
        or wanted in (header, header.removeprefix("sensor_"))
        or ("-" in column.header and header.endswith(f"_{wanted}"))
        or (column.role == Role.SUBMETER and canonical_name(word) == column.name)
    )


class ReadContext:
    """The validated options of one read, and the notes and column origins that it collects.

    `source` names the files in messages. With `whole_span`, the rows cover every column and not only the mains.
    `draft` collects the files' plans. `spare_meters` are whole-home columns that another was preferred to.
    """

    def __init__(self, options: ReadOptions, source: str, whole_span: bool = False, draft: Draft | None = None) -> None:
        self.options, self.source, self.whole_span = options, source, whole_span
        self.plans, self.draft = load_plans(options.plan), draft or Draft()
        zone = options.zone or next((plan.time.zone for plan in self.plans if plan.time.zone), None)
        self.zone = require_zone(zone) if zone else None
        self.date_order = checked_date_order(options.date_order)
        if options.stamp not in (None, START, END):
            raise InputError("unknown_stamp", text=shortened(str(options.stamp)))
        self.period_s = period_seconds(options.period)
        by_column = "=" in (options.unit or "")
        self.unit = _unit(options.unit) if options.unit and not by_column else None
        self._units = {k: _unit(v) for k, v in assignments(options.unit if by_column else None, "unit").items()}
        self._renames = assignments(options.rename, "rename")
        wanted = options.appliances
        self._appliances = appliance_list(wanted if isinstance(wanted, str) else ",".join(wanted)) if wanted else None
        self._found: set[tuple[str, str]] = set()
        self._submeters: dict[str, bool] = {}
        self._labels: dict[str, bool] = {}
        self._expected: list[SeriesPlan] = []
        self.spare_meters: list[Column] = []
        self.is_scratch = False
        # Series that detection has put on the grid, by the `id` of their watts, so that assembly need not do it again.
        self.gridded: dict[int, tuple[object, tuple[Floats, Bools | None]]] = {}
        self.some_lack_units = self.is_own_output = self.is_frame = False
        self.notes: list[str] = []
        self.origins: dict[str, Origin] = {}

    def scratch(self) -> "ReadContext":
        """A copy for trying something out, whose notes and origins are thrown away. `gridded` is shared."""
        other = copy(self)
        other.notes, other.origins, other.is_scratch = [], {}, True
        return other

    def plan_for(self, source: str) -> Plan:
        """What the user's plans, and the option `stamp`, state about a file."""
        plan = plan_for(source, self.plans)
        return replace(plan, time=TimePlan(stamp=self.options.stamp).over(plan.time))

    def pass_over(self, columns: Sequence[Column], source: str) -> None:
        """Enter in the plan, with their reasons, columns that are no series."""
        for column in columns:
            self._labels.setdefault(column.header, True)
            self.draft.add(source, replace(column, label=column.header))

    def _planned(self, columns: Sequence[Column], source: str) -> list[Column]:
        plan, labels = self.plan_for(source), [column.label or column.header for column in columns]
        self._expected += plan.series
        planned = []
        for column, label, entry in zip(columns, labels, entries_for(labels, plan.series), strict=True):
            self._labels[label] = entry != SeriesPlan()
            reason = column.reason or "Its header names no power or energy of the home."
            column = self.draft.add(source, replace(column, label=label, reason=reason))
            column = as_stated(column, entry.over(column.stated)) if self._labels[label] else column
            planned.append(replace(column, rank=PLANNED) if entry.role else column)
        return planned

    def apply(self, columns: Sequence[Column], source: str = "") -> list[Column]:
        """One file's columns with its plan applied, and then the options. Those not to be read become `IGNORED`."""
        counts: Counter[object] = Counter()
        chosen = []
        for column in map(self._applied, self._planned(columns, source or self.source)):
            self.draft.suggest(column)
            self.origins.setdefault(column.header, Origin(column.header, Role.IGNORED.in_origins))
            key = (column.key, column.is_energy, column.quantity == "state")
            chosen.append(replace(column, duplicate=counts[key]))
            counts[key] += 1
        return chosen

    def selects(self, name: str, header: str = "") -> bool:
        """Whether the user wants this submeter. It is also remembered, for `require_appliances`."""
        wanted = self._appliances is None or bool({name, canonical_name(header)} & set(self._appliances))
        if name != REMAINDER:
            self._submeters[name] = self._submeters.get(name, False) or wanted
        return wanted

    def _applied(self, column: Column) -> Column:
        if old := self._word_for(column, "rename", list(self._renames)):
            name = submeter_name(self._renames[old])
            role = Role.SUBMETER if name else Role.IGNORED
            stated = replace(column.stated, read_as=f"circuit: {name}")
            column = replace(column, role=role, name=name, phase="", tariff="", reason=_UNWANTED, stated=stated)
        if word := self._word_for(column, "unit", list(self._units)):
            unit = self._units[word]
            kind = column.stated.kind if column.is_energy == unit.is_energy else None
            column = replace(column, unit=unit, stated=replace(column.stated, unit=unit.name, kind=kind))
        for option, roles in (("mains", MAINS_ROLES), ("solar", (Role.SOLAR,))):
            if word := self._word_for(column, option, self._words(getattr(self.options, option))):
                if option == "mains" and column.role == Role.EXPORT and word != self.options.mains:
                    # Named along with the import, it is the same meter's other direction, and must not be added.
                    return column
                role = column.role if column.role in roles else roles[0]
                return replace(column, role=role, name="", phase=snake_case(word), rank=USER_NAMED)
        if column.role == Role.SUBMETER and not self.selects(column.name, column.header):
            return replace(column, role=Role.IGNORED, reason=_UNWANTED)
        return column

    @staticmethod
    def _words(text: str | None) -> list[str]:
        """The column names in an option's value. The whole text comes first, since a header may hold a comma."""
        return [text, *(word.strip() for word in re.split("[,+]", text) if word.strip())] if text else []

    def _word_for(self, column: Column, option: str, words: Sequence[str]) -> str | None:
        word = next((word for word in words if _is_called(column, word)), None)
        if word:
            self._found.add((option, word))
        return word

    def require_named_columns(self) -> None:
        """Stop if an option or a plan names a column that no file has."""
        named = {"rename": list(self._renames), "unit": list(self._units)}
        for option, text in (("mains", self.options.mains), ("solar", self.options.solar)):
            named[option] = [] if (option, text) in self._found else self._words(text)[1:]
        for option, words in named.items():
            for word in words:
                if (option, word) not in self._found:
                    raise InputError(
                        "named_column_missing",
                        self.source,
                        flag=as_flag(option),
                        name=shortened(word),
                        columns=listed(list(self.origins), 30),
                    )
        self._require_planned_columns()
        self.require_appliances()

    def _require_planned_columns(self) -> None:
        """A series that is in the plan and in no file may be misspelt, unless the plan covers every one that is."""
        present = set(map(spaced, self._labels))
        absent = [entry for entry in self._expected if entry.column is not None and spaced(entry.column) not in present]
        if absent and not all(self._labels.values()):
            name, columns = shortened(absent[0].column or ""), listed(list(self._labels), 30)
            raise InputError("plan_column_missing", self.source, name=name, columns=columns)
        if used := [entry.column or "" for entry in absent if entry.role != Role.IGNORED]:
            self.notes.append(Message("plan_series_absent", names=listed(used)))

    def require_appliances(self) -> None:
        """Stop if there are submeters and none was asked for. Add a note if only some of those asked for exist."""
        # With no submeters at all, the list says which appliances the home owns.
        if not (self._appliances and self._submeters):
            return
        if not any(self._submeters.values()):
            raise InputError(
                "no_such_submeters",
                self.source,
                names=listed(self._appliances),
                submeters=listed(list(self._submeters), 60),
            )
        missing = [name for name in self._appliances if name not in self._submeters]
        if missing and sum(self._submeters.values()) < len(self._appliances):
            self.notes.append(Message("some_submeters_missing", names=listed(missing)))
