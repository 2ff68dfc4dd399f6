"""What the network says of each appliance in each minute, and the watts that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import ndimage

from wattsieve.core.arrays import Floats
from wattsieve.core.clock import DAY_MINUTES
from wattsieve.engines.network.matched import SORTS
from wattsieve.engines.network.minutes import Minutes
from wattsieve.signal import windows

# Of each appliance: on or off, its share of the detail, a level of its own, and its share of each of the `bands`.
HEADS = 7 + SORTS
_OFF_LOG_ODDS = -20
# Training homes hardly ever draw more, so the network would only guess.
_MOST_WATTS = 30_000


def bands(minutes: Minutes) -> Floats:
    """The watts above the floor that last up to 7, 31 and 127 minutes and longer, then those of the matched pulses."""
    return np.vstack([np.diff(minutes.pulses[1::2], axis=0, prepend=0), minutes.matched[0]]).astype(np.float32)


def _sigmoid(values: Floats) -> Floats:
    # Several times faster than SciPy's, which does not vectorise.
    return np.asarray(np.tanh(values / 2) / 2 + 0.5)


@dataclass(frozen=True)
class Outputs:
    """Appliances × `minutes` of the `log_odds` of on, the `watts` if on, and its share of the mains' `detail`."""

    minutes: Minutes
    log_odds: Floats
    watts: Floats
    detail: Floats

    @classmethod
    def of(cls, raw: Floats, usual_watts: Floats, minutes: Minutes) -> Self:
        """From the last layer's minutes × outputs. `usual_watts` scale each appliance's own level."""
        log_odds, detail, level, *shares = np.ascontiguousarray(raw.T).reshape(HEADS, len(usual_watts), -1)
        watts = (np.maximum(level, 0) + np.log(1 + np.exp(-np.abs(level)))) * usual_watts[:, None]
        for share, band in zip(shares, bands(minutes), strict=True):
            watts += _sigmoid(share) * band
        watts = np.minimum(watts, minutes.watts.astype(np.float32))
        is_familiar = minutes.is_known & (windows.highest(minutes.watts, 1, 1) <= _MOST_WATTS)
        return cls(minutes, np.where(is_familiar, log_odds, _OFF_LOG_ODDS), watts, _sigmoid(detail))

    def pooled(self, rivals: list[int]) -> Self:
        """With the likeliest of `rivals` taking the chances of all, since they are names for one machine."""
        if not rivals:
            return self
        log_odds, chance = self.log_odds.copy(), np.clip(sum(_sigmoid(self.log_odds[rivals])), 1e-6, 0.9999)
        log_odds[rivals] = _OFF_LOG_ODDS
        likeliest = np.array(rivals)[self.log_odds[rivals].argmax(axis=0)]
        log_odds[likeliest, np.arange(len(chance))] = np.log(chance / (1 - chance))
        return replace(self, log_odds=log_odds)

    @cached_property
    def chances(self) -> Floats:
        """The probabilities of on."""
        return _sigmoid(self.log_odds)

    @cached_property
    def levels(self) -> Floats:
        """The most watts that it would draw in or beside each minute, since a run's ends fill only part of one."""
        peaks = self.watts + self.detail * self.minutes.within[0].astype(np.float32)
        return np.asarray(ndimage.maximum_filter1d(peaks, 3, mode="nearest"))

    @cached_property
    def weights(self) -> Floats:
        """How much of `watts` counts: all where it is likely on, none where unlikely, and a part near even odds."""
        return np.asarray(np.clip(self.log_odds + np.float32(0.5), 0, 1))

    @property
    def doubt(self) -> Floats:
        """The error in watts to expect from taking it for on when it is off, or the reverse."""
        return self.watts * (self.weights * (1 - self.chances) + (1 - self.weights) * self.chances)

    def samples(self, number: int) -> Floats:
        """One appliance's watts in each sample of each minute."""
        weights, minutes = self.weights[number], self.minutes
        samples, on = np.zeros(minutes.samples.shape, np.float32), np.flatnonzero(weights)
        detail = (minutes.filled[on] - minutes.watts[on, None]) * self.detail[number, on, None]
        samples[on] = np.maximum(self.watts[number, on, None] + detail, 0) * weights[on, None]
        return samples.ravel()


def days_read(samples: Sequence[Outputs]) -> float:
    """How many days of readings these stretches hold, leaving out their gaps."""
    return sum(int(one.minutes.is_known.sum()) for one in samples) / DAY_MINUTES
