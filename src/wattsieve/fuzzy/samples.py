"""Training rows for squared loss. With one input, equal rows merge exactly."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.fuzzy.rules import as_floats


@dataclass(frozen=True)
class Samples:
    """Training data: inputs × rows, targets as outputs × rows, and the `counts` of original rows that each stands for.

    A single input is in ascending order. `scatter` is the squared error of the targets about their merged row's mean,
    which no model can remove.
    """

    inputs: Floats
    targets: Floats
    counts: Floats
    scatter: float

    @classmethod
    def merged(cls, inputs: Floats, targets: Floats) -> Self:
        """Samples of these rows. With a single input, rows of equal value merge into one with their mean target."""
        inputs, targets = as_floats(inputs), as_floats(np.atleast_2d(targets))
        if inputs.ndim != 2 or inputs.shape[1] != targets.shape[1] or not inputs.size:
            raise ValueError("Fitting needs at least one row, and a target for each.")
        if len(inputs) > 1:
            return cls(inputs, targets, np.ones(inputs.shape[1], np.float32), 0.0)
        order = np.argsort(inputs[0], kind="stable")
        values, targets = inputs[0, order], targets[:, order]
        firsts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
        counts = np.diff(firsts, append=len(values))
        means = np.add.reduceat(targets, firsts, axis=1, dtype=np.float64) / counts
        scatter = float(np.square(targets - np.repeat(means, counts, axis=1)).sum())
        return cls(as_floats(values[None, firsts]), as_floats(means), as_floats(counts), scatter)

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def rows(self) -> float:
        """The count before merging."""
        return float(self.counts.sum(dtype=np.float64))
