"""The compressors in a submeter or in the mains, each with its own runs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import ndimage

from wattsieve.appliances.thresholds import standby_watts
from wattsieve.core.arrays import Bools, Doubles, Floats, Ints
from wattsieve.core.clock import wall_times
from wattsieve.core.recording import Recording
from wattsieve.insights.usage.runs import subsample
from wattsieve.signal.pulses import Pulses
from wattsieve.signal.runs import find_runs
from wattsieve.signal.steps import Steps

_LEAST_METERED_WATTS = 15
_STEP_WATTS = (30, 350)
_FLICKER_S, _SHORTEST_RUN_S, _LONGEST_RUN_S = 120, 180, 3 * 3600
_PULSE_PERIOD_S, _SURGE_S, _STEADY = 30, 60, 0.3
_LEAST_RUNS_A_DAY, _LEAST_RUNS = 3, 50
# Histograms of logarithms: the width of a bin, and how much one machine's watts and run lengths blur.
_BIN, _WATTS_BLUR, _MINUTES_BLUR = 0.01, 0.03, 0.08
# Two groups of runs are two machines if this share of each falls in the same weeks. If not, one machine changed.
_SIDE_BY_SIDE = 0.6
# A fridge starts a sixth of its runs from 01:00 to 05:00.
_NIGHT_HOURS, _LEAST_NIGHT_SHARE = (1, 5), 0.1
# A cycle this much longer than most has a run in it that other loads hid.
_MISSED_RUN = 1.6
# A thermostat never makes a run this much shorter than its short ones, so that is some other load.
_TOO_SHORT = 0.65
# Doors, shopping and defrosting only ever lengthen a run, so a day is judged by these quantiles of its runs.
_TYPICAL = (0.15, 0.5)


@dataclass(frozen=True)
class Compressor:
    """One fridge or freezer compressor.

    `runs` has the Unix times `start_s` and `end_s`, `minutes` and `watts`, indexed by wall-clock time. `shares_watts`
    says that another machine has the same watts, so the time between these runs may not be rest.
    """

    runs: pd.DataFrame
    shares_watts: bool

    @property
    def watts(self) -> float:
        """Its median power while it runs."""
        return float(self.runs["watts"].median())

    def daily_minutes(self) -> "pd.Series[float]":
        """The length of an undisturbed run on each date."""
        return _typical_by_day(self.runs["minutes"])

    def daily_share(self) -> "pd.Series[float]":
        """The share of an undisturbed cycle for which it runs, on each date."""
        cycle_s = self.runs["start_s"].diff().shift(-1)
        is_whole = (cycle_s < _MISSED_RUN * cycle_s.quantile(0.25)) & (not self.shares_watts)
        return _typical_by_day((60 * self.runs["minutes"] / cycle_s)[is_whole].clip(upper=1))

    def cycles_like_a_fridge(self) -> bool:
        """Whether it runs by night as by day, and several times on most of the days on which it runs."""
        wall = pd.DatetimeIndex(self.runs.index)
        is_night = (wall.hour >= _NIGHT_HOURS[0]) & (wall.hour < _NIGHT_HOURS[1])
        runs_a_day = wall.normalize().value_counts().median()
        return bool(is_night.mean() >= _LEAST_NIGHT_SHARE and runs_a_day >= _LEAST_RUNS_A_DAY)


def compressor_runs(watts: Floats, period_s: int) -> Ints:
    """Rows in which it draws over half its working power, which leaves out the door light."""
    sample = subsample(watts)
    standby = standby_watts(sample)
    working = sample[sample >= standby + _LEAST_METERED_WATTS]
    if not working.size:
        return np.empty((0, 2), np.int64)
    is_on = watts >= (standby + np.median(working)) / 2
    return find_runs(is_on, _FLICKER_S // period_s, max(_SHORTEST_RUN_S // period_s, 1))


def metered_runs(grid: Recording, watts: Floats, runs: Ints) -> pd.DataFrame:
    """The table of `Compressor.runs` for `compressor_runs` of a submeter. All count as having the same watts."""
    return _run_table(grid, watts, runs, np.full(len(runs), np.nanmedian(watts[runs.sum(axis=1) // 2])))


def mains_runs(grid: Recording, mains: Floats) -> pd.DataFrame:
    """The table of `Compressor.runs` for each rise of a compressor's size in `mains` that a matching fall follows.

    A model's estimate will not do: it repeats the cycle that it learnt, and may follow now one machine, now another.
    """
    grid = grid.with_channels({"mains": grid.without_coarse_rows(mains)})
    grid = grid.coarsened(max(_PULSE_PERIOD_S // grid.period_s, 1))
    # A motor starts with a surge, which would make its rise larger than its fall.
    smooth = pd.Series(grid.mains).ffill().fillna(0).to_numpy(np.float32)
    steps = Steps.of(ndimage.median_filter(smooth, 2 * (_SURGE_S // grid.period_s) + 1), grid.period_s)
    runs = Pulses.find(steps, *_STEP_WATTS, _LONGEST_RUN_S).rows
    # Where two rises claim one fall, two machines overlap and neither can be timed.
    is_clear = np.bincount(runs[:, 1])[runs[:, 1]] == 1
    runs = runs[is_clear & ((runs[:, 1] - runs[:, 0]) * grid.period_s >= _SHORTEST_RUN_S)]
    falls = -steps.sizes[runs[:, 1]].astype(np.float64)
    # A restless load makes steps of every size. A compressor's fall has a steady level on both sides.
    beside = smooth.take(runs[:, 1, None, None] + np.array([[-4, -3, -2], [1, 2, 3]]), mode="clip")
    is_steady = np.ptp(beside, axis=2).max(axis=1) <= _STEADY * falls
    return _run_table(grid, grid.mains, runs[is_steady], falls[is_steady])


def _run_table(grid: Recording, watts: Floats, runs: Ints, run_watts: Doubles) -> pd.DataFrame:
    """Runs that a gap may have cut short are left out."""
    gaps = np.flatnonzero(np.isnan(watts))
    is_cut = np.isnan(watts.take(runs + np.array([-1, 0]), mode="clip")).any(axis=1)
    start_s, end_s = grid.time_of(runs).T
    seen_s = (np.diff(runs) - np.diff(np.searchsorted(gaps, runs))).ravel() * grid.period_s
    table = {"start_s": start_s, "end_s": end_s, "minutes": (end_s - start_s) / 60, "watts": run_watts}
    is_whole: Bools = ~is_cut & (end_s - start_s - seen_s <= _FLICKER_S)
    return pd.DataFrame(table, wall_times(start_s, grid.zone))[is_whole]


def find_compressors(runs: pd.DataFrame) -> list[Compressor]:
    """Group `runs` into machines: by their watts, and then by their lengths where two lengths go on side by side."""
    found = []
    for _, alike in runs.groupby(_modes(runs["watts"], _WATTS_BLUR)):
        modes = _modes(alike["minutes"], _MINUTES_BLUR)
        weeks = pd.crosstab(pd.DatetimeIndex(alike.index).floor("7D"), modes, normalize="columns")
        is_apart = np.minimum(weeks.to_numpy()[:, 1:], weeks.to_numpy()[:, :-1]).sum(axis=0) >= _SIDE_BY_SIDE
        machines = np.r_[0, is_apart.cumsum()][weeks.columns.get_indexer(pd.Index(modes))]
        for _, own in alike.groupby(machines):
            if len(own) >= _LEAST_RUNS:
                is_own = own["minutes"] >= _TOO_SHORT * own["minutes"].quantile(0.25)
                found.append(Compressor(own[is_own], shares_watts=len(own) < 0.75 * len(alike)))
    return found


def _modes(values: "pd.Series[float]", blur: float) -> Ints:
    """The number of the hump that each value lies in, in the histogram of their logarithms."""
    if values.empty:
        return np.zeros(0, np.int64)
    # Importing this takes a fifth of a smart meter's whole report, which has no compressors to tell apart.
    from scipy.signal import find_peaks

    margin = round(4 * blur / _BIN)
    bins = np.rint(np.log(values.to_numpy() / values.min()) / _BIN).astype(np.int64) + margin
    counts = np.bincount(bins, minlength=bins.max() + margin).astype(np.float64)
    density = ndimage.gaussian_filter1d(counts, blur / _BIN)
    # A valley counts if it is under 70% of the peaks beside it. The constant keeps stray values from making peaks.
    valleys, _ = find_peaks(-np.log(density + 0.03 * density.max()), prominence=-np.log(0.7))
    return np.asarray(np.searchsorted(valleys, bins), np.int64)


def _typical_by_day(values: "pd.Series[float]") -> "pd.Series[float]":
    """The mean of each date's `_TYPICAL` values: as robust as a quantile, but not rounded to whole rows."""
    dates = pd.DatetimeIndex(values.index).normalize()
    by_day = values.groupby(dates)
    count = by_day.transform("count")
    place = (by_day.rank(method="first") - 0.5) / count
    is_middle: Bools = (place.between(*_TYPICAL) & (count >= _LEAST_RUNS_A_DAY)).to_numpy()
    return values[is_middle].groupby(dates[is_middle]).mean()
