"""Every kind of appliance that wattsieve knows. docs/extending.md shows how to add one.

The scoring thresholds of the five shipped kinds are Kelly and Knottenbelt's (2015). Their pulse priors were chosen on
homes left out of training.
"""

from wattsieve.appliances.kind import Kind
from wattsieve.appliances.pulse_prior import PulsePrior

ANY_HOUR = "00:00-24:00"
# Dryers are a fire risk, so they do not move into the hours in which people sleep.
WAKING_HOURS = "07:00-23:00"

# The shipped model's columns keep this order.
KINDS = [
    Kind(
        name="shower",
        behaviour="burst",
        header_words=("shower",),
        scoring_watts=1000.0,
    ),
    Kind(
        name="car_charger",
        behaviour="long",
        aliases=("ev_charger", "ev"),
        header_words=("charger", "ev", "car"),
        movable_hours=ANY_HOUR,
    ),
    Kind(
        name="heat_pump",
        behaviour="long",
        scoring_watts=500.0,
    ),
    Kind(
        name="water_heater",
        behaviour="long",
    ),
    Kind(
        name="fridge",
        behaviour="cycling",
        synonyms="refrigerator fridgefreezer refrigeratorfreezer kühlschrank kuhlschrank kuehlschrank koelkast frigo "
        "réfrigérateur refrigerateur",
        aliases=("refrigerator",),
        scoring_watts=50.0,
        keeps_food_cold=True,
        pulse=PulsePrior(
            is_compressor=True,
            shortest_s=300,
            watts_spread=0.14,
            seconds_spread=0.45,
            pulses_a_day=8,
            absent_below=0.55,
            present_above=0.75,
            reward=1.2,
        ),
    ),
    Kind(
        name="kettle",
        behaviour="burst",
        synonyms="electrickettle teakettle waterkettle wasserkocher waterkoker bouilloire",
        least_peak_watts=1200,
        run_minutes=(0.5, 20),
        runs_a_day=8.0,
        least_marked_watts=400,
        scoring_watts=2000.0,
        pulse=PulsePrior(
            shortest_s=40,
            watts_spread=0.05,
            seconds_spread=1.0,
            pulses_a_day=0.8,
            absent_below=0.62,
            present_above=0.88,
            reward=0.7,
            penalty=0.7,
        ),
    ),
    Kind(
        name="microwave",
        behaviour="burst",
        synonyms="microwaveoven mikrowelle magnetron microondes",
        least_peak_watts=600,
        run_minutes=(0.2, 60),
        runs_a_day=6.0,
        least_marked_watts=150,
        scoring_watts=200.0,
        pulse=PulsePrior(
            shortest_s=20,
            watts_spread=0.1,
            seconds_spread=1.8,
            pulses_a_day=0.5,
            absent_below=0.45,
            present_above=0.65,
            reward=2.0,
            penalty=0.5,
        ),
    ),
    Kind(
        name="dishwasher",
        behaviour="programme",
        synonyms="dishwaser dishwashingmachine geschirrspüler geschirrspuler geschirrspueler spülmaschine "
        "spulmaschine spuelmaschine vaatwasser lavevaisselle",
        nilmtk_name="dish washer",
        least_peak_watts=600,
        run_minutes=(25, 260),
        least_marked_watts=200,
        scoring_watts=10.0,
        movable_hours=ANY_HOUR,
        pulse=PulsePrior(
            shortest_s=240,
            watts_spread=0.05,
            seconds_spread=0.7,
            programme_s=2400,
            pulses_a_day=0.3,
            absent_below=0.52,
            present_above=0.8,
            reward=0.1,
            penalty=1.5,
        ),
    ),
    Kind(
        name="washing_machine",
        behaviour="programme",
        synonyms="washer clotheswasher laundrymachine washmachine waschmaschine wasmachine lavelinge",
        least_peak_watts=250,
        run_minutes=(20, 260),
        scoring_watts=20.0,
        movable_hours=ANY_HOUR,
        pulse=PulsePrior(
            shortest_s=120,
            watts_spread=0.08,
            seconds_spread=1.0,
            programme_s=2400,
            may_run_cold=True,
            pulses_a_day=0.25,
            absent_below=0.3,
            present_above=0.52,
        ),
    ),
    Kind(name="freezer", behaviour="cycling", header_words=("freezer",), keeps_food_cold=True, counts_as="fridge"),
    Kind(name="washer_dryer", behaviour="programme", movable_hours=WAKING_HOURS, counts_as="washing_machine"),
    Kind(
        name="tumble_dryer",
        behaviour="programme",
        aliases=("dryer", "clothes_dryer"),
        header_words=("dryer",),
        movable_hours=WAKING_HOURS,
    ),
    Kind(
        name="cooker",
        behaviour="burst",
        header_words=("cooker", "oven", "stove", "hob"),
    ),
    Kind(
        name="heater",
        behaviour="long",
        header_words=("heater", "boiler"),
    ),
    Kind(
        name="pump",
        behaviour="long",
        header_words=("pump",),
    ),
]


def kind_of(name: str) -> Kind:
    """The record with this canonical name or alias. Any other name gets a record of defaults, as a burst."""
    return next((kind for kind in KINDS if name in (kind.name, *kind.aliases)), Kind(name=name, behaviour="burst"))


def shipped_names() -> list[str]:
    """The kinds that the shipped model is built for, in the order of its columns."""
    return [kind.name for kind in KINDS if kind.pulse]
