"""What the `evolved` and `anfis` engines have in common."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict
from typing import Self

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.core.recording import FINE_PERIOD_S, Recording
from wattsieve.engines.interface import Engine
from wattsieve.engines.periods import PeriodRange
from wattsieve.engines.state import State, restore
from wattsieve.features.context import REACH_S


class PaperEngine(Engine):
    """A paper's method. It reads each row's watts alone, as published, or with `context` the context features too."""

    sentences_: dict[str, list[str]]

    def __init__(self, context: bool = False) -> None:
        self.context = context

    @property
    def reach_s(self) -> int:
        return REACH_S if self.context else 0

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Self:
        """Learn `appliances`, each of which runs in some home. Homes may differ in period, and a label may be NaN."""
        self.appliances_ = list(appliances)
        self.periods_ = PeriodRange(min(home.period_s for home in homes), FINE_PERIOD_S)
        mains = np.concatenate([home.consumption for home in homes])
        watts = np.hstack([[home.labels(name) for name in appliances] for home in homes])
        self._learn(homes, mains, watts, seed)
        return self

    def rules(self) -> dict[str, list[str]]:
        return self.sentences_

    def state(self) -> State:
        common = {"appliances": self.appliances_, "periods": asdict(self.periods_), "sentences": self.sentences_}
        return {"context": self.context, **common}

    @classmethod
    def from_state(cls, state: State) -> Self:
        engine = cls(bool(state["context"]))
        engine.appliances_, engine.periods_ = list(state["appliances"]), restore(PeriodRange, state["periods"])
        engine.sentences_ = {heading: list(map(str, lines)) for heading, lines in state["sentences"].items()}
        engine._restore(state)
        return engine

    @abstractmethod
    def _learn(self, homes: Sequence[Recording], mains: Floats, watts: Floats, seed: int) -> None:
        """Fit to the homes laid end to end. `watts` is appliances × rows, and NaN wherever `mains` is."""

    @abstractmethod
    def _restore(self, state: State) -> None:
        """Take back what the subclass added to `state`."""
