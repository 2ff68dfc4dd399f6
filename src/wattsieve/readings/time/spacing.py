"""How a meter spaces its rows: evenly, loosely, or only when the value changes."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wattsieve.core.arrays import Bools, Ints
from wattsieve.core.recording import FINE_PERIOD_S
from wattsieve.readings.time.times import DAY_MS, SECOND_MS

Spacings = tuple[Ints, float]

COARSE_MS = FINE_PERIOD_S * SECOND_MS
# Rows meant to be 5 minutes apart are sometimes a little more.
JITTERY_COARSE_MS = COARSE_MS * 21 // 20
_ROUND_PERIODS_S = np.array(
    [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30, 60, 120, 180, 300, 600, 900, 1200, 1800, 3600, 7200, 21600, 43200, 86400]
)
_SAMPLED_ROWS = 50_000
_BLOCK_ROWS = 1 << 16
# This many equal spacings in a row are a slower stretch of readings, not a run of gaps.
_STEADY_ROWS = 6
# The most that rows of one burst lie apart: for meters that report seconds or minutes apart, and for faster ones.
_WITHIN_BURST_MS = (1000, 50)
_LONGEST_BURST_MS = 5000


def as_array(times: Ints | range) -> Ints:
    """Times as an array, expanding a range."""
    return np.arange(times.start, times.stop, times.step, dtype=np.int64) if isinstance(times, range) else times


def sampled_spacings(times: Ints | range, watts: NDArray[Any] | None = None) -> Spacings:
    """A sample of the milliseconds between rows, and how many rows each sampled one stands for.

    Rows that are NaN in `watts` are left out. A burst of rows counts as one.
    """
    count = len(times) - 1
    if isinstance(times, range):
        return np.full(min(count, 1), times.step, dtype=np.int64), count
    rows = np.arange(count) if count <= _SAMPLED_ROWS else _sampled_rows(count)
    rows = rows if watts is None else rows[~np.isnan(watts[rows])]
    return _between_bursts(times[rows + 1] - times[rows]), max(count / _SAMPLED_ROWS, 1)


@lru_cache(maxsize=4)
def _sampled_rows(count: int) -> Ints:
    return np.sort(np.random.default_rng(0).integers(0, count, _SAMPLED_ROWS))


def _between_bursts(spacings: Ints) -> Ints:
    """The spacings from burst to burst if most rows come in short bursts, and otherwise `spacings`.

    Zigbee2MQTT sends a device's whole state for each value that it reports, so one reading makes several rows.
    """
    for within_ms in _WITHIN_BURST_MS:
        waits = spacings[spacings > within_ms]
        if 0 < len(waits) <= len(spacings) / 2:
            burst_ms, wait_ms = (spacings.sum() - waits.sum()) // len(waits), np.median(waits)
            # A few long waits among quick rows are outages.
            is_routine = wait_ms <= JITTERY_COARSE_MS or len(waits) >= _STEADY_ROWS
            stand_apart = wait_ms >= min(4 * burst_ms, 20 * np.median(spacings))
            if is_routine and stand_apart and burst_ms <= _LONGEST_BURST_MS:
                return np.asarray(waits + burst_ms)
    return spacings


def usual_spacing(times: Ints | range) -> int:
    """The median milliseconds between rows or bursts of rows, or 0 for a single row."""
    spacings = sampled_spacings(times)[0]
    middle = (len(spacings) - 1) // 2
    return int(np.partition(spacings, middle)[middle]) if len(spacings) else 0


def rows_before_waits(times: Ints, longer_than_ms: int) -> Ints:
    """The indices of the rows whose next row comes more than `longer_than_ms` later.

    It works a block at a time, so that a long file's spacings are never all in memory.
    """
    found = [
        first + np.flatnonzero(np.diff(times[first : first + _BLOCK_ROWS + 1]) > longer_than_ms)
        for first in range(0, len(times), _BLOCK_ROWS)
    ]
    return np.concatenate(found)


def slower_stretches(rows: Ints, spacings: Ints) -> Bools:
    """Which of `rows`, each followed by a long spacing, are a stretch of slower readings and not gaps.

    That takes an unbroken run of spacings that are equal to within a tenth, as calendar months are.
    """
    continues = (np.diff(rows) == 1) & (np.abs(np.diff(spacings)) <= 0.11 * spacings[1:])
    runs = np.concatenate([[0], np.cumsum(~continues)])[: len(rows)]
    return np.asarray(np.bincount(runs)[runs] >= _STEADY_ROWS)


def regular_grid(times: Ints) -> range | None:
    """The even grid of whole seconds that all the times lie on, if rows are only missing from it."""
    step = usual_spacing(times)
    if step == 0 or step % SECOND_MS or times[0] % SECOND_MS:
        return None
    if (sampled_spacings(times)[0] % step).any():
        return None
    late = rows_before_waits(times, step)
    spacings = times[late + 1] - times[late]
    # Any spacing under the step would leave the span short of this.
    if (spacings % step).any() or times[-1] - times[0] != spacings.sum() + step * (len(times) - 1 - len(late)):
        return None
    if slower_stretches(late, spacings).any():
        return None
    return range(int(times[0]), int(times[-1]) + step, step)


def logs_changes(times: Ints, columns: Sequence[NDArray[Any]]) -> bool:
    """Whether rows were written only on a change: hardly any repeats the one before, and many come late."""
    spacings, step = sampled_spacings(times)[0], usual_spacing(times)
    late = np.count_nonzero(spacings > 1.5 * step)
    if late < max(0.1 * len(spacings), 1 if (spacings % max(step, 1)).any() else 5):
        return False
    rows = rows_before_waits(times, step * 3 // 2)
    late_share = late / len(spacings) - slower_stretches(rows, times[rows + 1] - times[rows]).sum() / (len(times) - 1)
    repeats = np.all([values[1:] == values[:-1] for values in columns], axis=0)
    if late_share < 0.1 or repeats.mean() > 0.01:
        return False
    # A noisy, regular log with lost rows has no repeats either, so also require quantised values or irregular times.
    changes = np.abs(np.diff(columns[0][:_SAMPLED_ROWS]))
    smallest = np.fmin.reduce(changes[changes > 0], initial=np.inf)
    is_stepped = np.mean(changes < 1.5 * smallest) > 0.03
    # Outages are left out, since they happen in both kinds of log.
    waits = spacings[spacings <= max(DAY_MS, 20 * step)]
    return bool(is_stepped or (spacings % step).any() or waits.mean() > 2 * step)


def typical_spacing(samples: Sequence[Spacings], enough_fine_ms: float) -> int:
    """The spacing that a grid for these meters should follow, in milliseconds.

    That is the median, unless its rows cover little of the time: a burst of quick rows does not make slow data fast.
    Fine rows that cover `enough_fine_ms` are preferred to any length of coarse ones, because only they can be split.
    """
    spacings = np.concatenate([spacing for spacing, _ in samples])
    if len(spacings) == 0:
        return 0
    order = np.argsort(spacings)
    spacings, rows = spacings[order], np.concatenate([np.full(len(s), weight) for s, weight in samples])[order]
    # A long gap is not time that slow rows cover.
    covered = rows * np.minimum(spacings, max(20 * spacings[len(spacings) // 2], 12 * COARSE_MS))
    is_fine = spacings <= JITTERY_COARSE_MS
    kept = is_fine if covered[is_fine].sum() >= min(enough_fine_ms, 0.1 * covered.sum()) else ~is_fine
    spacings, rows, covered = spacings[kept], np.cumsum(rows[kept]), np.cumsum(covered[kept])
    return int(spacings[max(np.searchsorted(rows, rows[-1] / 2), np.searchsorted(covered, covered[-1] / 10))])


def round_period_s(spacing_ms: int) -> int:
    """The common meter period, in seconds, that is nearest to `spacing_ms` by ratio."""
    return int(_ROUND_PERIODS_S[np.abs(np.log(_ROUND_PERIODS_S * SECOND_MS / spacing_ms)).argmin()])
