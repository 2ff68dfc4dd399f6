"""Which appliances can wait, and for how long."""

from dataclasses import dataclass

from wattsieve.appliances.catalogue import ANY_HOUR, kind_of
from wattsieve.appliances.names import without_number
from wattsieve.core.arrays import Bools
from wattsieve.insights.tariffs.calendar_ranges import parse_hours


@dataclass(frozen=True)
class Flexibility:
    """When a run may be moved to: wholly within `minutes` of the day, and at most `longest_delay_hours` late."""

    minutes: Bools
    # Long enough for a breakfast-time load to wait for the night.
    longest_delay_hours: float = 16.0


ANY_TIME = Flexibility(parse_hours(ANY_HOUR))


def default_flexibility(name: str) -> Flexibility | None:
    """An appliance's flexibility by the catalogue. None if it is wanted at the moment that it is switched on."""
    hours = kind_of(without_number(name)).movable_hours
    return Flexibility(parse_hours(hours)) if hours else None
