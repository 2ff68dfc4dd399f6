from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from wattsieve.core.errors import InputError
from wattsieve.core.recording import Recording
from wattsieve.readings.sources import read_recording
from wattsieve.scoring.papers import anfis_trials, evolved_trials, published
from wattsieve.scoring.papers.anfis import Case, reproduce_anfis
from wattsieve.scoring.papers.proxies import PROXIES, proxy_labels
from wattsieve.scoring.papers.results import Spread, Table
from wattsieve.scoring.papers.semi_synthetic import PAPER_APPLIANCES, add_activations, read_activations
from wattsieve.scoring.papers.splits import TEST_SHARE, positions

SHORT_SEARCH = {"population": 40, "generations": 20, "epochs": 5}


@pytest.fixture
def signatures(tmp_path):
    """Each appliance runs once for 4 minutes, at a power of its own."""
    traces = [
        pd.DataFrame({"appliance": kind, "device": 1, "trace": 1, "watts": np.repeat([0, 700 + 300 * k, 0], 40)})
        for k, (kind, _) in enumerate(PAPER_APPLIANCES.values())
    ]
    pd.concat(traces).to_parquet(tmp_path / "traces.parquet")
    return tmp_path / "traces.parquet"


def test_the_papers_mean_f1_over_appliances():
    classes = published.CLASS_SCORES[100]
    assert np.mean([own[3][2] for name, own in classes.items() if name not in PROXIES]) == pytest.approx(
        0.774, abs=5e-4
    )


def test_contiguous_folds_are_stretches_and_shuffled_ones_are_not():
    changes = [np.count_nonzero(np.diff((positions(1000, s, 3) * 5).astype(int))) for s in ("contiguous", "shuffled")]
    assert changes[0] <= 5
    assert changes[1] > 700


def test_a_table_shows_spreads_and_missing_figures():
    table = Table("", ["", "a", "b", "c"], {"row": [Spread.of([1, 3]), Spread.of([2, np.nan]), None]}, digits=1)
    assert table.text() == [["row", "2.0 ±1.4", "2.0", "-"]]


def test_proxies_go_by_local_time_and_ignore_the_dishwasher():
    day = Recording(0, 300, {"mains": np.zeros(288, np.float32)}, zone="Etc/GMT-2")
    hours = np.arange(288) // 12
    sleeping, unoccupied = proxy_labels(day, {"kettle": np.isin(hours, [5, 8, 20]), "dishwasher": hours == 1})
    assert set(hours[sleeping]) == {0, 1, 2, 3, 4, 21, 22, 23}
    assert set(hours[unoccupied]) == set(range(9, 20))


def test_laid_traces_keep_their_energy_and_replace_the_homes_own(home, signatures):
    day = home.rows(0, 2880)
    made = add_activations(day, read_activations(signatures), seed=0)
    assert made.kwh(made.channels["hair_dryer"]) == pytest.approx(0.7 * 4 / 60)
    rest = np.maximum(day.channels["mains"] - day.channels["kettle"] - day.channels["microwave"], 0)
    np.testing.assert_allclose(
        made.channels["mains"] - sum(made.channels[name] for name in PAPER_APPLIANCES), rest, atol=0.01
    )


def test_unreadable_signatures(tmp_path):
    with pytest.raises(InputError, match=r"nothing\.parquet.*Give a Parquet file"):
        read_activations(tmp_path / "nothing.parquet")


def test_semi_synthetic_run_has_the_papers_classes(home, signatures):
    result = reproduce_anfis(home.rows(0, 3 * 2880).coarsened(4), 1, signatures, cases=[Case(100, 3)])
    table = result.tables["semi_synthetic_watts_100_3"]
    assert table.title.startswith("Semi-synthetic")
    assert table.rows.keys() >= published.CLASS_SCORES[100].keys()
    assert table.rows["toaster"][:3] == [0.90, 0.87, 0.88]


def test_folds_cannot_learn_labels_that_are_noise(home):
    labelled = anfis_trials.LabelledRows.of(home.rows(0, 1500))
    is_on = np.random.default_rng(0).random(labelled.is_on.shape) < 0.3
    noise = replace(labelled, is_on=is_on, watts=2000 * is_on[: len(labelled.appliances)].astype(np.float32))
    assert anfis_trials.cross_validate(noise, 100, 3, True, "shuffled", 0)[:, 0].mean() < 0.37


