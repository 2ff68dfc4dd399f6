"""Finds what a plan states about each column, and lays it over what the header says."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from wattsieve.core.errors import InputError
from wattsieve.readings.columns.headers import Column, header_words, submeter_name
from wattsieve.readings.columns.units import find_unit
from wattsieve.readings.containers.cells import listed, shortened
from wattsieve.readings.plans.plan import Role, SeriesPlan

_QUANTITIES = {"power": "power", "interval": "energy", "register": "energy", "switch": "state"}


def spaced(header: str) -> str:
    """A header in lower case, with single spaces for underscores and whitespace."""
    return " ".join(header.lower().replace("_", " ").split())


def positions_of(headers: Sequence[str], names: Sequence[str], source: str) -> tuple[int, ...]:
    """Where the `headers` that a plan gives are among a table's `names`. Stops if one is not there."""
    found: list[int] = []
    for header in headers:
        places = [at for at, name in enumerate(names) if spaced(name) == spaced(header) and at not in found]
        if not places:
            raise InputError("plan_column_missing", source, name=shortened(header), columns=listed(names, 30))
        found.append(max(places, key=lambda at: names[at] == header))
    return tuple(found)


def entries_for(labels: Sequence[str], entries: Sequence[SeriesPlan], prefix: str = "") -> list[SeriesPlan]:
    """The entry for each of a table's headers or labels, or an open one. Patterns do not see `prefix`.

    An entry that names the column comes before one whose pattern fits. Where a header recurs, so may its entries.
    """
    named: dict[str, list[SeriesPlan]] = {}
    for entry in entries:
        if entry.column is not None:
            named.setdefault(spaced(entry.column), []).append(entry)
    patterns = [entry for entry in entries if entry.match is not None]
    seen: Counter[str] = Counter()
    found = []
    for text in map(spaced, labels):
        fitting = (_expanded(entry, text[:200].removeprefix(prefix)) for entry in patterns)
        found.append(next(iter(named.get(text, [])[seen[text] :]), None) or next(filter(None, fitting), SeriesPlan()))
        seen[text] += 1
    return found


def _expanded(entry: SeriesPlan, text: str) -> SeriesPlan | None:
    match = re.fullmatch(entry.match or "", text, re.IGNORECASE)
    if match is None:
        return None
    templates = {key: getattr(entry, key) for key in ("read_as", "name", "phase", "tariff")}
    expanded: dict[str, Any] = {key: match.expand(template) for key, template in templates.items() if template}
    return replace(entry, **expanded)


def as_stated(column: Column, entry: SeriesPlan) -> Column:
    """A column with all that `entry` states about it."""
    role = entry.role or column.role
    name = entry.name if entry.name is not None else column.name if role == column.role else ""
    if role == Role.SUBMETER and (name != column.name or role != column.role or not name):
        name = submeter_name(name or header_words(column.label)) or "circuit"
    if role == Role.FLOW:
        entry = entry.over(SeriesPlan(source=column.stated.source, target=column.stated.target))
    return replace(
        column,
        stated=entry,
        role=role,
        name=name,
        unit=find_unit(entry.unit) if entry.unit else None if entry.kind == "switch" else column.unit,
        quantity=_QUANTITIES.get(entry.kind or "", column.quantity),
        phase=column.phase if entry.phase is None else entry.phase,
        tariff=column.tariff if entry.tariff is None else entry.tariff,
        sign=entry.sign or column.sign,
        priority=entry.priority,
        reason=entry.reason or ("The plan leaves it out." if entry.role == Role.IGNORED else column.reason),
    )
