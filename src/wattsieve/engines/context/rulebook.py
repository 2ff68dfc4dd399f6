"""The fuzzy rules of a model of format 1, whose second pass reads them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wattsieve.core.arrays import Floats, Int16s, Ints
from wattsieve.engines.explaining import Firing, blended_firing
from wattsieve.features.registry import Feature
from wattsieve.fuzzy.rules import RuleBase


def rule_inputs(features: Int16s | Floats) -> Floats:
    """Signed square roots, so that one width suits both 90 W and 3 kW."""
    values = features.astype(np.float32)
    return np.asarray(np.copysign(np.sqrt(np.abs(values)), values))


# `rule_inputs` of every packed value, by its bits. Looking up is three times as fast.
_INPUTS = rule_inputs(np.arange(2**16, dtype=np.uint16).view(np.int16))


@dataclass(frozen=True)
class Rulebook:
    """Gaussian rules over the features in `columns`, and the same in words. A positive logit means on."""

    columns: Ints
    base: RuleBase
    sentences: list[str]

    def __post_init__(self) -> None:
        if self.columns.shape != self.base.centres.shape[1:]:
            raise ValueError("its rules do not match their features")

    def logits(self, table: Int16s) -> Floats:
        """For each row of a table of context features."""
        return np.asarray(self.base.predict(_INPUTS[table[self.columns].view(np.uint16)])[0])

    def firing(self, table: Int16s, features: Sequence[Feature], row: int) -> Firing:
        """Its strongest rule in one row of a table of these `features`."""
        read, says_on = [features[column] for column in self.columns], bool(self.logits(table)[row] > 0)
        return blended_firing(self.base, read, rule_inputs(table[self.columns, row]), says_on)
