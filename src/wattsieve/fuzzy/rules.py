"""Gaussian rules with constant consequents: the one model behind both papers."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from wattsieve.core.arrays import Floats, Ints
from wattsieve.core.threads import parallel_map
from wattsieve.fuzzy.firing import infer

_PIECE_ROWS = 1 << 16


def as_floats(values: ArrayLike) -> Floats:
    """The one layout that the kernels are compiled for. Copies only where it must."""
    return np.require(values, np.float32, ["C", "W", "A", "E"])


def class_ranks(outputs: Floats, classes: int) -> Ints:
    """Each row's class, from 0. One output is a class number from 1, to be rounded; several are the classes' logits."""
    if len(outputs) == 1:
        return np.asarray(np.rint(outputs[0]).clip(1, classes) - 1, np.int64)
    return np.asarray(outputs.argmax(axis=0), np.int64)


@dataclass(frozen=True, eq=False)
class RuleBase:
    """Rule l fires by the product over inputs i of exp(-((xᵢ - centres[l, i]) / widths[l, i])²).

    `centres` and `widths` are rules × inputs, and `consequents` is rules × outputs.
    """

    centres: Floats
    widths: Floats
    consequents: Floats

    def __post_init__(self) -> None:
        for field in fields(self):
            values = as_floats(getattr(self, field.name))
            if values.ndim != 2 or not values.size or not np.isfinite(values).all():
                raise ValueError(f"The rules' {field.name} must be finite numbers, in a row for each rule.")
            object.__setattr__(self, field.name, values)
        if self.widths.shape != self.centres.shape or len(self.consequents) != len(self.centres):
            raise ValueError("The rules' centres, widths and consequents differ in shape.")
        if (self.widths <= 0).any():
            raise ValueError("The rules' widths must be positive.")

    def __len__(self) -> int:
        return len(self.centres)

    def predict(self, inputs: Floats) -> Floats:
        """Eq. 1, as outputs × rows, from inputs × rows. A row's result does not depend on its place."""
        return self._infer(inputs, self.consequents, self.consequents.shape[1])

    def strengths(self, inputs: Floats) -> Floats:
        """Each rule's share of the firing, as rules × rows."""
        return self._infer(inputs, np.empty((len(self), 0), np.float32), len(self))

    def checked(self, inputs: Floats) -> Floats:
        """`inputs` in the kernels' layout. Raises ValueError unless they are this rule base's inputs × rows."""
        if np.ndim(inputs) != 2 or len(inputs) != self.centres.shape[1]:
            raise ValueError(f"Expected {self.centres.shape[1]} inputs × rows, but got shape {np.shape(inputs)}.")
        return as_floats(inputs)

    def _infer(self, inputs: Floats, consequents: Floats, lines: int) -> Floats:
        inputs = self.checked(inputs)
        rows = inputs.shape[1]
        result = np.empty((lines, rows), np.float32)

        def fill(first: int) -> None:
            infer(self.centres, self.widths, consequents, inputs, first, min(first + _PIECE_ROWS, rows), result)

        parallel_map(fill, range(0, rows, _PIECE_ROWS))
        return result
