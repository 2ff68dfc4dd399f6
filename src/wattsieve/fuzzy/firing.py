"""Eq. 1 on a tile: few enough rows to stay in the processor's cache, with every inner loop running along them."""

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.core.kernels import exact_kernel
from wattsieve.fuzzy.arithmetic import ROOT_LOG2_E, multiply_add, power_of_two

TILE_ROWS = 256
FARTHEST = np.float32(1e37)


@exact_kernel
def fill_tile(inputs: Floats, start: int, end: int, tile: Floats) -> int:
    """Copy a tile's worth of rows from `start`, stopping before `end`. Returns their count."""
    count = min(TILE_ROWS, end - start)
    for line in range(inputs.shape[0]):
        source = inputs[line, start:]
        for row in range(count):
            tile[line, row] = source[row]
    return count


@exact_kernel
def fire(centres: Floats, widths: Floats, tile: Floats, count: int, strengths: Floats) -> None:
    """Fill `strengths` with each rule's normalised firing on the first `count` rows. Its last line is scratch."""
    rules, inputs = centres.shape
    spare = strengths[rules]
    for row in range(count):
        spare[row] = FARTHEST
    for rule in range(rules):
        distance = strengths[rule]
        for row in range(count):
            distance[row] = 0
        # Two inputs a pass halve the stores. An odd input out is paired with itself, at no weight.
        for first in range(0, inputs, 2):
            second = min(first + 1, inputs - 1)
            centre, scale = centres[rule, first], ROOT_LOG2_E / widths[rule, first]
            next_centre = centres[rule, second]
            next_scale = ROOT_LOG2_E / widths[rule, second] if second > first else np.float32(0)
            for row in range(count):
                one = (tile[first, row] - centre) * scale
                two = (tile[second, row] - next_centre) * next_scale
                distance[row] = multiply_add(two, two, multiply_add(one, one, distance[row]))
        for row in range(count):
            spare[row] = distance[row] if distance[row] < spare[row] else spare[row]
    # Measured from the nearest rule, which then fires at 1, the total cannot underflow.
    for rule in range(rules):
        for row in range(count):
            strengths[rule, row] = power_of_two(spare[row] - strengths[rule, row])
    for row in range(count):
        spare[row] = 0
    for rule in range(rules):
        for row in range(count):
            spare[row] += strengths[rule, row]
    for row in range(count):
        spare[row] = np.float32(1) / spare[row]
    for rule in range(rules):
        for row in range(count):
            strengths[rule, row] *= spare[row]


@exact_kernel
def blend(consequents: Floats, strengths: Floats, count: int, outputs: Floats) -> None:
    """Fill `outputs` with the consequents' average under `strengths`."""
    for output in range(consequents.shape[1]):
        total = outputs[output]
        for row in range(count):
            total[row] = 0
        for rule in range(consequents.shape[0]):
            consequent = consequents[rule, output]
            for row in range(count):
                total[row] = multiply_add(strengths[rule, row], consequent, total[row])


@exact_kernel
def infer(
    centres: Floats, widths: Floats, consequents: Floats, inputs: Floats, first: int, end: int, result: Floats
) -> None:
    """Fill rows `first` to `end - 1` of `result`: with outputs, or with strengths if there are no consequents."""
    tile = np.empty((inputs.shape[0], TILE_ROWS), np.float32)
    strengths = np.empty((centres.shape[0] + 1, TILE_ROWS), np.float32)
    outputs = np.empty((consequents.shape[1], TILE_ROWS), np.float32)
    wanted = outputs if consequents.shape[1] else strengths
    for start in range(first, end, TILE_ROWS):
        count = fill_tile(inputs, start, end, tile)
        fire(centres, widths, tile, count, strengths)
        blend(consequents, strengths, count, outputs)
        for line in range(result.shape[0]):
            target = result[line, start:]
            for row in range(count):
                target[row] = wanted[line, row]
