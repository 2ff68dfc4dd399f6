"""Input handling that the two scikit-learn estimators share."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from wattsieve.core.arrays import Doubles, Floats
from wattsieve.core.threads import limit_threads
from wattsieve.fuzzy.rules import as_floats

# Beyond this, differences and sums of values overflow float32.
_LARGEST = 1e30


def as_inputs(X: Floats | Doubles) -> Floats:
    """Validated rows × features, as the inputs × rows that the kernels take."""
    if max(X.max(), -X.min()) > _LARGEST:
        raise ValueError(f"Values beyond ±{_LARGEST:g} are too large for float32 arithmetic. Scale them first.")
    return as_floats(X.T)


def draw_seed(random_state: Any) -> int:
    """An integer seed from scikit-learn's `random_state`: None, an integer or a `RandomState`."""
    return int(check_random_state(random_state).randint(2**31 - 1))


def rule_outputs(estimator: Any, X: Any) -> Floats:
    """A fitted estimator's `rules_` on X, as outputs × rows."""
    check_is_fitted(estimator)
    inputs = as_inputs(validate_data(estimator, X, reset=False, dtype=[np.float64, np.float32]))
    with limit_threads(estimator.n_jobs):
        return as_floats(estimator.rules_.predict(inputs))
