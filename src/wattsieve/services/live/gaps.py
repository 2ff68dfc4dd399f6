"""Counts and logs gaps in the live readings, whose energy is missing from the totals."""

import logging
from datetime import timedelta

import numpy as np

from wattsieve.core.clock import iso_time
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.services.live.state import State

# Apart from the first, shorter gaps are counted but not logged, so that a lossy meter cannot fill the log.
_LOGGED_S = 60
_log = logging.getLogger(__name__)


def count_gaps(recording: Recording, state: State) -> None:
    """Add the gaps that a reading has closed since the last call to the state's counts. Its next write stores them."""
    starts = recording.seconds[~np.isnan(recording.mains)]
    if not len(starts):
        return
    ends = starts + recording.period_s
    counted_s = state.gaps_until_s or starts[0]
    lengths = starts - np.append(counted_s, ends[:-1])
    rows = np.flatnonzero((lengths > 0) & (starts > counted_s))
    state.gaps_until_s = float(max(counted_s, ends[-1]))
    if not len(rows):
        return
    total_s, longest = int(lengths[rows].sum()), rows[lengths[rows].argmax()]
    if total_s >= _LOGGED_S or not state.counts["gaps"]:
        length, total = timedelta(seconds=int(lengths[longest])), timedelta(seconds=total_s)
        among = Message("longest_of_gaps", count=len(rows), total=total) if len(rows) > 1 else ""
        _log.warning(Message("live_gap", length=length, end=iso_time(starts[longest]), among=among))
    state.counts.update(gaps=len(rows), gap_s=total_s)
