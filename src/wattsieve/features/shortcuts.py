"""The rows that trees need not read: those that repeat the row before, and those where an appliance is plainly off."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wattsieve.core.arrays import Bools, Int32s, Ints
from wattsieve.features.mains import Mains
from wattsieve.signal import windows
from wattsieve.signal.sparse import Means


@dataclass(frozen=True)
class KeyRows:
    """The rows of a block that the trees read. Any other row takes the result of the last key row before it."""

    is_key: Bools

    @cached_property
    def rows(self) -> Ints:
        """In order. The first is 0."""
        return np.flatnonzero(self.is_key)

    @cached_property
    def keys(self) -> Ints:
        """For each row of the block, the number of its key row."""
        return np.cumsum(self.is_key, dtype=np.int64) - 1

    def spread(self, values: Int32s) -> Int32s:
        """From a value for each key row to one for each row."""
        return windows.looked_up(values, self.keys)


@dataclass(frozen=True, kw_only=True)
class Shortcuts:
    """Which rows the trees skip. The defaults skip none.

    A key row comes every `hold_s`, counted from the Unix epoch so that any block has the same ones. Others lie around
    each change of more than `change_watts` plus the share `change_share` of the reading.

    An appliance is plainly off where the first pass gives it under `least_probability` thousandths, and under
    `least_nearby` on average within `nearby_s`. It then gets no watts and no second pass. The first pass itself
    stops after `exit_share` of its trees, in the rows that have under `exit_probability` by then.
    """

    hold_s: int = 0
    change_watts: int = 0
    change_share: float = 0.0
    least_probability: int = 0
    least_nearby: int = 0
    nearby_s: int = 0
    exit_share: float = 0.0
    exit_probability: int = 0

    @property
    def reach_s(self) -> int:
        """How much further a result can depend on the readings. Both passes hold, for up to 1.5 × `hold_s` in rows."""
        return 3 * self.hold_s + 2 * self.nearby_s

    def key_rows(self, mains: Mains) -> KeyRows:
        """Every step of the mains is a key row."""
        every = mains.rows(self.hold_s)
        if every == 1:
            return KeyRows(np.ones(len(mains.watts), bool))
        changes = np.zeros(len(mains.watts), bool)
        for values in (mains.watts, *mains.inputs.values()):
            noise = np.abs(values[1:]).astype(np.float32) * np.float32(self.change_share) + self.change_watts
            changes[1:] |= np.abs(values[1:] - values[:-1]).astype(np.float32) > noise
        changes |= mains.steps.sizes != 0
        # A submeter may switch a row before the mains does, and features look back on a change for three rows.
        is_key = changes.copy()
        is_key[:-1] |= changes[1:]
        for rows in (1, 2, 3):
            is_key[rows:] |= changes[:-rows]
        is_key[0] = is_key[-mains.first_row % every :: every] = True
        return KeyRows(is_key)

    def may_be_on(self, probability: Int32s, mains: Mains, key_rows: KeyRows) -> Bools:
        """For each key row, from the first pass's `probability` in every row."""
        nearby = Means(probability).over(mains.rows(self.nearby_s), mains.rows(self.nearby_s))(key_rows.rows)
        return (windows.looked_up(probability, key_rows.rows) >= self.least_probability) | (nearby >= self.least_nearby)
