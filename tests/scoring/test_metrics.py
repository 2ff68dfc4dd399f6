import runpy

import numpy as np
import pytest

from wattsieve import evaluate, train
from wattsieve.core.recording import Recording
from wattsieve.models.checks import verdict_for
from wattsieve.scoring.metrics import f1_score, score_blocks, score_watts


def test_scores_match_a_sum_by_hand():
    true, estimate = np.array([0, 100, 100, np.nan, 0.0]), np.array([60, 100, np.nan, 500, 0.0])
    scores = score_watts(true, estimate, np.array([0, 0, 1, 1, 1]), on_watts=50)
    assert (scores.mae, scores.mae_of_zero, scores.energy_error) == (40, 50, 0.8)
    assert (scores.precision, scores.recall, scores.f1) == (0.5, 0.5, 0.5)
    assert (scores.rmse, scores.rmse_of_zero) == pytest.approx((3400**0.5, 5000**0.5))


def test_scoring_by_blocks_equals_scoring_the_whole(home, model):
    split = model.split(home).watts
    blocks = [split.rows(first, first + 1000) for first in range(0, len(split), 1000)]
    np.testing.assert_allclose(score_blocks(home, blocks), score_blocks(home, [split]))


@pytest.mark.parametrize(
    ("mae", "energy", "verdict"),
    [(4, 0.2, "good"), (4, 0.21, "rough"), (8, 0.5, "rough"), (8.1, 0.1, "unreliable"), (1, np.nan, "unreliable")],
)
def test_verdict_limits(mae, energy, verdict):
    assert verdict_for(mae, 10, energy) == verdict


def test_a_days_misses_cancel_in_the_energy_error_even_across_blocks():
    def half_days(*watts):
        return Recording(0, 43_200, {"heater": np.array(watts, np.float32)})

    truth, split = half_days(2000, 0, 2000, 0), half_days(0, 2000, 0, 1000)
    blocks = [split.rows(first, first + 1) for first in range(4)]
    assert score_blocks(truth, blocks).loc["heater", "energy_error"] == 0.25


def test_on_off_sensors_are_not_scored_as_watts():
    channels = {"kettle": np.array([0, 1], np.float32), "heater": np.array([0, 900], np.float32)}
    truth = Recording(0, 60, channels, switches=frozenset({"kettle"}))
    assert list(score_blocks(truth, [Recording(0, 60, channels)]).index) == ["heater"]


def test_precision_and_recall_differ_and_the_threshold_itself_is_on():
    true, estimate = np.array([50, 100, 100, 100, 0.0]), np.array([50, 0, 0, 0, 100.0])
    scores = score_watts(true, estimate, np.zeros(5, np.int64), on_watts=50)
    assert (scores.precision, scores.recall, scores.f1) == (1 / 2, 1 / 4, 1 / 3)
    assert f1_score(true >= 50, estimate >= 50) == 1 / 3


def test_a_real_home_meets_the_floor_and_agrees_with_the_independent_scorer(data):
    tasks = runpy.run_path(str(data.parent / "tasks.py"))
    model, truth = train(tasks["load"]("ukdale2", "train", data), effort=0.3), tasks["load"]("ukdale2", "test", data)
    theirs, ours = tasks["score"](truth, model.disaggregate(truth[["mains"]])), evaluate(truth, model)
    np.testing.assert_allclose(ours.loc[theirs.index, theirs.columns], theirs, rtol=1e-5)
    assert theirs.mae["mean"] <= 3
    assert theirs.f1["mean"] >= 0.86
