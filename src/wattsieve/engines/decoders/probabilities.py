"""What an engine's trees make of a block, before anything is decided."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wattsieve.core.arrays import Doubles, Floats, Int32s
from wattsieve.features.mains import Mains
from wattsieve.features.second_pass import FirstEstimate
from wattsieve.signal.levels import LARGE_LOAD_WATTS, SMALL_STEP_WATTS
from wattsieve.signal.pulses import Pulses
from wattsieve.signal.windows import LARGEST, to_whole

# Tables, because a vectorised log or exp may round a row differently by its place in the block.
_SIGMOID = to_whole(1000 / (1 + np.exp(np.arange(512, -513, -1) / 64)))
_LOGARITHMS = np.log(np.arange(32_001).clip(1))
LOG_ODDS = np.log(np.arange(5, 1006) / np.arange(1005, 4, -1))


def thousandths(log_odds: Floats) -> Int32s:
    """The probability, from 0 to 1,000. `LOG_ODDS` is the way back."""
    return _SIGMOID[np.clip(np.rint(log_odds * 64), -512, 512).astype(np.intp) + 512]


def nearness(values: Doubles | Int32s, usual: float, spread: float) -> Doubles:
    """1 at `usual`, falling away as a bell curve in the logarithm, with the standard deviation `spread`."""
    table = np.exp(-0.5 * ((_LOGARITHMS - np.log(usual)) / spread) ** 2)
    return np.asarray(table[np.clip(values, 0, len(table) - 1).astype(np.intp)])


@dataclass(frozen=True)
class Probabilities:
    """Appliances × rows of the probability of being `on`, in thousandths, and of the `watts` if so.

    `first` holds the first pass's estimates of the same rows.
    """

    on: Int32s
    watts: Int32s
    mains: Mains
    first: Sequence[FirstEstimate] = ()

    @cached_property
    def on_where_read(self) -> Int32s:
        """`on`, with 0 in the gaps."""
        return self.on * self.mains.has_reading

    def pulses(self, is_compressor: bool) -> Pulses:
        """The pulses in the mains that are of a compressor's size, or else of a heater's."""
        least, most = SMALL_STEP_WATTS if is_compressor else (LARGE_LOAD_WATTS, LARGEST)
        return Pulses.find(self.mains.steps, least, most)
