"""The losses, and their gradients by Eqs. 4 to 6."""

from typing import Literal

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.core.kernels import exact_kernel, kernel
from wattsieve.fuzzy.arithmetic import power_of_two

# "logistic" reads each output as a logit, and "softmax" reads the outputs as the logits of exclusive classes.
Loss = Literal["squared", "logistic", "softmax"]
LOSSES: tuple[Loss, ...] = ("squared", "logistic", "softmax")
_LOG2_E = np.float32(np.log2(np.e))


def mean_loss(outputs: Floats, targets: Floats, weights: Floats, loss: Loss) -> float:
    """Squared error or cross-entropy, summed over outputs and averaged over rows."""
    if loss == "squared":
        each = np.square(outputs - targets, dtype=np.float64).sum(axis=0)
    elif loss == "logistic":
        each = (np.maximum(outputs, 0) + np.log1p(np.exp(-np.abs(outputs))) - outputs * targets).sum(axis=0)
    else:
        shifted = outputs - outputs.max(axis=0)
        each = np.log(np.exp(shifted).sum(axis=0)) - (shifted * targets).sum(axis=0)
    return float((each * weights).sum(dtype=np.float64) / weights.sum(dtype=np.float64))


@exact_kernel
def residuals(loss: int, outputs: Floats, targets: Floats, count: int, errors: Floats) -> None:
    """Fill `errors` with the slope of `LOSSES[loss]` at each output: f - y, for half the squared error.

    The last line of `targets` holds the rows' weights, and the last two of `errors` are scratch.
    """
    lines = outputs.shape[0]
    one = np.float32(1)
    largest, total = errors[lines], errors[lines + 1]
    for row in range(count):
        largest[row], total[row] = outputs[0, row], 0 if loss == 2 else 1
    for line in range(1, lines):
        for row in range(count):
            largest[row] = max(largest[row], outputs[line, row])
    for line in range(lines):
        if loss == 0:
            for row in range(count):
                errors[line, row] = outputs[line, row]
        elif loss == 1:
            for row in range(count):
                odds = power_of_two(-abs(outputs[line, row]) * _LOG2_E)
                errors[line, row] = (one if outputs[line, row] > 0 else odds) / (one + odds)
        else:
            for row in range(count):
                errors[line, row] = power_of_two((outputs[line, row] - largest[row]) * _LOG2_E)
                total[row] += errors[line, row]
    for line in range(lines):
        for row in range(count):
            errors[line, row] = (errors[line, row] / total[row] - targets[line, row]) * targets[lines, row]


@kernel
def add_gradient(
    rules: tuple[Floats, Floats, Floats],
    tile: Floats,
    strengths: Floats,
    outputs: Floats,
    errors: Floats,
    count: int,
    gradient: tuple[Floats, Floats, Floats],
) -> None:
    """Add a tile's gradient. `rules` and `gradient` are each centres, widths and consequents."""
    centres, widths, consequents = rules
    pull = errors[outputs.shape[0]]
    for rule in range(centres.shape[0]):
        for row in range(count):
            pull[row] = 0
        for line in range(outputs.shape[0]):
            consequent, total = consequents[rule, line], np.float32(0)
            for row in range(count):
                share = errors[line, row] * strengths[rule, row]
                total += share
                pull[row] += share * (consequent - outputs[line, row])
            gradient[2][rule, line] += total  # Eq. 4
        for line in range(centres.shape[1]):
            centre, width = centres[rule, line], widths[rule, line]
            moment, second_moment = np.float32(0), np.float32(0)
            for row in range(count):
                offset = tile[line, row] - centre
                moment += pull[row] * offset
                second_moment += pull[row] * offset * offset
            scale = np.float32(2) / (width * width)
            gradient[0][rule, line] += moment * scale  # Eq. 5
            gradient[1][rule, line] += second_moment * scale / width  # Eq. 6
