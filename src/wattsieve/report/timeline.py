"""The timeline's readings, packed small enough to live inside the page."""

import base64
import itertools
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from wattsieve.core.arrays import Floats, Ints
from wattsieve.core.clock import HOUR_S, wall_times
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.core.threads import parallel_map
from wattsieve.insights.usage.parts import Parts
from wattsieve.insights.usage.spans import slow_readings
from wattsieve.signal.windows import rows_in

# These keep the page small enough to mail, and a phone quick.
_MOST_BYTES, _MOST_VALUES = 3_000_000, 6_500_000
_ROUND_PERIODS_S = (2, 5, 10, 30, 60, 120, 300, 600, 1800)
_GAP = 0xFFFF


def pack_timeline(parts: Parts, names: Sequence[str], spans_s: Ints) -> dict[str, Any]:
    """The home's use, then `names`, at the finest period that fits. `readings.js` unpacks it.

    The rows of `spans_s` follow one another. `spans` gives each one's start in Unix time, first row and length.
    """
    full = parts.recording
    # A row of a whole day may begin an hour before its local day does.
    rows_s = spans_s - HOUR_S * (full.period_s % DAY_S == 0)
    rounder = sorted({rows_in(period_s, full.period_s) for period_s in (0, *_ROUND_PERIODS_S)})
    for factor in itertools.chain(rounder, (rounder[-1] << power for power in itertools.count(1))):
        if np.diff(spans_s).sum() / full.period_s * (1 + len(names)) > _MOST_VALUES * factor:
            continue
        layers = itertools.chain([parts.used], (parts.watts[name] for name in names))
        pieces = [[_unbroken(full, layer, span_s, factor) for span_s in rows_s.tolist()] for layer in layers]
        packed = parallel_map(_pack, (np.hstack([watts for _, watts in layer]) for layer in pieces))
        if sum(len(channel["bytes"]) for channel in packed) <= _MOST_BYTES * 4 / 3:
            break
    starts_s, lengths = [start_s for start_s, _ in pieces[0]], [len(watts) for _, watts in pieces[0]]
    firsts = itertools.accumulate(lengths, initial=0)
    return {
        "period": int(full.period_s * factor),
        "spans": [list(span) for span in zip(starts_s, firsts, lengths, strict=False)],
        "channels": packed,
        "slow": _slow_spans(parts.recording, full.period_s * factor),
        "offsets": _offsets(spans_s, full.zone),
    }


def _unbroken(grid: Recording, layer: Floats, span_s: list[int], factor: int) -> tuple[int, Floats]:
    """The start, and the means over `factor` rows in a span, with empty rows for the time that is skipped."""
    recording = grid.with_channels({"mains": layer}).between(*span_s)
    segments = [segment.coarsened(factor) for segment in recording.segments()]
    start_s, period_s = segments[0].start_s, segments[0].period_s
    watts = np.full((segments[-1].end_s - start_s) // period_s, np.nan, np.float32)
    for segment in segments:
        first = (segment.start_s - start_s) // period_s
        watts[first : first + len(segment)] = segment.mains
    return int(start_s), watts


def _pack(watts: Floats) -> dict[str, Any]:
    """16-bit steps from row to row, low bytes then high bytes, deflated."""
    scale = max(float(np.fmax.reduce(watts, initial=0)) / (_GAP - 1), 1.0)
    levels = np.where(np.isnan(watts), _GAP, np.rint(np.maximum(watts, 0) / scale)).astype("<u2")
    steps = np.diff(levels, prepend=np.zeros(1, "<u2"))
    planes = steps.view(np.uint8).reshape(-1, 2).T.tobytes()
    return {"scale": scale, "bytes": base64.b64encode(zlib.compress(planes, 3)).decode()}


def _slow_spans(recording: Recording, period_s: int) -> list[list[int]]:
    """The start, end and reading length of each stretch of equally long readings that fill more than one row."""
    spans: list[list[int]] = []
    for start_s, end_s in slow_readings(recording).tolist():
        if spans and spans[-1][1:] == [start_s, end_s - start_s]:
            spans[-1][1] = end_s
        elif end_s - start_s > period_s:
            spans.append([start_s, end_s, end_s - start_s])
    return spans


def _offsets(spans_s: Ints, zone: str) -> list[list[int]]:
    """Each Unix time from which the home's clock has a new offset, and that offset in seconds."""
    seconds = np.concatenate([np.arange(start_s // 900 * 900, end_s + 900, 900) for start_s, end_s in spans_s])
    offsets = wall_times(seconds, zone).to_numpy("datetime64[s]").view(np.int64) - seconds
    changes = np.flatnonzero(np.r_[True, np.diff(offsets) != 0])
    return [[int(seconds[row]), int(offsets[row])] for row in changes]
