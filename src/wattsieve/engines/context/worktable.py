"""The table that both passes of trees read."""

from collections.abc import Sequence

import numpy as np

from wattsieve.engines.context import evidence
from wattsieve.engines.context.evidence import OWN_ROWS, SHARED_ROWS, Guess
from wattsieve.engines.context.features import EXCESS_ROW, STEPS_ROW, describe_features, feature_table
from wattsieve.engines.context.windows import LARGEST, Shorts
from wattsieve.readings.recording import Recording
from wattsieve.runtime.arrays import Ints


def table_rows(inputs: Sequence[str], appliances: int) -> int:
    return len(describe_features(tuple(inputs))) + SHARED_ROWS * appliances + OWN_ROWS


class Worktable:
    """A block's features, then the first pass's evidence on every appliance, then more on the appliance in hand."""

    def __init__(self, block: Recording, inputs: Sequence[str], appliances: int) -> None:
        self.period_s = block.period_s
        self.table = feature_table(block, inputs, SHARED_ROWS * appliances + OWN_ROWS)
        self.features = self.table[: len(describe_features(tuple(inputs)))]
        self.excess, self.steps = self.table[EXCESS_ROW], self.table[STEPS_ROW]
        self.guesses: Sequence[Guess] = ()

    def take_in(self, guesses: Sequence[Guess]) -> None:
        """Record the first pass, for the second."""
        self.guesses = guesses
        shared = [values for guess in guesses for values in evidence.shared_evidence(guess, self.period_s)]
        np.stack(shared, out=self.table[len(self.features) : -OWN_ROWS])
        self._unexplained = self.excess - sum(guess.expected.astype(np.int32) for guess in guesses)

    def _own_rows(self, appliance: int) -> list[Shorts]:
        guess = self.guesses[appliance]
        left = np.clip(self._unexplained + guess.expected, -LARGEST // 2, LARGEST // 2).astype(np.int16)
        return list(evidence.own_evidence(guess, left, self.steps, self.period_s))

    def turned_to(self, appliance: int) -> Shorts:
        """The whole table, as one appliance's second pass reads it. The next call overwrites it."""
        np.stack(self._own_rows(appliance), out=self.table[-OWN_ROWS:])
        return self.table

    def take(self, appliance: int, rows: Ints) -> Shorts:
        """Some rows of what the coming pass reads. Safe to call from several threads."""
        if not self.guesses:
            return self.features.take(rows, axis=1)
        return np.vstack([self.table[:-OWN_ROWS].take(rows, axis=1), *(own[rows] for own in self._own_rows(appliance))])
