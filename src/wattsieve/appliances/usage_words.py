"""A found load in words that its owner would know."""

import numpy as np

from wattsieve.appliances.usage import Description, Usage

SECOND_FRIDGE, HEATING_OR_COOLING = "second_fridge", "heating_or_cooling"
_KIND_WORDS = {
    SECOND_FRIDGE: "a second fridge or freezer",
    HEATING_OR_COOLING: "heating or air conditioning",
    "fridge": "a fridge or freezer",
    "oven": "an oven",
    "shower": "an electric shower",
}
_PARTS_OF_THE_DAY = {"nights": (22, 30), "mornings": (5, 12), "afternoons": (12, 18), "evenings": (17, 24)}
_MOST, _SEVERAL = 0.7, 1.75


def _rounded(value: float) -> str:
    return f"{float(f'{value:.2g}'):g}"


def watts_words(watts: float) -> str:
    """`340 W` or `2.4 kW`."""
    return f"{_rounded(watts)} W" if watts < 995 else f"{_rounded(watts / 1000)} kW"


def length_words(seconds: float) -> str:
    """`a minute`, `40 minutes` or `2.5 hours`, as a person would round it."""
    minutes = seconds / 60
    if minutes < 1.5:
        return "a minute"
    if minutes < 105:
        return f"{round(minutes) if minutes < 15 else 5 * round(minutes / 5)} minutes"
    return f"{round(minutes / 30) / 2:g} hours"


def rate_words(runs_a_day: float) -> str:
    """`twice a week` or `12 times a day`."""
    count, span = (round(runs_a_day), "day") if runs_a_day > 0.8 else (round(7 * runs_a_day), "week")
    return f"{'once' if count < 2 else 'twice' if count == 2 else _rounded(count) + ' times'} a {span}"


def kind_words(kind: str) -> str:
    """A kind in a sentence, such as `a water heater`."""
    return _KIND_WORDS.get(kind, f"a {kind.replace('_', ' ')}")


def _when(usage: Usage, days: float) -> str:
    shares = {name: usage.hours[np.arange(*hours) % 24].sum() for name, hours in _PARTS_OF_THE_DAY.items()}
    part = max(shares, key=lambda name: shares[name])
    is_timed = usage.is_local and shares[part] >= _MOST
    if usage.runs_a_day < _SEVERAL and days >= _MOST:
        return f"most {part if is_timed else 'days'}"
    return f"about {rate_words(usage.runs_a_day)}" + (f", mostly {part}" if is_timed else "")


def in_owners_words(description: Description) -> str:
    """Such as `2.4 kW for about 40 minutes, most evenings; looks like an oven`."""
    usage, kind = description.usage, description.looks_like
    manner = " on and off" if usage.is_cycling else ""
    words = f"{watts_words(usage.watts)}{manner} for about {length_words(usage.run_s)}"
    # In one night's readings, everything runs at night.
    if usage.days is not None:
        words += f", {_when(usage, usage.days)}"
    return f"{words}; looks like {kind_words(kind)}" if kind else words
