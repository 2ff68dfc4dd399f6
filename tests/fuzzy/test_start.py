import numpy as np
import pytest

from wattsieve.fuzzy.rules import RuleBase
from wattsieve.fuzzy.start import grid_start, on_off_start, shared_width, voting_start, without_redundant
from wattsieve.scoring.papers.published import CENTRES


def test_equation_3_on_the_papers_centres():
    assert shared_width(np.array(CENTRES)[:, None]) == pytest.approx(483.9, abs=0.05)


def test_rules_take_their_clusters_commonest_class():
    inputs = np.array([[100, 101, 102, 2000, 2001, 2002]], np.float32)
    rules = voting_start(inputs, np.array([0, 0, 1, 2, 1, 2]), 2, np.array([[1], [2], [3]]), seed=0)
    order = rules.centres[:, 0].argsort()
    assert rules.centres[order, 0] == pytest.approx([101, 2001])
    assert rules.consequents[order, 0].tolist() == [1, 3]
    assert rules.widths[:, 0] == pytest.approx([950, 950])


@pytest.mark.filterwarnings("error")
def test_a_rare_class_gets_a_rule_and_equal_rows_share_one():
    inputs = np.zeros((2, 10_000), np.float32)
    inputs[0, 17] = 3000
    rules = on_off_start(inputs, inputs[0] > 0, 24, seed=0)
    assert len(rules) == 2
    assert np.flatnonzero(rules.predict(inputs)[0] > 0).tolist() == [17]


def test_only_a_close_rule_that_says_the_same_is_redundant():
    rules = RuleBase([[0, 0], [0.1, 0], [0.1, 0.1], [5, 5]], np.ones((4, 2)), [[1], [1], [2], [1]])
    np.testing.assert_array_equal(without_redundant(rules).centres, rules.centres[[0, 2, 3]])


def test_grid_neighbours_cross_at_a_half():
    rules = grid_start(0, 900, 10)
    assert rules.centres[:, 0].tolist() == list(range(0, 901, 100))
    assert np.exp(-np.square(50 / rules.widths)) == pytest.approx(0.5)
