import runpy

import numpy as np
import pytest

from wattsieve import evaluate, train
from wattsieve.models.verdicts import verdict_for
from wattsieve.scoring.metrics import score_blocks, score_split, score_watts
from wattsieve.training.validation import held_back_rows


def test_scores_match_a_sum_by_hand():
    true, estimate = np.array([0, 100, 100, np.nan, 0.0]), np.array([60, 100, np.nan, 500, 0.0])
    scores = score_watts(true, estimate, np.array([0, 0, 1, 1, 1]), on_watts=50)
    assert (scores.mae, scores.mae_of_zero, scores.energy_error) == (40, 50, 0.8)
    assert (scores.precision, scores.recall, scores.f1) == (0.5, 0.5, 0.5)
    assert (scores.rmse, scores.rmse_of_zero) == pytest.approx((3400**0.5, 5000**0.5))


def test_scoring_by_blocks_equals_scoring_the_whole(home, model):
    split = model.split(home).watts
    blocks = [split.rows(first, first + 1000) for first in range(0, len(split), 1000)]
    np.testing.assert_allclose(score_blocks(home, blocks), score_split(home, split))


@pytest.mark.parametrize(
    ("mae", "energy", "verdict"),
    [(4, 0.2, "good"), (4, 0.21, "rough"), (8, 0.5, "rough"), (8.1, 0.1, "unreliable"), (1, np.nan, "unreliable")],
)
def test_verdict_limits(mae, energy, verdict):
    assert verdict_for(mae, 10, energy) == verdict


def test_every_row_is_held_back_from_one_fit(home, model):
    rows = np.arange(len(home), dtype=np.float32)
    seen = []

    def fit(homes, appliances):
        seen.append(np.isin(rows, homes[0].channels["mains_row"]))
        return model.engine

    numbered = home.with_channels({**home.channels, "mains_row": rows})
    held_back_rows([numbered], model.appliances, fit)
    assert (np.sum(seen, axis=0) == len(seen) - 1).all()


def test_a_real_home_meets_the_floor_and_agrees_with_the_independent_scorer(data):
    tasks = runpy.run_path(str(data.parent / "tasks.py"))
    model, truth = train(tasks["load"]("ukdale2", "train", data), effort=0.3), tasks["load"]("ukdale2", "test", data)
    theirs, ours = tasks["score"](truth, model.disaggregate(truth[["mains"]])), evaluate(truth, model)
    np.testing.assert_allclose(ours.loc[theirs.index, theirs.columns], theirs, rtol=1e-5)
    assert theirs.mae["mean"] <= 3
    assert theirs.f1["mean"] >= 0.86
