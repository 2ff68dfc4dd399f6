"""Rules that are short enough to check by hand: each reads a few inputs, and any one that fires says yes."""

from dataclasses import dataclass

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Ints

# A condition's `sides`: which sides of its centre it falls away on. With neither, it is unused.
BELOW, ABOVE = 1, 2


@dataclass(frozen=True, eq=False)
class SparseRules:
    """Rules × conditions. A condition is a Gaussian on one of the `inputs`, which is ½ at one width from its centre.

    It stays at 1 on a side that is not in `sides`. A rule's strength is that of its weakest condition, and it fires
    from ½: that is, where every input is within its width of its centre.
    """

    inputs: Ints
    centres: Doubles
    widths: Doubles
    sides: Ints

    def __post_init__(self) -> None:
        if self.inputs.ndim != 2 or {one.shape for one in vars(self).values()} != {self.inputs.shape}:
            raise ValueError("its rules' arrays do not match")
        is_finite = np.isfinite(self.centres + self.widths).all()
        if not is_finite or (self.widths < 0).any() or not np.isin(self.sides, range(4)).all():
            raise ValueError("its rules are out of range")

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def bounds(self) -> tuple[Doubles, Doubles]:
        """The lowest and the highest value at which each condition holds. An open side is infinite."""
        lows = np.where(self.sides & BELOW, self.centres - self.widths, -np.inf)
        return lows, np.where(self.sides & ABOVE, self.centres + self.widths, np.inf)

    def memberships(self, table: Doubles) -> Doubles:
        """Rules × conditions × rows, from 0 to 1, for a table of inputs × rows."""
        offsets = table[self.inputs] - self.centres[..., None]
        offsets *= (self.sides[..., None] & np.where(offsets < 0, BELOW, ABOVE)) > 0
        return np.asarray(np.exp2(-np.square(offsets / np.maximum(self.widths[..., None], 1e-9))))

    def fired(self, table: Doubles) -> Bools:
        """Rules × rows."""
        fired = np.ones((len(self), table.shape[1]), bool)
        lows, highs = self.bounds
        for place in zip(*np.nonzero(self.sides), strict=True):
            values = table[self.inputs[place]]
            fired[place[0]] &= (values >= lows[place]) & (values <= highs[place])
        return fired
