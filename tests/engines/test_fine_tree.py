import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from wattsieve.engines.papers.fine_tree import FineTree

TABLE = np.random.default_rng(0).normal(size=(2, 6000)).astype(np.float32)
IS_ON = np.array([TABLE[0] > 0.5, TABLE[0] * TABLE[1] > 0.2])


@pytest.fixture(scope="module")
def tree():
    return FineTree.grown(TABLE[:, :3000], IS_ON[:, :3000].astype(np.float32), np.ones(3000), 0)


def test_agrees_with_scikit_learns_gini_tree(tree):
    twin = DecisionTreeClassifier(max_leaf_nodes=101, random_state=0).fit(TABLE[:, :3000].T, IS_ON[:, :3000].T)
    said = tree.predict(TABLE) > 0.5
    np.testing.assert_array_equal(said[:, :3000], twin.predict(TABLE[:, :3000].T).T)
    assert np.mean(said == twin.predict(TABLE.T).T) > 0.998  # Equally good splits may be chosen differently.


def test_stops_at_100_splits():
    noise = np.random.default_rng(1).integers(2, size=(1, 6000)).astype(np.float32)
    assert np.count_nonzero(FineTree.grown(TABLE, noise, np.ones(6000), 0).children[:, 0] >= 0) == 100


@pytest.mark.parametrize(("name", "value"), [("children", 0), ("children", 9999), ("features", -1), ("shares", np.nan)])
def test_a_tree_that_could_loop_or_stray_is_refused(tree, name, value):
    damaged = vars(tree)[name].copy()
    damaged[0] = value
    with pytest.raises(ValueError, match="out of range"):
        FineTree(**vars(tree) | {name: damaged})
