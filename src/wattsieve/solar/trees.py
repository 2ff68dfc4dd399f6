"""The stored trees and limits, which scripts/build_solar_trees.py makes."""

from dataclasses import asdict, dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from wattsieve.core.arrays import Doubles, Int16s
from wattsieve.core.outputs import atomic_output
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.state import restore

SOLAR_TREES = Path(__file__).with_name("trees.npz")


def shares(slot_features: Int16s, first: Forest | None = None) -> Doubles:
    """The generation, as a share of `Scene.unit`, by the first pass. With no trees, the home draws its base load."""
    plain = np.clip(slot_features[0] / 1000, 0, 1.5)
    return np.asarray(np.maximum(plain + first.predict(slot_features), 0) if first else plain)


@dataclass(frozen=True)
class SolarTrees:
    """Two passes, `first` and `second`, each correct the estimate so far. The other forests read home features.

    `presence` gives the logit that export comes from an array, which must exceed `least_presence`. `error` gives the
    logarithm of the expected row error, which may reach `most_for_rough`. `ramp_ratio` is as for
    `detail.cloud_ripple`.
    """

    first: Forest
    second: Forest
    presence: Forest
    error: Forest
    least_presence: float
    most_for_rough: float
    ramp_ratio: float

    def save(self, path: Path) -> None:
        """Write plain arrays, named `field` or `field.part`."""
        arrays: dict[str, Any] = {}
        for name, value in asdict(self).items():
            arrays |= {f"{name}.{key}": one for key, one in value.items()} if isinstance(value, dict) else {name: value}
        with atomic_output(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, **arrays)

    @classmethod
    @cache
    def load(cls, path: Path = SOLAR_TREES) -> Self:
        """Open a file that `save` wrote: by default, the package's own."""
        with np.load(path) as arrays:
            state: dict[str, Any] = {name: arrays[name] for name in arrays if "." not in name}
            for name in {one.name for one in fields(cls)} - state.keys():
                state[name] = {part.name: arrays[f"{name}.{part.name}"] for part in fields(Forest)}
        return restore(cls, state)
