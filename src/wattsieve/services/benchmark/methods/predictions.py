"""Predictions that were made elsewhere, as a method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from wattsieve.core.recording import Recording
from wattsieve.readings.options import ReadOptions
from wattsieve.services.benchmark.methods.interface import Estimate, Method, Splitter, filled_in
from wattsieve.workflows.predictions import Watts, paired


def estimate_from(predicted: Watts, appliances: Sequence[str], readings: Recording) -> Estimate:
    """A table or file of watts on the rows of `readings`, matched by time and name as `score` does."""
    wanted = pd.DataFrame(0.0, readings.index.tz_convert(readings.zone), list(appliances))
    table = paired(wanted, predicted, ReadOptions())[1]
    return Estimate({name: table[name].to_numpy(np.float32) for name in table.columns})


@dataclass(frozen=True)
class Predictions(Method):
    """A CSV or Parquet file of `time` and each appliance's watts."""

    learns = False
    stays_local = True

    predictions: Path

    @property
    def uses_seed(self) -> bool:
        return "{seed}" in str(self.predictions)

    def for_cell(self, home: str, period_s: int, seed: int) -> Self:
        return replace(self, predictions=filled_in(self.predictions, home, period_s, seed))

    def files(self) -> list[Path]:
        return [self.predictions]

    def check(self, readings: Recording, appliances: Sequence[str]) -> None:
        estimate_from(self.predictions, appliances, readings)

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Splitter:
        return partial(estimate_from, self.predictions, appliances)
