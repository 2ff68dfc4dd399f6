"""Grow forests with LightGBM."""

from types import ModuleType
from typing import Any

import numpy as np

from wattsieve.core.arrays import Ints
from wattsieve.core.errors import InputError
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.context.sampling import Sample
from wattsieve.engines.context.settings import Settings


def _lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        raise InputError("no_openmp", error=str(error)) from error
    return lightgbm


class Booster:
    """LightGBM on one sample, which it bins once. Each forest uses one thread, so the trees ignore the thread count."""

    def __init__(self, sample: Sample, trees: int, settings: Settings, seed: int) -> None:
        self.sample, self.trees = sample, trees
        self.parameters: dict[str, Any] = {
            "num_leaves": settings.leaves,
            "learning_rate": min(12 / trees, 0.3),
            "feature_fraction": min(50 / len(sample.columns), 0.5),
            "min_data_in_leaf": 30,
            "lambda_l2": 5.0,
            "max_bin": 127,
            "bin_construct_sample_cnt": 4000,
            "use_missing": False,
            "enable_bundle": False,
            "is_enable_sparse": False,
            "feature_pre_filter": False,
            "force_col_wise": True,
            "num_threads": 1,
            "verbose": -1,
            "seed": seed,
        }
        rows = np.ascontiguousarray(sample.table.T, np.float32)
        self.dataset = _lightgbm().Dataset(rows, sample.is_on, params=self.parameters).construct()

    def classifier(self) -> tuple[Forest, Ints]:
        """A forest for the logit of on, and the sample's features in order of their use to it."""
        self.dataset.set_weight(self.sample.weights / self.sample.weights.mean())
        # On is rare, and an unbounded Newton step would overshoot.
        return self._grow(self.dataset, {"objective": "binary", "max_delta_step": 3})

    def regressor(self) -> Forest:
        """A forest for the watts, in the rows that are on."""
        rows = np.flatnonzero(self.sample.is_on)
        if not len(rows):
            return Forest.constant(0)
        watts, weights = self.sample.watts[rows], self.sample.weights[rows]
        subset = self.dataset.subset(rows.tolist(), self.parameters).construct()
        subset.set_label(watts).set_weight(weights / weights.mean())
        return self._grow(subset, {"objective": "huber", "alpha": 0.15 * float(np.quantile(watts, 0.98))})[0]

    def share_regressor(self) -> tuple[Forest, Ints]:
        """As `classifier`, for the logit of a share. The sample's `watts` run from 0 to 1."""
        self.dataset.set_label(self.sample.watts).set_weight(self.sample.weights / self.sample.weights.mean())
        return self._grow(self.dataset, {"objective": "cross_entropy", "max_delta_step": 3})

    def _grow(self, dataset: Any, objective: dict[str, Any]) -> tuple[Forest, Ints]:
        booster = _lightgbm().train(self.parameters | objective, dataset, self.trees, keep_training_booster=True)
        ranking = np.argsort(-booster.feature_importance("gain"), kind="stable")
        return Forest.from_lightgbm(booster.model_to_string(), self.sample.columns), ranking
