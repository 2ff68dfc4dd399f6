"""The `context` engine: context features, then fuzzy rules beside a first pass of trees, then trees over both."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Floats, Int32s
from wattsieve.core.recording import Recording
from wattsieve.engines.context.appliance import LONGEST_SMOOTHING_S, Appliance
from wattsieve.engines.context.deciding import (
    LASTING_S,
    LEAST_CHANCE,
    caution_after,
    judged_on,
    settle_contests,
    with_doubt,
)
from wattsieve.engines.context.settings import Settings
from wattsieve.engines.interface import Engine, Estimate, State
from wattsieve.features import context as features
from wattsieve.features import evidence
from wattsieve.features.matrix import Worktable, table_rows

_SLOW_FROM_S = 40


def shared_inputs(homes: Sequence[Recording]) -> list[str]:
    """The mains, then the meter's other readings that every home has wherever it has the mains, near enough."""

    def has(home: Recording, name: str) -> bool:
        known = ~np.isnan(home.consumption)
        return name in home.channels and bool(np.isnan(home.channels[name][known]).sum() <= 0.05 * known.sum())

    others = [name for name in homes[0].channels if name.startswith("mains_") and name != "mains_export"]
    return ["mains", *(name for name in others if all(has(home, name) for home in homes))]


def _decide(
    learnt: Sequence[Appliance], judged: Sequence[tuple[Int32s, Int32s]], excess: Int32s, floor: Int32s, period_s: int
) -> tuple[Floats, Bools, Int32s]:
    chance, watts = np.stack(judged, axis=1)
    is_on = np.array([judged_on(*pair, one.caution) for pair, one in zip(judged, learnt, strict=True)])
    standby = np.array([[one.habits.standby] for one in learnt], np.float32)
    is_on = settle_contests(is_on, chance, watts, excess, floor, period_s)
    return np.where(is_on, watts.astype(np.float32), standby), is_on, chance


class ContextEngine(Engine):
    """`slow_learnt_` is a second set of appliances, for slow files, in an engine that was trained on fast ones."""

    name = "context"
    slow_learnt_: Sequence[Appliance] = ()

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()

    @property
    def look_back_s(self) -> int:
        return features.LOOK_BACK_S + evidence.REACH_S + 2 * LONGEST_SMOOTHING_S + LASTING_S

    @property
    def look_ahead_s(self) -> int:
        return self.look_back_s

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Self:
        """Even and odd homes go to different passes, so each appliance needs labels in both."""
        self.appliances_ = list(appliances)
        self.period_s_ = min(home.period_s for home in homes)
        self.inputs_ = shared_inputs(homes)
        self.learnt_ = self._learn(homes, seed)
        return self

    def fit_slow(self, homes: Sequence[Recording], seed: int) -> None:
        """Learn the same appliances again, for readings at least `_SLOW_FROM_S` apart."""
        self.slow_learnt_ = self._learn(homes, seed)

    def _learn(self, homes: Sequence[Recording], seed: int) -> Sequence[Appliance]:
        # Only training needs scikit-learn and LightGBM, which are slow to import.
        from wattsieve.engines.context.fitting import Fitting

        return Fitting(homes, self.appliances_, self.inputs_, self.settings, seed).fit()

    def _learnt_for(self, block: Recording) -> Sequence[Appliance]:
        return self.slow_learnt_ if self.slow_learnt_ and block.period_s >= _SLOW_FROM_S else self.learnt_

    def estimate(self, block: Recording) -> Estimate:
        learnt = self._learnt_for(block)
        worktable = Worktable(block, self.inputs_, len(learnt))
        worktable.take_in([appliance.first.guess(worktable) for appliance in learnt])
        judged = [one.judge(worktable.turned_to(n), block.period_s, LEAST_CHANCE) for n, one in enumerate(learnt)]
        decided = _decide(learnt, judged, worktable.excess, worktable.watts - worktable.excess, block.period_s)
        return with_doubt(*decided, worktable.guesses)

    def estimate_latest(self, block: Recording) -> Floats:
        learnt, signal = self._learnt_for(block), features.Signal.of(block, self.inputs_)
        latest, watts = features.feature_table(signal)[:, -1:].copy(), signal.watts[-1:]
        return _decide(learnt, [one.live.predict(latest) for one in learnt], watts, 0 * watts, block.period_s)[0][:, 0]

    def heed(self, held_back: Mapping[str, tuple[Doubles, Doubles]]) -> None:
        self.learnt_, self.slow_learnt_ = (
            [
                replace(one, caution=caution_after(*held_back[name], one.habits.threshold))
                for name, one in zip(self.appliances_, learnt, strict=False)
            ]
            for learnt in (self.learnt_, self.slow_learnt_)
        )

    def rules(self) -> dict[str, list[str]]:
        return {name: one.first.rulebook.sentences for name, one in zip(self.appliances_, self.learnt_, strict=True)}

    def rules_say_on(self, block: Recording) -> Bools:
        table = features.feature_table(features.Signal.of(block, self.inputs_))
        return np.array([appliance.first.rulebook.logits(table) > 0 for appliance in self._learnt_for(block)])

    def state(self) -> State:
        return {
            "period_s": self.period_s_,
            "inputs": list(self.inputs_),
            "appliances": [
                {"name": name, **one.state()} for name, one in zip(self.appliances_, self.learnt_, strict=True)
            ],
        } | ({"slow": [one.state() for one in self.slow_learnt_]} if self.slow_learnt_ else {})

    @classmethod
    def from_state(cls, state: State) -> Self:
        engine = cls()
        engine.period_s_, engine.inputs_ = int(state["period_s"]), list(state["inputs"])
        engine.appliances_ = [one["name"] for one in state["appliances"]]
        if not engine.appliances_ or engine.inputs_[0] != "mains" or len(engine.inputs_) > 64:
            raise ValueError("it lacks appliances or the mains")
        feature_rows = len(features.describe_features(tuple(engine.inputs_)))
        all_rows = table_rows(engine.inputs_, len(engine.appliances_))
        engine.learnt_, engine.slow_learnt_ = (
            [Appliance.from_state(one, feature_rows, all_rows) for one in states]
            for states in (state["appliances"], state.get("slow", ()))
        )
        if len(engine.slow_learnt_) not in (0, len(engine.learnt_)):
            raise ValueError("its two sets of appliances differ")
        return engine
