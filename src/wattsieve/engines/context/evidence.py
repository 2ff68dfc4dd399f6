"""What one pass tells the next: every appliance's outputs around each row, and what they leave of the mains."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wattsieve.engines.context import windows
from wattsieve.engines.context.windows import Shorts, rows_in, to_shorts
from wattsieve.runtime.arrays import Floats

REACH_S = 6000
SHARED_ROWS = 5
OWN_ROWS = 38


@dataclass(frozen=True)
class Guess:
    """One appliance at each row: the chance in thousandths that it is on, and its watts if so."""

    chance: Shorts
    watts: Shorts

    @property
    def expected(self) -> Shorts:
        return (self.chance * self.watts.astype(np.int32) // 1000).astype(np.int16)


def thousandths(logits: Floats) -> Shorts:
    return to_shorts(500 + 500 * np.tanh(logits / 2))


def shared_evidence(guess: Guess, ruled: Shorts, period_s: int) -> Iterator[Shorts]:
    """What every appliance's trees see of this one."""
    yield guess.expected
    yield guess.chance
    for seconds, values in ((300, ruled), (1800, guess.chance), (5400, guess.chance)):
        half = rows_in(seconds / 2, period_s)
        yield windows.mean(values, half, half)


def own_evidence(guess: Guess, ruled: Shorts, left: Shorts, period_s: int) -> Iterator[Shorts]:
    """What this appliance's trees alone see. `left` is the mains above its floor, less the other appliances."""

    def rows(seconds: float) -> int:
        return rows_in(seconds, period_s)

    expected = guess.expected
    yield guess.watts
    yield ruled
    for seconds in (1800, 5400):
        yield windows.mean(ruled, rows(seconds / 2), rows(seconds / 2))
    yield windows.shifted(expected, -1)
    yield windows.shifted(expected, 1)
    for seconds in (120, 600, 1800, 5400):
        yield windows.mean(guess.chance, rows(seconds), 0)
        yield windows.mean(guess.chance, 0, rows(seconds))
    for seconds in (900, 2700, 5400):
        yield windows.mean(expected, rows(seconds), 0)
        yield windows.mean(expected, 0, rows(seconds))
    limit = rows(5400)
    steady = windows.mean(guess.chance, rows(60), rows(60))
    for flags in (steady < 400, steady > 800, (guess.chance > 500) & (guess.watts > 1000)):
        since, until = windows.rows_since(flags, limit), windows.rows_until(flags, limit)
        yield to_shorts(since * np.int32(period_s))
        yield to_shorts(until * np.int32(period_s))
        yield to_shorts((since + until) * np.int32(period_s))
    yield left
    yield left - expected
    for seconds in (200, 1500, 4500):
        yield left - windows.opening(left, rows(seconds) + 1)
    rest = left - expected
    for seconds in (60, 600):
        yield rest - windows.mean(rest, rows(seconds), rows(seconds))
        yield windows.lowest(left, rows(seconds), rows(seconds))
