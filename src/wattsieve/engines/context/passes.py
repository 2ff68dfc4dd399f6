"""One pass of trees over a block, and the table that the passes share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.engines.context import evidence
from wattsieve.engines.context.evidence import OWN_ROWS, SHARED_ROWS, Guess
from wattsieve.engines.context.features import describe_features, feature_table
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.context.windows import LARGEST, Shorts
from wattsieve.engines.interface import State
from wattsieve.readings.recording import Recording

_EXCESS_ROW = 1


@dataclass(frozen=True)
class Trees:
    """One appliance in one pass: a forest for on or off, and one for its watts when on."""

    on: Forest
    watts: Forest

    def guess(self, table: Shorts) -> Guess:
        watts = np.clip(np.rint(self.watts.predict(table)), 0, LARGEST // 2).astype(np.int16)
        return Guess(evidence.thousandths(self.on.predict(table)), watts)

    def state(self) -> State:
        return {"on": self.on.state(), "watts": self.watts.state()}

    @classmethod
    def from_state(cls, state: State, table_rows: int) -> Self:
        return cls(Forest.from_state(state["on"], table_rows), Forest.from_state(state["watts"], table_rows))


def table_rows(inputs: Sequence[str], appliances: int) -> int:
    return len(describe_features(tuple(inputs))) + SHARED_ROWS * appliances + OWN_ROWS


class Worktable:
    """A block's features, then the last pass's evidence on every appliance, then more on the appliance in hand."""

    def __init__(self, block: Recording, inputs: Sequence[str], appliances: int) -> None:
        self.period_s = block.period_s
        self.table = feature_table(block, inputs, SHARED_ROWS * appliances + OWN_ROWS)
        self.feature_count = len(describe_features(tuple(inputs)))
        self.guesses: Sequence[Guess] = ()
        self.ruled: Sequence[Shorts] = ()

    def take_in(self, guesses: Sequence[Guess], ruled: Sequence[Shorts]) -> None:
        """Record a pass's guesses, and the rules' chances, for the next pass."""
        self.guesses, self.ruled = guesses, ruled
        for appliance, guess in enumerate(guesses):
            first = self.feature_count + SHARED_ROWS * appliance
            for row, values in enumerate(evidence.shared_evidence(guess, ruled[appliance], self.period_s), first):
                self.table[row] = values
        self._expected = self.table[self.feature_count : -OWN_ROWS : SHARED_ROWS]
        self._unexplained = self.table[_EXCESS_ROW] - self._expected.sum(axis=0, dtype=np.int32)

    def own_rows(self, appliance: int) -> list[Shorts]:
        left = np.clip(self._unexplained + self._expected[appliance], -LARGEST // 2, LARGEST // 2).astype(np.int16)
        return list(evidence.own_evidence(self.guesses[appliance], self.ruled[appliance], left, self.period_s))

    def run(self, trees: Sequence[Trees]) -> list[Guess]:
        """Each appliance's guess in the next pass."""
        guesses = []
        for appliance, own_trees in enumerate(trees):
            if self.guesses:
                np.stack(self.own_rows(appliance), out=self.table[-OWN_ROWS:])
            guesses.append(own_trees.guess(self.table))
        return guesses
