"""Figures in a householder's words."""

import math
from collections.abc import Iterable
from typing import Any

from wattsieve.appliances.catalogue import CLIMATE
from wattsieve.appliances.names import display_name, is_found_name
from wattsieve.appliances.usage_words import kind_words
from wattsieve.core.clock import YEARLY_KWH_PER_WATT, date_text, time_text
from wattsieve.core.recording import REMAINDER


def amount(value: float) -> str:
    """A number to about three significant figures."""
    return f"{value:,.{0 if abs(value) >= 100 or value == 0 else 1 if abs(value) >= 1 else 2}f}"


def is_a_day(days: float) -> bool:
    """Whether readings cover enough of the clock to speak of a day: all but an hour or two."""
    return days >= 0.9


def money(value: float, currency: str, decimals: int = 2) -> str:
    """A sum with its `currency`: a symbol goes before it, and letters after."""
    digits = f"{abs(value):,.{decimals}f}"
    sign = "−" if value < 0 and digits.strip("0.") else ""
    return f"{sign}{digits} {currency}" if currency.isalpha() else f"{sign}{currency}{digits}"


def price(per_kwh: float, currency: str, beside: Iterable[float] = ()) -> str:
    """A price as `money`, with as many decimals as it has, or any of those `beside` it, from 2 to 5."""
    decimals = max(len(f"{one:.5f}".rstrip("0").partition(".")[2]) for one in (per_kwh, *beside))
    return money(per_kwh, currency, max(decimals, 2))


def power(watts: float) -> str:
    """`850 W` or `2.4 kW`."""
    return f"{watts / 1000:,.1f} kW" if watts >= 999.5 else f"{watts:.0f} W"


def percent(share: float) -> str:
    """A share as a percentage: never 0% for something, nor 100% for less than all."""
    if 0.995 <= share < 1 - 1e-9:
        return f"{math.floor(share * 1000) / 10:g}%"
    return "<1%" if 1e-9 < share < 0.005 else f"{share:.0%}"


def duration(hours: float) -> str:
    """A length of time in seconds, minutes, hours or days, whichever reads best."""
    if hours < 1 / 60:
        return f"{hours * 3600:.0f} s"
    if hours < 2:
        return f"{hours * 60:.0f} min"
    if hours < 48:
        return f"{round(hours, 1):g} hours"
    return f"{round(hours / 24, 1):g} days" if hours < 240 else f"{hours / 24:,.0f} days"


def part_name(name: str, appliances: dict[str, Any]) -> str:
    """A part's name in a sentence. A circuit's figures leave out its plugs, so it is `rest of the` circuit.

    With no known hemisphere, heating may be cooling, and cooling heating.
    """
    if appliances.get(name, {}).get("season_assumed"):
        return f"{name} (or {next(other for other in CLIMATE if other != name)})"
    is_circuit = any(part["behind"] == name for part in appliances.values())
    return f"rest of the {display_name(name)}" if is_circuit else display_name(name)


def part_subject(name: str, appliances: dict[str, Any]) -> str:
    """`the oven`, or `what looks like an oven` if that name is a guess."""
    spoken = part_name(name, appliances)
    if appliances.get(name, {}).get("name_is_guess"):
        return f"what looks like {spoken if name in CLIMATE else kind_words(name)}"
    return spoken if is_found_name(name) else f"the {spoken}"


def capitalised(words: str) -> str:
    """With a capital first letter, and the others as they are."""
    return words[:1].upper() + words[1:]


def part_label(name: str, appliances: dict[str, Any]) -> str:
    """A part's name at the start of a line."""
    return capitalised("everything else" if name == REMAINDER else part_name(name, appliances))


def alert_words(alert: dict[str, Any]) -> tuple[str, str]:
    """A health alert's headline, and its detail: what was seen and what to do."""
    name, before, after, until = display_name(alert["appliance"]), alert["before"], alert["after"], alert["until"]
    others = " and the ".join(map(display_name, alert["also"]))
    if alert["kind"] == "stopped":
        return (
            f"The {name} {'stopped for a time' if until else 'seems to have stopped'}",
            f"From {time_text(alert['since'])} it was not seen to start for {duration(after)}; it usually rests for "
            f"{duration(before)}. {'It seemed to run after that.' if until else 'Check that it is on and cold.'}"
            + (f" The {others} stopped at about the same time." if others else ""),
        )
    since = date_text(alert["since"])
    when = f"From about {since} to {date_text(until)}" if until else f"Since about {since}"
    earlier = "at its lowest in the year before" if alert["gradual"] else "before"
    if alert["kind"] == "runs_longer":
        change = (
            f"it typically ran {after:.0%} of the time{' when undisturbed' * alert['from_mains']}, against {before:.0%}"
            if alert["unit"] == "share"
            else f"an undisturbed run took {amount(after)} minutes, against {amount(before)}"
        )
        # The mains shows a compressor, but not which machine it is in.
        subject, seen = f"The {name}", ""
        if alert["from_mains"]:
            subject = "What looks like a fridge or freezer"
            seen = f"A load of about {power(alert['watts'])} switches on and off day and night. "
        return (
            f"{subject} {'ran longer for a time' if until else 'is running longer'}",
            f"{seen}{when} {change} {earlier}. "
            + (f"The {others} also rose at about that time. " if others else "")
            + "A warmer room or a colder setting does that, and is no fault. "
            "Otherwise look for a worn door seal, ice or dusty coils.",
        )
    yearly = amount((after - before) * YEARLY_KWH_PER_WATT)
    advice = "Look for something new or left on, or for heating or cooling that runs all day."
    return (
        "Always-on load has risen",
        f"{when} a typical day's lowest draw was {power(after)}, against {power(before)} before. "
        f"That adds {yearly} kWh a year if it lasts. {advice}",
    )
