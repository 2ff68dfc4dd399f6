"""Writes plans as commented TOML, or as a dictionary of the same shape."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from wattsieve.core.outputs import atomic_output
from wattsieve.readings.containers.tables import reading_errors
from wattsieve.readings.plans.keys import KEYS
from wattsieve.readings.plans.plan import Plan, Section

_INTRODUCTION = """\
# How wattsieve reads these files. Edit it, and give it to any command with --plan.
# What it states is obeyed, and what it leaves out is detected.
# A setting behind a # is one that these files did not prove. Remove the # to state it.
"""


def plan_dict(plan: Plan) -> dict[str, Any]:
    """A plan as JSON's types. Each section's `unproven` lists the keys that the files did not prove."""

    def table(section: Section) -> dict[str, Any]:
        settings = {key: _plain(value) for key, value in section.settings().items()}
        return settings | {"unproven": sorted(section.unproven & settings.keys())}

    sections = {name: table(getattr(plan, name)) for name in ("container", "time", "form")}
    return {"files": _plain(plan.files), "vendor": plan.vendor, **sections, "series": list(map(table, plan.series))}


def save_plans(plans: Sequence[Plan], path: Path) -> None:
    """Write plans to a TOML file, atomically."""
    lines = [_INTRODUCTION]
    for plan in plans:
        lines += ["", "[[plan]]", *_lines(plan, "plan.")] if len(plans) > 1 else _lines(plan, "")
    with atomic_output(path) as scratch:
        scratch.write_text("\n".join(lines).replace("\n\n\n", "\n\n") + "\n", "utf-8")


def is_saved_plan(path: Path) -> bool:
    """Whether `save_plans` wrote a file, so that it may write it again."""
    with reading_errors(path), path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.readline(200) == _INTRODUCTION.splitlines(keepends=True)[0]


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else str(value) if isinstance(value, str) else value


def _setting(key: str, value: Any) -> str:
    return f"{key} = {tomlkit.item(_plain(value)).as_string()}"


def _explanation(section: str, key: str) -> str:
    accepts, _, meaning = KEYS[section][key]
    return f"{meaning}: {accepts}" if meaning else accepts[0].upper() + accepts[1:]


def _lines(plan: Plan, prefix: str) -> Iterator[str]:
    yield from (
        f"{_setting(key, value)}  # {_explanation('', key)}" for key in KEYS[""] if (value := getattr(plan, key))
    )
    for name in ("container", "time", "form"):
        section: Section = getattr(plan, name)
        yield from ("", f"[{prefix}{name}]")
        for key, value in section.settings().items():
            yield f"{'# ' * (key in section.unproven)}{_setting(key, value)}  # {_explanation(name, key)}"
    yield from ("", "# Each series may have these keys.")
    for key in ("column", "role", "name", "unit", "kind", "sign", "priority"):
        yield f"#   {key:<9} {_explanation('series', key)}"
    for series in plan.series:
        yield from ("", f"[[{prefix}series]]")
        yield from ("# " * (key in series.unproven) + _setting(key, value) for key, value in series.settings().items())
