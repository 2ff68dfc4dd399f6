"""Errors of a split against submeters."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from wattsieve.appliances.thresholds import on_threshold
from wattsieve.core.arrays import Bools, Doubles, Floats, Ints
from wattsieve.core.recording import DAY_S, Recording

_ROWS_FOR_A_THRESHOLD = 2_000_000
# The terms of this many rows stay in the processor's cache.
_BLOCK_ROWS = 65_536


@dataclass(frozen=True)
class Scores:
    """One appliance's errors against its submeter. Those `_of_zero` are the errors of always predicting 0 W.

    MAE and RMSE are in watts. Precision, recall and F1 are of on and off, row by row. `energy_error` is the sum over
    UTC days of |kWh error|, as a share of the true kWh.
    """

    mae: float
    mae_of_zero: float
    rmse: float
    rmse_of_zero: float
    precision: float
    recall: float
    f1: float
    energy_error: float


def f1_score(is_on: Bools, predicted_on: Bools) -> float:
    """The F1 of predicted against true on and off, row by row. It is 0 if neither is ever on."""
    return 2 * int((is_on & predicted_on).sum()) / max(int(is_on.sum() + predicted_on.sum()), 1)


class _RunningScores:
    """One appliance's running sums, so that a long split is scored block by block."""

    def __init__(self, on_watts: float) -> None:
        self.on_watts = on_watts
        self.sums = Counter[str]()
        self.daily_errors = Counter[int]()

    def add(self, true: Floats | Doubles, estimate: Floats | Doubles, days: Ints) -> None:
        known = ~np.isnan(true)
        if not known.any():
            return
        watts, days = true[known].astype(np.float64), days[known]
        estimated = np.where(np.isnan(estimate[known]), 0, estimate[known])
        errors, is_on, predicted_on = estimated - watts, watts >= self.on_watts, estimated >= self.on_watts
        terms = {
            "error": np.abs(errors), "size": np.abs(watts), "error²": np.square(errors), "size²": np.square(watts),
            "watts": watts, "rows": known, "on": is_on, "predicted_on": predicted_on, "hits": is_on & predicted_on,
        }  # fmt: skip
        self.sums.update({name: values.sum().item() for name, values in terms.items()})
        self.daily_errors.update(dict(enumerate(np.bincount(days - days.min(), errors).tolist(), days.min())))

    def scores(self) -> Scores:
        sums = self.sums
        return Scores(
            mae=sums["error"] / sums["rows"],
            mae_of_zero=sums["size"] / sums["rows"],
            rmse=math.sqrt(sums["error²"] / sums["rows"]),
            rmse_of_zero=math.sqrt(sums["size²"] / sums["rows"]),
            precision=sums["hits"] / max(sums["predicted_on"], 1),
            recall=sums["hits"] / max(sums["on"], 1),
            f1=2 * sums["hits"] / max(sums["on"] + sums["predicted_on"], 1),
            energy_error=sum(map(abs, self.daily_errors.values())) / sums["watts"] if sums["watts"] > 0 else math.nan,
        )


def score_watts(true: Floats | Doubles, estimate: Floats | Doubles, days: Ints, on_watts: float) -> Scores:
    """Score estimated against true watts, on the rows where `true` is known. A missing estimate counts as 0 W.

    `days` numbers each row's day, and `on_watts` is the least power that counts as on.
    """
    scorer = _RunningScores(on_watts)
    for first in range(0, len(true), _BLOCK_ROWS):
        rows = slice(first, first + _BLOCK_ROWS)
        scorer.add(true[rows], estimate[rows], days[rows])
    return scorer.scores()


def score_blocks(truth: Recording, blocks: Iterable[Recording]) -> pd.DataFrame:
    """A row of `Scores` for each appliance that `truth` and the blocks of a split both hold in watts."""
    running: dict[str, _RunningScores] = {}
    every = len(truth) // _ROWS_FOR_A_THRESHOLD + 1
    for block in blocks:
        true, days = truth.between(block.start_s, block.end_s).channels, block.seconds // DAY_S
        for name in block.appliances:
            if name in true and name not in truth.switches:
                if name not in running:
                    running[name] = _RunningScores(on_threshold(name, truth.channels[name][::every]))
                running[name].add(true[name], block.channels[name], days)
    rows = {name: asdict(scorer.scores()) for name, scorer in running.items() if scorer.sums}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("appliance")
