"""From each appliance's chance and watts to one estimate for the home."""

from collections.abc import Sequence

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Floats, Int32s
from wattsieve.engines.interface import Estimate
from wattsieve.features.context import FLOOR_S
from wattsieve.features.evidence import Guess
from wattsieve.signal import windows

# Thousandths added to the chance that it takes to call a small and a large load on.
Caution = tuple[int, int]

HEATING_WATTS = 500
# In thousandths. A large load needs less than an even chance: missing it understates the day's energy, and new
# runs look less familiar than remixed ones.
_CHANCE_FOR_SMALL, _CHANCE_FOR_LARGE = 500, 350
LEAST_CHANCE = min(_CHANCE_FOR_SMALL, _CHANCE_FOR_LARGE)
# A payoff is the error saved against always-zero, for each watt that was claimed: 1 at best, -1 at worst.
_WORRYING_PAYOFFS, _MOST_CAUTION = (-0.5, 0.2), 450
# A large load must find this share of its watts left in the mains, give or take the error of the floor.
_ROOM_NEEDED, _FLOOR_ERROR_WATTS = 0.6, 100
# A run that outlasts the floor's window has half that window on one side of each of its rows.
LASTING_S = FLOOR_S // 2


def judged_on(chance: Int32s, watts: Int32s, caution: Caution) -> Bools:
    needed = np.add((_CHANCE_FOR_SMALL, _CHANCE_FOR_LARGE), caution).astype(np.int32)
    return np.asarray(chance >= np.where(watts > HEATING_WATTS, needed[1], needed[0]))


def caution_after(true: Doubles, guess: Doubles, threshold: float) -> Caution:
    """More caution for a size of load that, on held-back days, was said to be on wrongly about as often as rightly."""

    def caution(rows: Bools) -> int:
        saved = (true[rows] - np.abs(guess[rows] - true[rows])).sum()
        return int(np.interp(saved / guess[rows].sum(), _WORRYING_PAYOFFS, (_MOST_CAUTION, 0))) if rows.any() else 0

    return caution((guess >= threshold) & (guess <= HEATING_WATTS)), caution(guess > HEATING_WATTS)


def settle_contests(is_on: Bools, chance: Int32s, watts: Int32s, excess: Int32s, floor: Int32s, period_s: int) -> Bools:
    """Where large loads claim more than the mains holds, the likelier ones keep it.

    `is_on`, `chance` and `watts` are appliances × rows. The mains is its `floor` plus the `excess` above it. A load
    that lasts for hours has become part of the floor, so it draws on that first.
    """
    is_large = is_on & (watts > HEATING_WATTS)
    rows = np.flatnonzero(is_large.sum(axis=0) > 1)
    if not len(rows):
        return is_on
    lasting = np.array([_lasts(one, period_s)[rows] for one in is_large])
    settled, taken, floor_left = is_on.copy(), np.zeros(len(rows), np.int32), floor[rows]
    for appliance in np.argsort(-chance[:, rows], axis=0, kind="stable"):
        claim = watts[appliance, rows] * is_on[appliance, rows]
        can_be_floor = lasting[appliance, np.arange(len(rows))] & (floor_left >= _ROOM_NEEDED * claim)
        from_floor = np.minimum(claim, floor_left) * can_be_floor
        needed, room = claim - from_floor, excess[rows] + _FLOOR_ERROR_WATTS - taken
        is_crowded = (needed > HEATING_WATTS) & (taken > HEATING_WATTS) & (room < _ROOM_NEEDED * needed)
        loses = is_crowded & ~can_be_floor
        settled[appliance, rows] &= ~loses
        taken += needed * ~loses
        floor_left = floor_left - from_floor
    return settled


def _lasts(is_on: Bools, period_s: int) -> Bools:
    """Whether a load is on for nearly all of the `LASTING_S` before each row, or after it."""
    rows, share = windows.rows_in(LASTING_S, period_s), is_on * np.int32(1000)
    return np.asarray(np.maximum(windows.mean(share, rows, 0), windows.mean(share, 0, rows)) >= 900)


def with_doubt(estimate: Floats, is_on: Bools, chance: Int32s, guesses: Sequence[Guess]) -> Estimate:
    """Add the error to expect: the mean of what the chances imply, and of how far the first pass disagrees."""
    doubt = np.empty_like(estimate)
    for row, first in enumerate(guesses):
        on_watts, share = estimate[row] * is_on[row], chance[row] * np.float32(0.001)
        implied = np.where(is_on[row], on_watts * (1 - share), first.watts.astype(np.float32) * share)
        doubt[row] = (implied + np.abs(first.expected.astype(np.float32) - on_watts)) / 2
    return Estimate(estimate, is_on, doubt)
