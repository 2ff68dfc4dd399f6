"""Decoys: simulated, unlabelled loads added to a remix, so that an engine learns not to claim every pulse."""

from collections.abc import Callable

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.core.recording import DAY_S

# Small loads, then heaters: how many a day, their least and most watts, and their longest run in seconds.
_SIZES = ((6.0, 15, 300, 10_800), (3.0, 600, 3400, 2400))
_THERMOSTAT_CHANCE = 0.25


def decoys(length: int, period_s: int, pick_row: Callable[[], int], random: np.random.Generator) -> Floats:
    """`length` rows of the watts of lamps, screens and heaters, some of which go on to cycle under a thermostat.

    `pick_row` draws the row at which each one starts.
    """

    def between(least: float, most: float) -> float:
        return float(np.exp(random.uniform(np.log(least), np.log(most))))

    changes = np.zeros(length + 2)
    for per_day, least, most, longest_s in _SIZES:
        for _ in range(random.poisson(per_day * random.uniform(0, 2) * length * period_s / DAY_S)):
            watts, start, rows = between(least, most), pick_row() + random.random(), between(60, longest_s) / period_s
            for _ in range(random.integers(2, 10) if random.random() < _THERMOSTAT_CHANCE else 1):
                for moment, change in ((start, watts), (start + rows, -watts)):
                    row, part = divmod(min(moment, length), 1)
                    changes[int(row) : int(row) + 2] += change * (1 - part), change * part
                start += rows + random.uniform(30, 300) / period_s
                rows = random.uniform(20, 200) / period_s
    return np.cumsum(changes[:length]).astype(np.float32)
