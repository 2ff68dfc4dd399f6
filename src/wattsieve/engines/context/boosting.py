"""Grow forests with LightGBM."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Floats, Int16s, Ints
from wattsieve.core.errors import InputError
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.context.sampling import Sample, draw_rows
from wattsieve.engines.context.settings import Settings

_MOST_ROUNDS, _LEAST_TREES_IN_A_ROUND = 10, 7
# A trial sees one row in so many, or else about so many rows.
_TRIAL_EVERY, _TRIAL_ROWS, _TRIAL_TREES, _TRIAL_BINS = 12, 2000, 14, 31
# On is rare, and an unbounded Newton step would overshoot.
_LOGISTIC = {"objective": "binary", "max_delta_step": 3}


def _lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        raise InputError("no_openmp", error=str(error)) from error
    return lightgbm


def _by_column(table: Int16s) -> Any:
    """Rows × features, stored a feature at a time. LightGBM bins that a third faster than a dense array."""
    from scipy import sparse

    count, length = table.shape
    rows, starts = np.tile(np.arange(length, dtype=np.int32), count), np.arange(count + 1) * length
    return sparse.csc_matrix((table.astype(np.float32).ravel(), rows, starts), (length, count))


class Booster:
    """LightGBM on one sample, which it bins once. Each forest uses one thread, so the trees ignore the thread count."""

    def __init__(self, sample: Sample, trees: int, settings: Settings, seed: int) -> None:
        self.sample, self.trees, self.random = sample, trees, np.random.default_rng(seed)
        self.round_rows = settings.scaled(settings.round_rows, settings.round_rows // 3)
        self.parameters: dict[str, Any] = {
            "num_leaves": settings.leaves,
            "learning_rate": min(12 / trees, 0.3),
            "feature_fraction": min(settings.tree_features / len(sample.columns), 0.5),
            "min_data_in_leaf": 20,
            "lambda_l2": 5.0,
            "max_bin": settings.bins,
            "bin_construct_sample_cnt": min(32 * settings.bins, 4000),
            "use_missing": False,
            "enable_bundle": False,
            "is_enable_sparse": False,
            "feature_pre_filter": False,
            "force_col_wise": True,
            "num_threads": 1,
            "verbose": -1,
            "seed": seed,
        }
        self.dataset = _lightgbm().Dataset(_by_column(sample.table), sample.is_on, params=self.parameters).construct()

    def relabelled(self, is_on: Bools, counts: Bools, share: float) -> "Booster":
        """One for other labels, in the rows that `counts`, with a `share` of the trees. It shares the bins."""
        other = copy(self)
        other.sample = replace(self.sample, is_on=is_on, weights=self.sample.weights * counts)
        other.trees = round(share * self.trees)
        other.parameters = self.parameters | {"learning_rate": min(12 / other.trees, 0.3)}
        return other

    def classifier(self) -> tuple[Forest, Floats]:
        """A forest for the logit of on, and each feature's share of its gain."""
        is_on = self.sample.is_on

        def slopes(logits: Floats) -> Floats:
            probability = 1 / (1 + np.exp(-logits.clip(-30, 30)))
            return np.asarray(np.sqrt(np.square(probability - is_on) + 0.01 * probability * (1 - probability)))

        share = np.clip(np.average(is_on, weights=self.sample.weights), 1e-6, 1 - 1e-6)
        every = self.sample.weights > 0
        return self._in_rounds(_LOGISTIC, is_on, every, float(np.log(share / (1 - share))), slopes, self.round_rows)

    def regressor(self) -> tuple[Forest, Floats]:
        """As `classifier`, for the watts in the rows that are on."""
        is_on, watts = self.sample.is_on, self.sample.watts
        if not is_on.any():
            return Forest.constant(0), np.zeros(len(self.sample.columns), np.float32)
        # Huber's loss: an error counts in full up to this, and an outlier no more.
        most = 0.15 * float(np.quantile(watts[is_on], 0.98))

        def slopes(estimates: Floats) -> Floats:
            return np.asarray(np.minimum(np.abs(estimates - watts), most) + np.float32(most / 20))

        mean = float(np.average(watts[is_on], weights=self.sample.weights[is_on]))
        return self._in_rounds({"objective": "huber", "alpha": most}, watts, is_on, mean, slopes, self.round_rows // 2)

    def share_regressor(self) -> tuple[Forest, Ints]:
        """A forest for the logit of the sample's `watts`, which run from 0 to 1, and the features in order of gain."""
        self.dataset.set_label(self.sample.watts).set_weight(self.sample.weights / self.sample.weights.mean())
        forest, gains = self._grow(self.dataset, _LOGISTIC | {"objective": "cross_entropy"}, self.trees)
        return forest.reading(self.sample.columns), np.argsort(-gains, kind="stable")

    def _in_rounds(
        self,
        objective: dict[str, Any],
        labels: Floats | Bools,
        counts: Bools,
        start: float,
        slopes: Callable[[Floats], Floats],
        size: int,
    ) -> tuple[Forest, Floats]:
        """Grow a few trees at a time, each time on about `size` of the rows that `counts`, drawn by their gradient.

        Most rows are soon fitted, and then teach nothing. This is minimal variance sampling.
        """
        weights = self.sample.weights * counts / self.sample.weights[counts].mean()
        scores, gains = np.full(len(weights), start, np.float32), np.zeros(len(self.sample.columns))
        forests = []
        self.dataset.set_label(labels)
        rounds = min(self.trees // _LEAST_TREES_IN_A_ROUND, _MOST_ROUNDS) if counts.sum() > size else 1
        for trees in map(len, np.array_split(range(self.trees), max(rounds, 1))):
            (rows,), factors = draw_rows([weights * slopes(scores)], size, self.random)
            subset = self.dataset.subset(rows.tolist(), self.parameters).construct()
            subset.set_weight(weights[rows] * factors).set_init_score(scores[rows])
            forest, more = self._grow(subset, objective | {"seed": int(self.random.integers(2**31))}, trees)
            forests.append(forest)
            scores, gains = scores + forest.predict(self.sample.table), gains + more
        joined = Forest.joined(forests, start).reading(self.sample.columns)
        return joined, (gains / max(gains.sum(), 1e-9)).astype(np.float32)

    def _grow(self, dataset: Any, objective: dict[str, Any], trees: int) -> tuple[Forest, Doubles]:
        booster = _lightgbm().train(self.parameters | objective, dataset, trees, keep_training_booster=True)
        forest = Forest.from_lightgbm(booster.model_to_string(), np.arange(len(self.sample.columns)))
        return forest, booster.feature_importance("gain")


def most_useful(sample: Sample, settings: Settings, seed: int, for_watts: bool = True) -> Sample:
    """The sample with only the features that small trial forests gain most from. Binning the rest would cost more."""
    if len(sample.columns) <= settings.features:
        return sample
    few = sample.narrowed(np.arange(len(sample.columns)), min(len(sample.is_on) // _TRIAL_ROWS + 1, _TRIAL_EVERY))
    trial = Booster(few, _TRIAL_TREES, replace(settings, bins=_TRIAL_BINS), seed)
    gains = trial.classifier()[1] + (trial.regressor()[1] / 2 if for_watts else 0)
    return sample.narrowed(np.sort(np.argsort(-gains, kind="stable")[: settings.features]), 1)
