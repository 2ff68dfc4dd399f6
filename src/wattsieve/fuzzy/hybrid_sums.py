"""The two passes over the rows in an epoch of hybrid learning. Neither holds a rows × rules matrix."""

import numpy as np

from wattsieve.core.arrays import Doubles, Floats, Ints
from wattsieve.core.kernels import exact_kernel, kernel
from wattsieve.fuzzy.firing import TILE_ROWS, blend, fill_tile, fire
from wattsieve.fuzzy.gradients import add_gradient
from wattsieve.fuzzy.reach import within_reach

# A `Samples`' inputs, targets and counts.
Data = tuple[Floats, Floats, Floats]


@exact_kernel
def _rules_to_fire(centres: Floats, widths: Floats, tile: Floats, count: int) -> Ints:
    """With one input, which is sorted, the few within reach of the tile. With more, all of them."""
    found = np.arange(len(centres))
    if len(tile) > 1:
        return found
    scratch = np.empty(len(centres), np.float32)
    return found[: within_reach(centres.ravel(), widths.ravel(), tile[0, 0], tile[0, count - 1], scratch, found)]


@kernel
def _add_products(
    rules: Ints, strengths: Floats, targets: Floats, counts: Floats, bands: Doubles, moments: Doubles
) -> None:
    weighted = strengths[len(rules)]
    for one in range(len(rules)):
        moment = mass = np.float32(0)
        for row in range(len(counts)):
            weighted[row] = strengths[one, row] * counts[row]
            moment += weighted[row] * targets[row]
            mass += weighted[row]
        moments[0, rules[one]] += moment
        moments[1, rules[one]] += mass
        # Four partners a pass share its loads. Those past the end repeat the last, and are not stored.
        last = len(rules) - 1
        for other in range(one, len(rules), 4):
            second, third, fourth = min(other + 1, last), min(other + 2, last), min(other + 3, last)
            a = b = c = d = np.float32(0)
            for row in range(len(counts)):
                a += weighted[row] * strengths[other, row]
                b += weighted[row] * strengths[second, row]
                c += weighted[row] * strengths[third, row]
                d += weighted[row] * strengths[fourth, row]
            for partner in range(other, fourth + 1):
                bands[rules[partner] - rules[one], rules[one]] += (a, b, c, d)[partner - other]


@exact_kernel
def normal_sums(centres: Floats, widths: Floats, data: Data, first: int, end: int) -> tuple[Doubles, Doubles]:
    """The normal equations of rows `first` to `end - 1`: the matrix's lower bands, as LAPACK takes them.

    Beside them, each rule's firing summed over the rows: weighted by the target, which is the right side, and plain.
    """
    inputs, targets, counts = data
    bands, moments = np.zeros((len(centres), len(centres))), np.zeros((2, len(centres)))
    tile = np.empty((len(inputs), TILE_ROWS), np.float32)
    strengths = np.empty((len(centres) + 1, TILE_ROWS), np.float32)
    for start in range(first, end, TILE_ROWS):
        count = fill_tile(inputs, start, end, tile)
        rules = _rules_to_fire(centres, widths, tile, count)
        fire(centres[rules], widths[rules], tile, count, strengths)
        _add_products(rules, strengths, targets[0, start:], counts[start : start + count], bands, moments)
    return bands, moments


@exact_kernel
def gradient_sums(arrays: tuple[Floats, Floats, Floats], data: Data, first: int, end: int) -> tuple[float, Doubles]:
    """The squared error of rows `first` to `end - 1`, and half its slopes as (centres, widths) × rules × inputs."""
    (centres, widths, consequents), (inputs, targets, counts) = arrays, data
    error, slopes = 0.0, np.zeros((2, len(centres), len(inputs)))
    tile = np.empty((len(inputs), TILE_ROWS), np.float32)
    strengths = np.empty((len(centres) + 1, TILE_ROWS), np.float32)
    outputs, errors = np.empty((1, TILE_ROWS), np.float32), np.empty((2, TILE_ROWS), np.float32)
    for start in range(first, end, TILE_ROWS):
        count = fill_tile(inputs, start, end, tile)
        rules = _rules_to_fire(centres, widths, tile, count)
        near = centres[rules], widths[rules], consequents[rules]
        fire(near[0], near[1], tile, count, strengths)
        blend(near[2], strengths, count, outputs)
        for row in range(count):
            miss = outputs[0, row] - targets[0, start + row]
            errors[0, row] = miss * counts[start + row]
            error += errors[0, row] * miss
        gradient = np.zeros_like(near[0]), np.zeros_like(near[1]), np.zeros_like(near[2])
        add_gradient(near, tile, strengths, outputs, errors, count, gradient)
        for part in range(2):
            for index in range(len(rules)):
                for line in range(len(inputs)):
                    slopes[part, rules[index], line] += gradient[part][index, line]
    return error, slopes
