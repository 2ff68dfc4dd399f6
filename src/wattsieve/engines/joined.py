"""Two engines as one: appliances taught in this home, and the shipped model's other appliances."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from wattsieve.appliances.usage import Description
from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.recording import Recording
from wattsieve.engines.interface import Engine, Estimate, Profile
from wattsieve.engines.sharing import within_mains
from wattsieve.engines.state import State


class JoinedEngine(Engine):
    """The `taught` engine's appliances, then those that `kept` adds, which share what the first leave of the mains."""

    name = "joined"

    def __init__(self, taught: Engine, kept: Engine) -> None:
        self.taught, self.kept = taught, kept
        self.kept_rows = [row for row, name in enumerate(kept.appliances_) if name not in taught.appliances_]
        self.appliances_ = [*taught.appliances_, *(kept.appliances_[row] for row in self.kept_rows)]
        self.periods_, self.inputs_ = taught.periods_, taught.inputs_

    @property
    def reach_s(self) -> int:
        return max(self.taught.reach_s, self.kept.reach_s)

    @property
    def profiles(self) -> Mapping[str, Profile]:
        return {name: one for name, one in self.kept.profiles.items() if name not in self.taught.appliances_}

    @property
    def descriptions(self) -> Mapping[str, Description]:
        return {name: one for name, one in self.kept.descriptions.items() if name not in self.taught.appliances_}

    def _shared(self, taught: Floats, kept: Floats, consumption: Floats) -> Floats:
        first, left = within_mains(taught, consumption)
        return np.vstack([first, within_mains(kept, left)[0]])

    def estimate(self, block: Recording) -> Estimate:
        taught, kept = self.taught.estimate(block), self.kept.estimate(block).only(self.kept_rows)
        watts = self._shared(taught.watts, kept.watts, block.consumption)
        return Estimate(watts, np.vstack([taught.is_on, kept.is_on]), np.vstack([taught.doubt, kept.doubt]))

    def estimate_latest(self, block: Recording) -> Floats:
        taught, kept = (engine.estimate_latest(block)[:, None] for engine in (self.taught, self.kept))
        return self._shared(taught, kept[self.kept_rows], block.consumption[-1:])[:, 0]

    def rules(self) -> dict[str, list[str]]:
        return self._taught_first(self.taught.rules(), self.kept.rules())

    def deciding_rules(self) -> dict[str, list[str]]:
        return self._taught_first(self.taught.deciding_rules(), self.kept.deciding_rules())

    @staticmethod
    def _taught_first(taught: dict[str, list[str]], kept: dict[str, list[str]]) -> dict[str, list[str]]:
        return taught | {name: rules for name, rules in kept.items() if name not in taught}

    def rules_say_on(self, block: Recording) -> Bools:
        return np.vstack([self.taught.rules_say_on(block), self.kept.rules_say_on(block)[self.kept_rows]])

    def state(self) -> State:
        return {"taught": self.taught.named_state(), "kept": self.kept.named_state()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        from wattsieve.engines.registry import engine_from_state  # The registry lists this class too.

        taught, kept = engine_from_state(state["taught"]), engine_from_state(state["kept"])
        if not set(kept.inputs_) <= set(taught.inputs_):
            raise ValueError("its engines read different inputs")
        return cls(taught, kept)
