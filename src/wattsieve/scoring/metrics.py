"""Errors of a split against submeters."""

from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from wattsieve.appliances.thresholds import on_threshold
from wattsieve.readings.recording import DAY_S, Recording
from wattsieve.runtime.arrays import Bools, Doubles, Floats, Ints


@dataclass(frozen=True)
class Scores:
    """MAE and RMSE are in watts. `energy_error` is the sum over UTC days of |kWh error|, over the true kWh."""

    mae: float
    mae_of_zero: float
    rmse: float
    rmse_of_zero: float
    precision: float
    recall: float
    f1: float
    energy_error: float


def f1_score(is_on: Bools, said_on: Bools) -> float:
    return 2 * int((is_on & said_on).sum()) / max(int(is_on.sum() + said_on.sum()), 1)


def score_watts(true: Floats | Doubles, guess: Floats | Doubles, days: Ints, on_watts: float) -> Scores:
    """Score the rows where `true` is known. A missing guess counts as 0 W."""
    known = ~np.isnan(true)
    true, guess, days = true[known].astype(np.float64), np.asarray(np.nan_to_num(guess[known]), np.float64), days[known]
    errors = guess - true
    is_on, said_on = true >= on_watts, guess >= on_watts
    hits = int((is_on & said_on).sum())
    daily = np.abs(np.bincount(days - days.min(), errors)).sum()
    return Scores(
        mae=float(np.abs(errors).mean()),
        mae_of_zero=float(np.abs(true).mean()),
        rmse=float(np.sqrt(np.square(errors).mean())),
        rmse_of_zero=float(np.sqrt(np.square(true).mean())),
        precision=hits / max(int(said_on.sum()), 1),
        recall=hits / max(int(is_on.sum()), 1),
        f1=f1_score(is_on, said_on),
        energy_error=float(daily / true.sum()) if true.sum() > 0 else float("nan"),
    )


def score_split(truth: Recording, split: Recording) -> pd.DataFrame:
    """A row of `Scores` for each appliance that both hold in watts, on the same grid."""
    days = truth.seconds // DAY_S
    rows = {
        name: asdict(score_watts(watts, split.channels[name], days, on_threshold(name, watts)))
        for name in split.appliances
        if name != "other" and name not in truth.switches
        if (watts := truth.channels.get(name)) is not None and not np.isnan(watts).all()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("appliance")
