"""Each column of a split as a card: a picture of one run, its hours, and its use in words."""

from dataclasses import replace
from typing import Any

import numpy as np

from wattsieve.appliances.catalogue import kind_of
from wattsieve.appliances.names import ALWAYS_ON, is_found_name
from wattsieve.appliances.usage import Description, Usage
from wattsieve.appliances.usage_words import HEATING_OR_COOLING, in_owners_words
from wattsieve.core.arrays import Floats
from wattsieve.core.clock import iso_time, time_text
from wattsieve.core.recording import Recording
from wattsieve.models.split import Split
from wattsieve.workflows.discovery import runs_of

_POINTS = 160
# About ten are enough to teach, and training reads all the days between them.
_MOST_RUNS = 30
_LEAST_MARGIN_S = 300


def describe_columns(split: Split) -> list[dict[str, Any]]:
    """A card for each appliance and found load that ran, by falling energy. `runs` are its latest, in Unix time."""
    grid, descriptions = split.readings, split.route.engine.descriptions
    kwh = {name: grid.kwh(split.parts[name]) for name in split.shown if name != ALWAYS_ON}
    cards = []
    for column in sorted(filter(kwh.get, kwh), key=lambda name: -kwh[name]):
        watts = split.parts[column]
        described = descriptions.get(column) or Description(Usage.of(watts, grid))
        usage, runs = described.usage, runs_of(column, watts, described.usage, grid.period_s)
        if not len(runs):
            continue
        # Weighted by length, so that stray blips are not taken for a usual run.
        by_length = runs[np.argsort(np.diff(runs).ravel(), kind="stable")]
        lengths = np.cumsum(np.diff(by_length))
        first, end = by_length[np.searchsorted(lengths, lengths[-1] / 2)].tolist()
        if kind_of(column).behaviour == "programme":
            # Its usage counts the heater's bursts, and its owner counts washes.
            whole = replace(usage, run_s=(end - first) * grid.period_s, runs_a_day=len(runs) / grid.days_read, duty=0)
            described = Description(whole)
        cards.append(
            {
                "column": column,
                "is_found": is_found_name(column),
                "watts": usage.watts,
                "minutes": usage.run_s / 60,
                "words": in_owners_words(described),
                "guess": described.looks_like if described.looks_like != HEATING_OR_COOLING else "",
                "kwh": kwh[column],
                "hours": (usage.hours / usage.hours.max()).round(2).tolist(),
                "picture": _picture(grid, watts, first, end),
                "runs": grid.time_of(runs[-_MOST_RUNS:]).tolist(),
            }
        )
    return cards


def _picture(grid: Recording, watts: Floats, first: int, end: int) -> dict[str, Any]:
    """Outlines of the whole home and of the load around one run, as SVG paths in a box of 100 by 100."""
    margin = max((end - first) // 2, _LEAST_MARGIN_S // grid.period_s, 2)
    start, stop = max(first - margin, 0), min(end + margin, len(grid))
    edges = np.unique(np.linspace(0, stop - start, _POINTS + 1).astype(int))
    home, load = (
        np.maximum(np.add.reduceat(np.nan_to_num(one), edges[:-1]) / np.diff(edges), 0)
        for one in (grid.rows(start, stop).net_use, watts[start:stop])
    )
    # A kettle beside a fridge would flatten it.
    top = float(min(max(home.max(), load.max()), home.min() + 2.5 * load.max()))

    def outline(means: Floats) -> str:
        heights, rights = 100 * (1 - np.minimum(means / top, 1)), 100 * edges[1:] / edges[-1]
        return "M0 100" + "".join(f"V{y:.1f}H{x:.1f}" for y, x in zip(heights, rights, strict=True)) + "V100Z"

    start_s, stop_s, first_s, end_s = grid.time_of([start, stop, first, end]).tolist()
    return {
        "home": outline(home),
        "load": outline(load),
        "top": top,
        "hours": (stop_s - start_s) / 3600,
        "when": time_text(iso_time(first_s, grid.zone)),
        "run": [first_s, end_s],
    }
