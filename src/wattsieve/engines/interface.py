"""What every engine provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from wattsieve.appliances.usage import Description
from wattsieve.core.arrays import Bools, Doubles, Floats
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.engines.explaining import Explainer
from wattsieve.engines.periods import PeriodRange
from wattsieve.engines.state import State

# For an engine that gives no on and off of its own.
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

    def only(self, rows: list[int]) -> Self:
        """The appliances with these numbers."""
        if rows == list(range(len(self.watts))):
            return self
        return type(self)(self.watts[rows], self.is_on[rows], self.doubt[rows])


@dataclass(frozen=True)
class Profile:
    """What adapting found of one appliance in one home.

    `presence` runs from 0, for absent, to 1. `watts` and `seconds` describe its usual pulse, and `trust`, from 0 to 1,
    is the confidence in those two. `has_rhythm` says that its cycle was learnt too, and `is_owned` that the user listed
    or named it.
    """

    presence: float = 1.0
    trust: float = 0.0
    watts: float = 1.0
    seconds: float = 1.0
    has_rhythm: bool = False
    is_owned: bool = False

    def __post_init__(self) -> None:
        if max(self.presence, self.trust) > 1 or min(self.watts, self.seconds) <= 0:
            raise ValueError("a profile is out of range")

    @property
    def belief(self) -> float:
        """The presence that decoding assumes. Owning an appliance makes it worth looking for, but is no evidence."""
        return 1.0 if self.is_owned else self.presence


class Engine(ABC):
    """A method that estimates appliances' watts from a block of readings whose period is in `periods_`.

    A row's estimate depends only on the readings within `reach_s` of it. `Route` supplies that margin, averages finer
    input, blanks the gaps and keeps the parts within the mains. Learnt state ends in an underscore.
    """

    name: ClassVar[str]
    appliances_: list[str]
    periods_: PeriodRange
    inputs_: Sequence[str] = ("mains",)

    @property
    @abstractmethod
    def reach_s(self) -> int:
        """How far before and after a row its estimate can depend on the readings, in seconds."""

    @property
    def block_rows(self) -> int:
        """Rows to split at once, at its own period: enough that margins cost little, and few enough for memory."""
        return 65_536

    @abstractmethod
    def estimate(self, block: Recording) -> Estimate:
        """Each appliance in each row. Whatever it gives for a gap is discarded."""

    def estimate_latest(self, block: Recording) -> Floats:
        """Each appliance's watts in the last row, with nothing known of what follows."""
        return self.estimate(block).watts[:, -1]

    def calibrate_thresholds(self, held_back: Mapping[str, tuple[Doubles, Doubles]]) -> None:  # noqa: B027
        """Learn from each appliance's true and estimated watts on held-back days. An engine need not."""

    @property
    def can_adapt(self) -> bool:
        """Whether the engine knows no home in particular, and should first be `adapted` to the one that it splits."""
        return False

    def adapted(self, samples: Sequence[Recording], owned: Sequence[str] = ()) -> Self:
        """The engine for the home whose mains is in `samples`. With `owned`, it estimates only those appliances."""
        return self

    @property
    def profiles(self) -> Mapping[str, Profile]:
        """What adapting found of each appliance. Empty if the engine has not adapted."""
        return {}

    @property
    def absent(self) -> list[str]:
        """The appliances that adapting did not find, whose columns stay at 0 W."""
        return [name for name, profile in self.profiles.items() if not profile.belief]

    @property
    def descriptions(self) -> Mapping[str, Description]:
        """What is known of each column that is a load found in this home's mains."""
        return {}

    @abstractmethod
    def rules(self) -> dict[str, list[str]]:
        """The rules in words and units, under a heading each: an appliance's name, where rules belong to one."""

    def deciding_rules(self) -> dict[str, list[str]]:
        """Those of `rules` that say when an appliance is on, and do not just name what it found."""
        return self.rules()

    def rules_say_on(self, block: Recording) -> Bools:
        """On or off by the `deciding_rules` alone, as appliances × rows. With none, it is off."""
        return np.zeros((len(self.appliances_), len(block)), bool)

    def explainers(self) -> dict[str, Explainer]:
        """How each of `appliances_` is estimated, and the rules that can be run for it."""
        return dict.fromkeys(self.appliances_, Explainer(Message("by_unstated_method", engine=self.name)))

    @abstractmethod
    def state(self) -> State:
        """All that the model file must hold of it."""

    def named_state(self) -> State:
        """`state`, with the name under which the registry finds the engine's class."""
        return {"name": self.name, **self.state()}

    @classmethod
    @abstractmethod
    def from_state(cls, state: State) -> Self:
        """Rebuild from `state()`. Raises ValueError on shapes or indexes that a kernel could not safely use."""
