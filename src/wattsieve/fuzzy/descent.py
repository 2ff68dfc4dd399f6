"""Gradient descent on centres, widths and consequents."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from wattsieve.core.arrays import Doubles, Floats, Ints
from wattsieve.core.kernels import exact_kernel, inlined, kernel
from wattsieve.fuzzy.firing import TILE_ROWS, blend, fire
from wattsieve.fuzzy.gradients import LOSSES, Loss, add_gradient, mean_loss, residuals
from wattsieve.fuzzy.rules import RuleBase, as_floats
from wattsieve.fuzzy.scaling import Scaling

Step = Literal["adam", "plain"]

# In deviations of the input.
NARROWEST, _WIDEST = np.float32(1e-4), np.float32(1e4)


@dataclass(frozen=True)
class Fit:
    """The best rules found, and the loss at the start and after each epoch or generation."""

    rules: RuleBase
    curve: Doubles


class _Pace(NamedTuple):
    loss: int
    adam: bool
    batch_rows: int
    rate: float
    consequent_rate: float
    steps_taken: int
    steps_in_all: int


def descend(
    rules: RuleBase,
    inputs: Floats,
    targets: Floats,
    *,
    weights: Floats | None = None,
    epochs: int,
    seed: int,
    loss: Loss = "squared",
    step: Step = "adam",
    rate: float | None = None,
    batch_rows: int | None = None,
) -> Fit:
    """Tune `rules` on inputs × rows and outputs × rows (or just rows), and keep the best epoch. Runs on one thread.

    The inputs may be in any units. "plain" is Eqs. 4 to 6, by default a row at a time at a rate of 0.001. "adam" takes
    256 rows at a time, at 0.03. Either rate falls linearly to zero.
    """
    inputs, targets = rules.checked(inputs), as_floats(np.atleast_2d(targets))
    rows = inputs.shape[1]
    weights = np.ones(rows, np.float32) if weights is None else as_floats(weights)
    if targets.shape != (rules.consequents.shape[1], rows) or weights.shape != (rows,) or not weights.sum() > 0:
        raise ValueError("Descent needs at least one row, with a target for each output and a weight.")
    adam = {"adam": True, "plain": False}[step]
    rate = float(rate or (0.03 if adam else 0.001))
    batch_rows = int(batch_rows or (TILE_ROWS if adam else 1))
    # Adam's steps have a set length, so the consequents' must suit the span that they have to cover.
    span = (float(targets.std(dtype=np.float64)) if loss == "squared" else 4.0) if adam else 1.0

    scaling = Scaling.standard(inputs)
    samples = as_floats(np.vstack([scaling.inputs(inputs), targets, weights / weights.mean()]).T)
    start = scaling.scaled(rules)
    tuned = (start.centres, np.clip(start.widths, NARROWEST, _WIDEST), start.consequents)
    moments = np.zeros((2, sum(part.size for part in tuned)), np.float32)
    random, steps = np.random.default_rng(seed), -(-rows // batch_rows)

    best, curve = rules, [mean_loss(rules.predict(inputs), targets, weights, loss)]
    for epoch in range(epochs):
        pace = _Pace(LOSSES.index(loss), adam, batch_rows, rate, rate * span, epoch * steps, epochs * steps)
        _run_epoch(tuned, moments, samples, random.permutation(rows), pace)
        if not all(np.isfinite(part).all() for part in tuned):
            break
        candidate = scaling.unscaled(RuleBase(*tuned))
        curve.append(mean_loss(candidate.predict(inputs), targets, weights, loss))
        if curve[-1] < min(curve[:-1]):
            best = candidate
    return Fit(best, np.array(curve))


@inlined
def _gather(samples: Floats, order: Ints, start: int, count: int, tile: Floats) -> None:
    for row in range(count):
        sample = order[start + row]
        for line in range(samples.shape[1]):
            tile[line, row] = samples[sample, line]


@exact_kernel
def _run_epoch(
    rules: tuple[Floats, Floats, Floats], moments: Floats, samples: Floats, order: Ints, pace: _Pace
) -> None:
    """One pass over `samples`, whose columns are the inputs, the targets and the weight."""
    centres, widths, consequents = rules
    tile = np.empty((samples.shape[1], TILE_ROWS), np.float32)
    strengths = np.empty((centres.shape[0] + 1, TILE_ROWS), np.float32)
    outputs = np.empty((consequents.shape[1], TILE_ROWS), np.float32)
    errors = np.empty((consequents.shape[1] + 2, TILE_ROWS), np.float32)
    gradient = (
        np.zeros(centres.shape, np.float32),
        np.zeros(widths.shape, np.float32),
        np.zeros(consequents.shape, np.float32),
    )
    for first in range(0, len(order), pace.batch_rows):
        end = min(first + pace.batch_rows, len(order))
        for start in range(first, end, TILE_ROWS):
            count = min(TILE_ROWS, end - start)
            _gather(samples, order, start, count, tile)
            fire(centres, widths, tile, count, strengths)
            blend(consequents, strengths, count, outputs)
            residuals(pace.loss, outputs, tile[centres.shape[1] :], count, errors)
            add_gradient(rules, tile, strengths, outputs, errors, count, gradient)
        _take_step(rules, gradient, moments, pace.steps_taken + first // pace.batch_rows, pace)


@kernel
def _take_step(
    rules: tuple[Floats, Floats, Floats],
    gradient: tuple[Floats, Floats, Floats],
    moments: Floats,
    step: int,
    pace: _Pace,
) -> None:
    """Move `rules` against `gradient`, and clear it."""
    schedule = 1 - step / pace.steps_in_all
    if pace.adam:
        schedule *= np.sqrt(1 - 0.99 ** (step + 1.0)) / (1 - 0.9 ** (step + 1.0))
    per_row, offset = np.float32(1 / pace.batch_rows), 0
    for part in range(3):
        values, slopes = rules[part].ravel(), gradient[part].ravel()
        means, squares = moments[0, offset:], moments[1, offset:]
        rate = np.float32(schedule * (pace.consequent_rate if part == 2 else pace.rate))
        for index in range(len(values)):
            move = slopes[index] * per_row
            if pace.adam:
                # A width moves in proportion to itself.
                unit = values[index] if part == 1 else np.float32(1)
                move *= unit
                means[index] += np.float32(0.1) * (move - means[index])
                squares[index] += np.float32(0.01) * (move * move + np.float32(1e-14) - squares[index])
                move = unit * means[index] / np.sqrt(squares[index])
            moved = values[index] - rate * move
            values[index] = min(max(moved, NARROWEST), _WIDEST) if part == 1 else moved
            slopes[index] = 0
        offset += len(values)
