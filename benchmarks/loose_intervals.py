"""Intervals as a person might mark them, made from submeters."""

import numpy as np
import pandas as pd

from wattsieve.appliances.catalogue import kind_of
from wattsieve.core.recording import Recording
from wattsieve.signal.runs import find_runs

# The longest pause within a run and the shortest run, in seconds (after Kelly and Knottenbelt, 2015).
_RUNS = {"dishwasher": (1800, 1800), "washing_machine": (600, 1800), "fridge": (60, 300)}
_LOOSENESS_S = 120


def loose_intervals(home: Recording, count: int, seed: int) -> pd.DataFrame:
    """`count` runs of each appliance, drawn at random, with each end moved by up to two minutes."""
    random, rows = np.random.default_rng(seed), []
    for name in home.appliances:
        pause, shortest = (seconds // home.period_s for seconds in _RUNS.get(name, (30, 0)))
        runs = find_runs(home.channels[name] >= kind_of(name).scoring_watts, pause, max(shortest, 1))
        for run in random.permutation(runs)[:count]:
            moved = home.start_s + run * home.period_s + random.integers(-_LOOSENESS_S, _LOOSENESS_S + 1, 2)
            rows.append((name, *pd.to_datetime(np.sort(moved), unit="s", utc=True)))
    return pd.DataFrame(rows, columns=["appliance", "start", "end"])
