"""The fleet's page: one file with no scripts, whose size does not depend on the number of homes."""

import math
from datetime import datetime
from functools import partial
from importlib.resources import files
from typing import Any

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.core.clock import clock_text, time_text
from wattsieve.core.recording import REMAINDER
from wattsieve.report.formatting import amount, money, part_label, power
from wattsieve.report.page import COLOURS, REST_COLOUR, span_dates, template
from wattsieve.services.fleet.hours import AVERAGE_DAY, COINCIDENT
from wattsieve.services.fleet.outcomes import FOUND_LOADS, HOURS

_MOST_TICKS = 5
_FLEXIBLE_COLOUR = "var(--heat)"


def leading_basis(figures: dict[str, Any]) -> str:
    """The peak that speaks for the fleet: the coincident one, if most homes have readings in its hour."""
    peak = figures["peaks"][COINCIDENT]
    return COINCIDENT if peak and 2 * peak["homes"] > figures["timed_homes"] else AVERAGE_DAY


def load_text(kw: float) -> str:
    """A load in W, kW or MW."""
    size = abs(kw)
    return "−" * (kw <= -0.0005) + (f"{amount(size / 1000)} MW" if size >= 9999.5 else power(1000 * size))


def hour_text(peak: dict[str, Any]) -> str:
    """When a peak's hour begins."""
    return time_text(peak["start"]) if "start" in peak else _clock(peak)


def render_page(figures: dict[str, Any]) -> str:
    """The page's HTML, from a `FleetResult`'s figures."""
    parts = figures["appliances"]
    ranked = sorted(parts, key=lambda name: (name == REMAINDER, -parts[name]["kwh"]))
    # The colours go to the parts that show most in the charts, where a long recording weighs no more than a short one.
    by_load = sorted(parts.keys() - {REMAINDER}, key=lambda name: (-sum(parts[name]["kw_by_hour"]), name))
    colours = dict(zip(by_load, COLOURS, strict=False))
    peaks = {basis: peak for basis, peak in figures["peaks"].items() if peak}
    return template("fleet/page.html").render(
        figures,
        dates=_dates(figures) if figures["homes"] else "",
        ranked=ranked,
        coloured=list(colours),
        colour=lambda name: colours.get(name, REST_COLOUR),
        leading=leading_basis(figures),
        day_chart=_day_chart(figures, [*by_load, REMAINDER], colours) if figures["timed_homes"] else None,
        peak_charts={basis: _peak_chart(peak) for basis, peak in peaks.items()},
        label=lambda name: "Unnamed recurring loads" if name == FOUND_LOADS else part_label(name, {}),
        load=lambda kw: load_text(kw).replace(" ", "\u00a0"),
        when=hour_text,
        money=partial(money, currency=figures["costs"]["currency"] if figures["costs"] else ""),
        asset=lambda name: (files("wattsieve.report") / "assets" / name).read_text(encoding="utf-8"),
    )


def _dates(figures: dict[str, Any]) -> str:
    span_s = np.array([datetime.fromisoformat(figures[key]).timestamp() for key in ("start", "end")], np.int64)
    return span_dates(span_s, figures["zone"])


def _clock(hour: dict[str, Any]) -> str:
    return str(hour["start"][11:16]) if "start" in hour else clock_text(60 * hour["hour"])


def _day_chart(figures: dict[str, Any], names: list[str], colours: dict[str, str]) -> dict[str, Any]:
    layers = []
    for name in names:
        kw, unreliable = (np.array(figures["appliances"][name][f"{unit}_by_hour"]) for unit in ("kw", "unreliable_kw"))
        colour = colours.get(name, REST_COLOUR)
        layers += [(colour, False, kw - unreliable), (colour, True, unreliable)]
    peak = figures["peaks"][AVERAGE_DAY]
    draw = [hour.get("draw_kw") for hour in peak["hours"]] if peak and figures["export_kwh"] else []
    return _chart([clock_text(60 * hour) for hour in range(HOURS)], layers, draw)


def _peak_chart(peak: dict[str, Any]) -> dict[str, Any]:
    hours = peak["hours"]
    draw, flexible, unreliable = (
        np.array([hour.get(f"{name}_kw", 0.0) for hour in hours])
        for name in ("draw", "flexible", "flexible_unreliable")
    )
    # In the sun a load can exceed the draw.
    flexible = np.clip(draw, 0, flexible)
    unreliable = np.clip(draw - flexible, 0, unreliable)
    layers = [(REST_COLOUR, False, draw - flexible - unreliable), (_FLEXIBLE_COLOUR, True, unreliable)]
    shifted = [hour.get("shifted_kw") for hour in hours] if peak["shifted"] else []
    return _chart(list(map(_clock, hours)), [*layers, (_FLEXIBLE_COLOUR, False, flexible)], shifted)


def _chart(labels: list[str], layers: list[tuple[str, bool, Doubles]], line: list[float | None]) -> dict[str, Any]:
    """Stacked bars of (colour, is hatched, kW by hour) and a stepped line, in percent from the plot's top left."""
    tops = np.cumsum([kw for _, _, kw in layers], axis=0)
    values = [0.0, *tops[-1], *(kw for kw in line if kw is not None)]
    least_step = max(max(values) - min(values), 0.01) / _MOST_TICKS
    step = next(one for one in np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least_step)) if one >= least_step)
    low, high = math.floor(min(values) / step), max(math.ceil(max(values) / step), 1)
    unit, name = (1000, "MW") if step >= 1000 else (1, "kW")

    def y(kw: float) -> float:
        return round(float(100 * (high - kw / step) / (high - low)), 2)

    bars = [
        {"hour": hour, "colour": colour, "is_hatched": is_hatched, "y": min(ends), "height": abs(ends[0] - ends[1])}
        for (colour, is_hatched, kw), top in zip(layers, tops, strict=True)
        for hour in range(HOURS)
        if len(set(ends := (y(top[hour]), y(top[hour] - kw[hour])))) == 2
    ]
    return {
        "labels": labels,
        "ticks": [(y(n * step), f"{n * step / unit:,g} {name}".replace("-", "−")) for n in range(low, high + 1)],
        "bars": bars,
        "line": [None if kw is None else y(kw) for kw in line],
    }
