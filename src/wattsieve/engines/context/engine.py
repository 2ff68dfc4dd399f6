"""The `context` engine: context features, then fuzzy rules beside a first pass of trees, then trees over both."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from wattsieve.engines.context import evidence, features
from wattsieve.engines.context.appliance import LONGEST_SMOOTHING_S, Appliance
from wattsieve.engines.context.deciding import LEAST_CHANCE, caution_after, judged_on, settle_contests
from wattsieve.engines.context.settings import Settings
from wattsieve.engines.context.windows import Shorts
from wattsieve.engines.context.worktable import Worktable, table_rows
from wattsieve.engines.interface import Engine, State
from wattsieve.readings.recording import Recording
from wattsieve.runtime.arrays import Bools, Doubles, Floats


def shared_inputs(homes: Sequence[Recording]) -> list[str]:
    """The mains, then the meter's other readings that every home has wherever it has the mains, near enough."""

    def has(home: Recording, name: str) -> bool:
        known = ~np.isnan(home.consumption)
        return name in home.channels and bool(np.isnan(home.channels[name][known]).sum() <= 0.05 * known.sum())

    others = [name for name in homes[0].channels if name.startswith("mains_") and name != "mains_export"]
    return ["mains", *(name for name in others if all(has(home, name) for home in homes))]


class ContextEngine(Engine):
    name = "context"

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()

    @property
    def look_back_s(self) -> int:
        return features.LOOK_BACK_S + evidence.REACH_S + 2 * LONGEST_SMOOTHING_S

    @property
    def look_ahead_s(self) -> int:
        return self.look_back_s

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Self:
        """Even and odd homes go to different passes, so each appliance needs labels in both."""
        # Only training needs scikit-learn and LightGBM, which are slow to import.
        from wattsieve.engines.context.fitting import Fitting

        self.appliances_ = list(appliances)
        self.period_s_ = min(home.period_s for home in homes)
        self.inputs_ = shared_inputs(homes)
        self.learnt_ = Fitting(homes, appliances, self.inputs_, self.settings, seed).fit()
        return self

    def estimate(self, block: Recording) -> Floats:
        worktable = Worktable(block, self.inputs_, len(self.learnt_))
        worktable.take_in([appliance.first.guess(worktable) for appliance in self.learnt_])
        judged = [
            one.judge(worktable.turned_to(number), block.period_s, LEAST_CHANCE)
            for number, one in enumerate(self.learnt_)
        ]
        return self._decide(judged, worktable.excess)

    def estimate_latest(self, block: Recording) -> Floats:
        latest = features.feature_table(block, self.inputs_)[:, -1:].copy()
        return self._decide([one.live.predict(latest) for one in self.learnt_], latest[features.LEVEL_ROW])[:, 0]

    def _decide(self, judged: Sequence[tuple[Shorts, Shorts]], available: Shorts) -> Floats:
        chance, watts = np.stack(judged, axis=1)
        is_on = np.array([judged_on(*pair, one.caution) for pair, one in zip(judged, self.learnt_, strict=True)])
        standby = np.array([[one.habits.standby] for one in self.learnt_], np.float32)
        return np.where(settle_contests(is_on, chance, watts, available), watts, standby)

    def heed(self, held_back: Mapping[str, tuple[Doubles, Doubles]]) -> None:
        self.learnt_ = [
            replace(one, caution=caution_after(*held_back[name], one.habits.threshold))
            for name, one in zip(self.appliances_, self.learnt_, strict=True)
        ]

    def rules(self) -> dict[str, list[str]]:
        return {name: one.first.rulebook.sentences for name, one in zip(self.appliances_, self.learnt_, strict=True)}

    def rules_say_on(self, block: Recording) -> Bools:
        table = features.feature_table(block, self.inputs_)
        return np.array([appliance.first.rulebook.logits(table) > 0 for appliance in self.learnt_])

    def state(self) -> State:
        return {
            "period_s": self.period_s_,
            "inputs": list(self.inputs_),
            "appliances": [
                {"name": name, **one.state()} for name, one in zip(self.appliances_, self.learnt_, strict=True)
            ],
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        engine = cls()
        engine.period_s_, engine.inputs_ = int(state["period_s"]), list(state["inputs"])
        engine.appliances_ = [one["name"] for one in state["appliances"]]
        if not engine.appliances_ or engine.inputs_[0] != "mains" or len(engine.inputs_) > 64:
            raise ValueError("it lacks appliances or the mains")
        feature_rows = len(features.describe_features(tuple(engine.inputs_)))
        all_rows = table_rows(engine.inputs_, len(engine.appliances_))
        engine.learnt_ = [Appliance.from_state(one, feature_rows, all_rows) for one in state["appliances"]]
        return engine
