"""Counts and logs the time that has no readings, and so no energy."""

import logging
from datetime import UTC, datetime, timedelta

import numpy as np

from wattsieve.core.recording import Recording
from wattsieve.services.live.state import State

# Shorter gaps are only counted, but for the first, so that a lossy meter cannot fill the log.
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
        _log.warning(
            "A gap of %s has no readings, up to %s%s. That energy is in no total. If wattsieve was down then, the "
            "broker did not keep them all: Mosquitto needs a higher max_queued_messages, and QoS 1 or "
            "queue_qos0_messages.",
            timedelta(seconds=int(lengths[longest])),
            datetime.fromtimestamp(starts[longest], UTC).isoformat(),
            f" (the longest of {len(rows)}, {timedelta(seconds=total_s)} in all)" if len(rows) > 1 else "",
        )
    state.counts.update(gaps=len(rows), gap_s=total_s)
