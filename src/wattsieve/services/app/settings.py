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
    "appliances": Setting("Appliance list", "All that you own, such as fridge, kettle. No others are looked for."),
    "rename": Setting("Column names", "COLUMN=NAME, or COLUMN= to leave it out"),
    "house": Setting("House number", "In a research data set"),
    "location": Setting("Location", "For estimating solar, such as 52.1,5.2"),
}
# What a column can be said to be: a plan's roles.
ROLES = {
    "grid": "The grid: bought, less sent",
    "import": "Import: bought from the grid",
    "export": "Export: sent to the grid",
    "use": "All that the home uses",
    "solar": "Solar generation",
    "battery": "A battery, both ways",
    "charge": "A battery's charge",
    "discharge": "A battery's discharge",
    "submeter": "One appliance or circuit",
    "ignored": "Leave it out",
}
_PLACES = {as_flag(option): (one.label, f"readings#{option}") for option, one in SETTINGS.items()} | {
    "--weather": ("Outdoor temperatures", "readings#weather"),
    "--plan": ("Reading plan", "readings#plan"),
    "--tariff": ("Tariffs", "tariffs"),
    "--labels": ("your marks", "report?mark"),
    "--name": ("Appliances", "appliances"),
}


# Text, with any code in it, from one tag to the next.
_TEXT = re.compile(r"(?:^|(?<=>))(?:<code[^>]*>[^<]*</code>|[^<]+)+")
_COMMAND = re.compile(r"<code[^>]*>(wattsieve [a-z]+|--model|--json|--mains-only)</code>|--example-tariff")


def in_apps_words(html: str, tag: str = "a") -> str:
    """`prose`, with each option that the app has as a link to it, or else in another `tag`.

    A sentence that only a terminal can follow is left out.
    """

    def link(label: str, place: str) -> str:
        return f'<a href="{place}">{label}</a>' if tag == "a" else f"<{tag}>{label}</{tag}>"

    def without_commands(text: re.Match[str]) -> str:
        return " ".join(one for one in re.split(r"(?<=\.) ", text[0]) if not _COMMAND.search(one))

    html = _TEXT.sub(without_commands, html)
    html = re.sub(r"(role[^.]{0,90}?) in a plan\b", rf"\1 under {link('Columns', 'readings#roles')}", html)
    html = re.sub(r'<code>train (<code class="whole">--labels</code>)</code>', r"\1", html)
    flag = r'<code class="whole">(--[a-z-]+)</code>'
    return re.sub(flag, lambda match: link(*_PLACES[match[1]]) if match[1] in _PLACES else match[0], html)


def worded(message: str) -> Markup:
    """An error or a note as HTML, in the app's terms."""
    return Markup(in_apps_words(str(prose(message))))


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
    answers, listed = answer.pop("series", []), plan.setdefault("series", [])
    earlier = list(listed)
    for series in answers:
        # Columns that share a header have an entry each, in order.
        if same := [one for one in earlier if one.get("column") == series.get("column")]:
            earlier.remove(same[0])
            same[0].update(series)
        else:
            # Ahead of any pattern that matches it too.
            listed.insert(next((at for at, one in enumerate(listed) if "match" in one), len(listed)), series)
    for section, settings in answer.items():
        plan[section] = plan.get(section, {}) | settings
