"""The decoder for an appliance that was learnt in this home: on wherever its probability is high enough."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Int32s
from wattsieve.engines.decoders.interface import Decision, Decoder
from wattsieve.engines.decoders.probabilities import Probabilities
from wattsieve.signal.levels import LARGE_LOAD_WATTS

# A payoff is the error saved against always-zero, for each watt that was estimated: 1 at best, -1 at worst.
# Over this range of payoffs, the rise in the threshold goes from `_MOST_RISE` thousandths down to none.
_POOR_PAYOFFS, _MOST_RISE = (-0.5, 0.2), 450


@dataclass(frozen=True, kw_only=True)
class ThresholdDecoder(Decoder):
    """On from `small_threshold` thousandths, or from `large_threshold` where it would draw over `large_watts`.

    The second is lower, because a missed run understates the bill, and new runs look less familiar than remixed ones.
    """

    name: ClassVar[str] = "threshold"
    standby_watts: float = 0.0
    small_threshold: int = 500
    large_threshold: int = 350
    large_watts: int = LARGE_LOAD_WATTS

    @property
    def least_probability(self) -> int:
        return min(self.small_threshold, self.large_threshold)

    def decode(self, appliance: int, probabilities: Probabilities) -> Decision:
        return self.decode_rows(probabilities.on[appliance], probabilities.watts[appliance])

    def decode_rows(self, probability: Int32s, watts: Int32s) -> Decision:
        is_large = watts > self.large_watts
        is_on = is_large & (probability >= self.large_threshold) | ~is_large & (probability >= self.small_threshold)
        return Decision(is_on, probability, watts, self.standby_watts)

    def calibrated(self, true: Doubles, estimate: Doubles, on_watts: float) -> Self:
        """Raise the threshold for a size of load that was called on wrongly about as often as rightly."""

        def rise(rows: Bools) -> int:
            saved = (true[rows] - np.abs(estimate[rows] - true[rows])).sum()
            return int(np.interp(saved / estimate[rows].sum(), _POOR_PAYOFFS, (_MOST_RISE, 0))) if rows.any() else 0

        is_large = estimate > self.large_watts
        small, large = rise((estimate >= on_watts) & ~is_large), rise(is_large)
        return replace(self, small_threshold=self.small_threshold + small, large_threshold=self.large_threshold + large)
