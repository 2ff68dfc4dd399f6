"""Two engines as one: appliances taught in this home, and the shipped model's other appliances."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from wattsieve.appliances.usage import Description
from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.recording import Recording
from wattsieve.engines.explaining import Explainer
from wattsieve.engines.interface import Engine, Estimate, Profile
from wattsieve.engines.sharing import within_mains
from wattsieve.engines.state import State


def rest_of(block: Recording, watts: Floats) -> Recording:
    """A mains of what `watts`, which is appliances × rows, leaves of the block's use. Exports stay as they are."""
    left = within_mains(watts, block.consumption)[1]
    return block.with_channels({"mains": np.where(np.isnan(left), block.net_use, left)})


class JoinedEngine(Engine):
    """The `taught` engine's appliances, then those that `kept` adds, which share what the first leave of the mains.

    If `sees_rest`, `kept` reads only that, and so cannot claim their watts again. In format 1 it reads the whole mains.
    """

    name = "joined"

    def __init__(self, taught: Engine, kept: Engine, sees_rest: bool = True) -> None:
        self.taught, self.kept, self.sees_rest = taught, kept, sees_rest
        self.kept_rows = [row for row, name in enumerate(kept.appliances_) if name not in taught.appliances_]
        self.appliances_ = [*taught.appliances_, *(kept.appliances_[row] for row in self.kept_rows)]
        self.periods_, self.inputs_ = taught.periods_, taught.inputs_

    @property
    def reach_s(self) -> int:
        reaches = self.taught.reach_s, self.kept.reach_s
        return sum(reaches) if self.sees_rest else max(reaches)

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
        taught = self.taught.estimate(block)
        kept = self.kept.estimate(rest_of(block, taught.watts) if self.sees_rest else block).only(self.kept_rows)
        watts = self._shared(taught.watts, kept.watts, block.consumption)
        return Estimate(watts, np.vstack([taught.is_on, kept.is_on]), np.vstack([taught.doubt, kept.doubt]))

    def estimate_latest(self, block: Recording) -> Floats:
        taught, seen = self.taught.estimate_latest(block)[:, None], block
        if self.sees_rest:
            seen = rest_of(block, np.hstack([self.taught.estimate(block).watts[:, :-1], taught]))
        kept = self.kept.estimate_latest(seen)[:, None]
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

    def explainers(self) -> dict[str, Explainer]:
        # Rules that read what the taught engine leaves cannot be run on the mains.
        kept = {name: Explainer(one.words) if self.sees_rest else one for name, one in self.kept.explainers().items()}
        return kept | self.taught.explainers()

    def state(self) -> State:
        return {"taught": self.taught.named_state(), "kept": self.kept.named_state(), "sees_rest": self.sees_rest}

    @classmethod
    def from_state(cls, state: State) -> Self:
        from wattsieve.engines.registry import engine_from_state  # The registry lists this class too.

        taught, kept = engine_from_state(state["taught"]), engine_from_state(state["kept"])
        if not set(kept.inputs_) <= set(taught.inputs_):
            raise ValueError("its engines read different inputs")
        return cls(taught, kept, bool(state.get("sees_rest")))
