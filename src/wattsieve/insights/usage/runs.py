"""Every activation of every appliance."""

from itertools import pairwise

import numpy as np
import pandas as pd

from wattsieve.appliances.names import ALWAYS_ON
from wattsieve.appliances.thresholds import learn_threshold
from wattsieve.appliances.usage import THERMOSTAT_PAUSE_S
from wattsieve.core.arrays import Floats
from wattsieve.insights.advice.flexibility import default_flexibility
from wattsieve.insights.usage.energy import kwh_between
from wattsieve.insights.usage.parts import Parts
from wattsieve.signal.runs import find_runs

# A programme soaks or rests for up to half an hour (Kelly and Knottenbelt, 2015). Other loads only flicker.
_PROGRAMME_PAUSE_S, _PAUSE_S = 1800, 60
_SAMPLE_ROWS = 500_000
_COLUMNS = [("appliance", object), ("start_s", np.int64), ("end_s", np.int64), ("kwh", float), ("complete", bool)]


def subsample(watts: Floats) -> Floats:
    """Evenly spaced rows of `watts`, enough to estimate a threshold from."""
    return watts[:: len(watts) // _SAMPLE_ROWS + 1]


def has_runs(parts: Parts, name: str) -> bool:
    """Whether an appliance's runs can be listed. A circuit less its plugs has false runs where a meter lags."""
    is_circuit = name in parts.circuits.values() and not default_flexibility(name)
    return parts.shows_runs and name != ALWAYS_ON and not is_circuit


def find_activations(parts: Parts) -> pd.DataFrame:
    """Every run, in order: `appliance`, Unix `start_s` and `end_s`, `kwh`, and `complete` (it touches no gap)."""
    grid = parts.recording
    tables = [pd.DataFrame(np.empty(0, _COLUMNS))]
    for name in (name for name in parts.watts if has_runs(parts, name)):
        watts = parts.timed_watts(name)
        is_cycling = name in parts.descriptions and parts.descriptions[name].usage.is_cycling
        is_programme = (flexibility := default_flexibility(name)) and flexibility.stores != "heat"
        pause_s = _PROGRAMME_PAUSE_S if is_programme else THERMOSTAT_PAUSE_S if is_cycling else _PAUSE_S
        is_on = watts >= learn_threshold(subsample(watts))
        # A skipped span takes one row, but is no pause.
        bounds = pairwise([0, *(row for row, _ in grid.skips), len(grid)])
        runs = np.vstack([first + find_runs(is_on[first:end], pause_s // grid.period_s) for first, end in bounds])
        starts_s, ends_s = grid.time_of(runs.T)
        kwh, _ = kwh_between(grid, watts, starts_s, ends_s)
        _, known_s = kwh_between(grid, watts, starts_s - 1, ends_s + 1)
        is_complete = known_s == ends_s - starts_s + 2
        tables.append(pd.DataFrame(dict(zip(tables[0], (name, starts_s, ends_s, kwh, is_complete), strict=True))))
    return pd.concat(tables).sort_values("start_s", kind="stable", ignore_index=True)
