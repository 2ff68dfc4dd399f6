"""The plans of one read: those that the user stated, and those that detection is filling in."""

import glob
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from wattsieve.core.errors import InputError
from wattsieve.readings.columns.headers import Column
from wattsieve.readings.containers.cells import listed
from wattsieve.readings.plans.plan import Plan, Role, SeriesPlan


class Draft:
    """Collects what detection decides about each file. `plans` gives the result, even if reading stopped part-way."""

    def __init__(self) -> None:
        self._layouts: dict[str, Plan] = {}
        self._series: dict[str, list[SeriesPlan]] = defaultdict(list)
        # Whether the files' times are on no stated clock, so that another zone would make them other moments.
        self.moves_with_zone = False

    def lay_out(self, source: str, plan: Plan) -> None:
        """Record a file's container, time and form."""
        self._layouts[source] = plan

    def set_time(self, sources: Iterable[str], is_proven: bool = True, **settings: Any) -> None:
        """Record what the rows of these files showed about their times."""
        for source in self._layouts.keys() & sources:
            time = self._layouts[source].time
            shown = {key: value for key, value in settings.items() if getattr(time, key) is None}
            time = replace(time, **shown, unproven=time.unproven.union(() if is_proven else shown))
            self._layouts[source] = replace(self._layouts[source], time=time)

    def add(self, source: str, column: Column) -> Column:
        """Give a column, as its header describes it, an entry in its file's plan."""
        self._series[source].append(SeriesPlan(column=column.label))
        column = replace(column, entries=((source, len(self._series[source]) - 1),))
        self.suggest(column)
        return column

    def suggest(self, column: Column) -> None:
        """Record what is known of a column before its values are seen. Only the choice to ignore it is final."""
        if column.role == Role.IGNORED:
            self.set_aside(column, column.reason)
        else:
            unit = column.unit.name if column.unit else None
            self.settle(replace(column, unproven=frozenset(_SETTLED)), unit, column.stated.kind)

    def set_aside(self, column: Column, reason: str, is_proven: bool = True) -> None:
        """Record why a column is not used. Unless that `is_proven`, the next file may bring it back."""
        entry = SeriesPlan(column=column.label, role=Role.IGNORED, reason=reason or None)
        for source, at in column.entries:
            label = self._series[source][at].column
            is_stated = is_proven or column.stated.role == Role.IGNORED
            unproven = replace(entry, unproven=frozenset({"role", "reason"}))
            stated = replace(column.stated, match=None, read_as=None)
            self._series[source][at] = replace(entry if is_stated else stated.over(unproven), column=label)

    def settle(self, column: Column, unit: str | None, kind: str | None) -> None:
        """Record how a column is read."""
        for source, at in column.entries:
            before = self._series[source][at]
            # An empty name, phase or tariff is written only where it overrules the header.
            parts = {
                key: value if (value := getattr(column, key)) or getattr(before, key) is not None else None
                for key in ("name", "phase", "tariff")
            }
            self._series[source][at] = SeriesPlan(
                column=before.column,
                role=column.role,
                source=column.stated.source,
                target=column.stated.target,
                unit=unit,
                kind=kind,
                sign=column.sign,
                priority=column.priority,
                unproven=column.unproven - column.stated.settings().keys(),
                **parts,
            )

    def plans(self) -> tuple[Plan, ...]:
        """The fewest plans that cover the files. If there are several, each has patterns for its files' names."""
        groups: list[tuple[Plan, list[str]]] = []
        for source in dict.fromkeys([*self._layouts, *self._series]):
            plan = replace(self._layouts.get(source, Plan()), series=tuple(self._series[source]))
            for at, (other, sources) in enumerate(groups):
                if joined := _joined(other, plan):
                    groups[at] = joined, [*sources, source]
                    break
            else:
                groups.append((plan, [source]))
        if len(groups) == 1:
            return (groups[0][0],)
        every = {source for _, sources in groups for source in sources}
        return tuple(
            replace(plan, files=tuple(dict.fromkeys(_pattern(source, every - {*sources}) for source in sources)))
            for plan, sources in groups
        )


_SETTLED = ("role", "name", "unit", "kind", "sign", "phase", "tariff", "priority")


def _proven(plan: Plan) -> object:
    sections = (plan.container, plan.time, plan.form)
    return plan.vendor, [{k: v for k, v in each.settings().items() if k not in each.unproven} for each in sections]


def _joined(one: Plan, other: Plan) -> Plan | None:
    """One plan for the files of both, unless they disagree."""
    if _proven(one) != _proven(other):
        return None
    labels = {series.column for series in one.series}
    shared = [series for series in other.series if series.column in labels]
    if not all(series in one.series for series in shared):
        return None
    return replace(one, series=one.series + tuple(series for series in other.series if series not in shared))


def _fits(source: str, pattern: str) -> bool:
    return fnmatchcase(Path(source).name, pattern) or fnmatchcase(source, pattern)


def _pattern(source: str, others: set[str]) -> str:
    """The shortest start of a file's name that no other has. Its numbers are left open, as they may be dates."""
    name = glob.escape(Path(source).name)
    general = re.sub(r"\d{2,}([-_.]\d+)*", "*", name)
    starts = (f"{general[: word.end()]}*" for word in re.finditer(r"[^\W_]+", general))
    fitting = (pattern for pattern in (*starts, name) if not any(_fits(other, pattern) for other in others))
    return next(fitting, glob.escape(source))


def plan_for(source: str, plans: Sequence[Plan]) -> Plan:
    """The first of the user's plans that is for this file, or an open one if they gave none."""
    for plan in plans or [Plan()]:
        if plan.files is None or any(_fits(source, pattern) for pattern in plan.files):
            return plan
    raise InputError("no_plan_for_file", source, patterns=listed([name for plan in plans for name in plan.files or ()]))
