"""The larger loads of a home's first split, as intervals that a person can correct and train on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd

from wattsieve.appliances.catalogue import kind_of
from wattsieve.appliances.names import ALWAYS_ON
from wattsieve.appliances.usage import Description, Usage, whole_runs
from wattsieve.appliances.usage_words import SECOND_FRIDGE
from wattsieve.core.arrays import Floats, Ints
from wattsieve.core.recording import Recording
from wattsieve.engines.found.search import LARGE_WATTS, LEAST_RUNS
from wattsieve.readings.keywords import Listed, Options, read_options, takes_options
from wattsieve.readings.sources import Source, read_recording
from wattsieve.signal.runs import find_runs
from wattsieve.training.labels.extraction import VISIBLE_WATTS
from wattsieve.training.labels.intervals import COLUMNS, Interval, longest_run_s
from wattsieve.workflows.models import load

_USUAL_SHARE = 0.6


@dataclass(frozen=True)
class NamedLoad:
    """A `column` of the split, with a guessed `name`, and the `description` of a found load.

    `minutes` is a typical interval's length, and `hours` when it usually runs.
    """

    name: str
    column: str
    description: Description | None
    watts: float
    minutes: float
    hours: str
    kwh: float
    intervals: Sequence[Interval]


def _usual_hours(usage: Usage) -> str:
    """The fewest hours that hold most of its running time, such as "06-08, 19-22"."""
    if usage.days is None:
        return "unknown"
    order = np.argsort(-usage.hours, kind="stable")
    busiest = order[: np.searchsorted(np.cumsum(usage.hours[order]), _USUAL_SHARE) + 1]
    if len(busiest) > 10:
        return "any time"
    return ", ".join(f"{first:02}-{end:02}" for first, end in find_runs(np.isin(np.arange(24), busiest), 1))


def runs_of(name: str, watts: Floats, usage: Usage, period_s: int) -> Ints:
    """Its runs: whole cycles for a programme or a thermostat, and not just their heaters' bursts."""
    is_high, is_programme = watts > usage.watts / 2, kind_of(name).behaviour == "programme"
    is_on = watts >= VISIBLE_WATTS if is_programme else is_high
    runs = whole_runs(is_on, period_s) if is_programme or usage.is_cycling else find_runs(is_on)
    return runs.compress([is_high[first:end].any() for first, end in runs], axis=0)


def describe_loads(home: Recording) -> list[NamedLoad]:
    """The found loads and large appliances, by falling energy, with names made unique: `oven`, `oven_2`."""
    split = load().for_single_runs.split(home)
    grid, descriptions, profiles = split.readings, split.route.engine.descriptions, split.route.engine.profiles
    kwh = {name: grid.kwh(split.parts[name]) for name in split.shown if name != ALWAYS_ON}
    named, taken = [], Counter(name for name in kwh if name not in descriptions)
    for column in sorted(filter(kwh.get, kwh), key=lambda name: -kwh[name]):
        watts, description = split.parts[column], descriptions.get(column)
        usage = description.usage if description else Usage.of(watts, grid)
        spans = grid.time_of(runs_of(column, watts, usage, grid.period_s))
        if not len(spans) or (not description and (usage.watts < LARGE_WATTS or len(spans) < LEAST_RUNS)):
            continue
        name = column
        if description and (guess := description.looks_like) not in ("", SECOND_FRIDGE):
            taken[guess] += 1
            name = guess if taken[guess] == 1 else f"{guess}_{taken[guess]}"
        # `train` would refuse a longer one.
        intervals = [Interval(name, *span) for span in spans.tolist() if span[1] - span[0] <= longest_run_s(name)]
        minutes, hours = float(np.median(np.diff(spans))) / 60, _usual_hours(usage)
        # A short run fills few of its rows, so adapting knows its watts better than the rows do.
        level = profile.watts if (profile := profiles.get(column)) and profile.trust else usage.watts
        named.append(NamedLoad(name, column, description, level, minutes, hours, kwh[column], intervals))
    return named


@takes_options
def discover(source: Source, *, appliances: Listed = None, **options: Unpack[Options]) -> pd.DataFrame:
    """Find the recurring loads in a home's mains, as intervals to rename and give to `train` as `labels`.

    The arguments are as for `read`.

    Returns a row for each run: a guess at the `appliance`, and its `start` and `end` in UTC. `attrs["loads"]` holds
    each load's `watts`, typical `minutes`, usual `hours` and `kwh`, its `column` in the split, and the `rule` that
    named it, if one did.
    """
    named = describe_loads(read_recording(source, read_options(options, appliances)))
    rows = [(one.appliance, one.start_s, one.end_s) for found in named for one in found.intervals]
    table = pd.DataFrame(rows, columns=list(COLUMNS))
    table = table.assign(**{column: pd.to_datetime(table[column], unit="s", utc=True) for column in COLUMNS[1:]})
    table.attrs["loads"] = {
        one.name: {key: getattr(one, key) for key in ("watts", "minutes", "hours", "kwh", "column")}
        | {"rule": (one.description and one.description.rule) or None}
        for one in named
    }
    return table
