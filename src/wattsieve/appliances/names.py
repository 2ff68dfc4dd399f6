"""One spelling for each appliance's name, whatever a file or a user calls it."""

import re
import unicodedata

CANONICAL_NAMES = ("fridge", "kettle", "microwave", "dishwasher", "washing_machine")

# Written without separators, so that "dish washer", "Dish-Washer" and "DishWasher" all match.
_SYNONYMS = {
    "fridge": "refrigerator fridgefreezer refrigeratorfreezer kühlschrank kuhlschrank kuehlschrank koelkast frigo "
    "réfrigérateur refrigerateur",
    "kettle": "electrickettle teakettle waterkettle wasserkocher waterkoker bouilloire",
    "microwave": "microwaveoven mikrowelle magnetron microondes",
    "dishwasher": "dishwaser dishwashingmachine geschirrspüler geschirrspuler geschirrspueler spülmaschine "
    "spulmaschine spuelmaschine vaatwasser lavevaisselle",
    "washing_machine": "washer clotheswasher laundrymachine washmachine waschmaschine wasmachine lavelinge",
}
_CANONICAL = {
    spelling: name for name, spellings in _SYNONYMS.items() for spelling in (name.replace("_", ""), *spellings.split())
}


def snake_case(text: str) -> str:
    """Lower-case letters and digits of any script, with `_` for each run of anything else."""
    letters = unicodedata.normalize("NFKC", text).lower()
    # Marks belong to their letters: many scripts write vowels with them.
    kept = "".join(letter if unicodedata.category(letter)[0] in "LNM" else " " for letter in letters)
    return "_".join(kept.split())


def canonical_name(text: str) -> str:
    """One of `CANONICAL_NAMES` for any of its synonyms. Any other name is kept, in snake case."""
    name = snake_case(text) or text.strip()
    return _CANONICAL.get(name.replace("_", ""), name)


def appliance_list(text: str) -> list[str]:
    """The canonical names in a list separated by commas, each once, in the order given."""
    return list(dict.fromkeys(canonical_name(part) for part in re.split("[,;]", text) if part.strip()))
