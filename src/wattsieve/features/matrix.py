"""The table that both passes of trees read."""

from collections.abc import Iterator, Sequence

from wattsieve.core.arrays import Int16s, Int32s, Ints
from wattsieve.core.recording import Recording
from wattsieve.features import evidence
from wattsieve.features.context import Signal, describe_features, feature_table
from wattsieve.features.evidence import OWN_ROWS, SHARED_ROWS, Guess
from wattsieve.features.packing import pack_into


def table_rows(inputs: Sequence[str], appliances: int) -> int:
    return len(describe_features(tuple(inputs))) + SHARED_ROWS * appliances + OWN_ROWS


class Worktable:
    """A block's features, then the first pass's evidence on every appliance, then more on the appliance in hand."""

    def __init__(self, block: Recording, inputs: Sequence[str], appliances: int) -> None:
        self.period_s = block.period_s
        signal = Signal.of(block, inputs)
        self.table = feature_table(signal, SHARED_ROWS * appliances + OWN_ROWS)
        self.features = self.table[: len(describe_features(tuple(inputs)))]
        self.watts, self.excess, self.steps = signal.watts, signal.excess, signal.steps
        self.guesses: Sequence[Guess] = ()

    def take_in(self, guesses: Sequence[Guess]) -> None:
        """Record the first pass, for the second."""
        self.guesses = guesses
        shared = [values for guess in guesses for values in evidence.shared_evidence(guess, self.period_s)]
        pack_into(self.table[len(self.features) : -OWN_ROWS], shared)
        self._unexplained = self.excess - sum(guess.expected for guess in guesses)

    def _own_rows(self, appliance: int) -> Iterator[Int32s]:
        guess = self.guesses[appliance]
        return evidence.own_evidence(guess, self._unexplained + guess.expected, self.steps, self.period_s)

    def turned_to(self, appliance: int) -> Int16s:
        """The whole table, as one appliance's second pass reads it. The next call overwrites it."""
        pack_into(self.table[-OWN_ROWS:], self._own_rows(appliance))
        return self.table

    def take(self, appliance: int, rows: Ints) -> Int16s:
        """Some rows of what the coming pass reads. Safe to call from several threads."""
        if not self.guesses:
            return self.features.take(rows, axis=1)
        taken = self.table.take(rows, axis=1)
        pack_into(taken[-OWN_ROWS:], (own[rows] for own in self._own_rows(appliance)))
        return taken
