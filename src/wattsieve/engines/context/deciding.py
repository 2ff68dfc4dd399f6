"""From each appliance's chance and watts to one estimate for the home."""

import numpy as np

from wattsieve.engines.context.windows import Shorts
from wattsieve.runtime.arrays import Bools, Doubles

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


def judged_on(chance: Shorts, watts: Shorts, caution: Caution) -> Bools:
    needed = np.add((_CHANCE_FOR_SMALL, _CHANCE_FOR_LARGE), caution).astype(np.int16)
    return np.asarray(chance >= np.where(watts > HEATING_WATTS, needed[1], needed[0]))


def caution_after(true: Doubles, guess: Doubles, threshold: float) -> Caution:
    """More caution for a size of load that, on held-back days, was said to be on wrongly about as often as rightly."""

    def caution(rows: Bools) -> int:
        saved = (true[rows] - np.abs(guess[rows] - true[rows])).sum()
        return int(np.interp(saved / guess[rows].sum(), _WORRYING_PAYOFFS, (_MOST_CAUTION, 0))) if rows.any() else 0

    return caution((guess >= threshold) & (guess <= HEATING_WATTS)), caution(guess > HEATING_WATTS)


def settle_contests(is_on: Bools, chance: Shorts, watts: Shorts, excess: Shorts) -> Bools:
    """Where large loads claim more than the mains holds, the likelier ones keep it. All are appliances × rows."""
    is_large = is_on & (watts > HEATING_WATTS)
    rows = np.flatnonzero(is_large.sum(axis=0) > 1)
    order = np.argsort(-chance[:, rows], axis=0, kind="stable")
    claims = (watts[:, rows] * is_on[:, rows]).astype(np.int32)[order, np.arange(len(rows))]
    taken = np.cumsum(claims, axis=0) - claims
    room = excess[rows] + _FLOOR_ERROR_WATTS - taken
    settled = is_on.copy()
    settled[order, rows] &= ~((claims > HEATING_WATTS) & (taken > HEATING_WATTS) & (room < _ROOM_NEEDED * claims))
    return settled
