"""What every method is to a benchmark: it learns from labelled homes, then splits a mains."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.core.recording import Recording


@dataclass(frozen=True)
class Estimate:
    """Each appliance's watts on the rows of the mains, and its verdict if the method gives one."""

    watts: Mapping[str, Floats]
    verdicts: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()


Splitter = Callable[[Recording], Estimate]


class Method(ABC):
    """A subclass is a frozen dataclass, whose fields are the options that a spec may give it."""

    # Whether it needs training spans, and whether another seed can give another result.
    learns: ClassVar[bool] = True
    is_seeded: ClassVar[bool] = False
    most_appliances: ClassVar[int] = 100
    # It only reads a file, which a cluster's workers may not have.
    stays_local: ClassVar[bool] = False

    @abstractmethod
    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Splitter:
        """Learn `appliances`, each of which some home has. The result is given readings with no submeters."""

    @property
    def uses_seed(self) -> bool:
        """Whether it runs once for each seed."""
        return self.is_seeded

    def for_cell(self, words: Mapping[str, str]) -> Self:
        """The method with the names of its files filled in with these `words`."""
        return self

    def files(self) -> list[Path] | None:
        """The user's files that its result depends on. None if they cannot be known, so that it always runs again."""
        return []

    def check(self, readings: Recording, appliances: Sequence[str]) -> None:
        """Raise `InputError` now for what would stop it later."""
        return


def filled_in(path: Path, words: Mapping[str, str]) -> Path:
    """`path` with `{home}` replaced by `words["home"]`, and so on."""
    return Path(re.sub(r"\{(\w+)\}", lambda found: words.get(found[1], found[0]), str(path)))


def known_watts(homes: Sequence[Recording], name: str) -> Floats:
    """An appliance's readings in all the homes, end to end, without the rows in which it or the mains is unknown."""
    watts = np.concatenate([home.labels(name) for home in homes])
    return np.asarray(watts[~np.isnan(watts)])


def splitter_of_known_rows(appliances: Sequence[str], split: Callable[[Floats], Floats]) -> Splitter:
    """Adapt a function from a mains with no gaps to watts as appliances × rows. It is given the rows with a reading."""

    def splitter(readings: Recording) -> Estimate:
        mains = readings.consumption
        watts, known = np.full((len(appliances), len(mains)), np.nan, np.float32), ~np.isnan(mains)
        watts[:, known] = split(mains[known])
        return Estimate(dict(zip(appliances, watts, strict=True)))

    return splitter
