"""Where large loads are called on together, and the mains cannot hold them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wattsieve.core.arrays import Bools, Floats, Int32s
from wattsieve.engines.decoders.interface import Decision
from wattsieve.signal import windows
from wattsieve.signal.levels import FLOOR_S, LARGE_LOAD_WATTS


@dataclass(frozen=True, kw_only=True)
class Contests:
    """Shares the mains among loads over `large_watts`, likeliest first.

    A load is switched off if the others leave less than the share `room_needed` of its watts.

    The floor may be out by `floor_error_watts`. A load that is on for all the `lasting_s` on one side of a row may
    have become part of the floor, so it draws on that first.
    """

    large_watts: int = LARGE_LOAD_WATTS
    room_needed: float = 0.6
    floor_error_watts: int = 100
    lasting_s: int = FLOOR_S // 2

    def settle(
        self, decisions: Sequence[Decision], excess: Int32s, floor: Int32s, period_s: int
    ) -> tuple[Floats, Bools]:
        """Appliances × rows of watts, and of whether each is on. The mains is its `floor` plus the `excess`."""
        is_on, probability, watts, standby = map(np.array, zip(*decisions, strict=True))
        is_large = is_on & (watts > self.large_watts)
        rows = np.flatnonzero(is_large.sum(axis=0, dtype=np.int16) > 1)
        lasting = np.array([self._lasts(one, period_s)[rows] if one[rows].any() else one[rows] for one in is_large])
        taken, floor_left = np.zeros(len(rows), np.int32), floor[rows]
        for appliance in np.argsort(-probability[:, rows], axis=0, kind="stable"):
            claim = watts[appliance, rows] * is_on[appliance, rows]
            is_in_floor = lasting[appliance, np.arange(len(rows))] & (floor_left >= self.room_needed * claim)
            from_floor = np.minimum(claim, floor_left) * is_in_floor
            needed, room = claim - from_floor, excess[rows] + self.floor_error_watts - taken
            loses = (np.minimum(needed, taken) > self.large_watts) & (room < self.room_needed * needed) & ~is_in_floor
            is_on[appliance, rows] &= ~loses
            taken += needed * ~loses
            floor_left = floor_left - from_floor
        return np.where(is_on, watts.astype(np.float32), standby.astype(np.float32)[:, None]), is_on

    def _lasts(self, is_on: Bools, period_s: int) -> Bools:
        rows, share = windows.rows_in(self.lasting_s, period_s), is_on * np.int32(1000)
        return np.asarray(np.maximum(windows.mean(share, rows, 0), windows.mean(share, 0, rows)) >= 900)
