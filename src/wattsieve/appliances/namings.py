"""Names that a person gave to a home's loads, and which columns they belong to once its readings have grown."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from wattsieve.core.recording import REMAINDER

# A load is the same if its watts and the length of its runs are within these factors.
_WATTS_FACTOR, _LENGTH_FACTOR = 1.1, 2.0


class Naming(NamedTuple):
    """The `name` for a `column` of a split. Found loads are numbered anew, so they go by `watts` and `minutes`."""

    column: str
    name: str
    watts: float = 0
    minutes: float = 0

    @property
    def teaches(self) -> bool:
        """Whether it gives a found load a name, so that its runs can be trained on."""
        return bool(self.watts) and self.name != REMAINDER


def _distance(naming: Naming, watts: float, minutes: float) -> float:
    """How unlike a load is. At 1 it is another load."""
    pairs = (naming.watts, watts, _WATTS_FACTOR), (naming.minutes, minutes, _LENGTH_FACTOR)
    return max(abs(math.log(then / now, factor)) for then, now, factor in pairs)


def matched(
    namings: Iterable[Naming], columns: Collection[str], found: Mapping[str, tuple[float, float]]
) -> dict[str, Naming]:
    """The naming of each column that has one. `found` has the watts and minutes of those that are found loads."""
    namings = list(namings)
    result = {one.column: one for one in namings if not one.watts and one.column in columns}
    pairs = [(_distance(one, *found[column]), column, one) for one in namings if one.watts for column in found]
    for distance, column, one in sorted(pairs):
        if distance < 1 and column not in result and one not in result.values():
            result[column] = one
    return result
