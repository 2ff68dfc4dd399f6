import numpy as np
import pytest

from wattsieve.fuzzy.hybrid import error_and_gradient, learn_hybrid, least_squares, step_factor
from wattsieve.fuzzy.rules import RuleBase
from wattsieve.fuzzy.samples import Samples
from wattsieve.fuzzy.start import grid_start


@pytest.fixture(params=["grid", "several inputs"])
def case(request, twin):
    base, inputs = twin.problem(0, 14, 1 if request.param == "grid" else 3, 1, rows=2000)
    if request.param == "grid":
        grid = grid_start(-3, 3, 14)
        base, inputs = RuleBase(grid.centres, grid.widths, base.consequents), inputs.round(2)
    return base, inputs, np.sin(2 * inputs[0]) + np.random.default_rng(0).normal(0, 0.1, 2000)


def test_least_squares_matches_a_dense_solve(twin, case):
    base, inputs, targets = case
    design = twin.strengths(*twin.parts(base)[:2], inputs)
    local_means = design @ targets / (design.sum(axis=1) + 0.01)
    expected = np.linalg.solve(design @ design.T + 0.1 * np.eye(14), design @ targets + 0.1 * local_means)
    np.testing.assert_allclose(least_squares(base, Samples.merged(inputs, targets), 0.1)[:, 0], expected, atol=2e-3)


def test_gradient_matches_finite_differences(twin, case):
    base, inputs, targets = case

    def half_sum(*parts):
        return np.square(twin.outputs(*parts, inputs) - targets).sum() / 2

    error, slopes = error_and_gradient(base, Samples.merged(inputs, targets))
    assert error == pytest.approx(half_sum(*twin.parts(base)) / 1000, rel=1e-5)
    np.testing.assert_allclose(slopes, twin.slopes(half_sum, twin.parts(base))[:2], rtol=1e-3, atol=5e-3)


@pytest.mark.parametrize(
    ("errors", "factor"), [([5, 4, 3, 2, 1], 1.1), ([4, 3, 2, 1], 1), ([1, 2, 1, 2, 1], 0.9), ([5, 4, 3, 2, 3], 1)]
)
def test_step_length_rule(errors, factor):
    assert step_factor(errors) == factor


def test_keeps_the_best_epoch_in_the_targets_units(case):
    base, inputs, targets = case
    fit = learn_hybrid(base, inputs, 500 * targets + 900, epochs=20, step=0.3)
    assert np.square(fit.rules.predict(inputs) - 500 * targets - 900).mean() == pytest.approx(fit.curve.min(), rel=1e-3)
    assert fit.curve.min() < fit.curve[0]
