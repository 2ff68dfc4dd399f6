"""Every kind of appliance that wattsieve knows. docs/extending.md shows how to add one.

The scoring thresholds of the fridge, the kettle, the microwave and the two wet appliances are Kelly and Knottenbelt's
(2015).
"""

from wattsieve.appliances.kind import Kind

ANY_HOUR = "00:00-24:00"
# Dryers are a fire risk, so they do not move into the hours in which people sleep.
WAKING_HOURS = "07:00-23:00"
# The two columns of a machine that can both heat and cool.
CLIMATE = ("heating", "cooling")

# The shipped model's columns keep this order.
KINDS = [
    Kind(name="heating", behaviour="long", is_shipped=True),
    Kind(name="cooling", behaviour="long", is_shipped=True),
    Kind(
        name="water_heater",
        behaviour="long",
        is_shipped=True,
        movable_hours=ANY_HOUR,
        stores="heat",
        scoring_watts=500.0,
    ),
    Kind(
        name="car_charger",
        behaviour="long",
        is_shipped=True,
        aliases=("ev_charger", "ev"),
        header_words=("charger", "ev", "car"),
        movable_hours=ANY_HOUR,
        stores="charge",
        scoring_watts=1000.0,
    ),
    Kind(
        name="tumble_dryer",
        behaviour="programme",
        is_shipped=True,
        aliases=("dryer", "clothes_dryer"),
        header_words=("dryer",),
        scoring_watts=500.0,
        movable_hours=WAKING_HOURS,
    ),
    Kind(name="oven", behaviour="burst", is_shipped=True, scoring_watts=500.0),
    Kind(
        name="shower",
        behaviour="burst",
        is_shipped=True,
        header_words=("shower",),
        scoring_watts=1000.0,
    ),
    Kind(
        name="kettle",
        behaviour="burst",
        is_shipped=True,
        synonyms="electrickettle teakettle waterkettle wasserkocher waterkoker bouilloire",
        least_peak_watts=1200,
        run_minutes=(0.5, 20),
        runs_a_day=8.0,
        least_marked_watts=400,
        scoring_watts=2000.0,
    ),
    Kind(
        name="microwave",
        behaviour="burst",
        is_shipped=True,
        synonyms="microwaveoven mikrowelle magnetron microondes",
        least_peak_watts=600,
        run_minutes=(0.2, 60),
        runs_a_day=6.0,
        least_marked_watts=150,
        scoring_watts=200.0,
    ),
    Kind(
        name="dishwasher",
        behaviour="programme",
        is_shipped=True,
        synonyms="dishwaser dishwashingmachine geschirrspüler geschirrspuler geschirrspueler spülmaschine "
        "spulmaschine spuelmaschine vaatwasser lavevaisselle",
        nilmtk_name="dish washer",
        least_peak_watts=600,
        run_minutes=(25, 260),
        least_marked_watts=200,
        scoring_watts=10.0,
        movable_hours=ANY_HOUR,
    ),
    Kind(
        name="washing_machine",
        behaviour="programme",
        is_shipped=True,
        synonyms="washer clotheswasher laundrymachine washmachine waschmaschine wasmachine lavelinge",
        least_peak_watts=250,
        run_minutes=(20, 260),
        scoring_watts=20.0,
        movable_hours=ANY_HOUR,
    ),
    Kind(
        name="fridge",
        behaviour="cycling",
        is_shipped=True,
        synonyms="refrigerator fridgefreezer refrigeratorfreezer kühlschrank kuhlschrank kuehlschrank koelkast frigo "
        "réfrigérateur refrigerateur",
        aliases=("refrigerator",),
        scoring_watts=50.0,
        keeps_food_cold=True,
    ),
    Kind(
        name="heat_pump",
        behaviour="long",
        scoring_watts=500.0,
    ),
    Kind(name="air_conditioner", behaviour="long", counts_as="cooling", scoring_watts=500.0),
    Kind(name="freezer", behaviour="cycling", header_words=("freezer",), keeps_food_cold=True, counts_as="fridge"),
    Kind(name="washer_dryer", behaviour="programme", movable_hours=WAKING_HOURS, counts_as="washing_machine"),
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
    return [kind.name for kind in KINDS if kind.is_shipped]


def shipped_columns(name: str) -> list[str]:
    """The shipped model's columns in which an appliance shows, if any. It cannot know which machine heats or cools."""
    kind = kind_of(name)
    if kind.name == "heat_pump":
        return list(CLIMATE)
    return [kind.counts_as] if kind.counts_as in CLIMATE else [kind.name] * kind.is_shipped
