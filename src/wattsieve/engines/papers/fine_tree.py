"""A decision tree of at most 100 splits that says which appliances are on, kept and run as plain arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.core.arrays import Doubles, Floats, Ints
from wattsieve.core.kernels import exact_kernel
from wattsieve.fuzzy.rules import as_floats

_MOST_LEAVES = 101


@exact_kernel
def _leaves(table: Floats, features: Ints, thresholds: Doubles, children: Ints) -> Ints:
    leaves = np.empty(table.shape[1], np.int64)
    for row in range(len(leaves)):
        node = 0
        while children[node, 0] >= 0:
            node = children[node, int(table[features[node], row] > thresholds[node])]
        leaves[row] = node
    return leaves


@dataclass(frozen=True)
class FineTree:
    """A decision tree as arrays with a line for each node.

    A leaf's `children` are -1, and `shares` is how often each label was on there.
    """

    features: Ints
    thresholds: Doubles
    children: Ints
    shares: Floats

    def __post_init__(self) -> None:
        (nodes, _), children = self.shares.shape, self.children
        if not (nodes and self.features.shape == self.thresholds.shape == (nodes,) and children.shape == (nodes, 2)):
            raise ValueError("its tree's arrays do not match")
        # Children come after their parent, so every walk ends.
        leads_on = ((children > np.arange(nodes)[:, None]) & (children < nodes)).all(axis=1) | (children[:, 0] < 0)
        if not (leads_on.all() and (self.features >= 0).all() and np.isfinite(self.shares).all()):
            raise ValueError("its tree is out of range")

    @classmethod
    def grown(cls, table: Floats, is_on: Floats, weights: Floats, seed: int) -> Self:
        """Fit features × rows to labels × rows, each from 0 to 1. Every label has its own answer, so any can be on."""
        from sklearn.tree import DecisionTreeRegressor

        # The variance of a 0/1 label is half its Gini impurity, so the splits are Gini's, and merged rows are allowed.
        grower = DecisionTreeRegressor(max_leaf_nodes=_MOST_LEAVES, random_state=seed)
        tree = grower.fit(table.T, is_on.T, sample_weight=weights).tree_
        children = np.column_stack([tree.children_left, tree.children_right])
        return cls(tree.feature.clip(0), tree.threshold.copy(), children, as_floats(tree.value[:, :, 0]))

    def predict(self, table: Floats) -> Floats:
        """The shares, as labels × rows. Above a half means on."""
        return self.shares.T[:, _leaves(as_floats(table), self.features, self.thresholds, self.children)]
