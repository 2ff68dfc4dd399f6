"""The way in: paths or a pandas table, to a Recording."""

import os
from collections.abc import Sequence

import numpy as np
import pandas as pd

from wattsieve.readings.options import ReadOptions
from wattsieve.readings.recording import Recording

FilePath = str | os.PathLike[str]
Source = FilePath | Sequence[FilePath] | pd.DataFrame | pd.Series | Recording


def read_recording(source: Source, options: ReadOptions | None = None) -> Recording:
    """Read one home. Several files are merged by time."""
    if isinstance(source, Recording):
        return source
    if isinstance(source, pd.Series):
        frame = source.to_frame("mains")
    elif isinstance(source, pd.DataFrame):
        frame = source
    else:
        paths = [source] if isinstance(source, str | os.PathLike) else source
        frame = pd.concat(pd.read_parquet(p) if str(p).endswith(".parquet") else pd.read_csv(p) for p in paths)
    if "time" in frame:
        frame = frame.set_index("time")
    seconds = pd.to_datetime(frame.index, utc=True).as_unit("s").astype("int64").to_numpy()
    period_s = int(np.median(np.diff(seconds)))
    rows = (seconds - seconds[0]) // period_s
    channels = {name: np.full(rows[-1] + 1, np.nan, np.float32) for name in frame.columns}
    for name, watts in channels.items():
        watts[rows] = frame[name]
    return Recording(int(seconds[0]), period_s, channels)
