import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wattsieve.core.threads import limit_threads
from wattsieve.fuzzy.rules import RuleBase


@given(seed=st.integers(0, 999), rules=st.integers(1, 30), inputs=st.integers(1, 9), rows=st.integers(2, 700))
def test_matches_its_twin(twin, seed, rules, inputs, rows):
    base, values = twin.problem(seed, rules, inputs, 2, rows)
    np.testing.assert_allclose(base.strengths(values), twin.strengths(*twin.parts(base)[:2], values), atol=1e-5)
    np.testing.assert_allclose(base.predict(values), twin.outputs(*twin.parts(base), values), atol=3e-5)


def test_gaussian_is_the_papers_over_its_whole_range():
    values = np.linspace(0, 6, 5000, dtype=np.float32)[None]
    firing = RuleBase([[0], [0]], [[1], [1e9]], [[0], [0]]).strengths(values)
    np.testing.assert_allclose(firing[0] / firing[1], np.exp(-np.square(values[0].astype(float))), rtol=1e-5)


@given(cuts=st.lists(st.integers(0, 1000), max_size=6))
def test_chunks_equal_the_whole_bit_for_bit(twin, cuts):
    base, values = twin.problem(0, rows=1000)
    chunks = [base.predict(chunk) for chunk in np.split(values, sorted(cuts), axis=1)]
    np.testing.assert_array_equal(np.hstack(chunks), base.predict(values))


def test_thread_count_changes_nothing(twin):
    base, values = twin.problem(0, rows=150_000)
    with limit_threads(1):
        alone = base.predict(values)
    with limit_threads(3):
        np.testing.assert_array_equal(base.predict(values), alone)


def test_far_from_every_rule_the_nearest_answers():
    base = RuleBase([[0], [3000]], [[1], [1]], [[1], [15]])
    assert base.predict(np.array([[1400, 1600, 1e6]])).tolist() == [pytest.approx([1, 15, 15])]
    assert np.isfinite(base.predict(np.array([[3e38, -3e38]]))).all()


@pytest.mark.parametrize(
    "damage",
    [
        {"widths": np.ones((5, 2))},
        {"widths": np.zeros((5, 3))},
        {"consequents": np.ones((4, 2))},
        {"consequents": np.ones(5)},
        {"centres": np.full((5, 3), np.nan)},
    ],
)
def test_damaged_state_is_refused(twin, damage):
    state = vars(twin.problem(0)[0])
    assert len(RuleBase(**state)) == 5
    with pytest.raises(ValueError, match="rules"):
        RuleBase(**state | damage)


def test_wrong_number_of_inputs_is_refused(twin):
    base, values = twin.problem(0)
    with pytest.raises(ValueError, match="Expected 3 inputs"):
        base.predict(values[:2])


def test_running_rules_needs_no_scikit_learn():
    code = "import sys, wattsieve.fuzzy.rules; sys.exit('sklearn' in sys.modules or 'scipy.linalg' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
