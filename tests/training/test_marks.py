import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wattsieve.core.recording import Recording
from wattsieve.signal.runs import find_runs, rows_in_runs
from wattsieve.signal.steps import Steps
from wattsieve.training.labels.extraction import extract_runs
from wattsieve.training.labels.intervals import Interval
from wattsieve.training.labels.marks import infer_labels, mark_runs, switch_watts


def error_share(watts, true):
    return np.nansum(np.abs(watts - true)) / np.nansum(true)


def loosely(home, name, count):
    random = np.random.default_rng(0)
    spans = home.start_s + find_runs(home.channels[name] > 20, longest_pause=4)[:count] * home.period_s
    return [Interval(name, *np.sort(span + random.integers(-120, 121, 2)).tolist()) for span in spans]


@pytest.mark.parametrize("name", ["kettle", "dishwasher", "washing_machine"])
def test_loose_marks_give_the_appliances_own_watts(home, name):
    marks, unseen = mark_runs(home, loosely(home, name, 6))
    assert not unseen
    runs = marks[name].runs
    lifted = np.concatenate([run.watts for run in runs])
    assert error_share(lifted, np.concatenate([home.channels[name][run.first : run.end] for run in runs])) < 0.25


def test_unmarked_runs_are_not_labelled_off(home):
    marks, _ = mark_runs(home, loosely(home, "kettle", 6))
    watts, true = infer_labels(marks, {})["kettle"], home.channels["kettle"]
    assert np.nansum(true[watts == 0]) < 0.15 * np.nansum(true)
    assert (watts[true == 0] == 0).mean() > 0.95


@pytest.mark.parametrize(("rows", "unmarked_watts"), [(3, np.nan), (20, 1300)])
def test_unmarked_pulses_are_labelled_only_if_they_are_long_enough_to_be_known(rows, unmarked_watts):
    runs = np.arange(100, 5700, 280)[:, None] + [0, rows]
    home = Recording(0, 30, {"mains": 150 + np.float32(1300) * rows_in_runs(runs, 5760)})
    marks, _ = mark_runs(home, [Interval("press", *run) for run in (30 * runs[:8]).tolist()])
    watts = infer_labels(marks, {})["press"]
    np.testing.assert_array_equal(watts[rows_in_runs(runs[:8], 5760)], 1300)
    np.testing.assert_array_equal(watts[rows_in_runs(runs[8:], 5760)], unmarked_watts)


def test_a_mark_on_a_flat_mains_shows_no_load():
    mains = np.full(600, 150, np.float32)
    mains[100:106] += 2000
    pulse, nothing = extract_runs(Steps.of(mains, 30), np.array([[97.0, 109.0], [400.0, 410.0]]), 100)
    assert (pulse.first, pulse.watts.tolist(), nothing) == (100, [2000] * 6, None)


def test_an_on_off_sensor_gives_watts_and_keeps_its_unknown_rows(home):
    true = home.channels["dishwasher"]
    is_on = np.where(np.isnan(true) | (np.arange(len(true)) < 3000), np.nan, true > 20).astype(np.float32)
    watts = switch_watts(Steps.of(home.mains, home.period_s), is_on)
    assert np.isnan(watts[:2990]).all()
    assert error_share(watts[3000:], true[3000:]) < 0.2


@given(
    st.lists(st.sampled_from([0, 80, 2000, 9000, np.nan]), min_size=1, max_size=60),
    st.lists(st.tuples(st.integers(-5, 65), st.integers(0, 70)), min_size=1, max_size=4),
    st.sampled_from([6, 60, 300]),
)
def test_an_extracted_run_lies_within_the_mains(levels, spans, period_s):
    steps = Steps.of(np.array(levels, np.float32), period_s)
    for run in filter(None, extract_runs(steps, np.cumsum(spans, axis=1).astype(float), 100)):
        assert 0 <= run.first < run.end <= len(levels)
        assert (run.watts >= 0).all()
        assert (run.watts <= steps.watts[run.first : run.end]).all()


def test_a_mark_that_is_there_twice_counts_once(home):
    intervals = loosely(home, "kettle", 3)
    assert len(mark_runs(home, [*intervals, intervals[0]])[0]["kettle"].runs) == 3
