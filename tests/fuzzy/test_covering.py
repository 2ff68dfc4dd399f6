from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wattsieve.fuzzy import covering
from wattsieve.fuzzy.covering import CoverSettings, cover
from wattsieve.fuzzy.ranges import ANY, BINS, Binned, best_ranges, covered_gains
from wattsieve.fuzzy.sparse import ABOVE, BELOW, SparseRules

seeds = given(seed=st.integers(0, 999))


def problem(seed, rows=300, inputs=5):
    random = np.random.default_rng(seed)
    table = random.integers(0, 100, (inputs, rows)).astype(float)
    return random, table, Binned.of(table, random.random(rows) < 0.5), random.normal(size=rows).astype("f4")


def fitted(table, is_true):
    return cover(table, is_true, np.ones(len(is_true), "f4"), [np.arange(0, 101, 5.0)] * len(table), CoverSettings(), 0)


@seeds
def test_bins_and_covered_gains_match_their_twins(seed):
    random, table, binned, gains = problem(seed)
    for values, edges, bins in zip(table, binned.edges, binned.by_input, strict=True):
        np.testing.assert_array_equal(bins, edges.searchsorted(values, "right"))
    rule = np.column_stack([random.integers(5, size=4), random.integers(20, size=4), random.integers(40, BINS, size=4)])
    inside = np.all([(table[int(one)] >= low) & (table[int(one)] <= high) for one, low, high in binned.bounds(rule)], 0)
    np.testing.assert_array_equal(binned.covers(rule), inside)
    assert covered_gains(binned.by_input, gains, rule[None])[0] == pytest.approx(gains[inside].sum(), abs=1e-3)


@seeds
def test_the_best_range_is_the_best_of_all_ranges(seed):
    _, _, binned, gains = problem(seed, inputs=1)
    bins, rows = binned.by_input[0, ::2], np.arange(0, len(gains), 2)

    def score(first, last):
        return gains[rows][(bins >= first) & (bins <= last)].sum() - 0.5 * (int(first > 0) + int(last < BINS - 1))

    ranges, scores = best_ranges(binned.by_row, gains, rows, 0.5)
    best = max(score(first, last) for first in range(BINS) for last in range(first, BINS))
    assert [scores[0], score(*ranges[0, 1:])] == pytest.approx([best, best], abs=1e-3)


@seeds
def test_a_rule_fires_where_its_weakest_membership_is_a_half(seed):
    random, table, *_ = problem(seed)
    inputs, centres, widths, sides = (random.integers(most, size=(3, 4)) for most in (5, 100, 80, 4))
    rules = SparseRules(inputs, centres.astype(float), widths.astype(float), sides)
    np.testing.assert_array_equal(rules.fired(table), rules.memberships(table).min(axis=1) >= 0.5)


def test_it_recovers_two_boxes_and_reads_no_other_input():
    table = problem(0, 6000, 12)[1]
    is_true = ((table[3] >= 20) & (table[3] <= 60) & (table[7] >= 50)) | ((table[1] <= 10) & (table[9] <= 30))
    rules = fitted(table, is_true)
    np.testing.assert_array_equal(rules.fired(table).any(axis=0), is_true)
    found = [{(i, s) for i, s in zip(*rule, strict=True) if s} for rule in zip(rules.inputs, rules.sides, strict=True)]
    assert found == [{(3, BELOW + ABOVE), (7, BELOW)}, {(1, ABOVE), (9, ABOVE)}]


def test_the_ga_chooses_the_conditions_that_only_work_together():
    _, _, binned, _ = problem(0, 2000, 20)
    gains = np.where((binned.by_input[4] >= 32) & (binned.by_input[11] >= 32), 1, -2).astype("f4")
    halves = np.array([[one, 32, BINS - 1] for one in range(20)])
    settings = replace(CoverSettings(), bound_cost=1)
    rule = covering._evolve(binned, gains, np.tile(ANY, (4, 1)), halves, settings, np.random.default_rng(0))
    assert {4, 11} <= set(rule[:, 0])
    assert gains[binned.covers(rule)].sum() > 0.8 * gains[gains > 0].sum()


@pytest.mark.parametrize("is_true", [False, True])
def test_rows_that_are_all_alike(is_true):
    table = problem(0)[1]
    assert (fitted(table, np.full(300, is_true)).fired(table).any(axis=0) == is_true).all()
