"""Which appliances can wait, and for how long."""

from dataclasses import dataclass
from typing import Literal

from wattsieve.appliances.catalogue import ANY_HOUR, kind_of
from wattsieve.appliances.names import without_number
from wattsieve.core.arrays import Bools
from wattsieve.insights.tariffs.calendar_ranges import parse_hours


@dataclass(frozen=True)
class Flexibility:
    """When use may be moved to: wholly within `minutes` of the day, and at most `longest_delay_hours` late.

    An appliance that `stores` nothing moves in whole runs. The others go on a timer. A tank's heating may fall
    `store_kwh` behind, which is judged from the readings if it is None. A car is charged by the minute `ready_by`.
    """

    minutes: Bools
    # Long enough for a breakfast-time load to wait for the night.
    longest_delay_hours: float = 16.0
    stores: Literal["heat", "charge"] | None = None
    store_kwh: float | None = None
    ready_by: int = 7 * 60


ANY_TIME = Flexibility(parse_hours(ANY_HOUR))


def default_flexibility(name: str) -> Flexibility | None:
    """An appliance's flexibility by the catalogue. None if it is wanted at the moment that it is switched on."""
    kind = kind_of(without_number(name))
    return Flexibility(parse_hours(kind.movable_hours), stores=kind.stores) if kind.movable_hours else None
