"""The mean squared error of many rule bases at once: where the genetic search spends its time."""

import numpy as np

from wattsieve.core.arrays import Doubles, Floats
from wattsieve.core.kernels import exact_kernel, kernel
from wattsieve.core.threads import parallel_map, thread_count
from wattsieve.fuzzy.arithmetic import ROOT_LOG2_E, multiply_add, power_of_two
from wattsieve.fuzzy.firing import FARTHEST, infer
from wattsieve.fuzzy.reach import within_reach
from wattsieve.fuzzy.rules import RuleBase, as_floats
from wattsieve.fuzzy.samples import Samples

_TILE_ROWS = 128


def encode(rules: RuleBase) -> Floats:
    """The rules as one chromosome: the centres, the widths, then the consequents."""
    return np.concatenate([part.ravel() for part in (rules.centres, rules.widths, rules.consequents)])


def decode(chromosome: Floats, rules: int, inputs: int) -> RuleBase:
    """The inverse of `encode`, for a rule base with these counts of rules and inputs."""
    parts = np.split(chromosome.copy(), [rules * inputs, 2 * rules * inputs])
    return RuleBase(*(part.reshape(rules, -1) for part in parts))


def mean_squared_errors(population: Floats, samples: Samples) -> Doubles:
    """The error of each chromosome. Each is summed on one thread, so the thread count cannot change it."""
    inputs, outputs = len(samples.inputs), len(samples.targets)
    population = as_floats(population)
    rules, spare = divmod(population.shape[1], 2 * inputs + outputs)
    if spare or not rules:
        raise ValueError("The chromosomes' length does not fit these inputs and outputs.")
    errors = np.empty(len(population))
    measure = _errors_on_sorted_input if inputs == outputs == 1 else _errors
    size = -(-len(population) // thread_count())

    def fill(first: int) -> None:
        piece = slice(first, first + size)
        measure(population[piece], rules, samples.inputs, samples.targets, samples.counts, errors[piece])

    parallel_map(fill, range(0, len(population), size))
    return (errors + samples.scatter) / samples.rows


@kernel
def _squared_error(outputs: Floats, targets: Floats, counts: Floats) -> float:
    total = np.float32(0)
    for row in range(len(counts)):
        total += counts[row] * (outputs[row] - targets[row]) * (outputs[row] - targets[row])
    return float(total)


@exact_kernel
def _errors(population: Floats, rules: int, inputs: Floats, targets: Floats, counts: Floats, errors: Doubles) -> None:
    size = rules * len(inputs)
    outputs = np.empty(targets.shape, np.float32)
    for member in range(len(population)):
        genes = population[member]
        centres, widths = genes[:size].reshape(rules, -1), genes[size : 2 * size].reshape(rules, -1)
        infer(centres, widths, genes[2 * size :].reshape(rules, -1), inputs, 0, len(counts), outputs)
        errors[member] = 0
        for line in range(len(targets)):
            errors[member] += _squared_error(outputs[line], targets[line], counts)


@exact_kernel
def _errors_on_sorted_input(
    population: Floats, rules: int, inputs: Floats, targets: Floats, counts: Floats, errors: Doubles
) -> None:
    """Eq. 1 on the rules within reach of each tile, dividing once a row where `fire` normalises every rule."""
    distances = np.empty((rules, _TILE_ROWS), np.float32)
    least, total = np.empty(_TILE_ROWS, np.float32), np.empty(_TILE_ROWS, np.float32)
    output, nearest, found = np.empty(_TILE_ROWS, np.float32), np.empty(rules, np.float32), np.empty(rules, np.int64)
    for member in range(len(population)):
        genes = population[member]
        centres, widths, consequents = genes[:rules], genes[rules : 2 * rules], genes[2 * rules :]
        errors[member] = 0
        for first in range(0, len(counts), _TILE_ROWS):
            values = inputs[0, first : first + _TILE_ROWS]
            reached = within_reach(centres, widths, values[0], values[-1], nearest, found)
            for row in range(len(values)):
                least[row], total[row], output[row] = FARTHEST, 0, 0
            for index in range(reached):
                centre, scale = centres[found[index]], ROOT_LOG2_E / widths[found[index]]
                for row in range(len(values)):
                    offset = (values[row] - centre) * scale
                    distances[index, row] = distance = offset * offset
                    least[row] = distance if distance < least[row] else least[row]
            for index in range(reached):
                consequent = consequents[found[index]]
                for row in range(len(values)):
                    strength = power_of_two(least[row] - distances[index, row])
                    total[row] += strength
                    output[row] = multiply_add(strength, consequent, output[row])
            for row in range(len(values)):
                output[row] /= total[row]
            errors[member] += _squared_error(output, targets[0, first:], counts[first : first + _TILE_ROWS])
