"""Standardisation of inputs and rules, so that one step size suits every input."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.core.arrays import Doubles, Floats
from wattsieve.fuzzy.rules import RuleBase, as_floats


@dataclass(frozen=True)
class Scaling:
    """A linear map for each input: scaled = (value - origin) / unit."""

    origin: Doubles
    unit: Doubles

    @classmethod
    def standard(cls, inputs: Floats) -> Self:
        """The scaling that gives each of inputs × rows mean 0 and deviation 1. A constant input is only shifted."""
        deviation = np.array([line.std(dtype=np.float64) for line in inputs])
        return cls(inputs.mean(axis=1, dtype=np.float64), np.where(deviation > 0, deviation, 1))

    def inputs(self, inputs: Floats) -> Floats:
        """A scaled copy of inputs × rows."""
        scaled = np.empty(inputs.shape, np.float32)
        for index, line in enumerate(inputs):
            scaled[index] = (line - self.origin[index]) / self.unit[index]
        return scaled

    def scaled(self, rules: RuleBase) -> RuleBase:
        """Rules that give on scaled inputs what `rules` give on the originals."""
        centres, widths = (rules.centres - self.origin) / self.unit, rules.widths / self.unit
        return RuleBase(as_floats(centres), as_floats(widths), rules.consequents.copy())

    def unscaled(self, rules: RuleBase) -> RuleBase:
        """The inverse of `scaled`, clipped to the range of float32."""
        limits = np.finfo(np.float32)
        centres = np.clip(rules.centres * self.unit + self.origin, limits.min, limits.max)
        widths = np.clip(rules.widths * self.unit, limits.tiny, limits.max)
        return RuleBase(as_floats(centres), as_floats(widths), rules.consequents.copy())
