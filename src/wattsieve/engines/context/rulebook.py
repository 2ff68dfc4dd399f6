"""One appliance's fuzzy rules over the context features."""

from dataclasses import dataclass

import numpy as np

from wattsieve.core.arrays import Floats, Int16s, Ints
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
