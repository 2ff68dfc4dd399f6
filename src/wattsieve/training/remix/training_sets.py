"""What the context engine trains on: stretches of the real homes, and many remixes, some at coarser periods."""

from collections.abc import Sequence

import numpy as np

from wattsieve.core.recording import DAY_S, FINE_PERIOD_S, Recording
from wattsieve.core.threads import parallel_map
from wattsieve.training.remix.mixing import Augmentation, remix
from wattsieve.training.remix.separation import SeparatedHome, separate_home

_REMIXES = 40
_ROWS_IN_A_REMIX = 20_000
# Trees learn from runs, not rows. With the few washes that 20,000 fast rows hold, they learnt each one's surroundings.
_SHORTEST_REMIX_S = 4 * DAY_S
_REAL_ROWS = 80_000
# One remix in four is averaged to one of these in turn. That serves slower files, and it also lowered the error at
# the home's own period, where trees otherwise lean on the fine detail of a few runs.
_COARSER_PERIODS_S = (60, 30, 60, 120, 15, 60, 300)
# Of a fast home, another one in four is averaged to these, which gives more runs for the same rows.
_MIDDLE_PERIODS_S = (15, 30)


def _factors(period_s: int, count: int) -> list[int]:
    slower = [min(round(slow_s / period_s), FINE_PERIOD_S // period_s) for slow_s in _COARSER_PERIODS_S]
    slower = [factor for factor in slower if factor > 1] or [1]
    middle = [max(slow_s // period_s, 1) for slow_s in _MIDDLE_PERIODS_S]
    turns = [1], middle, [1], slower
    # In pairs, because the engine gives alternate recordings to its first and its second pass.
    return [(factors := turns[number // 2 % 4])[number // 8 % len(factors)] for number in range(count)]


def _real_stretches(home: Recording, rows: int) -> list[Recording]:
    pieces = max(min(rows, len(home)) // _ROWS_IN_A_REMIX, 1)
    size = min(rows, len(home)) // pieces
    return [home.rows(first, first + size) for first in np.linspace(0, len(home) - size, pieces).astype(int).tolist()]


def training_sets(
    homes: Sequence[Recording], appliances: Sequence[str], inputs: Sequence[str], seed: int, effort: float = 1.0
) -> list[Recording]:
    """Stretches of `homes`, then remixes of them: a million rows or so at an `effort` of 1, however long they are.

    `inputs` are the whole-home channels that the engine reads, starting with the mains.
    """
    count = 2 * max(round(_REMIXES * effort / len(homes) / 2), 1 if len(homes) > 1 else 4)

    def make(job: tuple[int, tuple[SeparatedHome, int]]) -> Recording:
        number, (home, factor) = job
        rows = max(_ROWS_IN_A_REMIX * min(factor, 8), _SHORTEST_REMIX_S // home.period_s)
        return remix(home, rows, Augmentation(), np.random.default_rng([seed, number])).coarsened(factor)

    separated = parallel_map(lambda home: separate_home(home, appliances, inputs), homes)
    jobs = [(home, factor) for home in separated for factor in _factors(home.period_s, count)]
    # Only the real mains shows which appliances run together. Each stretch is listed twice, once for each pass.
    real = [piece for home in homes for piece in _real_stretches(home, _REAL_ROWS // len(homes)) for _ in range(2)]
    return real + parallel_map(make, enumerate(jobs))
