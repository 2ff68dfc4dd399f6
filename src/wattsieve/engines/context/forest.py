"""Boosted trees: grown by LightGBM, and kept and run as plain arrays, so predicting does not need it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from wattsieve.core.arrays import Floats, Int16s, Ints
from wattsieve.core.kernels import exact_kernel, inlined
from wattsieve.features.matrix import take_rows

# Rows whose features stay in the processor's cache while every tree passes over them.
_TILE = 4096


@inlined
def _after_split(leaf: Any, value: Any, split: tuple[Any, Any, Any]) -> Any:
    # With `&` this compiles to a vector blend, where `and` would branch.
    threshold, parent, child = split
    return child if (leaf == parent) & (value > threshold) else leaf


@exact_kernel
def _sum_trees(table: Int16s, features: Int16s, thresholds: Int16s, parents: Int16s, values: Floats) -> Floats:
    """Replay each tree's splits in the order that they grew: split `s` moves rows from leaf `parents[s]` to `s + 1`.

    No row branches, so sixteen rows go through a split in one instruction.
    """
    length, last = table.shape[1], features.shape[1] - 1
    totals = np.zeros(length, np.float32)
    leaves = np.empty(_TILE, np.int16)
    for first in range(0, length, _TILE):
        count = min(_TILE, length - first)
        total = totals[first : first + count]
        for tree in range(len(features)):
            for row in range(count):
                leaves[row] = 0
            # Three splits at a time keep the leaves in registers. Repeating the last split changes nothing.
            for a in range(0, last + 1, 3):
                b, c = min(a + 1, last), min(a + 2, last)
                column_a = table[features[tree, a], first : first + count]
                column_b = table[features[tree, b], first : first + count]
                column_c = table[features[tree, c], first : first + count]
                split_a = thresholds[tree, a], parents[tree, a], np.int16(a + 1)
                split_b = thresholds[tree, b], parents[tree, b], np.int16(b + 1)
                split_c = thresholds[tree, c], parents[tree, c], np.int16(c + 1)
                for row in range(count):
                    leaf = _after_split(leaves[row], column_a[row], split_a)
                    leaf = _after_split(leaf, column_b[row], split_b)
                    leaves[row] = _after_split(leaf, column_c[row], split_c)
            leaf_values = values[tree]
            for row in range(count):
                total[row] += leaf_values[np.uint16(leaves[row])]
    return totals


@dataclass(frozen=True)
class Forest:
    """Boosted trees as arrays of trees × splits, with `values` as trees × leaves. An unused split has the parent -1."""

    features: Int16s
    thresholds: Int16s
    parents: Int16s
    values: Floats

    def __post_init__(self) -> None:
        shape = trees, splits = self.features.shape
        if not shape == self.thresholds.shape == self.parents.shape or self.values.shape != (trees, splits + 1):
            raise ValueError("its trees' arrays do not match")
        if splits > 4096 or not np.isfinite(self.values).all():
            raise ValueError("its trees are out of range")

    def predict(self, table: Int16s) -> Floats:
        """The summed leaves for each row of a C-contiguous features × rows table."""
        return _sum_trees(table, self.features, self.thresholds, self.parents, self.values)

    @cached_property
    def columns(self) -> Ints:
        """The features that it reads, in order."""
        return np.flatnonzero(np.bincount(self.features.ravel()))

    def among(self, columns: Ints) -> Self:
        """The same trees, for a table that has only the features in `columns`, which ascend and hold all of its own."""
        return replace(self, features=columns.searchsorted(self.features).astype(np.int16))

    def cut(self, count: int) -> tuple[Self, Self]:
        """Its first `count` trees, and the rest."""
        if count not in self._cuts:
            first, rest = (
                type(self)(self.features[trees], self.thresholds[trees], self.parents[trees], self.values[trees])
                for trees in (slice(count), slice(count, None))
            )
            self._cuts[count] = first, rest
        return self._cuts[count]

    @cached_property
    def _cuts(self) -> dict[int, tuple[Self, Self]]:
        return {}

    def predict_where(self, table: Int16s, rows: Ints) -> Floats:
        """As `predict`, for some distinct rows in order."""
        # Copying the features of most rows costs more than running the trees on the rest.
        if len(rows) >= 0.7 * table.shape[1]:
            return self.predict(table)[rows]
        tiles = np.split(rows, range(_TILE, len(rows), _TILE))
        return np.concatenate([self._compact.predict(take_rows(table, tile, self.columns)) for tile in tiles])

    @cached_property
    def _compact(self) -> Self:
        return self.among(self.columns)

    def reading(self, columns: Ints) -> Self:
        """The same trees, for a table in which `columns` gives the row of each feature."""
        return replace(self, features=columns[self.features].astype(np.int16))

    @classmethod
    def joined(cls, forests: Sequence["Forest"], bias: float = 0.0) -> Self:
        """A forest that gives the sum of `forests`, plus `bias`."""
        most = max(one.features.shape[1] for one in forests)

        def stacked(name: str, unused: int = 0) -> Any:
            spare = [((0, 0), (0, most - one.features.shape[1])) for one in forests]
            parts = zip(forests, spare, strict=True)
            return np.vstack([np.pad(getattr(one, name), pad, constant_values=unused) for one, pad in parts])

        values = stacked("values")
        values[0] += np.float32(bias)
        return cls(stacked("features"), stacked("thresholds"), stacked("parents", -1), values)

    @classmethod
    def constant(cls, value: float) -> Self:
        """A forest that always gives `value`."""
        no_splits = np.zeros((1, 0), np.int16)
        return cls(no_splits, no_splits, no_splits, np.full((1, 1), value, np.float32))

    @classmethod
    def from_lightgbm(cls, text: str, columns: Ints) -> Self:
        """Read LightGBM's text format. `columns` gives the table's row for each feature that it was trained on."""
        blocks = text.split("end of trees")[0].split("\nTree=")[1:]
        trees = [dict(line.split("=", 1) for line in block.splitlines() if "=" in line) for block in blocks]
        shape = len(trees), max(int(tree["num_leaves"]) for tree in trees) - 1
        features, thresholds = np.zeros((2, *shape), np.int16)
        parents = np.full(shape, -1, np.int16)
        values = np.zeros((shape[0], shape[1] + 1), np.float32)
        for number, tree in enumerate(trees):
            splits = int(tree["num_leaves"]) - 1
            values[number, : splits + 1] = tree["leaf_value"].split()
            features[number, :splits] = columns[np.array(tree["split_feature"].split(), int)]
            thresholds[number, :splits] = np.floor(np.array(tree["threshold"].split(), float)).clip(-(2**15), 2**15 - 1)
            # A left child keeps the number of the leaf that was split, and children come after their parent.
            left = [int(child) for child in tree["left_child"].split()]
            for split in reversed(range(splits)):
                parents[number, split] = ~left[split] if left[split] < 0 else parents[number, left[split]]
        return cls(features, thresholds, parents, values)
