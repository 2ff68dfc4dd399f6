"""A Sugeno ANFIS as a scikit-learn regressor."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import validate_data

from wattsieve.core.arrays import Doubles
from wattsieve.core.threads import limit_threads
from wattsieve.fuzzy.hybrid import learn_hybrid
from wattsieve.fuzzy.start import grid_start, on_off_start
from wattsieve.fuzzy.tabular import as_inputs, draw_seed, rule_outputs


@dataclass(eq=False, repr=False)
class AnfisRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Gaussian rules with constant consequents, fitted by hybrid learning. Features may be in any units.

    One feature gets `n_rules` evenly spaced membership functions. More start from k-means, run apart on the rows above
    and below the mean target, so that rare high values get rules. `step` is the first gradient step's length, in
    deviations of the features. `ridge` pulls each consequent to the mean target where its rule fires, with the weight
    of that many rows. `n_jobs` is the thread count, all cores by default, and never changes the result.

    After fitting, `rules_` is the `RuleBase` and `curve_` holds each epoch's mean squared error.
    """

    n_rules: int = 200
    epochs: int = 20
    _: KW_ONLY
    step: float = 0.01
    ridge: float = 0.1
    n_jobs: int | None = None
    random_state: Any = None

    def fit(self, X: Any, y: Any) -> Self:
        """Learn rules from `X`, as samples × features, and the numeric targets `y`. Returns the regressor."""
        limits = ("n_rules", Integral, 2), ("epochs", Integral, 1), ("step", Real, 0), ("ridge", Real, 0)
        for name, kind, least in limits:
            check_scalar(getattr(self, name), name, kind, min_val=least)
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32], y_numeric=True)
        inputs, targets = as_inputs(X), as_inputs(y.astype(np.float64))
        if len(inputs) == 1:
            start = grid_start(float(inputs.min()), float(inputs.max()), self.n_rules)
        else:
            start = on_off_start(inputs, targets > targets.mean(), self.n_rules, seed=draw_seed(self.random_state))
        with limit_threads(self.n_jobs):
            fit = learn_hybrid(start, inputs, targets, epochs=self.epochs, step=self.step, ridge=self.ridge)
        self.rules_, self.curve_ = fit.rules, fit.curve
        return self

    def predict(self, X: Any) -> Doubles:
        """The estimated target for each row of `X`."""
        return np.asarray(rule_outputs(self, X)[0], np.float64)
