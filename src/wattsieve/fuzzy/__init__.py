"""Gaussian fuzzy rules on arrays. Knows nothing of electricity."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wattsieve.fuzzy.classifier import EvolvedFuzzyClassifier
    from wattsieve.fuzzy.regressor import AnfisRegressor

__all__ = ["AnfisRegressor", "EvolvedFuzzyClassifier"]

_MODULES = {"AnfisRegressor": "regressor", "EvolvedFuzzyClassifier": "classifier"}


def __getattr__(name: str) -> Any:
    # The estimators import scikit-learn, which takes a second and which running a trained model does not need.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
