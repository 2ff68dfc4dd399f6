"""Live readings as a recording, and the energy in a span of its split."""

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Doubles, Ints
from wattsieve.core.recording import Recording
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording


def milliseconds(times_s: Doubles) -> Ints:
    """Unix times in whole milliseconds."""
    return np.asarray(np.rint(times_s * 1000), np.int64)


def on_grid(times_s: Doubles, watts: Doubles, period_s: int | None = None) -> Recording:
    """The readings through the same reader as files, so that both have the same grid and the same gaps."""
    times = pd.DatetimeIndex(milliseconds(times_s).view("datetime64[ms]"), tz="UTC")
    # Stated, so that no window is reversed or questioned on its own evidence.
    options = ReadOptions(unit="W", period=period_s, plan={"series": [{"column": "mains", "sign": 1}]})
    return read_recording(pd.Series(watts, times), options)


def kwh_between(split: Recording | None, start_s: float, end_s: float) -> dict[str, float]:
    """Each part's kWh between two Unix times. Rows are prorated, so none counts twice if the grid changes."""
    if split is None:
        return {}
    seconds = np.clip(split.seconds + split.period_s, start_s, end_s) - np.clip(split.seconds, start_s, end_s)
    parts = {name: watts for name, watts in split.channels.items() if name != "mains"}
    return {name: float(np.nansum(watts * seconds)) / 3.6e6 for name, watts in parts.items()}
