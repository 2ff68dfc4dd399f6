"""The reader's coded errors, as questions with answers to choose from."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from wattsieve.core.messages import Message
from wattsieve.readings.containers.cells import shortened
from wattsieve.readings.detection.answers import plan_line
from wattsieve.services.app.settings import SETTINGS

# An answer is its words, an option, and that option's value. `{name}` is a field of the error.
Answer = tuple[str, str, str]
_LEFT_OUT = ("None of these: leave it out", "plan", "{left_out}")
_AN_APPLIANCE = ("One appliance", "plan", "{as_appliance}")
_EXPORT = ("What the home sends to the grid", "plan", "{as_export}")
_STAMPS = [("The end, as in most downloads", "stamp", "end"), ("The start", "stamp", "start")]
_ENERGY_OR_POWER = [("Energy", "unit", "{as_energy}"), ("Power, as it says", "unit", "{as_written}")]
_ZONE, _MAINS, _MEASURES = "Which time zone is the home in?", "Which column is the whole home?", "What does it measure?"
_UNIT = "What unit are the readings in?"
QUESTIONS: dict[str, tuple[str, list[Answer]]] = {
    "ambiguous_date_order": (
        "Do the dates give the day or the month first?",
        [("Day first, as in 31/12", "date_order", "dmy"), ("Month first, as in 12/31", "date_order", "mdy")],
    ),
    "ambiguous_stamp": ("Is each time the start or the end of its reading?", _STAMPS),
    "undated_hourly_means": (
        "When was this file downloaded from Home Assistant?",
        [("From a version since October 2025", "stamp", "end"), ("From an older version", "stamp", "start")],
    ),
    "ambiguous_unit": (_UNIT, []),
    "home_uses_too_little": (_UNIT, []),
    "power_too_high": (_UNIT, []),
    "plan_contradicts_balance": ("Is the sign reversed?", [("Yes: use the other sign", "plan", "{turned}")]),
    "watts_are_watt_hours": ("Is this column energy or power?", _ENERGY_OR_POWER),
    "watts_only_rise": ("Is this column energy or power?", _ENERGY_OR_POWER),
    "register_or_interval": (
        "What do the numbers count?",
        [
            ("The meter's running total", "plan", 'form.energy = "register"'),
            ("The energy used in each row", "plan", 'form.energy = "interval"'),
        ],
    ),
    "unknown_beside_meter": (
        _MEASURES,
        [_EXPORT, ("More of what the home buys", "plan", "{as_import}"), _AN_APPLIANCE, _LEFT_OUT],
    ),
    "unknown_beside_net_meter": (_MEASURES, [_AN_APPLIANCE, _LEFT_OUT]),
    "same_header_twice": (_MEASURES, [_EXPORT, ("More of what the home buys", "plan", "{summed}")]),
    "same_header_by_sign": ("Does the sign tell buying from selling?", [("Yes", "plan", "{by_sign}")]),
    "discharge_without_charge": (
        "How should the battery be counted?",
        [
            ("The solar is measured after the battery takes its share", "plan", "{as_written}"),
            ("Read only the home's meter", "plan", "{left_out}"),
        ],
    ),
    "use_does_not_add_up": (
        "Is this the whole home's use?",
        [("Yes", "plan", "{as_use}"), ("No: leave it out", "plan", "{left_out}")],
    ),
    "mains_never_dips": (
        _MEASURES,
        [("All that the home uses", "plan", "{as_use}"), ("What the home buys from the grid", "plan", "{as_grid}")],
    ),
    "mains_never_positive": (
        _MEASURES,
        [
            ("What the home sends to the grid, or generates", "plan", "{as_export}"),
            ("What the home buys, with the sign reversed", "plan", "{as_reversed}"),
            ("What it buys less what it sends, as written", "plan", "{as_written}"),
        ],
    ),
    "mains_exports_at_night": (
        "Is the sign reversed?",
        [("Yes", "plan", "{as_reversed}"), ("No, the home exports at night", "plan", "{as_written}")],
    ),
    "submeter_exceeds_mains": (
        _MEASURES,
        [
            ("The whole home", "mains", "{as_mains}"),
            ("No part of this home", "rename", "{left_out}"),
            ("Something on a supply of its own", "unit", "{as_written}"),
        ],
    ),
    "solar_flows_both_ways": (_MEASURES, []),
    "ambiguous_export": ("Which column is what the home sends to the grid?", []),
    "ambiguous_mains": (_MAINS, []),
    "mains_not_named": (_MAINS, []),
    "no_power_column": (_MAINS, []),
    "house_not_chosen": ("Which house?", []),
    "local_times_without_zone": (_ZONE, []),
    "mixed_utc_and_local": (_ZONE, []),
    "offsets_fit_no_zone": (_ZONE, []),
    "repeated_intervals_differ": ("Why do some times repeat?", []),
    "unknown_zone": (_ZONE, []),
    "zone_contradicts_offsets": (_ZONE, [("The file's own: {file_zone}", "zone", "{file_zone}")]),
    "readings_in_skipped_hour": ("Which clock does the file keep?", [("UTC, all year", "zone", "UTC")]),
}
_UNITS = {"W": "Watts (W)", "kW": "Kilowatts (kW)", "Wh": "Watt-hours (Wh)", "kWh": "Kilowatt-hours (kWh)"}


def question(error: Message, columns: Sequence[str]) -> dict[str, Any]:
    """A `heading`, the `cause`, `answers` to choose, and `settings` to type. `columns` are those seen in the files.

    An error that is no known question has its `remedy` too.
    """
    while error.code == "error_with_note":
        error = error.fields["error"]
    heading, templates = QUESTIONS.get(error.code, ("These readings cannot be used yet", []))
    fields = {name: _unquoted(value) for name, value in error.fields.items()}
    answers = [(words.format(**fields), option, value.format(**fields)) for words, option, value in templates]
    answers += _about_columns(error, columns)
    cause = error.worded("cause")
    return {
        "heading": heading,
        "cause": f"{error.source}: {cause}" if error.source else cause,
        "remedy": "" if (answers and error.code != "no_power_column") or heading == _ZONE else error.worded("remedy"),
        "answers": answers,
        "settings": [one for one in error.options if one in SETTINGS and (one == "zone" or not answers)],
    }


def _unquoted(field: object) -> str:
    """The fields are written for a shell, where a value with spaces has quotes around it."""
    return re.sub('^"(.*)"$', r"\1", str(field))


def _about_columns(error: Message, columns: Sequence[str]) -> Iterator[Answer]:
    quoted = error.fields.get("columns", error.fields.get("column", ""))
    named = [column for column in columns if shortened(column) in quoted]
    # A comma or an equals sign would split an option's value, and the reader ignores them in a header.
    keys = [re.sub("[,=]", " ", column) for column in named]
    if error.code in ("ambiguous_mains", "mains_not_named", "no_power_column"):
        yield from ((column, "mains", key) for column, key in zip(named, keys, strict=True))
        if len(named) > 1 and error.code != "no_power_column":
            yield "All of them, added up", "mains", ",".join(keys)
    elif error.code in ("ambiguous_unit", "power_too_high"):
        units = (unit for unit in _UNITS if unit != error.fields.get("unit"))
        yield from ((_UNITS[unit], "unit", f"{keys[0]}={unit}" if keys else unit) for unit in units)
    elif error.code == "home_uses_too_little":
        for unit, value, mean in error.fields["choices"]:
            yield f"{_UNITS[unit]}, for a mean of {mean}", "unit", _unquoted(value)
    elif error.code == "ambiguous_export":
        for column, key in zip(named, keys, strict=True):
            yield column, "rename", ",".join(f"{other}=" for other in keys if other != key)
        yield "All of them, added up", "plan", plan_line({"column": column, "priority": 1} for column in named)
    elif error.code == "solar_flows_both_ways" and named:
        yield "The meter between the home and the grid", "mains", keys[0]
        yield "Solar, perhaps with a battery", "solar", keys[0]
        yield "Neither: leave it out", "rename", f"{keys[0]}="
    elif error.code == "house_not_chosen":
        yield from ((f"House {number}", "house", number) for number in error.fields["houses"].split(", "))
