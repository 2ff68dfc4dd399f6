import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wattsieve.core.recording import Recording
from wattsieve.signal.runs import find_runs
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


def kitchen():
    """Two days at 30 s of a microwave, and of an oven whose thermostat pulses at the same watts for as long."""
    microwave, oven = np.zeros((2, 5760), np.float32)
    for first in range(100, 5700, 470):
        microwave[first : first + 12] = 1300
    for first in (*range(2050, 2400, 24), *range(4850, 5200, 24)):
        oven[first : first + 12] = 1300
    home = Recording(0, 30, {"mains": 150 + microwave + oven})
    marked = [Interval("microwave", *(30 * run).tolist()) for run in find_runs(microwave > 0)[:8]]
    return mark_runs(home, marked)[0], microwave, oven


def test_the_pulses_of_an_unmarked_machine_that_the_model_follows_are_labelled_off():
    marks, microwave, oven = kitchen()
    assert np.nansum(infer_labels(marks, {})["microwave"]) > 2 * microwave.sum()
    np.testing.assert_array_equal(infer_labels(marks, {"oven": oven})["microwave"], microwave)


def test_a_column_that_holds_the_marked_runs_is_not_another_machine():
    marks, microwave, _ = kitchen()
    labels = infer_labels(marks, {"kettle": microwave})["microwave"]
    np.testing.assert_array_equal(labels[microwave > 0], 1300)
