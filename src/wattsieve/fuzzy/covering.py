"""Learn sparse rules one at a time, each for the rows that the others leave. The paper's GA chooses the conditions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from wattsieve.core.arrays import Bools, Doubles, Floats, Ints
from wattsieve.fuzzy.genetic import GeneticSettings, breed
from wattsieve.fuzzy.ranges import ANY, BINS, CONDITIONS, Binned, Bins, best_ranges, covered_gains
from wattsieve.fuzzy.rounding import rounded_rules
from wattsieve.fuzzy.rules import as_floats
from wattsieve.fuzzy.sparse import SparseRules

# While a rule's first conditions are added, its false rows count for less, since later conditions can remove them.
_LENIENCE = (0.05, 0.2, 0.5, 1.0)
# The GA chooses among this many of the best inputs for each condition, and moves a bound by up to this many bins.
_SHORTLIST, _MOST_SHIFT = 20, 6
# Twelve genes need a smaller search than the paper's, and more mutation.
_GENETIC = GeneticSettings(population=60, generations=15, mutation_rate=0.15)


@dataclass(frozen=True)
class CoverSettings:
    """Gains and costs are shares of the weight of all true rows.

    Each of `false_costs` is one pass over the rules, and is what a wrongly covered row costs. A strict first pass
    keeps one broad rule from taking the place of several exact ones. Each bound costs `bound_cost`, and is rounded
    within that.
    """

    rules: int = 8
    false_costs: Sequence[float] = (1.0, 0.7, 0.7)
    bound_cost: float = 0.002
    genetic: GeneticSettings = _GENETIC


def cover(
    table: Doubles, is_true: Bools, weights: Floats, grids: Sequence[Doubles], settings: CoverSettings, seed: int
) -> SparseRules:
    """Rules for the rows that are true in a table of inputs × rows, the widest first.

    `grids` has the round values that each input's bounds may take, in rising order.
    """
    if not is_true.any():
        return rounded_rules([], table, weights, grids, 0)
    random, binned = np.random.default_rng(seed), Binned.of(table, is_true)
    shares, cost = weights / weights[is_true].sum(), settings.bound_cost
    rules: dict[int, Ints] = {}
    covered = np.zeros((settings.rules, len(is_true)), bool)
    for number, false_cost in enumerate(settings.false_costs):
        gains = np.where(is_true, shares, -false_cost * shares).astype(np.float32)
        for slot in range(settings.rules):
            covered[slot], old = False, rules.pop(slot, None)
            left = gains * ~covered.any(axis=0)
            rule, shortlist = _climb(binned, left, old, cost)
            if old is None:
                rule, _ = _climb(binned, left, rule, cost)
            if number == 0:
                rule = _evolve(binned, left, rule, shortlist, settings, random)
            if _scores(binned.by_input, left, rule[None], cost)[0] > cost:
                rules[slot], covered[slot] = rule, binned.covers(rule)
            elif old is None:
                break
    return rounded_rules([binned.bounds(rule) for rule in rules.values()], table, gains, grids, cost)


def _scores(bins: Bins, gains: Floats, rules: Ints, cost: float) -> Doubles:
    bounds = (rules[..., 1:] != ANY[1:]).sum(axis=(1, 2))
    return np.asarray(covered_gains(bins, gains, rules) - cost * bounds)


def _climb(binned: Binned, gains: Floats, start: Ints | None, cost: float) -> tuple[Ints, Ints]:
    """Replace each condition in turn by the best, given the others. Also returns the runners-up."""
    rule, shortlist = np.tile(ANY, (CONDITIONS, 1)) if start is None else start.copy(), []
    for place, lenience in enumerate(_LENIENCE):
        rule[place] = ANY
        own = np.maximum(gains, gains * np.float32(lenience)) if start is None else gains
        ranges, scores = best_ranges(binned.by_row, own, np.flatnonzero(binned.covers(rule) & (gains != 0)), cost)
        shortlist.append(ranges[np.argsort(-scores, kind="stable")[:_SHORTLIST]])
        rule[place] = shortlist[-1][0]
    return rule, np.vstack(shortlist)


def _evolve(
    binned: Binned, gains: Floats, start: Ints, shortlist: Ints, settings: CoverSettings, random: Generator
) -> Ints:
    """A chromosome is each condition's place among the candidates, then how far its two bounds move.

    The first generation is `start` and random choices, so the result is never worse.
    """
    candidates, rows = np.vstack([start, shortlist, ANY]), np.flatnonzero(gains)
    bins, gains = binned.by_input.take(rows, axis=1), gains[rows]

    def decoded(population: Floats) -> Ints:
        genes = np.rint(population).astype(np.int64)
        rules = candidates[genes[:, :CONDITIONS]]
        rules[..., 1:] = (rules[..., 1:] + genes[:, CONDITIONS:].reshape(-1, CONDITIONS, 2)).clip(0, BINS - 1)
        return rules

    def errors(population: Floats) -> Doubles:
        return -_scores(bins, gains, decoded(population), settings.bound_cost)

    low, high = np.repeat(
        as_floats([[0, -_MOST_SHIFT], [len(candidates) - 1, _MOST_SHIFT]]), [CONDITIONS, 2 * CONDITIONS], axis=1
    )
    population = np.zeros((settings.genetic.population, len(low)), np.float32)
    population[:, :CONDITIONS] = random.integers(len(candidates), size=(len(population), CONDITIONS))
    population[0, :CONDITIONS] = np.arange(CONDITIONS)
    return np.asarray(decoded(breed(population, (low, high), errors, settings.genetic, random)[0][None])[0])
