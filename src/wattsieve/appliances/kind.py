"""The fields of one record in the appliance catalogue."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Kind:
    """One kind of appliance. Only `name` and `behaviour` are required."""

    name: str
    """Its column's name, in snake case."""
    behaviour: Literal["cycling", "burst", "programme", "long"]
    """A compressor that cycles day and night, minutes of use by hand, a programme of phases, or hours of running."""

    synonyms: str = ""
    """Spellings that are renamed to `name`, separated by spaces. `dishwasher` also matches "Dish-Washer"."""
    aliases: tuple[str, ...] = ()
    """Names of this kind that a column keeps."""
    header_words: tuple[str, ...] = ()
    """Words that mark a longer header, such as "Garage freezer import", as a submeter's and not the whole home's."""
    nilmtk_name: str = ""
    """NILMTK's spelling, where it is not `name` with spaces."""

    least_peak_watts: float = 300
    """A whole recorded run reaches this. The shipped model learns only from whole runs."""
    run_minutes: tuple[float, float] = (0, 240)
    """The shortest and the longest whole run."""
    runs_a_day: float = 2.0
    """The most often that it runs in a synthetic training home."""
    least_marked_watts: float = 0
    """A marked run below this is some other load, such as a lamp that a mistimed mark has caught."""
    scoring_watts: float | None = None
    """The on-threshold that published scores use. Without one, a threshold is learnt from the submeter."""

    movable_hours: str | None = None
    """The local hours into which advice may move a run, such as "07:00-23:00". None if it cannot wait."""
    stores: Literal["heat", "charge"] | None = None
    """What it stores, if advice is to put it on a timer instead of moving its runs whole."""
    keeps_food_cold: bool = False
    """Whether the health alerts watch its compressor."""

    is_shipped: bool = False
    """Whether the shipped model is built to name it."""
    counts_as: str | None = None
    """The kind under whose name the shipped model learns it."""
