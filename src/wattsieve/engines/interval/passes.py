"""Forests that read one table of named features."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from wattsieve.core.arrays import Floats
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.interval.features import Features, table_of
from wattsieve.engines.state import State, restore


@dataclass(frozen=True)
class Pass:
    """`forests` by name, which read the same `features` and each give a logit."""

    features: Sequence[str]
    forests: Mapping[str, Forest]

    def __post_init__(self) -> None:
        read = [one.features for one in self.forests.values() if one.features.size]
        if any(numbers.min() < 0 or numbers.max() >= len(self.features) for numbers in read):
            raise ValueError("its trees read features that it does not have")

    def predict(self, features: Features, length: int, names: Sequence[str] | None = None) -> dict[str, Floats]:
        """From 0 to 1 in each of `length` rows, by every forest or by those in `names`."""
        table = table_of(features, self.features, length)
        wanted = self.forests if names is None else names
        return {name: np.asarray(expit(self.forests[name].predict(table))) for name in wanted}

    def state(self) -> State:
        """All that the model file must hold of it."""
        return {"features": list(self.features), "forests": {name: asdict(one) for name, one in self.forests.items()}}

    @classmethod
    def from_state(cls, state: State, known: Features) -> Self:
        """Rebuild from `state()`. Raises ValueError unless its features are among the `known`."""
        if unknown := [name for name in state["features"] if name not in known]:
            raise ValueError(f"it reads unknown features: {', '.join(map(str, unknown))}")
        return cls(state["features"], {str(name): restore(Forest, one) for name, one in state["forests"].items()})
