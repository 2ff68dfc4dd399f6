"""ANFIS's hybrid learning: least squares for the consequents, then one gradient step for centres and widths."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import solveh_banded

from wattsieve.core.arrays import Doubles, Floats
from wattsieve.core.threads import parallel_map
from wattsieve.fuzzy.descent import NARROWEST, Fit
from wattsieve.fuzzy.hybrid_sums import gradient_sums, normal_sums
from wattsieve.fuzzy.native_threads import one_native_thread
from wattsieve.fuzzy.rules import RuleBase, as_floats
from wattsieve.fuzzy.samples import Samples
from wattsieve.fuzzy.scaling import Scaling

# Rows × inputs in one piece of threaded work.
_PIECE_VALUES = 1 << 16
_LEAST_PIECE_ROWS = 4096
# In rows. A rule that fires less than this has no mean of its own, and takes the overall one.
_LEAST_MASS = 0.01


def learn_hybrid(
    rules: RuleBase, inputs: Floats, targets: Floats, *, epochs: int, step: float = 0.01, ridge: float = 0.1
) -> Fit:
    """Fit one output, and keep the best epoch. The curve is each epoch's mean squared error.

    `step` is the first step's length, in deviations of the inputs. `ridge` pulls each consequent to the mean target of
    the rows that fire it, with the weight of that many rows. That tames the rules that hardly any row fires.
    """
    scaling, target_scaling = Scaling.standard(rules.checked(inputs)), Scaling.standard(targets[None])
    samples = Samples.merged(scaling.inputs(inputs), target_scaling.inputs(targets[None]))
    best = current = scaling.scaled(rules)
    curve: list[float] = []
    since_change = 0
    for epoch in range(epochs):
        current = replace(current, consequents=least_squares(current, samples, ridge))
        error, slopes = error_and_gradient(current, samples)
        best = current if error < min(curve, default=np.inf) else best
        curve.append(error)
        if (factor := step_factor(curve[since_change:])) != 1:
            step, since_change = step * factor, epoch
        move = slopes * (step / (np.sqrt(np.square(slopes).sum()) or 1))
        widths = np.maximum(current.widths - move[1], NARROWEST)
        current = RuleBase(current.centres - move[0], widths, current.consequents)
    consequents = as_floats(best.consequents * target_scaling.unit + target_scaling.origin)
    return Fit(scaling.unscaled(replace(best, consequents=consequents)), np.array(curve) * target_scaling.unit**2)


def step_factor(errors: Sequence[float]) -> float:
    """Longer steps after four falls in a row, and shorter ones after two swings up and down."""
    changes = tuple(np.sign(np.diff(errors[-5:])))
    return {(-1, -1, -1, -1): 1.1, (1, -1, 1, -1): 0.9}.get(changes, 1.0)


def _pieces(samples: Samples) -> list[tuple[int, int]]:
    size = max(_PIECE_VALUES // len(samples.inputs), _LEAST_PIECE_ROWS)
    return [(first, min(first + size, len(samples))) for first in range(0, len(samples), size)]


def least_squares(rules: RuleBase, samples: Samples, ridge: float) -> Floats:
    """The best consequents, as rules × 1. On a grid the normal equations are banded, and are solved as such."""
    data = samples.inputs, samples.targets, samples.counts
    parts = parallel_map(lambda rows: normal_sums(rules.centres, rules.widths, data, *rows), _pieces(samples))
    bands, (moments, masses) = (np.asarray(sum(part[index] for part in parts)) for index in range(2))
    bands = bands[: np.flatnonzero(np.any(bands, axis=1))[-1] + 1]
    # The sums come from float32, so the ridge must also outweigh their rounding.
    pull = ridge + 1e-6 * masses + 1e-12
    bands[0] += pull
    moments += pull * moments / (masses + _LEAST_MASS)
    with one_native_thread():
        return as_floats(solveh_banded(bands, moments, lower=True, check_finite=False)[:, None])


def error_and_gradient(rules: RuleBase, samples: Samples) -> tuple[float, Doubles]:
    """The mean squared error, and the slopes of half its sum along the centres and the widths."""
    data = samples.inputs, samples.targets, samples.counts
    arrays = rules.centres, rules.widths, rules.consequents
    parts = parallel_map(lambda rows: gradient_sums(arrays, data, *rows), _pieces(samples))
    error = (sum(part[0] for part in parts) + samples.scatter) / samples.rows
    return error, np.sum([part[1] for part in parts], axis=0)
