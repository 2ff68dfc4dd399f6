"""An engine's columns under the names that the user gave them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np

from wattsieve.appliances.usage import Description
from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.messages import Message
from wattsieve.core.recording import REMAINDER, Recording
from wattsieve.engines.explaining import Explainer
from wattsieve.engines.interface import Engine, Estimate, Profile
from wattsieve.engines.sharing import within_mains
from wattsieve.engines.state import State


class RenamedEngine(Engine):
    """The `inner` engine, with each column in `names` renamed. Columns that share a name are added up.

    One that is named `other` is dropped. `sources` lists the inner columns of each name, without any that are absent
    if another is present.
    """

    name = "renamed"

    def __init__(self, inner: Engine, names: Mapping[str, str]) -> None:
        self.inner, self.names = inner, dict(names)
        self.periods_, self.inputs_ = inner.periods_, inner.inputs_
        self.sources: dict[str, list[str]] = {}
        for old in inner.appliances_:
            self.sources.setdefault(names.get(old, old), []).append(old)
        self.sources.pop(REMAINDER, None)
        for new, olds in self.sources.items():
            self.sources[new] = [old for old in olds if old not in inner.absent] or olds
        self.appliances_ = list(self.sources)
        self._rows = [[inner.appliances_.index(old) for old in olds] for olds in self.sources.values()]

    @property
    def reach_s(self) -> int:
        return self.inner.reach_s

    @property
    def profiles(self) -> Mapping[str, Profile]:
        known = self.inner.profiles
        profiles = {new: known[olds[0]] for new, olds in self.sources.items() if olds[0] in known}
        # A name does not bring back a column that was not found.
        named = [new for new, one in profiles.items() if one.belief and new in self.names.values()]
        return profiles | {new: replace(profiles[new], is_owned=True) for new in named}

    @property
    def descriptions(self) -> Mapping[str, Description]:
        """A named load keeps its usage, and loses the guess that its name replaces. A sum of loads has none."""
        known = self.inner.descriptions
        alone = {new: olds[0] for new, olds in self.sources.items() if len(olds) == 1 and olds[0] in known}
        return {new: known[old] if new == old else Description(known[old].usage) for new, old in alone.items()}

    def _added(self, watts: Floats) -> Floats:
        return np.array([sum(watts[row] for row in rows) for rows in self._rows])

    def _any(self, is_on: Bools) -> Bools:
        return np.array([is_on[rows].any(axis=0) for rows in self._rows])

    def estimate(self, block: Recording) -> Estimate:
        inner = self.inner.estimate(block)
        # Shared first, so that dropping a column gives its watts to `other` and not to the rest.
        watts = within_mains(inner.watts, block.consumption)[0]
        return Estimate(self._added(watts), self._any(inner.is_on), self._added(inner.doubt))

    def estimate_latest(self, block: Recording) -> Floats:
        return self._added(self.inner.estimate_latest(block))

    def rules(self) -> dict[str, list[str]]:
        return self.inner.rules()

    def deciding_rules(self) -> dict[str, list[str]]:
        return {name: rules for name, rules in self.inner.deciding_rules().items() if self.names.get(name) != REMAINDER}

    def rules_say_on(self, block: Recording) -> Bools:
        return self._any(self.inner.rules_say_on(block))

    def explainers(self) -> dict[str, Explainer]:
        inner = self.inner.explainers()

        def of_sum(olds: list[str]) -> Explainer:
            words = dict.fromkeys(inner[old].words for old in olds)
            return Explainer(" ".join([Message("by_sum", names=" and ".join(olds)), *words]))

        return {new: inner[olds[0]] if len(olds) == 1 else of_sum(olds) for new, olds in self.sources.items()}

    def state(self) -> State:
        return {"inner": self.inner.named_state(), "names": self.names}

    @classmethod
    def from_state(cls, state: State) -> Self:
        from wattsieve.engines.registry import engine_from_state  # The registry lists this class too.

        engine = cls(engine_from_state(state["inner"]), {str(old): str(new) for old, new in state["names"].items()})
        if not engine.appliances_:
            raise ValueError("it has no appliances")
        return engine
