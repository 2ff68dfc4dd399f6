"""Steps in the mains, and the pulses that a rise and a matching fall make."""

import numpy as np

from wattsieve.core.arrays import Int32s, Ints
from wattsieve.core.kernels import exact_kernel

# A fall matches a rise when their sizes differ by at most this share of the rise, after a few watts of noise.
_TOLERANCE = 0.3
_NOISE_WATTS = 4.0
# What a later fall must gain in fit, for each matching fall that it passes over.
_PASSING_COST = 0.06


@exact_kernel
def step_sizes(watts: Int32s) -> Int32s:
    """The signed size of the step into each row, or 0.

    Averaging smears a step over neighbouring rows, so the steepest row takes its neighbours' changes of the same sign.
    """
    length = len(watts)
    sizes = np.zeros(length, np.int32)
    for row in range(1, length):
        change = watts[row] - watts[row - 1]
        sign = 1 if change > 0 else -1
        earlier = max(sign * (watts[row - 1] - watts[max(row - 2, 0)]), 0)
        later = max(sign * (watts[min(row + 1, length - 1)] - watts[row]), 0)
        if sign * change > earlier and sign * change >= later:
            sizes[row] = change + sign * (earlier + later)
    return sizes


@exact_kernel
def pair_steps(sizes: Int32s, excess: Int32s, least: int, most: int, longest: int) -> Ints:
    """Pulses × (row of the rise, row of the fall), for rises of `least` to `most` watts, in order of the rise.

    Each rise picks its own best fall within `longest` rows, and before `excess` drops too low to hold the pulse.
    Rises do not compete for falls, which would let one choice travel without limit.
    """
    rises = np.flatnonzero((sizes >= least) & (sizes < most))
    pulses = np.empty((len(rises), 2), np.int64)
    count = 0
    for number in range(len(rises)):
        start = int(rises[number])
        rise = float(sizes[start])
        best, best_cost, passed = -1, _TOLERANCE, 0.0
        for row in range(start + 1, min(start + longest, len(sizes))):
            if sizes[row] < 0:
                mismatch = max(abs(rise + sizes[row]) - _NOISE_WATTS, 0.0) / rise
                if mismatch + passed < best_cost:
                    best, best_cost = row, mismatch + passed
                if mismatch < _TOLERANCE:
                    passed += _PASSING_COST
            if excess[row] < 0.6 * rise or passed >= best_cost:
                break
        if best >= 0:
            pulses[count, 0], pulses[count, 1] = start, best
            count += 1
    return pulses[:count]


@exact_kernel
def covering(pulses: Ints, order: Ints, margin: int, length: int) -> Ints:
    """The pulse over each row, or -1. Of several, the last in `order` wins. `margin` rows beside a pulse count too."""
    owners = np.full(length, -1, np.int64)
    for reach in (margin, 0):
        for pulse in order:
            for row in range(max(pulses[pulse, 0] - reach, 0), min(pulses[pulse, 1] + reach, length)):
                owners[row] = pulse
    return owners
