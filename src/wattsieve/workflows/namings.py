"""Names that a person gave to a home's loads, and which loads they belong to once its readings have grown."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from wattsieve.appliances.names import is_found_name
from wattsieve.core.recording import REMAINDER
from wattsieve.workflows.marks import Mark

# A found load is the same if its watts and the length of its runs are within these factors.
_WATTS_FACTOR, _LENGTH_FACTOR = 1.1, 2.0
# A recognised appliance whose watts have changed by more has come to hold another machine.
_COLUMN_WATTS_FACTOR = 1.4
# The column that already has a load's name is that load, if no found one is.
_TAUGHT = 0.999


class Naming(NamedTuple):
    """The `name` for a `column` that ran at `watts` for `minutes`. With no watts it holds whatever the column holds.

    A found load has some `runs`, from which it is taught if later readings no longer show it by itself.
    """

    column: str
    name: str
    watts: float = 0
    minutes: float = 0
    runs: tuple[Mark, ...] = ()

    @property
    def teaches(self) -> bool:
        """Whether it gives a found load a name, so that its runs can be trained on."""
        return is_found_name(self.column) and self.name != REMAINDER

    def is_of(self, card: Mapping[str, Any]) -> bool:
        """Whether it was given on this very card."""
        return (card["column"], card["watts"]) == (self.column, self.watts)

    def distance(self, card: Mapping[str, Any]) -> float:
        """How unlike a load is. From 1 it is another. Found loads are numbered anew, so their numbers say nothing."""
        if card["is_found"] and self.watts:
            pairs = (self.watts, card["watts"], _WATTS_FACTOR), (self.minutes, card["minutes"], _LENGTH_FACTOR)
            return max(abs(math.log(then / now, factor)) for then, now, factor in pairs)
        if self.teaches and card["column"] == self.name:
            return _TAUGHT
        if card["is_found"] or card["column"] != self.column:
            return math.inf
        return abs(math.log(self.watts / card["watts"], _COLUMN_WATTS_FACTOR)) if self.watts else 0


def matched(namings: Sequence[Naming], cards: Sequence[Mapping[str, Any]]) -> list[Naming | None]:
    """Each card's naming, if it has one. The likest pairs are made first, and no naming is used twice."""
    result: list[Naming | None] = [None] * len(cards)
    for distance, at, one in sorted((one.distance(card), at, one) for at, card in enumerate(cards) for one in namings):
        if distance < 1 and result[at] is None and one not in result:
            result[at] = one
    return result


def with_name(
    namings: Sequence[Naming], cards: Sequence[Mapping[str, Any]], given: Naming, clock: str
) -> tuple[Naming, ...]:
    """The namings once the load among `cards` that `given` describes has its name. `clock` is as for `Mark`."""
    others = without_name(namings, cards, given)
    # A column that was taught from a found load's runs still needs them.
    taught = [one for one in namings if one not in others and one.teaches]
    if taught and not is_found_name(given.column):
        return (*others, taught[0]._replace(name=given.name))
    if given.name == given.column:
        return others
    # Someone who owns no dryer will own none in later readings either.
    if not (given.watts and given.minutes) or (given.name == REMAINDER and not is_found_name(given.column)):
        return (*others, Naming(given.column, given.name))
    runs = [run for card in cards if given.teaches and given.is_of(card) for run in card["runs"]]
    return (*others, given._replace(runs=tuple(Mark("", start_s, end_s, clock) for start_s, end_s in runs)))


def without_name(namings: Sequence[Naming], cards: Sequence[Mapping[str, Any]], given: Naming) -> tuple[Naming, ...]:
    """The namings less any of the load that `given` describes, whether or not that is still among `cards`."""
    in_force = [one for card, one in zip(cards, matched(namings, cards), strict=True) if given.is_of(card)]
    return tuple(one for one in namings if one not in in_force and not given.is_of(one._asdict()))
