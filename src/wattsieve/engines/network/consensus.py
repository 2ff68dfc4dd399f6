"""A second look at each minute, in the light of what the network said of the whole home.

A machine draws the same watts each time. So a pulse is likelier to be the dishwasher if the home's other pulses of its
size were, and less likely if the network seldom saw a dishwasher at all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import ndimage
from scipy.special import expit

from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.clock import DAY_MINUTES
from wattsieve.engines.network import unet
from wattsieve.engines.network.habits import BINS, step_bins
from wattsieve.engines.network.outputs import Outputs, days_read

FACTS = 11
# Minutes under this are plainly off, and are most of them.
_LEAST_LOG_ODDS = -3.5


def worth_a_look(outputs: Outputs) -> Bools:
    """Appliances × minutes: those that the second look can change."""
    return outputs.log_odds > _LEAST_LOG_ODDS


@dataclass(frozen=True)
class Consensus:
    """Facts of about unit size: `by_level` is 3 × appliances × bins of watts, and `overall` is 3 × appliances."""

    by_level: Floats
    overall: Floats

    def __post_init__(self) -> None:
        if self.by_level.shape != (*self.overall.shape, BINS) or self.overall.shape[:-1] != (3,):
            raise ValueError("its consensus has the wrong shape")

    @classmethod
    def of(cls, samples: Sequence[Outputs]) -> Self:
        """From the network's outputs on some stretches of one home."""
        count = len(samples[0].watts)
        sums = np.zeros((4, count * BINS))
        for one in samples:
            at = np.nonzero(worth_a_look(one))
            chance, watts, places = expit(one.log_odds[at]), one.watts[at], at[0] * BINS + step_bins(one.levels[at])
            terms = chance, chance * chance, chance * watts, chance * chance * watts
            sums += [np.bincount(places, term, count * BINS) for term in terms]
        on, sure, energy, sure_energy = ndimage.gaussian_filter1d(sums.reshape(4, count, BINS), 1, mode="constant")
        days, total, sure_total = max(days_read(samples), 0.1), energy.sum(axis=1), sure_energy.sum(axis=1)
        peak = sure_energy.max(axis=1, keepdims=True)
        by_level = [3 * sure / (on + 0.2) - 1.5, np.log1p(3 * sure / days) / 2, 2 * sure_energy / (peak + 1) - 1]
        mean_watts = sure_total / (days * DAY_MINUTES)
        overall = [4 * sure_total / (total + 100) - 2, np.log1p(mean_watts) / 2, np.full(count, np.log(min(days, 7)))]
        return cls(np.array(by_level, np.float32), np.array(overall, np.float32))

    def facts(self, outputs: Outputs) -> Floats:
        """The minutes `worth_a_look` × (`FACTS`, then which appliance)."""
        at, minutes = np.nonzero(worth_a_look(outputs)), outputs.minutes
        expected, watts, levels = outputs.chances * outputs.watts, outputs.watts[at], outputs.levels[at]
        # Row by row, so that the rounding does not depend on the block's length.
        unclaimed = (minutes.pulses[-1] - sum(expected))[at[1]] + expected[at]
        own = [
            outputs.log_odds[at] / 3,
            np.clip(unclaimed / (watts + 20), -1, 2) - 1,
            np.log(levels / 1000 + 0.02) / 2,
            watts / (levels + 1),
            np.full(len(watts), np.log(minutes.period_s / 60) / 2),
        ]
        which = np.eye(len(expected))[:, at[0]]
        by_level = self.by_level.reshape(3, -1).take(at[0] * BINS + step_bins(levels), axis=1)
        table = np.vstack([np.array(own), by_level, self.overall[:, at[0]], which])
        return np.ascontiguousarray(table.T, np.float32)

    def revised(self, outputs: Outputs, layers: Sequence[unet.Layer], kept: float) -> Outputs:
        """The outputs with a share `kept` of their log odds, and the rest from what `layers` make of the `facts`."""
        log_odds, at = outputs.log_odds.copy(), worth_a_look(outputs)
        log_odds[at] = kept * log_odds[at] + (1 - kept) * unet.run_in_turn(self.facts(outputs), layers)[:, 0]
        return replace(outputs, log_odds=log_odds)
