"""What the network reads of each minute. Stored networks depend on every number here, and on `Habits`."""

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.engines.network.habits import Habits
from wattsieve.engines.network.minutes import PULSE_MINUTES, Minutes
from wattsieve.signal import windows
from wattsieve.signal.steps import step_sizes

INPUTS = 80
REACH_MINUTES = PULSE_MINUTES[-1] + windows.GAP_REACH_S // 60 + 4


def network_inputs(minutes: Minutes, habits: Habits, season: Floats, rows: slice = slice(None)) -> Floats:
    """The `rows` of the minutes × `INPUTS`, each of about unit size. `season` is `seasons.warmth` in those rows."""
    watts, within = minutes.watts, minutes.within
    steps, change = step_sizes(watts), watts - windows.shifted(watts, -1)
    pulses, dips = minutes.pulses, [windows.closing(watts, width) - watts for width in (7, 31)]
    heights, lengths, mismatches = minutes.matched
    spanning = watts, steps, change, *pulses, *dips, *within, *heights, *(10 * lengths), *mismatches
    compressed = np.array([one[rows] for one in spanning], np.float32)
    linear = np.array([one[rows] for one in (watts, steps, change, within[0], *pulses[1::2])], np.float32)
    # Waves in a step's logarithm let the first layer tell apart steps that differ by a few per cent.
    size, is_step = np.log(np.abs(linear[1]) + 1), np.abs(linear[1]) > 30
    waves = [wave(size * turns) * is_step for turns in (4, 13) for wave in (np.sin, np.cos)]
    period = np.full(len(size), np.log(minutes.period_s / 60) / 2, np.float32)
    general = np.array([minutes.is_known[rows], period, np.broadcast_to(season, len(size)), *waves], np.float32)
    recurring = habits.at(steps[rows], heights[:, rows], minutes.numbers[rows])
    table = np.vstack([np.arcsinh(compressed / 20) / 3, np.clip(linear / 2000, -15, 15), general, *recurring])
    return np.ascontiguousarray(table.T)
