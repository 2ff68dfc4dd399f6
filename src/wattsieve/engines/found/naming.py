"""What a found load looks like, by fuzzy rules over a few numbers of its usage."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from wattsieve.appliances.usage import Description, Usage
from wattsieve.core.arrays import Doubles, Floats
from wattsieve.core.recording import REMAINDER
from wattsieve.fuzzy.rules import RuleBase, as_floats

# The numbers that the rules read, as logarithms. They are fields of `Usage`.
FEATURES = ("watts", "run_s", "burst_s", "runs_a_day", "duty", "hours_spread")


def rule_inputs(usages: Sequence[Usage]) -> Floats:
    """`FEATURES` × loads."""
    return as_floats(np.log([[getattr(usage, name) for usage in usages] for name in FEATURES]))


@dataclass(frozen=True)
class Namer:
    """The evolved classifier's rule `base`, which scores each of the `kinds`. scripts/fit_load_namer.py makes it.

    Each rule speaks for its kind in `says`, in its sentence in `sentences`, of loads between its two `watts`.
    It is sure of a kind from a probability of `least_probability`, if the load is no further than `most_distance` from
    such a rule, in the rule's widths.
    """

    base: RuleBase
    kinds: list[str]
    says: list[str]
    sentences: list[str]
    watts: Doubles
    least_probability: float
    most_distance: float

    def __post_init__(self) -> None:
        is_whole = len(self.base) == len(self.says) == len(self.sentences) and self.watts.shape == (len(self.base), 2)
        if not is_whole or (self.base.centres.shape[1], self.base.consequents.shape[1]) != (
            len(FEATURES),
            len(self.kinds),
        ):
            raise ValueError("its rules for naming loads do not fit together")

    def probabilities(self, usages: Sequence[Usage]) -> Doubles:
        """Kinds × loads."""
        return np.asarray(softmax(self.base.predict(rule_inputs(usages)).astype(np.float64), axis=0))

    def nearest_rule(self, usage: Usage, kind: str) -> tuple[int, float]:
        """The rule for this `kind` and these watts that fires most, and its distance: infinite if there is none."""
        distances = np.linalg.norm((rule_inputs([usage]).T - self.base.centres) / self.base.widths, axis=1)
        least, most = self.watts.T
        distances[(np.array(self.says) != kind) | (usage.watts < least) | (usage.watts > most)] = np.inf
        return int(distances.argmin()), float(distances.min())

    def describe(self, usage: Usage) -> Description:
        """The usage, with its kind and the rule that says so if the rules are sure."""
        probabilities = self.probabilities([usage])[:, 0]
        kind = self.kinds[probabilities.argmax()]
        rule, distance = self.nearest_rule(usage, kind)
        if kind == REMAINDER or probabilities.max() < self.least_probability or distance > self.most_distance:
            return Description(usage)
        return Description(usage, kind, self.sentences[rule])

    def rules(self) -> dict[str, list[str]]:
        """The sentences, under the kind that each speaks for."""
        pairs = sorted(zip(self.says, self.sentences, strict=True), key=lambda pair: (pair[0] == REMAINDER, pair[0]))
        return {kind: [sentence for said, sentence in pairs if said == kind and sentence] for kind, _ in pairs if kind}
