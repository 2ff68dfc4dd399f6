"""From each appliance's chance and watts to one estimate for the home."""

import numpy as np

from wattsieve.engines.context.windows import Shorts
from wattsieve.runtime.arrays import Bools

_HEATING_WATTS = 500
# In thousandths. A large load needs less than an even chance: missing it understates the day's energy, and new
# runs look less familiar than remixed ones.
_CHANCE_FOR_SMALL, _CHANCE_FOR_LARGE = 500, 350
# A large load must find this share of its watts left in the mains, give or take the error of the floor.
_ROOM_NEEDED, _FLOOR_ERROR_WATTS = 0.6, 100


def judged_on(chance: Shorts, watts: Shorts, caution: int) -> Bools:
    """`caution` is added to the chance that it takes."""
    return (
        chance >= np.where(watts > _HEATING_WATTS, np.int16(_CHANCE_FOR_LARGE), np.int16(_CHANCE_FOR_SMALL)) + caution
    )


def settle_contests(is_on: Bools, chance: Shorts, watts: Shorts, excess: Shorts) -> Bools:
    """Where large loads claim more than the mains holds, the likelier ones keep it. All are appliances × rows."""
    is_large = is_on & (watts > _HEATING_WATTS)
    rows = np.flatnonzero(is_large.sum(axis=0) > 1)
    order = np.argsort(-chance[:, rows], axis=0, kind="stable")
    claims = (watts[:, rows] * is_on[:, rows]).astype(np.int32)[order, np.arange(len(rows))]
    taken = np.cumsum(claims, axis=0) - claims
    room = excess[rows] + _FLOOR_ERROR_WATTS - taken
    settled = is_on.copy()
    settled[order, rows] &= ~((claims > _HEATING_WATTS) & (taken > _HEATING_WATTS) & (room < _ROOM_NEEDED * claims))
    return settled
