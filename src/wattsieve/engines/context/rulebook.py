"""One appliance's fuzzy rules over the context features, and their reading in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.engines.context.features import Feature
from wattsieve.engines.context.windows import Shorts
from wattsieve.engines.interface import State
from wattsieve.fuzzy.rules import RuleBase
from wattsieve.runtime.arrays import Floats, Ints

_CONDITIONS_SHOWN = 3


def rule_inputs(features: Shorts) -> Floats:
    """Signed square roots, so that one width suits both 90 W and 3 kW."""
    values = features.astype(np.float32)
    return np.asarray(np.copysign(np.sqrt(np.abs(values)), values))


@dataclass(frozen=True)
class Rulebook:
    """`columns` are the features that the rules read. The output is a logit: positive means on."""

    columns: Ints
    base: RuleBase
    sentences: list[str]

    def logits(self, table: Shorts) -> Floats:
        return np.asarray(self.base.predict(rule_inputs(table[self.columns]))[0])

    def state(self) -> State:
        return {"columns": self.columns, "base": self.base.state(), "sentences": self.sentences}

    @classmethod
    def from_state(cls, state: State, table_rows: int) -> Self:
        columns, base = np.asarray(state["columns"], np.int64), RuleBase.from_state(state["base"])
        if columns.shape != base.centres.shape[1:] or ((columns < 0) | (columns >= table_rows)).any():
            raise ValueError("its rules read features that do not exist")
        return cls(columns, base, [str(sentence) for sentence in state["sentences"]])


def put_in_words(name: str, base: RuleBase, features: Sequence[Feature], inputs: Floats, weights: Floats) -> list[str]:
    """The rules that say on, commonest first, each with the conditions that narrow it most."""
    strengths = base.strengths(inputs) * weights
    said_on = base.predict(inputs)[0] > 0
    shares = strengths[:, said_on].sum(axis=1) / max(float(weights[said_on].sum()), 1e-9)
    sentences = []
    for rule in np.argsort(-shares):
        if base.consequents[rule, 0] <= 0 or shares[rule] < 0.01:
            continue
        distances = np.square((inputs - base.centres[rule, :, None]) / base.widths[rule, :, None])
        narrowing = np.minimum(distances[:, ~said_on], 4) @ weights[~said_on]
        typical = inputs @ strengths[rule] / strengths[rule].sum()
        conditions = [
            features[column].describe(typical[column] * abs(typical[column]))
            for column in np.argsort(-narrowing)[:_CONDITIONS_SHOWN]
        ]
        sentences.append(f"IF {' AND '.join(conditions)} THEN {name} is on ({shares[rule]:.0%} of its on time)")
    return [*sentences, f"OTHERWISE {name} is off"]
