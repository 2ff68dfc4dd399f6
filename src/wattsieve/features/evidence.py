"""What the first pass tells the second: every appliance's guess around each row, and what they leave of the mains."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wattsieve.core.arrays import Floats, Int32s
from wattsieve.signal import windows
from wattsieve.signal.windows import rows_in, to_whole

_LONGEST_S = 5400
REACH_S = _LONGEST_S + 600
SHARED_ROWS = 5
OWN_ROWS = 66


@dataclass(frozen=True)
class Guess:
    """The first pass on one appliance, at each row. Chances are in thousandths.

    `chance` is the trees' that it is on, `ruled` the fuzzy rules', and `watts` its draw if so. `claim` is the chance
    that the mains' step in that row is this appliance's.
    """

    chance: Int32s
    ruled: Int32s
    watts: Int32s
    claim: Int32s

    @cached_property
    def expected(self) -> Int32s:
        return _portion(self.watts, self.chance)


def _portion(watts: Int32s, chance: Int32s) -> Int32s:
    return chance * watts // 1000


def thousandths(logits: Floats) -> Int32s:
    # A table, because a vectorised exp may round a row differently by its place in the block.
    return _SIGMOID[np.clip(np.rint(logits * 64), -512, 512).astype(np.intp) + 512]


_SIGMOID = to_whole(1000 / (1 + np.exp(np.arange(512, -513, -1) / 64)))


def _around(values: Int32s, seconds: int, period_s: int) -> Int32s:
    half = rows_in(seconds / 2, period_s)
    return windows.mean(values, half, half)


def shared_evidence(guess: Guess, period_s: int) -> Iterator[Int32s]:
    """What every appliance's trees see of this one."""
    yield guess.expected
    yield guess.chance
    for seconds, values in ((300, guess.ruled), (1800, guess.chance), (_LONGEST_S, guess.chance)):
        yield _around(values, seconds, period_s)


def own_evidence(guess: Guess, left: Int32s, steps: Int32s, period_s: int) -> Iterator[Int32s]:
    """What this appliance's trees alone see. `left` is the mains above its floor, less the other appliances."""
    yield from _nearby(guess, period_s)
    yield from _place_in_run(guess, steps, period_s)
    yield from _contested(guess, left, period_s)
    yield from _claimed_steps(guess.claim, steps, period_s)


def _nearby(guess: Guess, period_s: int) -> Iterator[Int32s]:
    yield from (guess.watts, guess.ruled, windows.shifted(guess.expected, -1), windows.shifted(guess.expected, 1))
    for seconds in (1800, _LONGEST_S):
        yield _around(guess.ruled, seconds, period_s)
    for values, spans in ((guess.chance, (120, 600, 1800, _LONGEST_S)), (guess.expected, (900, 2700, _LONGEST_S))):
        for seconds in spans:
            yield windows.mean(values, rows_in(seconds, period_s), 0)
            yield windows.mean(values, 0, rows_in(seconds, period_s))


def _place_in_run(guess: Guess, steps: Int32s, period_s: int) -> Iterator[Int32s]:
    limit, steady = rows_in(_LONGEST_S, period_s), _around(guess.chance, 120, period_s)
    for flags in (steady < 400, steady > 800, (guess.chance > 500) & (guess.watts > 1000)):
        since, until = windows.rows_since(flags, limit), windows.rows_until(flags, limit)
        for rows in (since, until, since + until):
            yield rows * np.int32(period_s)
    # Nothing switches between two steps of the mains, so the rows there can vote together.
    for least in (1, 300):
        for values in (guess.chance, guess.expected):
            yield windows.mean_between(values, np.abs(steps) >= least, rows_in(1800, period_s))


def _contested(guess: Guess, left: Int32s, period_s: int) -> Iterator[Int32s]:
    rest = left - guess.expected
    yield from (left, rest)
    for seconds in (200, 1500, 4500):
        yield left - windows.opening(left, rows_in(seconds, period_s) + 1)
    for seconds in (60, 600):
        yield rest - _around(rest, 2 * seconds, period_s)
        yield windows.lowest(left, rows_in(seconds, period_s), rows_in(seconds, period_s))


def _claimed_steps(claim: Int32s, steps: Int32s, period_s: int) -> Iterator[Int32s]:
    """The appliance's own rises and falls. Between a rise and a fall it is on, whatever else the mains does."""
    rises, falls = claim * (steps > 0), claim * (steps < 0)
    for claims in (rises, falls):
        for later in (False, True):
            distance, size = windows.nearest(claims > 400, steps, rows_in(_LONGEST_S, period_s), later)
            yield distance * np.int32(period_s)
            yield np.abs(size)
    for seconds in (600, 1800, 4500):
        rows = rows_in(seconds, period_s)
        yield np.minimum(windows.highest(rises, rows, 0), windows.highest(falls, 0, rows))
        yield np.minimum(windows.highest(falls, rows, 0), windows.highest(rises, 0, rows))
    claimed = _portion(steps, claim)
    yield claimed
    for seconds in (300, 1500, 4500):
        rows = rows_in(seconds, period_s)
        before, after = windows.level_since(claimed, rows), windows.level_since(-claimed[::-1], rows)[::-1]
        yield from (before, after, np.minimum(before, after))
