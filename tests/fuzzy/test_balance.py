import numpy as np

from wattsieve.fuzzy.balance import rebalance

CLASSES = np.repeat([0, 1, 2], [90, 5, 1])
INPUTS = (1000 * CLASSES + np.random.default_rng(0).uniform(0, 100, 96)).astype(np.float32)[None]


def test_smote_fills_in_between_a_classes_own_rows():
    inputs, classes = rebalance(INPUTS, CLASSES, oversample=1 / 3, undersample=1, seed=0)
    assert np.bincount(classes).tolist() == [90, 30, 1]
    made, real = inputs[0, classes == 1], INPUTS[0, CLASSES == 1]
    assert real.min() - 0.01 <= made.min() < made.max() <= real.max() + 0.01
    assert len(np.unique(made)) > 20


def test_centroids_replace_the_largest_class():
    inputs, classes = rebalance(INPUTS, CLASSES, oversample=1, undersample=0.1, seed=0)
    assert np.bincount(classes).tolist() == [9, 9, 1]
    assert inputs[0, classes == 0].max() < 100
