"""A spec, and the results that an earlier version left. scripts/store_fixtures.py made them."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import wattsieve

STORED = Path(__file__).parents[2] / "stored" / "benchmark"


def figures(folder):
    return pd.read_csv(folder / "results" / "scores.csv").filter(regex="^(?!predictions$|.*_cpu_s$)")


@pytest.mark.usefixtures("no_plots")
def test_a_stored_spec_gives_its_scores_again_and_its_predictions_are_kept(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "copy")
    result = wattsieve.benchmark(folder / "spec.toml", folder / "results", data=folder)
    assert (result.ran + result.reused, result.failures) == (3, {})
    before = figures(STORED)
    pd.testing.assert_frame_equal(figures(folder)[before.columns], before, atol=1e-4)

    truth = wattsieve.read(folder / "home.parquet", rename="plug=kettle", period="5min", start="2024-03-06")
    for row in pd.read_csv(STORED / "results" / "scores.csv").itertuples():
        scores = wattsieve.score(truth, folder / "results" / row.predictions)
        assert scores.loc[row.appliance, "mae"] == pytest.approx(row.mae, abs=1e-3)
