"""What readings of any resolution can tell: totals, always-on load and the daily profile."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Doubles, Floats, true_runs
from wattsieve.core.clock import local_times
from wattsieve.core.recording import DAY_S, FINE_PERIOD_S, Recording
from wattsieve.readings.series.filling import step_starts

_HOUR_S = 3_600
_SLOT_S = 900
_BLOCK_ROWS = 1 << 20
_NIGHT_ENDS_HOUR = 5
# A few hours may hold no quiet one.
LEAST_DAYS_FOR_ALWAYS_ON = 0.5
# No home draws 0 W. If its meter says so for this share of the time, on so many days and mostly by day, solar is why.
_LEAST_AT_ZERO, _LEAST_SUNNY_DAYS = 0.02, 3
_DAYLIGHT_HOURS, _LEAST_BY_DAY = range(6, 21), 0.9
# A few hourly means in a row may be equal by chance.
_LONGEST_STEP_S = 3 * _HOUR_S
# A window air conditioner, the smallest machine that smart-meter readings are searched for.
_SMALLEST_MACHINE_W = 500


def blocks(recording: Recording) -> Iterator[Recording]:
    """Views of about a million rows, which keep the work on a long recording small."""
    return (recording.rows(first, first + _BLOCK_ROWS) for first in range(0, len(recording), _BLOCK_ROWS))


def used_watts(recording: Recording) -> Floats:
    """The home's consumption, or its import where there is no record of generation or a battery."""
    return np.maximum(recording.net_use, 0) if recording.has_own_supply else recording.imported


def coverage(recording: Recording, channel: str) -> float:
    """The share of rows in which a channel has a reading. Skipped spans do not count."""
    gaps = sum(np.count_nonzero(np.isnan(block.channels[channel])) for block in blocks(recording))
    return (len(recording) - int(gaps)) / (len(recording) - len(recording.skips))


def _slots(recording: Recording) -> "pd.Series[float]":
    """Mean `used_watts` over about each quarter of an hour that has readings, by local time."""
    factor = max(_SLOT_S // recording.period_s, 1)
    means = [block.with_channels({"used": used_watts(block)}).coarsened(factor) for block in blocks(recording)]
    watts = pd.concat([pd.Series(mean.channels["used"], mean.index, np.float64) for mean in means]).dropna()
    return watts.tz_convert(recording.zone).tz_localize(None)


def coarse_rounding_watts(recording: Recording) -> float:
    """The step in which a smart meter's readings move, as with whole kWh, if it is as large as a machine. Else 0."""
    if recording.period_s <= FINE_PERIOD_S:
        return 0.0
    watts = recording.mains[np.abs(recording.mains) >= 1]
    moves = np.rint(np.abs(np.diff(recording.mains)))
    sizes, counts = np.unique(moves[moves > 0], return_counts=True)
    if not len(sizes) or (step := float(sizes[counts.argmax()])) < _SMALLEST_MACHINE_W:
        return 0.0
    # Only some rows need be multiples: estimated solar is added to the day's, and a gap's energy is spread over it.
    return step if np.count_nonzero(np.abs(watts - step * np.rint(watts / step)) < 1) > len(watts) / 10 else 0.0


def always_on_watts(recording: Recording) -> float | None:
    """What the home draws when nothing else runs: the median over days of each day's quietest quarter of an hour.

    None if rows are longer than an hour, or coarsely rounded. Where solar hides some use, only the hours before dawn
    count.
    """
    if recording.period_s > _HOUR_S or coarse_rounding_watts(recording):
        return None
    if recording.coarse_spans and not recording.coarse_rows.all():
        # An hour's mean hides the quiet minutes in it.
        recording = recording.with_channels(
            {**recording.channels, "mains": recording.without_coarse_rows(recording.mains)}
        )
    watts = _slots(recording)
    if not recording.shows_all_use and any((block.unrecorded_surplus > 0).any() for block in blocks(recording)):
        watts = watts[pd.DatetimeIndex(watts.index).hour < _NIGHT_ENDS_HOUR]
    if watts.empty:
        return None
    days = watts.groupby(watts.index.to_numpy("datetime64[s]").astype(np.int64) // DAY_S).agg(["min", "count"])
    # A day with few readings may have missed its quiet hours.
    return float(days.loc[days["count"] >= days["count"].max() / 2, "min"].median())


def share_hidden_at_zero(recording: Recording) -> float:
    """The share of the time at 0 W, if that comes back by day as it does on a meter that cannot run backwards; or 0."""
    if recording.has_own_supply or "mains" not in recording.channels or recording.period_s > _HOUR_S:
        return 0.0
    is_zero, known = recording.mains == 0, np.count_nonzero(~np.isnan(recording.mains))
    if np.count_nonzero(is_zero) <= _LEAST_AT_ZERO * known or (recording.exported > 0).any():
        return 0.0
    times = local_times(recording.time_of(np.flatnonzero(is_zero)), recording.zone)
    is_by_day = np.isin(times.hour, _DAYLIGHT_HOURS).mean() >= _LEAST_BY_DAY
    is_sun = is_by_day and times.normalize().nunique() >= _LEAST_SUNNY_DAYS and not coarse_rounding_watts(recording)
    return len(times) / int(known) if is_sun else 0.0


def long_step_spans(recording: Recording) -> tuple[tuple[int, int], ...]:
    """The `coarse_spans`, or parts of them, in which the mains is a mean over more than three hours."""
    if not recording.coarse_spans or not len(rows := np.flatnonzero(recording.coarse_rows)):
        return ()
    is_long = np.zeros(len(recording), bool)
    lengths = np.diff(step_starts(rows, recording.mains[rows]), append=len(rows))
    is_long[rows] = np.repeat(lengths * recording.period_s > _LONGEST_STEP_S, lengths)
    return tuple((start, end) for start, end in recording.time_of(true_runs(is_long)).tolist())


def _without_long_steps(recording: Recording) -> Recording:
    """The recording with gaps where the mains is a mean over so long that it shows no time of day."""
    if not (spans := long_step_spans(recording)):
        return recording
    mains = replace(recording, coarse_spans=spans).without_coarse_rows(recording.mains)
    return recording.with_channels({**recording.channels, "mains": mains})


def daily_profile(recording: Recording) -> Doubles | None:
    """Mean `used_watts` in each of the 24 local hours, NaN for one never seen. None if rows are longer than an hour."""
    if recording.period_s > _HOUR_S:
        return None
    watts = _slots(_without_long_steps(recording))
    return np.asarray(watts.groupby(pd.DatetimeIndex(watts.index).hour).mean().reindex(range(24)), np.float64)
