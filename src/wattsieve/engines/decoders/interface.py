"""What every decoder provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

from wattsieve.core.arrays import Bools, Doubles, Int32s
from wattsieve.engines.decoders.probabilities import Probabilities
from wattsieve.engines.interface import Profile


class Decision(NamedTuple):
    """One appliance at each row: whether it is on, how surely in thousandths, and its watts if on and if off."""

    is_on: Bools
    probability: Int32s
    watts: Int32s
    standby_watts: float = 0.0


class Decoder(ABC):
    """Decides when one appliance is on. Each kind is a frozen dataclass whose fields are all of its settings.

    `profile` is what it has learnt of a home by adapting, if anything.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    name: ClassVar[str]
    profile: Profile | None = None

    @property
    def reach_s(self) -> int:
        """How far from a row its decision can depend on the probabilities, in seconds."""
        return 0

    @property
    def least_probability(self) -> int:
        """In thousandths. It needs no watts for rows below this, which saves the trees' time."""
        return 0

    @abstractmethod
    def decode(self, appliance: int, probabilities: Probabilities) -> Decision:
        """Decide every row, for the appliance with this number."""

    @abstractmethod
    def decode_rows(self, probability: Int32s, watts: Int32s) -> Decision:
        """Decide each row by itself, as live readings need."""

    def calibrated(self, true: Doubles, estimate: Doubles, on_watts: float) -> "Decoder":
        """The decoder after seeing the `true` watts and their `estimate` on held-back days."""
        return self

    @property
    def can_adapt(self) -> bool:
        """Whether it is waiting to be `adapted`."""
        return False

    def adapted(self, appliance: int, samples: Sequence[Probabilities], is_owned: bool) -> "Decoder":
        """The decoder for the home that `samples` are from."""
        return self

    def ruled_out(self) -> "Decoder":
        """The decoder for a home that does not own the appliance."""
        return self
