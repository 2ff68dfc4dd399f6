"""Learn one appliance's fuzzy rules, and put them in words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wattsieve.core.arrays import Floats, Ints
from wattsieve.engines.context.rulebook import Rulebook, rule_inputs
from wattsieve.engines.context.sampling import Sample
from wattsieve.features.registry import Feature
from wattsieve.fuzzy.descent import descend
from wattsieve.fuzzy.rules import RuleBase
from wattsieve.fuzzy.start import on_off_start

_EPOCHS = 20
_CONDITIONS_SHOWN = 3
_LEAST_SHARE_SHOWN = 0.02


def fit_rulebook(name: str, sample: Sample, columns: Ints, features: Sequence[Feature], seed: int) -> Rulebook:
    """A k-means start on the on and the off rows, then gradient descent, over the features in `columns`."""
    inputs = rule_inputs(sample.table[columns])
    start = on_off_start(inputs, sample.is_on, 16, seed=seed)
    # The root of the weights leaves the rare on rows over-represented. The shift below corrects the threshold for that.
    weights, targets = np.sqrt(sample.weights), sample.is_on.astype(np.float32)
    base = descend(start, inputs, targets, weights=weights, epochs=_EPOCHS, seed=seed, loss="logistic").rules
    base = replace(base, consequents=base.consequents - _best_cut(base.predict(inputs)[0], sample))
    return Rulebook(columns, base, _sentences(name, base, [features[c] for c in columns], inputs, sample.weights))


def _best_cut(logits: Floats, sample: Sample) -> float:
    """The logit above which calling rows on gives the best F1."""
    order = np.argsort(-logits, kind="stable")
    hits, said = np.cumsum((sample.weights * sample.is_on)[order]), np.cumsum(sample.weights[order])
    return float(logits[order[np.argmax(hits / (said + hits[-1]))]]) - 1e-3


def _sentences(name: str, base: RuleBase, features: Sequence[Feature], inputs: Floats, weights: Floats) -> list[str]:
    """The rules that say on, commonest first, each with the few conditions that together rule out the most."""
    said_on = base.predict(inputs)[0] > 0
    strengths = base.strengths(inputs)[:, said_on] * weights[said_on]
    shares = strengths.sum(axis=1) / max(float(weights[said_on].sum()), 1e-9)
    sentences = []
    for rule in np.argsort(-shares, kind="stable"):
        if base.consequents[rule, 0] <= 0 or shares[rule] < _LEAST_SHARE_SHOWN:
            continue
        fired = inputs[:, said_on]
        low, typical, high = np.quantile(
            fired, [0.1, 0.5, 0.9], axis=1, weights=strengths[rule] + 1e-12, method="inverted_cdf"
        )
        fits = (inputs[:, ~said_on] >= low[:, None]) & (inputs[:, ~said_on] <= high[:, None])
        left, chosen = weights[~said_on], list[int]()
        while len(chosen) < _CONDITIONS_SHOWN and (not chosen or left.any()):
            remaining = (fits * left).sum(axis=1)
            remaining[chosen] = np.inf
            chosen.append(int(remaining.argmin()))
            left = left * fits[chosen[-1]]
        conditions = " AND ".join(features[c].describe(typical[c] * abs(typical[c])) for c in chosen)
        sentences.append(f"IF {conditions} THEN {name} is on ({shares[rule]:.0%} of its on time)")
    return [*sentences, f"OTHERWISE {name} is off"]
