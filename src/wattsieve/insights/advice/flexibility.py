"""Which appliances can wait, and for how long."""

from dataclasses import dataclass

from wattsieve.core.arrays import Bools
from wattsieve.insights.tariffs.calendar_words import parse_hours


@dataclass(frozen=True)
class Flexibility:
    """A moved run lies wholly within `minutes` of the day, and starts at most `longest_delay_hours` late."""

    minutes: Bools
    # Long enough for a breakfast-time load to wait for the night.
    longest_delay_hours: float = 16.0


ANY_TIME = Flexibility(parse_hours("00:00-24:00"))
# Dryers are a fire risk, so they do not move into the hours in which people sleep.
_WHILE_AWAKE = Flexibility(parse_hours("07:00-23:00"))
_DEFAULTS = {
    **dict.fromkeys(("dishwasher", "washing_machine", "car_charger", "ev_charger", "ev"), ANY_TIME),
    **dict.fromkeys(("dryer", "tumble_dryer", "clothes_dryer", "washer_dryer"), _WHILE_AWAKE),
}


def kind_of(name: str) -> str:
    """`dishwasher_2` is a dishwasher."""
    return name.rstrip("0123456789").rstrip("_")


def default_flexibility(name: str) -> Flexibility | None:
    """None for an appliance that is wanted when it is switched on."""
    return _DEFAULTS.get(kind_of(name))
