"""One spelling for each appliance's name, whatever a file or a user calls it."""

import re
import unicodedata

from wattsieve.appliances.catalogue import KINDS, kind_of

ALWAYS_ON = "always_on"


def snake_case(text: str) -> str:
    """Lower-case letters and digits of any script, with `_` for each run of anything else."""
    letters = unicodedata.normalize("NFKC", text).lower()
    # Marks belong to their letters: many scripts write vowels with them.
    kept = "".join(letter if unicodedata.category(letter)[0] in "LNM" else " " for letter in letters)
    return "_".join(kept.split())


def canonical_name(text: str) -> str:
    """A kind's name for any of its synonyms. Any other name is kept, in snake case."""
    name = snake_case(text) or text.strip()
    spelling = name.replace("_", "")
    for kind in KINDS:
        if kind.synonyms and spelling in (kind.name.replace("_", ""), *kind.synonyms.split()):
            return kind.name
    return name


def is_canonical(name: str) -> bool:
    """Whether other spellings are renamed to `name`, which is so for the kinds that list synonyms."""
    return bool(kind_of(name).synonyms)


def without_number(name: str) -> str:
    """The name that a home's second or third such appliance shares with its first: `dishwasher_2` is a `dishwasher`."""
    return name.rstrip("0123456789").rstrip("_")


def appliance_list(text: str) -> list[str]:
    """The canonical names in a list separated by commas, each once, in the order given."""
    return list(dict.fromkeys(canonical_name(part) for part in re.split("[,;]", text) if part.strip()))


def found_name(number: int) -> str:
    """The column of a load that was found but not named. They count from 1."""
    return f"load_{number}"


def is_found_name(name: str) -> bool:
    """Whether `found_name` gives it."""
    return bool(re.fullmatch("load_[1-9][0-9]*", name))


def display_name(name: str) -> str:
    """An appliance's name as it is written in a sentence."""
    return name.replace("_", " ")
