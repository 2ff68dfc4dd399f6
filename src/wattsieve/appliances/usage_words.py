"""A found load in words that its owner would know."""

import numpy as np

from wattsieve.appliances.usage import Description, Usage

SECOND_FRIDGE = "second_fridge"
_KIND_WORDS = {
    SECOND_FRIDGE: "a second fridge or freezer",
    "heating": "heating",
    "cooling": "air conditioning",
    "fridge": "a fridge or freezer",
    "oven": "an oven",
}
_PARTS_OF_THE_DAY = {"nights": (22, 30), "mornings": (5, 12), "afternoons": (12, 18), "evenings": (17, 24)}
_MOST = 0.7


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


def _times(count: float) -> str:
    return {0: "once", 1: "once", 2: "twice"}.get(round(count), f"{_rounded(round(count))} times")


def _when(usage: Usage) -> str:
    shares = {name: usage.hours[np.arange(*hours) % 24].sum() for name, hours in _PARTS_OF_THE_DAY.items()}
    part = max(shares, key=lambda name: shares[name])
    is_timed = usage.is_local and shares[part] >= _MOST
    if usage.runs_a_day >= 1.75:
        often = f"{_times(usage.runs_a_day)} a day"
    elif usage.days >= _MOST:
        return f"most {part if is_timed else 'days'}"
    else:
        often = f"{_times(7 * usage.runs_a_day)} a week"
    return f"about {often}" + (f", mostly {part}" if is_timed else "")


def in_owners_words(description: Description) -> str:
    """Such as `2.4 kW for about 40 minutes, most evenings; looks like an oven`."""
    usage, kind = description.usage, description.looks_like
    manner = " on and off" if usage.is_cycling else ""
    words = f"{watts_words(usage.watts)}{manner} for about {length_words(usage.run_s)}, {_when(usage)}"
    return f"{words}; looks like {_KIND_WORDS.get(kind, 'a ' + kind.replace('_', ' '))}" if kind else words
