from itertools import groupby

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wattsieve.appliances.thresholds import learn_threshold, standby_watts
from wattsieve.signal.runs import find_runs, rows_in_runs


@given(st.lists(st.booleans(), max_size=40))
def test_runs_are_the_stretches_that_are_on(flags):
    runs = find_runs(np.array(flags, bool))
    assert np.diff(runs).ravel().tolist() == [len(list(run)) for is_on, run in groupby(flags) if is_on]
    assert rows_in_runs(runs, len(flags)).tolist() == flags


def test_short_pauses_join_and_short_runs_drop():
    is_on = np.array([1, 0, 1, 0, 0, 0, 1, 0], bool)
    assert find_runs(is_on, longest_pause=1, shortest_run=2).tolist() == [[0, 3]]


def test_a_threshold_lies_between_standby_and_the_lowest_phase():
    watts = np.repeat(np.array([38, 39, np.nan, 150, 2200], np.float32), [5000, 1000, 50, 400, 100])
    assert standby_watts(watts) == 38
    assert 43 <= learn_threshold(watts) < 150
