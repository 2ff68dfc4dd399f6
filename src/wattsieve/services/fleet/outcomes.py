"""What a worker reports about one home."""

from dataclasses import dataclass, field, replace

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.core.clock import HOUR_S, local_times
from wattsieve.core.recording import REMAINDER, Recording
from wattsieve.readings.summary import long_step_spans

HOURS = 24
# Every zone's offset is a whole number of these, so each lies within one local hour.
_QUARTER_HOUR_S = 900


@dataclass(frozen=True)
class Outcome:
    """One home's result, as a worker returns it and as its receipt stores it.

    A home that failed has a `cause` and nothing else. `was_finished` means that an earlier run did the work. If the
    entry is one of wattsieve's own outputs and no home, `passed_over` says which kind.

    `kwh_by_hour` holds each part's energy in each local hour of the day, and `hours_split` the hours of readings behind
    each of those 24 sums. `facts` are the summary's columns about the readings.
    """

    home: str
    cause: str = ""
    was_finished: bool = False
    passed_over: str = ""
    facts: dict[str, str | float] = field(default_factory=dict)
    verdicts: dict[str, str] = field(default_factory=dict)
    kwh_by_hour: dict[str, list[float]] = field(default_factory=dict)
    hours_split: list[float] = field(default_factory=list)


class DailyProfile:
    """Running sums of a split by local hour of day: `kwh` for each part, and the `hours` of readings split.

    A mean over many hours shows no time of day: its energy is spread evenly, and it counts only in `seconds`.
    """

    def __init__(self) -> None:
        self.kwh: dict[str, Doubles] = {}
        self.hours, self.seconds = np.zeros(HOURS), 0.0

    def add(self, block: Recording) -> Recording:
        """Add `block` to the sums, and return it unchanged."""
        quarters = block.seconds // _QUARTER_HOUR_S
        firsts = np.flatnonzero(np.diff(quarters, prepend=quarters[0] - 1))
        hours = local_times(quarters[firsts] * _QUARTER_HOUR_S, block.zone).hour.to_numpy()

        is_untimed = replace(block, coarse_spans=long_step_spans(block)).coarse_rows | (block.period_s > HOUR_S)

        def integral(values: np.ndarray, untimed: float = 1) -> Doubles:
            sums = np.add.reduceat(values * ~is_untimed, firsts, dtype=np.float64)
            spread = untimed * values[is_untimed].sum(dtype=np.float64) / HOURS
            return np.asarray((np.bincount(hours, sums, HOURS) + spread) * block.period_s / HOUR_S)

        is_split = ~np.isnan(block.channels[REMAINDER])
        self.hours += integral(is_split, untimed=0)
        self.seconds += int(np.count_nonzero(is_split)) * block.period_s
        for name in (*block.appliances, REMAINDER):
            self.kwh[name] = self.kwh.get(name, 0) + integral(np.fmax(block.channels[name], 0)) / 1000
        return block
