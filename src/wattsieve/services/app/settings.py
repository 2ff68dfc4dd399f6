"""The options for reading a home, under the names that the app gives them."""

import io
import re
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import tomlkit
from markupsafe import Markup

from wattsieve.core.messages import as_flag
from wattsieve.report.markup import prose
from wattsieve.services.app.state import State
from wattsieve.services.app.store import Home


class Setting(NamedTuple):
    """An option's `label`, a `hint` at what to type, and its `choices` by value if it has only a few."""

    label: str
    hint: str = ""
    choices: Mapping[str, str] = {}


SETTINGS = {
    "zone": Setting("Time zone", "Such as Europe/London"),
    "mains": Setting("Whole-home column", "Its heading. Several, with commas, are added up."),
    "solar": Setting("Solar column", "Its heading"),
    "unit": Setting("Unit", "W, kW, Wh or kWh, or COLUMN=UNIT"),
    "date_order": Setting("Date order", choices={"dmy": "Day first", "mdy": "Month first"}),
    "stamp": Setting("Times mark", choices={"start": "The start of each interval", "end": "The end of each interval"}),
    "start": Setting("Read from", "Such as 2024-03-01"),
    "end": Setting("Read up to", "That day is left out"),
    "period": Setting("Time between readings", "Such as 60s or 5min"),
    "appliances": Setting("Appliances you own", "All of them, such as fridge, kettle. No others are looked for."),
    "rename": Setting("Column names", "COLUMN=NAME, or COLUMN= to leave it out"),
    "house": Setting("House number", "In a research data set"),
    "location": Setting("Location", "For estimating solar, such as 52.1,5.2"),
}
_PLACES = {as_flag(option): (one.label, f"readings#{option}") for option, one in SETTINGS.items()} | {
    "--weather": ("Outdoor temperatures", "readings#weather"),
    "--plan": ("Reading plan", "readings#plan"),
    "--tariff": ("Tariffs", "tariffs"),
    "--labels": ("your marks", "report?mark"),
    "--name": ("Appliances", "appliances"),
}


def with_links(html: str, tag: str = "a") -> str:
    """`prose`, with each option that the app has as a link to it, or else in another `tag`."""

    def link(match: re.Match[str]) -> str:
        if match[1] not in _PLACES:
            return match[0]
        label, place = _PLACES[match[1]]
        return f'<a href="{place}">{label}</a>' if tag == "a" else f"<{tag}>{label}</{tag}>"

    return re.sub(r'<code class="whole">(--[a-z-]+)</code>', link, html)


def worded(message: str) -> Markup:
    """An error or a note as HTML, in the app's terms."""
    return Markup(with_links(str(prose(message))))


def answered(home: Home, state: State, option: str, value: str) -> State:
    """The state with the answer to a question. Answers about single columns add to those before them."""
    if option == "plan":
        before = tomllib.loads(home.path(state.plan).read_text("utf-8-sig")) if state.plan else {}
        for plan in before.get("plan", [before]):
            _add_to_plan(plan, tomllib.loads(value))
        return replace(state, plan=home.keep("plan.toml", io.BytesIO(tomlkit.dumps(before).encode())))
    if option in ("unit", "rename") and "=" in value and "=" in state.options.get(option, ""):
        value = f"{state.options[option]},{value}"
    return replace(state, options={**state.options, option: value})


def _add_to_plan(plan: dict[str, Any], answer: dict[str, Any]) -> None:
    for series in answer.pop("series", []):
        listed = plan.setdefault("series", [])
        if same := [one for one in listed if one.get("column") == series.get("column")]:
            same[0].update(series)
        else:
            listed.append(series)
    for section, settings in answer.items():
        plan[section] = plan.get(section, {}) | settings
