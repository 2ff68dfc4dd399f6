"""Find a home's recurring loads, and describe them so that a person can name them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattsieve.core.clock import local_times
from wattsieve.core.recording import Recording
from wattsieve.engines.periods import SINGLE_RUNS
from wattsieve.readings.sources import Source, read_recording
from wattsieve.signal.runs import find_runs, rows_in_runs
from wattsieve.training.labels.discovery import WORKING_PERIOD_S, Load, days_read, find_loads
from wattsieve.training.labels.extraction import VISIBLE_WATTS
from wattsieve.training.labels.intervals import COLUMNS, Interval
from wattsieve.workflows.models import load

_USUAL_SHARE = 0.6
_LONGEST_PAUSE_S = 600


@dataclass(frozen=True)
class NamedLoad:
    """A discovered load with a guessed name. `minutes` is a typical run's length, and `hours` when it usually runs."""

    name: str
    watts: float
    minutes: float
    hours: str
    kwh: float
    intervals: Sequence[Interval]


def _usual_hours(found: Load, zone: str) -> str:
    """The fewest local hours that hold most of its running time, such as "06-08, 19-22"."""
    minutes = np.concatenate([np.arange(start, end, 60) for start, end in found.spans])
    counts = np.bincount(local_times(minutes, zone).hour, minlength=24)
    order = np.argsort(-counts, kind="stable")
    busiest = order[: np.searchsorted(np.cumsum(counts[order]), _USUAL_SHARE * counts.sum()) + 1]
    if len(busiest) > 10:
        return "any time"
    return ", ".join(f"{first:02}-{end:02}" for first, end in find_runs(np.isin(np.arange(24), busiest), 1))


def _as_known_appliance(found: Load, split: Recording) -> tuple[str, Load] | None:
    """The shipped appliance that draws most of this load, with the whole cycles around it and not just its heater."""
    is_on = rows_in_runs(split.row_at(found.spans), len(split))
    for name in split.appliances:
        watts = np.nan_to_num(split.channels[name])
        if is_on.any() and np.minimum(watts[is_on], found.watts).mean() > 0.6 * found.watts:
            pause = 0 if found.seconds.mean() < 300 else _LONGEST_PAUSE_S // split.period_s
            cycles = find_runs(watts >= VISIBLE_WATTS, pause)
            cycles = cycles[np.array([is_on[first:end].any() for first, end in cycles])]
            return name, Load(found.watts, split.time_of(cycles))
    return None


def describe_loads(home: Recording) -> list[NamedLoad]:
    """The recurring loads, by falling energy, with names made unique by a number: `heater`, `heater_2`."""
    SINGLE_RUNS.require(home)
    home = home.splittable().coarsened(max(WORKING_PERIOD_S // home.period_s, 1))
    if not (loads := find_loads(home)):
        return []
    split, named, taken = load().split(home).watts, [], Counter[str]()
    for found in loads:
        guess, whole = _as_known_appliance(found, split) or (found.guess_name(days_read(home)), found)
        taken[guess] += 1
        name = guess if taken[guess] == 1 else f"{guess}_{taken[guess]}"
        intervals = [Interval(name, start_s, end_s) for start_s, end_s in whole.spans.tolist()]
        minutes = float(np.median(whole.seconds)) / 60
        named.append(NamedLoad(name, found.watts, minutes, _usual_hours(whole, home.zone), found.kwh, intervals))
    return named


def discover(source: Source) -> pd.DataFrame:
    """Intervals of the recurring loads in a home's mains. Rename them, and pass the table to `train` as `labels`.

    `attrs["loads"]` holds each load's watts, typical minutes, usual hours and kWh.
    """
    named = describe_loads(read_recording(source))
    rows = [(one.appliance, one.start_s, one.end_s) for found in named for one in found.intervals]
    table = pd.DataFrame(rows, columns=list(COLUMNS))
    table = table.assign(**{column: pd.to_datetime(table[column], unit="s", utc=True) for column in COLUMNS[1:]})
    table.attrs["loads"] = {
        one.name: {"watts": one.watts, "minutes": one.minutes, "hours": one.hours, "kwh": one.kwh} for one in named
    }
    return table
