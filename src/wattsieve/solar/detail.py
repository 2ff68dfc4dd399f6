"""From the generation in each slot to that in each of a recording's own rows."""

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from wattsieve.core.arrays import Doubles, Floats
from wattsieve.core.recording import FINE_PERIOD_S, Recording
from wattsieve.readings.summary import blocks
from wattsieve.solar.days import middles
from wattsieve.solar.scene import Scene

# The edge of a cloud can add a fifth to the light of a clear sky.
_BRIGHTEST = 1.2
# An appliance's step takes a row or two, so it cannot move the median of this many changes.
_RAMP_ROWS = 7


def cloud_ripple(net: Floats, slot_rows: int, ramp_ratio: float) -> Doubles:
    """The watts that passing clouds add to the generation, about its mean over `slot_rows`.

    Clouds move the meter in ramps, and appliances in steps. So a change counts as a cloud's, up to `ramp_ratio` times
    the median of the changes around it.
    """
    changes = np.nan_to_num(-np.diff(net.astype(float), prepend=np.nan))
    most = ramp_ratio * median_filter(np.abs(changes), _RAMP_ROWS, mode="nearest")
    ramps = np.cumsum(np.clip(changes, -most, most))
    return np.asarray(ramps - uniform_filter1d(ramps, slot_rows | 1, mode="nearest"))


def row_watts(recording: Recording, scene: Scene, slot_watts: Doubles, ramp_ratio: float) -> Floats:
    """The generation in each row that has a reading. It covers the export, and leaves the home its base load."""
    times, slot_rows = scene.days.middles.ravel(), round(scene.days.slot_s / recording.period_s)
    known = ~np.isnan(scene.days.net).ravel()
    tables = slot_watts, np.where(slot_watts > 0, _BRIGHTEST * scene.unit, 0), scene.base + 0 * slot_watts
    by_slot = [np.nan_to_num(one.ravel()[known]) for one in tables]

    def within(block: Recording) -> Floats:
        at, net = middles(block), block.net_use
        mean, most, base = (np.interp(at, times[known], one) for one in by_slot)
        if recording.period_s <= FINE_PERIOD_S:
            ripple = cloud_ripple(block.without_coarse_rows(net), slot_rows, ramp_ratio)
            # The sun can go in by no more than it shines, and the ripple must not change the mean.
            mean += np.clip(ripple, -mean, mean)
        watts = np.clip(base - net, mean, np.maximum(most, mean))
        return np.asarray(np.maximum(watts, block.unrecorded_surplus), np.float32)

    return np.concatenate([within(block) for block in blocks(recording)])
