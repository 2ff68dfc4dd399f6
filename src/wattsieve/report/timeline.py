"""The timeline's readings, packed small enough to live inside the page."""

import base64
import itertools
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from wattsieve.insights.clock import wall_times
from wattsieve.insights.parts import Parts
from wattsieve.readings.recording import Recording
from wattsieve.runtime.arrays import Floats
from wattsieve.runtime.threads import parallel_map

# These keep the page small enough to mail, and a phone quick.
_MOST_BYTES, _MOST_VALUES = 3_000_000, 6_500_000
_ROUND_PERIODS_S = (2, 5, 10, 30, 60, 120, 300, 600, 1800)
_GAP = 0xFFFF


def pack_timeline(parts: Parts, names: Sequence[str]) -> dict[str, Any]:
    """The home's use, then `names`, at the finest period that fits. `timeline.js` unpacks it."""
    layers = [parts.used, *(parts.watts[name] for name in names)]
    full = parts.recording.with_channels({str(position): watts for position, watts in enumerate(layers)})
    rounder = sorted({max(round(period_s / full.period_s), 1) for period_s in (0, *_ROUND_PERIODS_S)})
    for factor in itertools.chain(rounder, (rounder[-1] << power for power in itertools.count(1))):
        if len(full) * len(full.channels) > _MOST_VALUES * factor:
            continue
        grid = full.coarsened(factor)
        packed = parallel_map(_pack, grid.channels.values())
        if sum(len(channel["bytes"]) for channel in packed) <= _MOST_BYTES * 4 / 3:
            break
    return {"start": int(grid.start_s), "period": int(grid.period_s), "channels": packed, "offsets": _offsets(grid)}


def _pack(watts: Floats) -> dict[str, Any]:
    """16-bit steps from row to row, low bytes then high bytes, deflated."""
    scale = max(float(np.fmax.reduce(watts, initial=0)) / (_GAP - 1), 1.0)
    levels = np.where(np.isnan(watts), _GAP, np.rint(np.maximum(watts, 0) / scale)).astype("<u2")
    steps = np.diff(levels, prepend=np.zeros(1, "<u2"))
    planes = steps.view(np.uint8).reshape(-1, 2).T.tobytes()
    return {"scale": scale, "bytes": base64.b64encode(zlib.compress(planes, 3)).decode()}


def _offsets(grid: Recording) -> list[list[int]]:
    """Each Unix time from which the home's clock has a new offset, and that offset in seconds."""
    seconds = np.arange(grid.start_s // 900 * 900, grid.end_s + 900, 900, dtype=np.int64)
    offsets = wall_times(seconds, grid.zone).to_numpy("datetime64[s]").view(np.int64) - seconds
    changes = np.flatnonzero(np.r_[True, np.diff(offsets) != 0])
    return [[int(seconds[row]), int(offsets[row])] for row in changes]
