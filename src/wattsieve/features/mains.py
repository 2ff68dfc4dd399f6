"""One block of the meter's readings, prepared once for every feature and decoder."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wattsieve.core.arrays import Int32s, Ints
from wattsieve.core.recording import Recording
from wattsieve.signal import windows
from wattsieve.signal.levels import FLOOR_S, SMALL_STEP_WATTS
from wattsieve.signal.sparse import Events
from wattsieve.signal.steps import Steps, step_sizes

# Longer than a compressor's inrush, or one turn of a drum.
_SMOOTHING_S = 40


class Mains:
    """The home's consumption in whole `watts`, its `excess` above the `floor`, and the meter's other `inputs`.

    `sharp` has the steps of the readings themselves, and `smooth` those of a smoothed copy, in which small ones show
    better. `steps` takes its `small_steps` from the second, and the larger from the first. `step_events`
    lists those steps.
    """

    def __init__(self, block: Recording, inputs: Sequence[str] = ("mains",)) -> None:
        self.period_s, self.first_row = block.period_s, block.start_s // block.period_s
        self.has_reading = ~np.isnan(block.consumption)
        self.inputs = {name: windows.gaps_filled(block.channels[name], block.period_s) for name in inputs[1:]}
        self.sharp = Steps.of(block.consumption, block.period_s, FLOOR_S)
        self.watts, self.excess = self.sharp.watts, self.sharp.excess
        self.floor = self.watts - self.excess
        width, (least, most) = self.rows(_SMOOTHING_S), SMALL_STEP_WATTS
        sizes = step_sizes(windows.closing(windows.opening(self.watts, width), width))
        self.smooth = replace(self.sharp, sizes=sizes)
        self.small_steps = sizes * ((np.abs(sizes) >= least) & (np.abs(sizes) < most))
        larger = self.sharp.sizes * (np.abs(self.sharp.sizes) >= most)
        self.steps = replace(self.sharp, sizes=np.where(self.small_steps, self.small_steps, larger))
        self.step_events = Events.of(self.steps.sizes)

    @classmethod
    def blank(cls, inputs: Sequence[str]) -> "Mains":
        """One row of zeros."""
        return cls(Recording(0, 60, {name: np.zeros(1, np.float32) for name in inputs}), inputs)

    def rows(self, seconds: float) -> int:
        """How many rows last about so long: one at least."""
        return windows.rows_in(seconds, self.period_s)

    def rows_of_steps(self, least_watts: int) -> Ints:
        """The rows in which it steps up or down by so much or more."""
        return self.step_events.rows[np.abs(self.step_events.values) >= least_watts]

    def seconds(self, rows: Int32s | Ints) -> Int32s:
        """How long so many rows last."""
        return np.asarray(rows * self.period_s, np.int32)
