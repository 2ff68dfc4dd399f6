"""The stored network, trees and limits, which scripts/build_solar_model.py makes."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.core.outputs import atomic_output
from wattsieve.engines.context.forest import Forest
from wattsieve.solar.scene import Scene

SOLAR_MODEL = Path(__file__).with_name("model.npz")
# A hot spell can last this long, and in it a reversed air conditioner looks most like an array.
FEW_DAYS = 21


@dataclass(frozen=True)
class SolarModel:
    """The `network`'s weights, and two forests that read `Scene.home_features`.

    `presence` gives the logit that export comes from an array, which must exceed `least_presence`, or in under
    `FEW_DAYS` days `least_in_few_days`. `error` gives the logarithm of the expected row error, which may reach
    `most_for_rough`. `ramp_ratio` is as for `detail.cloud_ripple`.
    """

    network: dict[str, Floats]
    presence: Forest
    error: Forest
    least_presence: float
    least_in_few_days: float
    most_for_rough: float
    ramp_ratio: float

    def sees_an_array(self, scene: Scene) -> bool:
        """Whether the export looks enough like sunshine."""
        least = self.least_in_few_days if len(scene.clear) < FEW_DAYS else self.least_presence
        return bool(self.presence.predict(scene.home_features)[0] > least)

    def save(self, path: Path) -> None:
        """Write plain arrays, named `field` or `field.part`."""
        arrays: dict[str, Any] = {}
        for name, value in asdict(self).items():
            arrays |= {f"{name}.{key}": one for key, one in value.items()} if isinstance(value, dict) else {name: value}
        with atomic_output(path) as scratch, scratch.open("wb") as file:
            np.savez_compressed(file, **arrays)

    @classmethod
    @cache
    def load(cls, path: Path = SOLAR_MODEL) -> Self:
        """Open a file that `save` wrote: by default, the package's own."""
        state: dict[str, Any] = {}
        with np.load(path) as arrays:
            for key, array in arrays.items():
                name, _, part = key.partition(".")
                state[name] = state.get(name, {}) | {part: array} if part else array.item()
        state |= {name: Forest(**state[name]) for name in ("presence", "error")}
        return cls(**state)
