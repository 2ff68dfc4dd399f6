"""The table of features that both passes of trees read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.core.arrays import Int16s, Ints
from wattsieve.features.context import CONTEXT, context_table
from wattsieve.features.mains import Mains
from wattsieve.features.second_pass import OWN, SHARED, Evidence, FirstEstimate


@dataclass(frozen=True)
class FeatureIds:
    """The features that a model reads, in the order in which its trees number them.

    The `context` features come first, then the `shared` ones of each appliance in turn, then one appliance's `own`.
    """

    context: Sequence[str]
    shared: Sequence[str]
    own: Sequence[str]

    @classmethod
    def registered(cls, inputs: Sequence[str]) -> Self:
        """All that a new model learns from, for a meter with these `inputs`."""
        parts = CONTEXT.features(inputs), SHARED.features(), OWN.features()
        return cls(*([one.id for one in part.values() if not one.retired] for part in parts))

    @classmethod
    def from_state(cls, state: Mapping[str, Sequence[str]], inputs: Sequence[str]) -> Self:
        """Raises ValueError unless each id is known, and is there once."""
        parts = {"context": CONTEXT.features(inputs), "shared": SHARED.features(), "own": OWN.features()}
        for part, known in parts.items():
            if len(set(state[part]) & set(known)) < len(state[part]):
                raise ValueError("it reads features that this wattsieve does not have")
        return cls(**state)

    def count(self, appliances: int) -> int:
        """How many features the second pass reads, in a model of so many appliances."""
        return len(self.context) + len(self.shared) * appliances + len(self.own)


class FeatureMatrix:
    """Features × rows for one block. The first pass reads `context`, and the second reads `for_appliance`."""

    def __init__(self, mains: Mains, ids: FeatureIds, appliances: int) -> None:
        self.mains, self._ids = mains, ids
        self._table = context_table(mains, ids.context, ids.count(appliances) - len(ids.context))
        self._first_own = len(self._table) - len(ids.own)
        self.context = self._table[: len(ids.context)]
        self.first_estimates: Sequence[FirstEstimate] = ()

    def add_first_pass(self, estimates: Sequence[FirstEstimate]) -> None:
        """Take in the first pass's estimate of each appliance."""
        unexplained = self.mains.excess - sum(one.expected_watts for one in estimates)
        self.first_estimates, self._evidence = estimates, [Evidence(one, self.mains, unexplained) for one in estimates]
        parts = np.split(self._table[len(self.context) : self._first_own], len(estimates))
        for part, evidence in zip(parts, self._evidence, strict=True):
            SHARED.fill(part, evidence, self._ids.shared)

    def for_appliance(self, appliance: int) -> Int16s:
        """What one appliance's second pass reads. The next call overwrites it."""
        OWN.fill(self._table[self._first_own :], self._evidence[appliance], self._ids.own)
        return self._table

    def take(self, appliance: int, rows: Ints) -> Int16s:
        """Some rows of what the coming pass reads. Safe to call from several threads."""
        if not self.first_estimates:
            return self.context.take(rows, axis=1)
        own = np.empty_like(self._table[self._first_own :])
        OWN.fill(own, self._evidence[appliance], self._ids.own)
        return np.vstack([self._table[: self._first_own].take(rows, axis=1), own.take(rows, axis=1)])
