"""What every engine provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Floats
from wattsieve.core.recording import Recording

# Dicts, lists, strings, numbers and NumPy arrays: what the model file can hold.
State = dict[str, Any]


# Watts. For an engine that gives no on and off of its own.
_ON_WATTS = 20


@dataclass(frozen=True)
class Estimate:
    """Appliances × rows of `watts`, of `is_on`, and of `doubt`: the error in watts that the engine expects, or NaN."""

    watts: Floats
    is_on: Bools
    doubt: Floats

    @classmethod
    def of_watts(cls, watts: Floats) -> Self:
        """For an engine that has no measure of its own doubt."""
        return cls(watts, watts >= _ON_WATTS, np.full_like(watts, np.nan))

    def only(self, appliances: Sequence[int]) -> Self:
        rows = list(appliances)
        return type(self)(self.watts[rows], self.is_on[rows], self.doubt[rows])


class Engine(ABC):
    """Learns appliances from labelled homes, then estimates their watts from a block of readings.

    A row's estimate depends only on the `look_back_s` before it and the `look_ahead_s` after it. `Model` supplies
    that margin, averages finer input to about `period_s_`, blanks the gaps and keeps the parts within the mains.
    Constructors only store; learnt state ends in an underscore.
    """

    name: ClassVar[str]
    appliances_: list[str]
    period_s_: int
    inputs_: Sequence[str] = ("mains",)

    @property
    @abstractmethod
    def look_back_s(self) -> int: ...

    @property
    @abstractmethod
    def look_ahead_s(self) -> int: ...

    @abstractmethod
    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Self:
        """Learn `appliances`. Homes may differ in period, a home may lack an appliance, and a label may be NaN."""

    @abstractmethod
    def estimate(self, block: Recording) -> Estimate:
        """Each appliance in each row. Whatever it gives for a gap is discarded."""

    def estimate_latest(self, block: Recording) -> Floats:
        """Each appliance's watts in the last row, with nothing known of what follows."""
        return self.estimate(block).watts[:, -1]

    @property
    def can_adapt(self) -> bool:
        """Whether the engine knows no home in particular, and should first be `adapted` to the one that it splits."""
        return False

    def adapted(self, samples: Sequence[Recording], owned: Sequence[str] | None = None) -> Self:
        """The engine for the home whose mains is in `samples`. With `owned`, it estimates only those appliances."""
        return self

    @property
    def presence(self) -> Mapping[str, float]:
        """How sure adapting was that the home has each appliance, from 0 to 1. Empty if it has not adapted."""
        return {}

    def heed(self, held_back: Mapping[str, tuple[Doubles, Doubles]]) -> None:  # noqa: B027
        """Take in each appliance's true and guessed watts on held-back days. An engine need not use them."""

    @abstractmethod
    def rules(self) -> dict[str, list[str]]:
        """The rules in words and units, under a heading each: an appliance's name, where rules belong to one."""

    @abstractmethod
    def rules_say_on(self, block: Recording) -> Bools:
        """On or off by the fuzzy rules alone, as appliances × rows."""

    @abstractmethod
    def state(self) -> State: ...

    @classmethod
    @abstractmethod
    def from_state(cls, state: State) -> Self:
        """Rebuild from `state()`. Raises ValueError on shapes or indexes that a kernel could not safely use."""
