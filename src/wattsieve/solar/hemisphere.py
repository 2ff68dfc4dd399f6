"""Which hemisphere an array is in, from the season in which it generates most."""

import numpy as np
import pandas as pd

from wattsieve.core.recording import DAY_S, Recording

# The months around each solstice, and the days that each must have.
_JUNE, _DECEMBER, _LEAST_DAYS = (5, 6, 7), (11, 12, 1), 21
# Clear days are compared, because a monsoon darkens the summer. In the tropics they differ by less than this.
_CLEAR, _LEAST_RATIO = 0.9, 1.1
_MID_LATITUDE = 40.0


def latitude_by_season(recording: Recording) -> float | None:
    """A middle latitude, north or south, if the `solar` channel shows a clear summer and winter. Otherwise None."""
    if "solar" not in recording.channels or recording.end_s - recording.start_s < 90 * DAY_S:
        return None
    days = recording.only(["solar"]).coarsened(max(DAY_S // recording.period_s, 1))
    watts = pd.Series(days.channels["solar"], days.index.month).dropna()
    june, december = (watts[watts.index.isin(months) & (watts > 0)] for months in (_JUNE, _DECEMBER))
    if min(len(june), len(december)) < _LEAST_DAYS:
        return None
    ratio = june.quantile(_CLEAR) / december.quantile(_CLEAR)
    return float(np.sign(ratio - 1) * _MID_LATITUDE) if max(ratio, 1 / ratio) >= _LEAST_RATIO else None
