"""Reads plans from TOML, and says what is wrong with one that has a mistake."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wattsieve.core.errors import InputError
from wattsieve.core.recording import is_input
from wattsieve.readings.containers.cells import shortened
from wattsieve.readings.containers.tables import reading_errors
from wattsieve.readings.options import GivenPlan
from wattsieve.readings.plans.keys import KEYS
from wattsieve.readings.plans.plan import ContainerPlan, FormPlan, Plan, Role, SeriesPlan, TimePlan

_SECTIONS = {"container": ContainerPlan, "time": TimePlan, "form": FormPlan}


def load_plans(given: GivenPlan | None) -> tuple[Plan, ...]:
    """The plans in a TOML file or in a dictionary of the same shape. Plans that are already loaded pass through."""
    if given is None or isinstance(given, tuple):
        return given or ()
    if isinstance(given, Mapping):
        source, document = "the plan", given
    else:
        source = os.fspath(given)
        with reading_errors(source):
            document = tomllib.loads(Path(source).read_text("utf-8-sig"))
    if set(document) != {"plan"}:
        return (parse_plan(document, source),)
    return tuple(parse_plan(table, source) for table in _tables(document["plan"], "plan", source))


def parse_plan(document: Mapping[str, Any], source: str) -> Plan:
    """One plan, from its TOML table. `source` names it in errors."""
    top = {key: value for key, value in document.items() if key not in (*_SECTIONS, "series")}
    settings = _settings(top, "", "the plan", source)
    for name, section in _SECTIONS.items():
        settings[name] = section(**_settings(document.get(name, {}), name, f"[{name}]", source))
    series = tuple(_series(table, source) for table in _tables(document.get("series", []), "series", source))
    return Plan(**settings, series=series)


def _tables(value: Any, name: str, source: str) -> list[Mapping[str, Any]]:
    if not (isinstance(value, list) and all(isinstance(table, Mapping) for table in value)):
        raise InputError("plan_section_form", source, name=name, header=f"[[{name}]]")
    return value


def _settings(table: Any, section: str, place: str, source: str) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise InputError("plan_section_form", source, name=section, header=place)
    keys, settings = KEYS[section], {}
    for key, value in table.items():
        if key not in keys:
            if home := next((name for name in KEYS if name and key in KEYS[name]), None):
                header = "[[series]]" if home == "series" else f"[{home}]"
                raise InputError("plan_key_misplaced", source, key=key, place=place, header=header)
            known = ", ".join([*keys, *([] if section else filter(None, KEYS))])
            raise InputError("plan_key_unknown", source, key=shortened(key), place=place, keys=known)
        settings[key] = keys[key].parse(value)
        if settings[key] is None:
            shown = shortened(str(value))
            raise InputError("plan_value_wrong", source, key=key, place=place, value=shown, accepts=keys[key].accepts)
    return settings


def _series(table: Mapping[str, Any], source: str) -> SeriesPlan:
    place = f"the series {shortened(str(table.get('column', table.get('match', ''))))}"
    series = SeriesPlan(**_settings(table, "series", place, source))
    if (series.column is None) == (series.match is None):
        raise InputError("plan_series_unnamed", source)
    if series.role == Role.FLOW and (None in (series.source, series.target) or series.source == series.target):
        raise InputError("plan_flow_without_ends", source, place=place)
    if series.role == Role.INPUT and not (is_input(series.name or "") and "_" in (series.name or "")):
        raise InputError("plan_input_unnamed", source, place=place)
    try:
        for template in (series.read_as, series.name, series.phase, series.tariff) if series.match else ():
            re.sub(series.match or "", template or "", "")
    except (re.error, IndexError) as error:
        raise InputError("unreadable_file", source, error=f"{place}: {error}") from error
    return series
