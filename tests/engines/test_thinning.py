import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wattsieve.engines.papers.thinning import number_columns, thin


@given(seed=st.integers(0, 999), lines=st.integers(1, 80))
def test_columns_are_numbered_as_numpy_would(seed, lines):
    table = np.random.default_rng(seed).integers(3, size=(lines, 60))
    np.testing.assert_array_equal(number_columns(table), np.unique(table, axis=1, return_inverse=True)[1].ravel())


def test_rare_kinds_survive_and_weights_restore_the_counts():
    kinds = np.random.default_rng(0).permutation(np.repeat([0, 1, 3], [50_000, 2000, 3]))
    rows, weights = thin(kinds, 1000, 0)
    assert len(rows) == pytest.approx(1000, abs=5)
    assert np.count_nonzero(kinds[rows] == 3) == 3
    assert np.bincount(kinds[rows], weights) == pytest.approx([50_000, 2000, 0, 3])
