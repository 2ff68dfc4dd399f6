"""Learn which loads a home has, with probabilities that hold in households that the trees have not seen."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from wattsieve.engines.context.forest import Forest
from wattsieve.engines.interval.fitting import share_forest

_GROUPS, _TREES, _LEAVES, _LEAST_HOMES = 5, 250, 12, 15


def rescaled(forest: Forest, gain: float, bias: float) -> Forest:
    return replace(forest, values=(gain * forest.values + bias / len(forest.values)).astype(np.float32))


def presence_forest(table: np.ndarray, has_it: np.ndarray, households: Sequence[str]) -> tuple[Forest, np.ndarray]:
    """A forest for a features × homes `table`, and each home's probability by trees that never saw its household.

    The recorded households are few, and trees that know them are too sure of the next one. So the forest is the mean
    of several that each leave some out, scaled to be right about those.
    """
    recorded = sorted(set(households) - {""})
    groups = np.array([recorded.index(name) if name else at for at, name in enumerate(households)]) % _GROUPS
    forests, logits = [], np.zeros(len(groups))
    for group in range(_GROUPS):
        is_out = groups == group
        forests.append(share_forest(table[:, ~is_out], has_it[~is_out], _TREES, _LEAVES, _LEAST_HOMES, group))
        logits[is_out] = forests[-1].predict(np.ascontiguousarray(table[:, is_out]))
    signs = np.where(has_it, 1, -1)
    gain, bias = minimize(lambda line: -log_expit(signs * (line[0] * logits + line[1])).mean(), [1, 0]).x
    joined = Forest(*(np.concatenate([getattr(one, part.name) for one in forests]) for part in fields(Forest)))
    return rescaled(joined, gain / _GROUPS, bias), expit(gain * logits + bias)
