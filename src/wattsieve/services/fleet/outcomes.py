"""What a worker reports about one home."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from wattsieve.appliances.names import is_found_name
from wattsieve.core.arrays import Doubles
from wattsieve.core.clock import HOUR_S, local_times
from wattsieve.core.recording import REMAINDER, Recording
from wattsieve.core.verdicts import UNRELIABLE
from wattsieve.readings.summary import long_step_spans

Row = dict[str, str | float]
HOURS = 24
# Whether a home has a load. The third answer is `unreliable`: it was found, by an estimate with that verdict.
YES, NO = "yes", "no"
FOUND_LOADS = "found_loads"
# Every zone's offset is a whole number of these, so each lies within one local hour.
_QUARTER_HOUR_S = 900


def pooled(name: str) -> str:
    """A part's name in the fleet's sums. One home's `load_1` has nothing to do with another's, so all are one part."""
    return FOUND_LOADS if is_found_name(name) else name


@dataclass(frozen=True)
class Outcome:
    """One home's result, as a worker returns it and as its receipt stores it.

    A home that failed has a `cause` and nothing else. `was_finished` means that an earlier run made the split, and
    `was_repriced` that only the tariffs were new. If the entry is one of wattsieve's own outputs and no home,
    `passed_over` says which kind.

    `kwh_by_hour` holds each part's energy in each local hour of the day, with its `untimed_kwh` spread evenly.
    `hours_split` has the hours of timed readings behind each of those 24 sums. `facts` are the summary's columns about
    the readings, and `pricing` those about money. `loads` says which loads the home has. `bills` has each tariff's
    `name`, `cost` and `may_cost_more`, if there are several and all can price it. `wait_hours` is the longest that any
    of its trusted loads may wait.
    """

    home: str
    cause: str = ""
    was_finished: bool = False
    was_repriced: bool = False
    passed_over: str = ""
    facts: Row = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    verdicts: dict[str, str] = field(default_factory=dict)
    kwh_by_hour: dict[str, list[float]] = field(default_factory=dict)
    untimed_kwh: dict[str, float] = field(default_factory=dict)
    hours_split: list[float] = field(default_factory=list)
    loads: dict[str, str] = field(default_factory=dict)
    pricing: Row = field(default_factory=dict)
    bills: list[dict[str, Any]] = field(default_factory=list)
    wait_hours: float = 0.0

    @property
    def unreliable(self) -> set[str]:
        """The parts whose estimate is unreliable. If `solar` is, so is the use, and with it the remainder."""
        names = {name for name, verdict in self.verdicts.items() if verdict == UNRELIABLE}
        return names | {"solar", REMAINDER} if self.facts.get("solar_verdict") == UNRELIABLE else names


class DailyProfile:
    """Running sums of a split by local hour of day: `kwh` for each part, and the `hours` of readings split.

    A mean over many hours shows no time of day: its energy, `untimed_kwh`, is spread evenly, and it adds no `hours`.
    """

    def __init__(self) -> None:
        self.kwh: dict[str, Doubles] = {}
        self.untimed_kwh: dict[str, float] = {}
        self.hours, self.seconds = np.zeros(HOURS), 0.0

    def add(self, block: Recording) -> Recording:
        """Add `block` to the sums, and return it unchanged."""
        quarters = block.seconds // _QUARTER_HOUR_S
        firsts = np.flatnonzero(np.diff(quarters, prepend=quarters[0] - 1))
        hours = local_times(quarters[firsts] * _QUARTER_HOUR_S, block.zone).hour.to_numpy()

        is_untimed = replace(block, coarse_spans=long_step_spans(block)).coarse_rows | (block.period_s > HOUR_S)

        def integral(values: np.ndarray) -> Doubles:
            sums = np.add.reduceat(values * ~is_untimed, firsts, dtype=np.float64)
            return np.asarray(np.bincount(hours, sums, HOURS) * block.period_s / HOUR_S)

        is_split = ~np.isnan(block.channels[REMAINDER])
        self.hours += integral(is_split)
        self.seconds += int(np.count_nonzero(is_split)) * block.period_s
        for name in (*block.appliances, REMAINDER):
            watts = np.fmax(block.channels[name], 0)
            untimed_kwh = block.kwh(watts[is_untimed])
            self.untimed_kwh[name] = self.untimed_kwh.get(name, 0) + untimed_kwh
            self.kwh[name] = self.kwh.get(name, 0) + integral(watts) / 1000 + untimed_kwh / HOURS
        return block
