"""Predictions that were made elsewhere, as a method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from wattsieve.core.recording import Recording
from wattsieve.readings.options import ReadOptions
from wattsieve.services.benchmark.methods.interface import Estimate, Method, Splitter, filled_in
from wattsieve.workflows.predictions import paired, watts_table


def estimate_from(predicted: pd.DataFrame, appliances: Sequence[str], readings: Recording) -> Estimate:
    """A table of watts on the rows of `readings`, matched by time and name as `score` does.

    Times with no offset are in UTC, as a class was given them.
    """
    wanted = pd.DataFrame(0.0, readings.index, list(appliances))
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

    def for_cell(self, words: Mapping[str, str]) -> Self:
        return replace(self, predictions=filled_in(self.predictions, words))

    def files(self) -> list[Path]:
        return [self.predictions]

    def check(self, readings: Recording, appliances: Sequence[str]) -> None:
        self._estimate(appliances, readings)

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Splitter:
        return partial(self._estimate, appliances)

    def _estimate(self, appliances: Sequence[str], readings: Recording) -> Estimate:
        # Unix times and the home's clock are both usual in a file, and the wrong one would give wrong scores.
        is_utc = (readings.index.tz_convert(readings.zone).tz_localize(None) == readings.index.tz_localize(None)).all()
        return estimate_from(watts_table(self.predictions, "", "UTC" if is_utc else None), appliances, readings)
