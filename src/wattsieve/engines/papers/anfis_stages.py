"""The two stages of the `anfis` method: an ANFIS per appliance extracts its watts, then a tree says what is on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wattsieve.core.arrays import Bools, Floats, Ints
from wattsieve.core.threads import parallel_map
from wattsieve.engines.papers.fine_tree import FineTree
from wattsieve.engines.papers.thinning import thin_by_load
from wattsieve.engines.papers.views import View
from wattsieve.fuzzy.rules import RuleBase, as_floats
from wattsieve.fuzzy.samples import Samples

NODES = 200
CONTEXT_NODES = 100
CONTEXT_FEATURES = 32
# Thousands of centres and widths share one step's length, and rules in so many dimensions overfit more readily.
_WITH_CONTEXT: dict[str, Any] = {"step": 0.5, "ridge": 3.0}
_ANFIS_ROWS, _TREE_ROWS = 8000, 20_000


class Extractor(NamedTuple):
    """One appliance's ANFIS."""

    view: View
    rules: RuleBase


def fit_extractors(table: Floats, watts: Floats, is_on: Bools, nodes: int, seed: int) -> list[Extractor]:
    """An ANFIS from the `candidates` in `table` to each line of `watts`, on the rows where that is known."""
    from wattsieve.fuzzy import AnfisRegressor

    def fit(appliance: int) -> Extractor:
        rows, view, settings = np.flatnonzero(~np.isnan(watts[appliance])), View(), {}
        if len(table) > 1:
            rows = rows[thin_by_load(table[0, rows], is_on[appliance, rows], _ANFIS_ROWS, seed)[0]]
            view = View.chosen(table[:, rows[::2]], is_on[appliance, rows[::2]], CONTEXT_FEATURES, seed)
            settings = _WITH_CONTEXT
        regressor = AnfisRegressor(nodes, **settings, random_state=seed)
        return Extractor(view, regressor.fit(view.inputs(table[:, rows]).T, watts[appliance, rows]).rules_)

    return parallel_map(fit, range(len(watts)))


def extract(extractors: Sequence[Extractor], table: Floats) -> Floats:
    """Each appliance's watts, from 0 to the mains, as appliances × rows."""
    rows: Ints | slice = slice(None)
    if len(table) == 1:
        levels, rows = np.unique(table[0], return_inverse=True)
        table = levels[None]
    outputs = np.vstack([extractor.rules.predict(extractor.view.inputs(table)) for extractor in extractors])
    return as_floats(np.minimum(outputs, table[0]).clip(0)[:, rows])


def grow_tree(
    extractors: Sequence[Extractor], table: Floats, is_on: Bools, seed: int, weights: Floats | None = None
) -> FineTree:
    """The fine tree from the extractors' outputs to `is_on`. `weights` are for rows that were thinned already."""
    if len(table) == 1:
        merged = Samples.merged(table, is_on.astype(np.float32))
        return FineTree.grown(extract(extractors, merged.inputs), merged.targets, merged.counts, seed)
    rows, shares = thin_by_load(table[0], is_on, _TREE_ROWS, seed)
    shares = shares if weights is None else shares * weights[rows]
    return FineTree.grown(extract(extractors, table[:, rows]), is_on[:, rows].astype(np.float32), shares, seed)
