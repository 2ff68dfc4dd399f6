import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wattsieve.fuzzy.fitness import decode, encode, mean_squared_errors
from wattsieve.fuzzy.genetic import GeneticSettings, cross, evolve, gene_bounds, mutate, rank_shares, select
from wattsieve.fuzzy.rules import RuleBase
from wattsieve.fuzzy.samples import Samples


@given(seed=st.integers(0, 999), shape=st.sampled_from([(1, 1), (1, 3), (4, 1)]), width=st.sampled_from([1, 0.1, 0.01]))
def test_fitness_matches_its_twin_on_unmerged_rows(twin, seed, shape, width):
    base, inputs = twin.problem(seed, 15, *shape, rows=1500)
    base, inputs = RuleBase(base.centres, base.widths * width, base.consequents), inputs.round(2)
    targets = np.random.default_rng(seed).normal(size=(shape[1], 1500))
    expected = np.square(twin.outputs(*twin.parts(base), inputs) - targets).sum(axis=0).mean()
    errors = mean_squared_errors(np.array([encode(base)] * 3), Samples.merged(inputs, targets))
    assert errors == pytest.approx([expected] * 3, rel=1e-4)


def test_the_papers_chromosome_and_offspring_counts(twin):
    base, _ = twin.problem(0, 15, 1, 1)
    assert len(encode(base)) == 45
    np.testing.assert_array_equal(decode(encode(base), 15, 1).widths, base.widths)
    assert GeneticSettings().offspring_counts == (18, 249, 83)


def test_the_papers_bounds():
    low, high = gene_bounds(RuleBase([[2000]], [[480]], [[3]]), (1, 15), narrowest=1)
    assert (low.tolist(), high.tolist()) == ([1952, 1, 1], [2048, 480, 15])


@given(seed=st.integers(0, 999))
def test_selection_gives_each_rank_its_expected_count(seed):
    weights = 1 / np.sqrt(np.arange(1, 351))
    chosen = select(rank_shares(350), 581, np.random.default_rng(seed))
    assert np.abs(np.bincount(chosen, minlength=350) - 581 * weights / weights.sum()).max() < 1
    assert (np.diff(chosen) < 0).any()


def test_crossovers():
    random, mothers, fathers = np.random.default_rng(0), np.zeros((200, 45), "f4"), np.ones((200, 45), "f4")
    scattered, affine = (cross(mothers, fathers, kind, random) for kind in ("scattered", "affine"))
    assert set(scattered.ravel()) == {0, 1}
    assert scattered.mean(axis=1) == pytest.approx(0.5, abs=0.3)
    assert (affine == affine[:, :1]).all()
    assert -0.25 <= affine.min() < 0 < 1 < affine.max() <= 1.25


def test_mutations():
    random, parents, spans = np.random.default_rng(0), np.zeros((50_000, 2), "f4"), np.array([1, 100], "f4")
    scaled, mutated = (mutate(parents, spans, kind, 0.01, random) for kind in ("scale", "chance"))
    assert scaled.std(axis=0) == pytest.approx([0.01, 1], rel=0.05)
    assert np.mean(mutated != 0) == pytest.approx(0.01, rel=0.15)
    assert [genes[genes != 0].std() for genes in mutated.T] == pytest.approx([1, 100], rel=0.15)


@pytest.mark.parametrize("operators", [{}, {"mutation": "scale"}, {"crossover": "affine"}])
def test_search_improves_inside_its_bounds(twin, operators):
    start, inputs = twin.problem(3, 8, 1, 1)
    low, high = gene_bounds(start, (-1, 1))
    search = evolve(start, (low, high), Samples.merged(inputs, np.sin(inputs)), GeneticSettings(60, 40, **operators), 0)
    assert (np.diff(search.curve) <= 0).all()
    assert search.curve[-1] < search.curve[0] / 2
    assert search.curve[-1] == pytest.approx(np.square(search.rules.predict(inputs) - np.sin(inputs)).mean(), rel=1e-3)
    assert ((low <= encode(search.rules)) & (encode(search.rules) <= high)).all()
