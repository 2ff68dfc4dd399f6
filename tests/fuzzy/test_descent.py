import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import log_softmax

from wattsieve.fuzzy.descent import descend
from wattsieve.fuzzy.rules import RuleBase
from wattsieve.fuzzy.start import on_off_start

# What each loss's gradient is of, and the factor between that and the curve.
LOSSES = {
    "squared": (lambda f, y: np.square(f - y) / 2, 2),
    "logistic": (lambda f, y: np.logaddexp(0, f) - f * y, 1),
    "softmax": (lambda f, y: -log_softmax(f, axis=0) * y, 1),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_plain_step_follows_finite_differences(twin, loss):
    base, inputs = twin.problem(1, outputs=3, rows=600)
    random = np.random.default_rng(1)
    targets, weights = np.eye(3)[random.integers(3, size=600)].T, random.uniform(0.1, 3, 600)
    each, factor = LOSSES[loss]

    def total(*parts):
        return np.average(each(twin.outputs(*parts, inputs), targets).sum(axis=0), weights=weights)

    options = {"weights": weights, "loss": loss, "step": "plain", "rate": 0.1, "batch_rows": 600}
    fit = descend(base, inputs, targets, epochs=1, seed=0, **options)
    assert fit.curve[0] == pytest.approx(factor * total(*twin.parts(base)), rel=1e-5)
    expected = twin.slopes(total, twin.parts(base))
    for before, after, slope in zip(twin.parts(base), twin.parts(fit.rules), expected, strict=True):
        np.testing.assert_allclose((before - after) / 0.1, slope, atol=1e-5)


def test_adam_matches_its_twin(twin):
    base, inputs = twin.problem(2, rules=3, inputs=2, outputs=1, rows=100)
    targets = np.sin(inputs[:1].astype(float))

    def total(centres, log_widths, consequents):
        return np.square(twin.outputs(centres, np.exp(log_widths), consequents, inputs) - targets).mean() / 2

    parts = twin.parts(base)
    means, squares = [0, 0, 0], [0, 0, 0]
    for step in range(4):
        rate = 0.03 * (1 - step / 4)
        for k, slope in enumerate(twin.slopes(total, [parts[0], np.log(parts[1]), parts[2]])):
            means[k], squares[k] = 0.9 * means[k] + 0.1 * slope, 0.99 * squares[k] + 0.01 * slope**2
            move = means[k] / (1 - 0.9 ** (step + 1)) / np.sqrt(squares[k] / (1 - 0.99 ** (step + 1)))
            parts[k] = parts[k] - rate * move * (1, parts[1], targets.std())[k]
    for got, expected in zip(twin.parts(descend(base, inputs, targets, epochs=4, seed=0).rules), parts, strict=True):
        np.testing.assert_allclose(got, expected, atol=1e-4)


def test_learns_a_curved_boundary_in_any_units():
    plain = np.random.default_rng(0).normal(size=(3, 4000))
    on = plain[0] * plain[1] > 0.5
    inputs = (plain * [[3000], [0.01], [0]] + 7).astype(np.float32)
    fit = descend(on_off_start(inputs, on, 10, seed=0), inputs, on, epochs=15, seed=0, loss="logistic")
    assert np.mean((fit.rules.predict(inputs)[0] > 0) == on) > 0.97 > 1 - on.mean()


def test_a_runaway_rate_keeps_the_start(twin):
    base, inputs = twin.problem(0, outputs=1)
    assert descend(base, inputs, inputs[0], epochs=3, seed=0, step="plain", rate=1e9).rules is base


def test_targets_must_match_the_rows():
    with pytest.raises(ValueError, match="target for each"):
        descend(RuleBase([[0]], [[1]], [[0]]), np.zeros((1, 5)), np.zeros(4), epochs=1, seed=0)


DESCENT = """
import numpy as np
from wattsieve.fuzzy.descent import descend
from wattsieve.fuzzy.rules import RuleBase

random = np.random.default_rng(0)
inputs = random.normal(size=(12, 5003)).astype(np.float32)
start = RuleBase(random.normal(size=(16, 12)), np.full((16, 12), 2.0), random.normal(size=(16, 1)))
print(descend(start, inputs, inputs[0] * inputs[1] > 0.5, epochs=5, seed=0, loss="logistic").rules.centres.tolist())
"""


def test_freshly_compiled_kernels_learn_the_same_as_cached_ones(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (subprocess.check_output([sys.executable, "-c", DESCENT], env=environment) for _ in range(2))
    assert any(tmp_path.rglob("*.nbi"))
    assert fresh == cached
