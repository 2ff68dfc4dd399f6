"""Inputs and rules, to and from a scale on which one step size suits every input."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.core.arrays import Doubles, Floats
from wattsieve.fuzzy.rules import RuleBase, as_floats


@dataclass(frozen=True)
class Scaling:
    """scaled = (value - origin) / unit, for each input."""

    origin: Doubles
    unit: Doubles

    @classmethod
    def standard(cls, inputs: Floats) -> Self:
        """To mean 0 and deviation 1. A constant input keeps its unit."""
        deviation = np.array([line.std(dtype=np.float64) for line in inputs])
        return cls(inputs.mean(axis=1, dtype=np.float64), np.where(deviation > 0, deviation, 1))

    def inputs(self, inputs: Floats) -> Floats:
        scaled = np.empty(inputs.shape, np.float32)
        for index, line in enumerate(inputs):
            scaled[index] = (line - self.origin[index]) / self.unit[index]
        return scaled

    def scaled(self, rules: RuleBase) -> RuleBase:
        centres, widths = (rules.centres - self.origin) / self.unit, rules.widths / self.unit
        return RuleBase(as_floats(centres), as_floats(widths), rules.consequents.copy())

    def unscaled(self, rules: RuleBase) -> RuleBase:
        limits = np.finfo(np.float32)
        centres = np.clip(rules.centres * self.unit + self.origin, limits.min, limits.max)
        widths = np.clip(rules.widths * self.unit, limits.tiny, limits.max)
        return RuleBase(as_floats(centres), as_floats(widths), rules.consequents.copy())
