"""How a recurring load is used: a few numbers that a person can read, and the same in words."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Floats, Ints
from wattsieve.core.clock import local_times
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.signal.runs import find_runs

# A thermostat on an oven or a drum rests for less than this, and one on a fridge or a tank for more.
THERMOSTAT_PAUSE_S = 480
_STEADY_DUTY = 0.8
# One reading in this long is enough to show which hours were read.
_HOUR_PROBE_S = 600


def whole_runs(is_on: Bools, period_s: int) -> Ints:
    """Runs × (first row, end), in which the bursts of a thermostat are joined."""
    return find_runs(is_on, THERMOSTAT_PAUSE_S // period_s)


def _typical_rows(runs: Ints) -> float:
    """The median length, weighted so that neither stray blips nor one very long run decide it."""
    lengths = runs[:, 1] - runs[:, 0]
    return float(np.quantile(lengths, 0.5, weights=np.sqrt(lengths), method="inverted_cdf"))


def _median_by_energy(watts: Floats) -> float:
    """Weighted by energy, so that a motor beside a heater does not count as the load's level."""
    # NumPy's weighted quantile sorts indexes, which takes several times the time and memory.
    drawn = np.sort(watts[watts > 0])
    so_far = drawn.cumsum(dtype=np.float64)
    return float(drawn[so_far.searchsorted(so_far[-1] / 2)])


@dataclass(frozen=True)
class Usage:
    """A load's `watts` while on, and its `runs_a_day`, which typically last `run_s` seconds.

    Within a run it typically stays on for `burst_s` seconds at a time, and for a share `duty` in all. `days` is the
    share of days on which it runs, and `hours` the share of its time on in each hour of the day. `is_local` says that
    those hours are on the home's own clock. If some had no readings, `days` is None, and the rest hold for the others.
    """

    watts: float
    run_s: float
    burst_s: float
    runs_a_day: float
    duty: float
    days: float | None
    hours: Doubles
    is_local: bool

    def __post_init__(self) -> None:
        if self.hours.shape != (24,) or not np.isfinite(self.hours).all() or min(self.watts, self.run_s) <= 0:
            raise ValueError("a load's usage is out of range")

    @classmethod
    def of(cls, watts: Floats, home: Recording) -> Self:
        """From the load's watts on the rows of `home`. It must run at least once."""
        level = _median_by_energy(watts)
        is_on = watts > level / 2
        runs = whole_runs(is_on, home.period_s)
        days_read = max(home.days_read, home.period_s / DAY_S)
        days_run = len(np.unique(local_times(home.time_of(runs[:, 0]), home.zone).date))
        hours = np.bincount(local_times(home.time_of(np.flatnonzero(is_on)), home.zone).hour, minlength=24)
        read = np.flatnonzero(~np.isnan(home.consumption))[:: max(_HOUR_PROBE_S // home.period_s, 1)]
        has_all_hours = local_times(home.time_of(read), home.zone).hour.nunique() == 24
        return cls(
            watts=level,
            run_s=_typical_rows(runs) * home.period_s,
            burst_s=_typical_rows(find_runs(is_on)) * home.period_s,
            runs_a_day=len(runs) / days_read,
            duty=float(is_on.sum() / np.diff(runs).sum()),
            days=min(days_run / days_read, 1.0) if has_all_hours else None,
            hours=hours / hours.sum(),
            is_local=home.zone != "UTC",
        )

    @property
    def is_cycling(self) -> bool:
        """Whether it switches on and off within a run, as under a thermostat."""
        return self.duty < _STEADY_DUTY

    @property
    def hours_spread(self) -> float:
        """Over how many hours of the day its use is spread, from 1 to 24. No time zone changes it."""
        return float(1 / np.square(self.hours).sum())


@dataclass(frozen=True)
class Description:
    """What is known of a found load. `looks_like` is a kind's name, or empty, by the fuzzy `rule`."""

    usage: Usage
    looks_like: str = ""
    rule: str = ""
