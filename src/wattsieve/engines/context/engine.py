"""The `context` engine: context features, then fuzzy rules beside a first pass of trees, then trees over both."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from wattsieve.engines.context import evidence, features
from wattsieve.engines.context.passes import Trees, Worktable, table_rows
from wattsieve.engines.context.rulebook import Rulebook
from wattsieve.engines.context.settings import Settings
from wattsieve.engines.interface import Engine, State
from wattsieve.readings.recording import Recording, is_input
from wattsieve.runtime.arrays import Bools, Floats


class ContextEngine(Engine):
    name = "context"

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()

    @property
    def look_back_s(self) -> int:
        return features.LOOK_BACK_S + evidence.REACH_S * (len(self.passes_) - 1)

    @property
    def look_ahead_s(self) -> int:
        return self.look_back_s

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Self:
        from wattsieve.engines.context.fitting import Fitting

        self.appliances_ = list(appliances)
        self.period_s_ = min(home.period_s for home in homes)
        self.inputs_ = [
            name
            for name in homes[0].channels
            if is_input(name) and name not in ("solar", "mains_export") and all(name in home.channels for home in homes)
        ]
        fitting = Fitting(homes, appliances, self.inputs_, self.settings, seed)
        self.standby_, self.thresholds_ = fitting.standby, fitting.thresholds
        self.rulebooks_, self.passes_ = fitting.fit()
        return self

    def guesses(self, block: Recording) -> list[evidence.Guess]:
        table = Worktable(block, self.inputs_, len(self.appliances_))
        guesses = table.run(self.passes_[0])
        ruled = [evidence.thousandths(book.logits(table.table) * self.settings.feed_rules) for book in self.rulebooks_]
        for trees in self.passes_[1:]:
            table.take_in(guesses, ruled)
            guesses = table.run(trees)
        return guesses

    def estimate(self, block: Recording) -> Floats:
        return np.array(
            [
                np.where(guess.chance >= 1000 * self.settings.on_chance, guess.watts, np.float32(standby))
                for guess, standby in zip(self.guesses(block), self.standby_, strict=True)
            ],
            np.float32,
        )

    def rules(self) -> dict[str, list[str]]:
        return {name: book.sentences for name, book in zip(self.appliances_, self.rulebooks_, strict=True)}

    def rules_say_on(self, block: Recording) -> Bools:
        table = features.feature_table(block, self.inputs_)
        return np.array([book.logits(table) > 0 for book in self.rulebooks_])

    def state(self) -> State:
        return {
            "appliances": self.appliances_,
            "period_s": self.period_s_,
            "inputs": list(self.inputs_),
            "standby": self.standby_,
            "thresholds": self.thresholds_,
            "rulebooks": [book.state() for book in self.rulebooks_],
            "passes": [[trees.state() for trees in one_pass] for one_pass in self.passes_],
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        engine = cls()
        engine.appliances_, engine.inputs_ = list(state["appliances"]), list(state["inputs"])
        engine.period_s_ = int(state["period_s"])
        engine.standby_ = [float(watts) for watts in state["standby"]]
        engine.thresholds_ = [float(watts) for watts in state["thresholds"]]
        rows = table_rows(engine.inputs_, len(engine.appliances_))
        engine.rulebooks_ = [Rulebook.from_state(book, rows) for book in state["rulebooks"]]
        engine.passes_ = [[Trees.from_state(trees, rows) for trees in one_pass] for one_pass in state["passes"]]
        return engine
