"""The table of features that both passes of trees read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wattsieve.core.arrays import Int16s, Ints
from wattsieve.core.kernels import exact_kernel
from wattsieve.features.context import CONTEXT, context_table
from wattsieve.features.mains import Mains
from wattsieve.features.second_pass import OWN, SHARED, Evidence, FirstEstimate
from wattsieve.features.shortcuts import Shortcuts


@dataclass(frozen=True)
class FeatureIds:
    """The features that a model reads, in the order in which its trees number them.

    The `context` features come first, then any of a `prior`, the `shared` ones of each appliance in turn, and one
    appliance's `own`.
    """

    context: Sequence[str]
    shared: Sequence[str]
    own: Sequence[str]
    prior: Sequence[str] = ()

    @classmethod
    def registered(cls, inputs: Sequence[str], prior: Sequence[str] = ()) -> Self:
        """All that a new model learns from, for a meter with these `inputs` and a `prior` with these ids."""
        parts = CONTEXT.features(inputs), SHARED.features(), OWN.features()
        context, shared, own = ([one.id for one in part.values() if not one.retired] for part in parts)
        return cls(context, shared, own, list(prior))

    @classmethod
    def from_state(cls, state: Mapping[str, Sequence[str]], inputs: Sequence[str], prior: Sequence[str] = ()) -> Self:
        """Raises ValueError unless each id is known, and is there once."""
        parts = {"context": CONTEXT.features(inputs), "shared": SHARED.features(), "own": OWN.features()}
        state = {"prior": [], **state}
        for part, known in {**parts, "prior": prior}.items():
            if len(set(state[part]) & set(known)) < len(state[part]):
                raise ValueError("it reads features that this wattsieve does not have")
        return cls(**state)

    @property
    def first_count(self) -> int:
        """How many features the first pass reads."""
        return len(self.context) + len(self.prior)

    def count(self, appliances: int) -> int:
        """How many features the second pass reads, in a model of so many appliances."""
        return self.first_count + len(self.shared) * appliances + len(self.own)


class FeatureMatrix:
    """Features × key rows for one block. The first pass reads `context`, and the second reads `take`.

    `prior` gives the table of some of its features in some rows of this block.
    """

    def __init__(
        self,
        mains: Mains,
        ids: FeatureIds,
        shortcuts: Shortcuts,
        prior: Callable[[Sequence[str], Ints], Int16s] | None = None,
    ) -> None:
        self.mains, self._ids, self.shortcuts, self.key_rows = mains, ids, shortcuts, shortcuts.key_rows(mains)
        self.context = context_table(mains, ids.context, self.key_rows.rows)
        if prior:
            self.context = np.vstack([self.context, prior(ids.prior, self.key_rows.rows)])
        self.first_estimates: Sequence[FirstEstimate] = ()

    @cached_property
    def at_steps(self) -> tuple[Ints, Int16s]:
        """The rows in which the mains steps, and their `context`."""
        rows = self.mains.step_events.rows
        return rows, take_rows(self.context, self.key_rows.keys[rows])

    def add_first_pass(self, estimates: Sequence[FirstEstimate]) -> None:
        """Take in the first pass's estimate of each appliance."""
        self.first_estimates = estimates
        self._unexplained = self.mains.excess - sum(one.expected_watts for one in estimates)
        self._shared = np.empty((len(estimates) * len(self._ids.shared), self.context.shape[1]), np.int16)
        for appliance, part in enumerate(np.split(self._shared, len(estimates))):
            SHARED.fill(part, self._evidence(appliance), self._ids.shared, self.key_rows.rows)

    def _evidence(self, appliance: int) -> Evidence:
        return Evidence(self.first_estimates[appliance], self.mains, self._unexplained)

    def take(self, appliance: int, keys: Ints, columns: Ints | None = None) -> Int16s:
        """What the coming pass reads in some key rows: all the features, or those in `columns`. Both ascend.

        Several threads may call it.
        """
        if not self.first_estimates:
            return take_rows(self.context, keys, columns)
        columns = np.arange(self._ids.count(len(self.first_estimates))) if columns is None else columns
        table, first_own = np.empty((len(columns), len(keys)), np.int16), len(self.context) + len(self._shared)
        shared, own = columns.searchsorted([len(self.context), first_own])
        _take_rows(self.context, keys, columns[:shared], table[:shared])
        _take_rows(self._shared, keys, columns[shared:own] - len(self.context), table[shared:own])
        ids = [self._ids.own[column] for column in columns[own:] - first_own]
        OWN.fill(table[own:], self._evidence(appliance), ids, self.key_rows.rows[keys])
        return table


@exact_kernel
def _take_rows(table: Int16s, rows: Ints, columns: Ints, taken: Int16s) -> None:
    # Most rows come in long runs, which copy many at a time.
    bounds = np.concatenate((np.zeros(1, np.int64), np.flatnonzero(np.diff(rows) != 1) + 1, np.full(1, len(rows))))
    for feature in range(len(columns) if len(rows) else 0):
        values, own = table[columns[feature]], taken[feature]
        for run in range(len(bounds) - 1):
            first, count = np.uint64(bounds[run]), np.uint64(bounds[run + 1] - bounds[run])
            source = np.uint64(rows[first])
            for place in range(count):
                own[first + place] = values[source + place]


def take_rows(table: Int16s, rows: Ints, columns: Ints | None = None) -> Int16s:
    """Some rows of a features × rows table: of every feature, or of those in `columns`. Both must be in range."""
    columns = np.arange(len(table)) if columns is None else columns
    taken = np.empty((len(columns), len(rows)), np.int16)
    _take_rows(table, rows, columns, taken)
    return taken
