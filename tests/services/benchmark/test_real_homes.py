"""The repository's specs on real recordings, against the independent scorer and NILMTK's scores beside them."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wattsieve

SPECS = Path(__file__).parents[3] / "benchmarks/specs"
pytestmark = pytest.mark.usefixtures("no_plots")


def test_every_tasks_scores_equal_the_independent_scorers(data, tmp_path):
    tasks = runpy.run_path(str(data.parent / "tasks.py"))
    scores = wattsieve.benchmark(SPECS / "accuracy.toml", tmp_path, data=data, methods="co").scores
    assert scores.home.nunique() == 7
    for (task, file), ours in scores.groupby(["home", "predictions"]):
        theirs = tasks["score"](tasks["load"](task, "test", data), pd.read_parquet(tmp_path / file))[:-1]
        assert set(ours.appliance) == set(theirs.index)
        np.testing.assert_allclose(ours.set_index("appliance").loc[theirs.index, theirs.columns], theirs, rtol=1e-5)


def test_the_classical_methods_are_within_a_tenth_of_nilmtks(data):
    theirs = (
        pd.read_csv(data.parent / "peers.csv").query("peer in ('co', 'fhmm', 'hart85')").set_index(["task", "peer"])
    )
    homes, methods = (list(theirs.index.unique(level)) for level in range(2))
    scores = wattsieve.benchmark(SPECS / "accuracy.toml", data=data, homes=homes, methods=methods).scores
    ours = scores.groupby(["home", "method"])[["mae", "f1"]].mean().loc[theirs.index]
    assert len(ours) == 12
    np.testing.assert_allclose(ours.mae, theirs.mae, rtol=0.1)
    # Theirs has two decimals.
    np.testing.assert_allclose(ours.f1, theirs.f1, rtol=0.1, atol=0.005)
