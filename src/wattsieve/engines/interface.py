"""What every engine provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from wattsieve.readings.recording import Recording
from wattsieve.runtime.arrays import Bools, Doubles, Floats

# Dicts, lists, strings, numbers and NumPy arrays: what the model file can hold.
State = dict[str, Any]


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
    def estimate(self, block: Recording) -> Floats:
        """Watts, as appliances × rows. Whatever it gives for a gap is discarded."""

    def estimate_latest(self, block: Recording) -> Floats:
        """Each appliance's watts in the last row, with nothing known of what follows."""
        return self.estimate(block)[:, -1]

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
