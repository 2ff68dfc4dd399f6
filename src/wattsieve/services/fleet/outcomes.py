"""What a worker reports about one home."""

from dataclasses import dataclass, field

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.core.clock import local_times
from wattsieve.core.recording import REMAINDER, Recording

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
    """Running sums of a split by local hour of day: `kwh` for each part, and the `hours` of readings split."""

    def __init__(self) -> None:
        self.kwh: dict[str, Doubles] = {}
        self.hours = np.zeros(HOURS)

    def add(self, block: Recording) -> Recording:
        """Add `block` to the sums, and return it unchanged."""
        quarters = block.seconds // _QUARTER_HOUR_S
        firsts = np.flatnonzero(np.diff(quarters, prepend=quarters[0] - 1))
        hours = local_times(quarters[firsts] * _QUARTER_HOUR_S, block.zone).hour.to_numpy()

        def integral(values: np.ndarray) -> Doubles:
            sums = np.add.reduceat(values, firsts, dtype=np.float64)
            return np.asarray(np.bincount(hours, sums, HOURS) * block.period_s / 3600)

        self.hours += integral(~np.isnan(block.channels[REMAINDER]))
        for name in (*block.appliances, REMAINDER):
            self.kwh[name] = self.kwh.get(name, 0) + integral(np.fmax(block.channels[name], 0)) / 1000
        return block
