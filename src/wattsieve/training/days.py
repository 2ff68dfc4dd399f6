"""Choose the labelled rows and days that training uses."""

from collections.abc import Sequence

import numpy as np

from wattsieve.appliances.thresholds import learn_threshold
from wattsieve.core.arrays import Floats
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.periods import SINGLE_RUNS
from wattsieve.signal.runs import find_runs

_LEAST_ROWS_ON = 2
_DAYS_FOR_A_RARE_APPLIANCE = 6


def known_labels(home: Recording, name: str) -> Floats:
    """An appliance's watts, in the rows where both it and the mains are known."""
    watts = home.labels(name)
    return watts[~np.isnan(watts)]


def is_ever_on(homes: Sequence[Recording], name: str) -> bool:
    """Whether an appliance runs in any of `homes` while the mains is read."""
    watts = np.concatenate([known_labels(home, name) for home in homes])
    return int((watts >= learn_threshold(watts)).sum()) >= _LEAST_ROWS_ON


def _evenly_spaced(days: list[int], count: int) -> list[int]:
    return [days[i] for i in np.linspace(0, len(days) - 1, min(count, len(days))).astype(int)]


def subsample_days(home: Recording, most_rows: int) -> Recording:
    """The home at no finer than 6 s and, if it is long, on about `most_rows` of its labelled days.

    The days are spread over the whole span. A few on which each appliance ran are added, so that rare ones are kept.
    """
    factor = SINGLE_RUNS.averaging_factor(home)
    day_rows = DAY_S // home.period_s
    if len(home) <= most_rows * factor:
        return home.coarsened(factor)
    days = [home.rows(first, first + day_rows) for first in range(0, len(home), day_rows)]
    chosen, labelled = set[int](), set[int]()
    for name in home.appliances:
        threshold = learn_threshold(home.channels[name][:: max(len(home) // most_rows, 1)])
        known = {number: watts for number, day in enumerate(days) if len(watts := known_labels(day, name))}
        labelled |= known.keys()
        chosen.update(
            _evenly_spaced([n for n, watts in known.items() if watts.max() >= threshold], _DAYS_FOR_A_RARE_APPLIANCE)
        )
    chosen.update(_evenly_spaced(sorted(labelled), max(most_rows * factor // day_rows, 1)))
    runs = find_runs(np.isin(np.arange(len(days)), list(chosen) or [0])) * day_rows
    pieces = [segment for first, end in runs.tolist() for segment in home.rows(first, end).segments()]
    return Recording.joined(pieces).coarsened(factor)
