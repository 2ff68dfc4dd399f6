"""Separate a labelled home into each appliance's runs and the background load."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wattsieve.appliances.thresholds import learn_threshold, standby_watts
from wattsieve.core.arrays import Bools, Floats, Ints
from wattsieve.core.recording import Recording
from wattsieve.signal.runs import find_runs
from wattsieve.training.remix.footprints import footprints

_LONGEST_PAUSE_S = 600
_HOLD_S = 120


@dataclass(frozen=True)
class ApplianceTraces:
    """One appliance, over the rows where it is known.

    `traces` is (1 + inputs) × rows: its submeter's watts above `standby`, then its footprint in each input. `runs` is
    runs × (first, end), in those rows.
    """

    traces: Floats
    standby: float
    runs: Ints


@dataclass(frozen=True)
class SeparatedHome:
    """A home as its appliances and its background load, with the gaps cut out.

    `background` is `inputs` × rows. In the rows where an appliance is `unknown`, the background may still hold it.
    """

    period_s: int
    inputs: Sequence[str]
    background: Floats
    appliances: Mapping[str, ApplianceTraces]
    unknown: Mapping[str, Bools]


def _rows_kept(has_reading: Bools, period_s: int) -> Ints:
    """The rows to use. Long gaps are cut. A short one repeats the last reading, or it would shorten its run."""
    rows = np.arange(len(has_reading))
    last_read = np.maximum.accumulate(np.where(has_reading, rows, -1))
    return np.asarray(last_read[(last_read >= 0) & ((rows - last_read) * period_s <= _HOLD_S)])


def separate_home(home: Recording, appliances: Sequence[str], inputs: Sequence[str] = ("mains",)) -> SeparatedHome:
    """Separate those of `appliances` that the home has. `inputs` starts with the mains."""
    readings = np.array([home.consumption, *(home.channels[name] for name in inputs[1:])])
    rows = _rows_kept(~np.isnan(readings[0]), home.period_s)
    readings = np.nan_to_num(readings[:, rows])
    names = [name for name in appliances if name in home.channels]
    labels = np.array([home.channels[name][rows] for name in names])
    standby = np.array([standby_watts(watts) for watts in labels], np.float32)
    above = np.clip(np.nan_to_num(labels - standby[:, None]), 0, max(readings[0].max(), 1))
    separated = [footprints(reading, above, home.period_s, row == 0) for row, reading in enumerate(readings)]
    background = np.array([background for _, background in separated])
    background[0] = np.maximum(background[0], np.quantile(background[0], 0.005))
    separate = {}
    for number, name in enumerate(names):
        known = ~np.isnan(labels[number])
        watts = labels[number, known]
        runs = find_runs(watts >= learn_threshold(watts), longest_pause=_LONGEST_PAUSE_S // home.period_s)
        traces = np.array([above[number, known], *(prints[number, known] for prints, _ in separated)])
        # Two rows on each side carry the lag of the footprint.
        separate[name] = ApplianceTraces(
            traces, float(standby[number]), np.clip(runs + np.array([-2, 2]), 0, len(watts))
        )
    return SeparatedHome(home.period_s, inputs, background, separate, dict(zip(names, np.isnan(labels), strict=True)))
