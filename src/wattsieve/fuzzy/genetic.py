"""The paper's real-coded genetic search over centres, widths and consequents."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from wattsieve.core.arrays import Doubles, Floats, Ints
from wattsieve.fuzzy.descent import Fit
from wattsieve.fuzzy.fitness import decode, encode, mean_squared_errors
from wattsieve.fuzzy.rules import RuleBase
from wattsieve.fuzzy.samples import Samples

Crossover = Literal["scattered", "affine"]
Mutation = Literal["chance", "scale"]
# The lowest and the highest chromosome.
Bounds = tuple[Floats, Floats]
# The error of each chromosome in a population.
Measure = Callable[[Floats], Doubles]


@dataclass(frozen=True)
class GeneticSettings:
    """Settings of the genetic search, with the paper's as defaults.

    `mutation` says what `mutation_rate` is: each gene's chance of mutating, or the scale of noise on all genes.
    """

    population: int = 350
    generations: int = 200
    elite_share: float = 0.05
    crossover_share: float = 0.75
    crossover: Crossover = "scattered"
    mutation: Mutation = "chance"
    mutation_rate: float = 0.01

    @property
    def offspring_counts(self) -> tuple[int, int, int]:
        """How many of a generation are elites, children of two parents, and mutants."""
        elites = math.ceil(self.elite_share * self.population)
        crossed = round(self.crossover_share * (self.population - elites))
        return elites, crossed, self.population - elites - crossed


@dataclass(frozen=True)
class Search(Fit):
    """The result of `evolve`. `curve` is each generation's least mean squared error, and `mean_curve` its average."""

    mean_curve: Doubles


def gene_bounds(start: RuleBase, consequents: tuple[float, float], narrowest: float | None = None) -> Bounds:
    """The lowest and highest chromosome. Centres may move by a tenth of the start's widths, and widths only narrow.

    `narrowest` is in the inputs' units. Without it, the paper's 1 W in 484 sets the proportion.
    """
    # The paper's α = β = 0.1, and γ = 1.
    slack, widest = np.float32(0.1) * start.widths, start.widths
    least = widest / np.float32(484) if narrowest is None else np.minimum(widest, np.float32(narrowest))
    low, high = (np.full_like(start.consequents, bound) for bound in consequents)
    return encode(RuleBase(start.centres - slack, least, low)), encode(RuleBase(start.centres + slack, widest, high))


def rank_shares(population: int) -> Doubles:
    """Fitness scaling: the running share of the weights 1/√rank, from the best down."""
    totals = np.cumsum(1 / np.sqrt(np.arange(1, population + 1)))
    return np.asarray(totals / totals[-1])


def select(shares: Doubles, count: int, random: Generator) -> Ints:
    """Stochastic uniform selection: the ranks met by equal steps from one random start, shuffled."""
    return random.permutation(shares.searchsorted((np.arange(count) + random.random()) / count))


def cross(mothers: Floats, fathers: Floats, kind: Crossover, random: Generator) -> Floats:
    """Each gene from either parent, or a point on the line through both, up to a quarter beyond either."""
    if kind == "scattered":
        return np.where(random.integers(2, size=mothers.shape, dtype=np.bool_), mothers, fathers)
    return mothers + random.uniform(-0.25, 1.25, (len(mothers), 1)).astype(np.float32) * (fathers - mothers)


def mutate(parents: Floats, spans: Floats, kind: Mutation, rate: float, random: Generator) -> Floats:
    """Gaussian noise: as wide as `spans` on a share `rate` of the genes, or `rate` times as wide on all of them."""
    if kind == "scale":
        return parents + random.standard_normal(parents.shape, np.float32) * (spans * np.float32(rate))
    children = parents.copy()
    mutated = np.flatnonzero(random.random(parents.size, np.float32) < rate)
    children.ravel()[mutated] += random.standard_normal(len(mutated), np.float32) * spans[mutated % len(spans)]
    return children


def _errors_of_new(
    population: Floats, known: dict[bytes, float], measure: Measure
) -> tuple[list[float], dict[bytes, float]]:
    """Each chromosome's error, as a list and by its bytes. Most repeat one in `known`, and are not measured again."""
    keys: list[bytes] = population.view(f"V{population.strides[0]}").ravel().tolist()
    if new := {key: member for member, key in enumerate(keys) if key not in known}:
        measured = measure(population[list(new.values())]).tolist()
        known = known | dict(zip(new, measured, strict=True))
    errors = [known[key] for key in keys]
    return errors, dict(zip(keys, errors, strict=True))


def breed(
    population: Floats, bounds: Bounds, measure: Measure, settings: GeneticSettings, random: Generator
) -> tuple[Floats, Doubles]:
    """The best chromosome that descends from `population`, and the errors as generations × members."""
    (low, high), (elites, crossed, mutants) = bounds, settings.offspring_counts
    shares, spans = rank_shares(settings.population), high - low
    errors = np.empty((settings.generations + 1, settings.population))
    errors[0], known = _errors_of_new(population, {}, measure)
    for generation in range(settings.generations):
        order = errors[generation].argsort(kind="stable")
        parents = population[order[select(shares, 2 * crossed + mutants, random)]]
        shrunk = spans * np.float32(1 - generation / settings.generations)
        children = cross(parents[:crossed], parents[crossed : 2 * crossed], settings.crossover, random)
        mutated = mutate(parents[2 * crossed :], shrunk, settings.mutation, settings.mutation_rate, random)
        population = np.concatenate([population[order[:elites]], children, mutated])
        np.minimum(np.maximum(population, low, out=population), high, out=population)
        errors[generation + 1], known = _errors_of_new(population, known, measure)
    return population[errors[-1].argmin()], errors


def evolve(start: RuleBase, bounds: Bounds, samples: Samples, settings: GeneticSettings, seed: int) -> Search:
    """Search inside `bounds`. The first generation is `start` and uniform draws, so the result is never worse."""
    random, (low, high) = np.random.default_rng(seed), bounds
    population = low + (high - low) * random.random((settings.population, len(low)), np.float32)
    population[0] = encode(start).clip(low, high)
    best, errors = breed(population, bounds, lambda members: mean_squared_errors(members, samples), settings, random)
    return Search(decode(best, *start.centres.shape), errors.min(axis=1), errors.mean(axis=1))