def test_evolved_passes_its_paper_with_context(data):
    labelled = evolved_trials.LabelledRows.of(read_recording(data / "homes/ukdale1_2014-12-07_22s.parquet"))
    trial = evolved_trials.run_trial(labelled, "shuffled", 0, **SHORT_SEARCH)
    assert labelled.combinations.shape == (6, 15)
    assert len(trial.truth) + trial.training_counts.sum() == len(labelled.classes)
    assert trial.accuracy(evolved_trials.CONTEXT) >= 90 > trial.accuracy(evolved_trials.COMMONEST)


def test_anfis_passes_its_paper_with_context(data):
    labelled = anfis_trials.LabelledRows.of(read_recording(data / "homes/ukdale1_6s.parquet"))
    assert sorted(labelled.appliances) == ["dishwasher", "kettle", "microwave", "washing_machine"]
    assert anfis_trials.cross_validate(labelled, 100, 2, True, "shuffled", 0)[:4, 2].mean() > 0.9


def test_a_ukdale_folder_gives_the_papers_six_appliances(data):
    labelled = evolved_trials.LabelledRows.of(read_recording(data / "formats/ukdale/house_1"))
    assert list(labelled.levels) == list(published.STATES)


def test_a_class_that_never_occurs_is_in_no_mean():
    kettle = 2000 * (np.arange(300) % 30 < 3).astype(np.float32)
    busy_morning = Recording(9 * 3600, 60, {"mains": kettle + 100, "kettle": kettle})
    result = reproduce_anfis(busy_morning, 1, cases=[Case(100, 3)])
    rows = result.tables["watts_100_3"].rows
    assert "sleeping" not in rows
    assert rows["mean with proxies"][5].mean == 1


def test_precision_comes_before_recall():
    is_on, predicted_on = np.array([[1, 1, 1, 1, 0]], bool), np.array([[1, 0, 0, 0, 1]], bool)
    assert anfis_trials.scores(is_on, predicted_on).tolist() == [[1 / 2, 1 / 4, 1 / 3]]


def test_each_folds_anfis_is_fitted_to_the_other_folds(home, monkeypatch):
    labelled, fitted_to = anfis_trials.LabelledRows.of(home.rows(0, 1500)), []
    fit = anfis_trials.LabelledRows.extractors

    def spy(self, seen, *rest):
        fitted_to.append(seen)
        return fit(self, seen, *rest)

    monkeypatch.setattr(anfis_trials.LabelledRows, "extractors", spy)
    anfis_trials.cross_validate(labelled, 10, 3, False, "shuffled", 0)
    fold_of = (positions(len(labelled.seconds), "shuffled", 0) * 3).astype(int)
    np.testing.assert_array_equal(fitted_to, [fold_of != fold for fold in range(3)])


def test_extraction_errors_are_on_rows_that_were_not_fitted(home):
    labelled = anfis_trials.LabelledRows.of(home.rows(0, 1500))
    held = positions(len(labelled.seconds), "shuffled", 0) < TEST_SHARE
    # Under the mains in every row, because an estimate is capped there.
    watts = np.where(held, 3, 10) * np.ones_like(labelled.watts)
    errors = anfis_trials.extraction_errors(replace(labelled, watts=watts.astype(np.float32)), 10, "shuffled", 0)
    np.testing.assert_allclose(errors[0], [[7, 3], [7, 3]], atol=0.01)


def test_no_method_learns_from_the_classes_of_held_back_rows(home):
    labelled = evolved_trials.LabelledRows.of(home.rows(0, 2880).coarsened(6))
    held = positions(len(labelled.classes), "shuffled", 0) < TEST_SHARE
    wrong = np.where(held, (labelled.classes + 1) % labelled.combinations.shape[1], labelled.classes)
    first, second = (
        evolved_trials.run_trial(rows, "shuffled", 0, **SHORT_SEARCH)
        for rows in (labelled, replace(labelled, classes=wrong))
    )
    assert (first.truth != second.truth).all()
    np.testing.assert_equal(first.predictions, second.predictions)
