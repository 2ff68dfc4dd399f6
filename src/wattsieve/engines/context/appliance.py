"""All that the context engine's trees and rules have learnt about one appliance."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from wattsieve.core.arrays import Int16s, Int32s
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.context.rulebook import Rulebook
from wattsieve.engines.decoders.probabilities import thousandths
from wattsieve.engines.state import State, restore
from wattsieve.features.matrix import FeatureMatrix
from wattsieve.features.second_pass import FirstEstimate
from wattsieve.signal import windows

LONGEST_SMOOTHING_S = 600


@dataclass(frozen=True)
class Trees:
    """A forest for on or off, and one for the watts when on."""

    on: Forest
    watts: Forest

    def probability(self, table: Int16s) -> Int32s:
        """That the appliance is on in each row of a table of features, in thousandths."""
        return thousandths(self.on.predict(table))

    def watts_if_on(self, table: Int16s) -> Int32s:
        """For each row of a table of features."""
        return windows.to_whole(np.maximum(self.watts.predict(table), 0))

    def state(self) -> State:
        """For the model file."""
        return {"on": self.on.state(), "watts": self.watts.state()}

    @classmethod
    def from_state(cls, state: State, features: int) -> Self:
        """The inverse of `state`, for a table of so many `features`."""
        return cls(Forest.from_state(state["on"], features), Forest.from_state(state["watts"], features))


@dataclass(frozen=True)
class FirstPass:
    """The rules and trees that read the context features alone. `own_steps` tells its steps from other loads'."""

    rulebook: Rulebook
    trees: Trees
    own_steps: Forest

    def estimate(self, matrix: FeatureMatrix) -> FirstEstimate:
        """What it makes of each row."""
        table, at_steps = matrix.context, np.flatnonzero(matrix.mains.steps.sizes)
        is_own = np.zeros(table.shape[1], np.int32)
        is_own[at_steps] = thousandths(self.own_steps.predict(table.take(at_steps, axis=1)))
        by_rules = thousandths(self.rulebook.logits(table))
        return FirstEstimate(self.trees.probability(table), by_rules, self.trees.watts_if_on(table), is_own)


@dataclass(frozen=True)
class ApplianceStats:
    """From the labels: the watts at rest and from which it is on, and seconds below which runs and pauses are rare."""

    standby_watts: float
    on_watts: float
    shortest_run_s: float
    shortest_pause_s: float


@dataclass(frozen=True)
class LearntAppliance:
    """Its two passes, and `live` trees that read only the causal features."""

    stats: ApplianceStats
    first: FirstPass
    second: Trees
    live: Trees

    def second_pass(self, table: Int16s, period_s: int, least_probability: int) -> tuple[Int32s, Int32s]:
        """Its probability in thousandths, less runs and pauses that are too short for it, and its watts if on.

        Rows under `least_probability` get 0 W.
        """
        run, pause = (
            max(int(min(seconds, LONGEST_SMOOTHING_S) // period_s), 1)
            for seconds in (self.stats.shortest_run_s, self.stats.shortest_pause_s)
        )
        probability = windows.opening(windows.closing(self.second.probability(table), pause), run)
        watts, rows = np.zeros_like(probability), np.flatnonzero(probability >= least_probability)
        watts[rows] = self.second.watts_if_on(table if len(rows) == len(watts) else table.take(rows, axis=1))
        return probability, watts

    def state(self) -> State:
        """For the model file."""
        parts = {"rulebook": self.first.rulebook, "first": self.first.trees, "own_steps": self.first.own_steps}
        parts |= {"second": self.second, "live": self.live}
        return {"stats": asdict(self.stats), **{name: part.state() for name, part in parts.items()}}  # type: ignore[attr-defined]

    @classmethod
    def from_state(cls, state: State, context_features: int, all_features: int) -> Self:
        """The inverse of `state`, given how many features each pass reads."""
        first = FirstPass(
            Rulebook.from_state(state["rulebook"], context_features),
            Trees.from_state(state["first"], context_features),
            Forest.from_state(state["own_steps"], context_features),
        )
        second, live = (
            Trees.from_state(state["second"], all_features),
            Trees.from_state(state["live"], context_features),
        )
        return cls(restore(ApplianceStats, state["stats"]), first, second, live)
