"""Billing months on the home's clock, and how much of each the readings cover."""

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Doubles, Ints


class Months:
    """The billing months of some pieces of time, in order. Each starts on its `billing_day`.

    `labels` are the calendar months in which they start, and `days` their lengths. `of` gives each piece's month, and
    `piece_days` its length in local days.
    """

    def __init__(self, wall: pd.DatetimeIndex, lengths_s: Ints, zone: str, billing_day: int) -> None:
        dates, places = np.unique(wall.to_numpy().astype("datetime64[D]"), return_inverse=True)
        self.labels, months = np.unique((dates - (billing_day - 1)).astype("datetime64[M]"), return_inverse=True)
        self.of: Ints = months[places]
        self.days: Ints = ((self.labels + 1).astype("datetime64[D]") - self.labels).astype(np.int64)
        # A local day is not 24 hours when the clocks change.
        midnights = pd.DatetimeIndex(np.r_[dates, dates + 1])
        midnights = midnights.tz_localize(zone, ambiguous=np.ones(len(midnights), bool), nonexistent="shift_forward")
        self._day_s = np.asarray((midnights[len(dates) :] - midnights[: len(dates)]).total_seconds())[places]
        self.piece_days: Doubles = lengths_s / self._day_s

    def __len__(self) -> int:
        return len(self.labels)

    def total(self, pieces: Doubles) -> Doubles:
        """The sum of each month's pieces."""
        return np.asarray(np.bincount(self.of, pieces, len(self)), np.float64)

    def share(self, seconds: Ints) -> Doubles:
        """The share of each month that `seconds` in each piece make up."""
        return np.asarray((self.total(seconds / self._day_s) / self.days).round(12))


def ratio(top: Doubles, bottom: Doubles, otherwise: Doubles | float = 0.0) -> Doubles:
    """`top / bottom`, or `otherwise` where `bottom` is not above zero."""
    return np.where(bottom > 0, top / np.where(bottom > 0, bottom, 1), otherwise)


def spread(amounts: Doubles, groups: Ints, weights: Doubles) -> Doubles:
    """Each group's amount, shared among its pieces by their `weights`."""
    return np.asarray(ratio(amounts, np.bincount(groups, weights, len(amounts)).astype(np.float64))[groups] * weights)
