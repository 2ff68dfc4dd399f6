"""All that the context engine has learnt about one appliance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.core.arrays import Int16s, Int32s
from wattsieve.engines.context.deciding import Caution
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.context.rulebook import Rulebook
from wattsieve.engines.interface import State
from wattsieve.features import evidence
from wattsieve.features.evidence import Guess
from wattsieve.features.matrix import Worktable
from wattsieve.signal import windows
from wattsieve.signal.windows import to_whole

LONGEST_SMOOTHING_S = 600


@dataclass(frozen=True)
class Trees:
    """A forest for on or off, and one for the watts when on."""

    on: Forest
    watts: Forest

    def predict(self, table: Int16s) -> tuple[Int32s, Int32s]:
        """The chance in thousandths, and the watts."""
        return self.chance(table), self.watts_if_on(table)

    def chance(self, table: Int16s) -> Int32s:
        return evidence.thousandths(self.on.predict(table))

    def watts_if_on(self, table: Int16s) -> Int32s:
        return to_whole(np.maximum(self.watts.predict(table), 0))

    def state(self) -> State:
        return {"on": self.on.state(), "watts": self.watts.state()}

    @classmethod
    def from_state(cls, state: State, table_rows: int) -> Self:
        return cls(Forest.from_state(state["on"], table_rows), Forest.from_state(state["watts"], table_rows))


@dataclass(frozen=True)
class FirstPass:
    """What reads the context features alone. `claims` tells the appliance's steps from the others."""

    rulebook: Rulebook
    trees: Trees
    claims: Forest

    def guess(self, worktable: Worktable) -> Guess:
        features = worktable.features
        chance, watts = self.trees.predict(features)
        claim, at_steps = np.zeros_like(chance), np.flatnonzero(worktable.steps)
        claim[at_steps] = evidence.thousandths(self.claims.predict(features.take(at_steps, axis=1)))
        return Guess(chance, evidence.thousandths(self.rulebook.logits(features)), watts, claim)


@dataclass(frozen=True)
class Habits:
    """From the labels: watts at rest and from which it is on, and seconds below which runs and pauses are rare."""

    standby: float
    threshold: float
    shortest_run_s: float
    shortest_pause_s: float


@dataclass(frozen=True)
class Appliance:
    """`live` reads only the features that need no look-ahead. `caution` raises the chance that it takes to be on."""

    habits: Habits
    first: FirstPass
    second: Trees
    live: Trees
    caution: Caution = (0, 0)

    def judge(self, table: Int16s, period_s: int, least_chance: int = 0) -> tuple[Int32s, Int32s]:
        """The second pass's chance, without runs and pauses that are too short for this appliance, and its watts.

        Rows under `least_chance` get 0 W, which saves their time.
        """
        run, pause = (
            max(int(min(seconds, LONGEST_SMOOTHING_S) // period_s), 1)
            for seconds in (self.habits.shortest_run_s, self.habits.shortest_pause_s)
        )
        chance = windows.opening(windows.closing(self.second.chance(table), pause), run)
        watts, rows = np.zeros_like(chance), np.flatnonzero(chance >= least_chance)
        watts[rows] = self.second.watts_if_on(table if len(rows) == len(chance) else table.take(rows, axis=1))
        return chance, watts

    def state(self) -> State:
        return {
            "habits": vars(self.habits),
            "rulebook": self.first.rulebook.state(),
            "first": self.first.trees.state(),
            "claims": self.first.claims.state(),
            "second": self.second.state(),
            "live": self.live.state(),
            "caution": self.caution,
        }

    @classmethod
    def from_state(cls, state: State, feature_rows: int, table_rows: int) -> Self:
        habits = {name: float(value) for name, value in state["habits"].items()}
        if not all(0 <= value < np.inf for value in habits.values()):
            raise ValueError("an appliance's habits are out of range")
        first = FirstPass(
            Rulebook.from_state(state["rulebook"], feature_rows),
            Trees.from_state(state["first"], feature_rows),
            Forest.from_state(state["claims"], feature_rows),
        )
        second, live = Trees.from_state(state["second"], table_rows), Trees.from_state(state["live"], feature_rows)
        small, large = np.clip(np.broadcast_to(state["caution"], 2), 0, 1000)
        return cls(Habits(**habits), first, second, live, (int(small), int(large)))
