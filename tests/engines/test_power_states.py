import numpy as np
import pytest

from wattsieve.engines.papers.power_states import UNKNOWN, learn_levels, load_classes, nearest_states, usable_rows


def test_learns_a_dishwashers_motor_and_heater():
    watts = np.repeat([0, 116, 2300, np.nan], [5000, 500, 200, 50]) * np.random.default_rng(0).normal(1, 0.02, 5750)
    assert learn_levels(watts.astype(np.float32), 0) == pytest.approx([0, 116, 2300], rel=0.02)


def test_nearest_states():
    states = nearest_states(np.array([0, 57, 59, 1300, np.nan]), np.array([0, 116, 2300]))
    assert states.tolist() == [0, 0, 1, 2, UNKNOWN]


def test_a_rare_state_keeps_a_class_only_when_asked():
    states = np.repeat([[0, 1, 1, 0], [0, 0, 1, 1]], [50, 40, 2, 1], axis=1)
    levels = [np.array([0, 90]), np.array([0, 2300])]
    common, classes = load_classes(states, levels, 2, every_state=False)
    assert common.T.tolist() == [[0, 0], [1, 0]]
    assert classes[-3:].tolist() == [UNKNOWN] * 3
    kept, classes = load_classes(states, levels, 2, every_state=True)
    assert kept.T.tolist() == [[0, 0], [1, 0], [1, 1]]
    assert classes[-3:].tolist() == [2, 2, UNKNOWN]


def test_partly_known_rows_are_used_only_for_states_seen_nowhere_else():
    assert usable_rows(np.array([[0, 1, 1, 2, UNKNOWN], [0, 0, UNKNOWN, UNKNOWN, UNKNOWN]])).tolist() == [0, 1, 3]
