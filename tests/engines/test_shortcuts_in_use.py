"""An engine for fast readings, where the shortcuts skip most rows."""

from dataclasses import replace

import numpy as np
import pytest

from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.recording import Recording
from wattsieve.engines.context.engine import ContextEngine
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.context.settings import Settings
from wattsieve.features.shortcuts import Shortcuts
from wattsieve.models.route import Route
from wattsieve.models.split import Split
from wattsieve.workflows.fitting import Recipe

NAMES, LATER = ["kettle", "fridge"], simulate_home(3, 10, seed=12)


@pytest.fixture(scope="module")
def engine():
    return Recipe(settings=Settings(effort=0.05, live=False)).fit([simulate_home(3, 10, seed=11)], NAMES)


def test_any_cut_and_the_stored_engine_give_the_same_watts(engine):
    whole = Route(engine).split_rows(LATER, 0, len(LATER)).watts
    route = Route(ContextEngine.from_state(engine.state()))
    for first, end in ((0, 1), (7001, 9003), (12_346, 12_349), (20_005, len(LATER))):
        for name, watts in route.split_rows(LATER, first, end).watts.channels.items():
            np.testing.assert_array_equal(watts, whole.channels[name][first:end])


def test_doubt_is_the_mean_of_the_implied_error_and_the_passes_disagreement(engine):
    estimate, found = engine.estimate(LATER), engine.probabilities(LATER)
    for number, first in enumerate(found.first):
        is_on, chance = estimate.is_on[number], found.on[number] / 1000
        watts = estimate.watts[number] * is_on
        implied = np.where(is_on, watts * (1 - chance), first.watts * chance)
        assert 0 < is_on.mean() < 1
        np.testing.assert_allclose(estimate.doubt[number], (implied + abs(first.expected_watts - watts)) / 2, atol=0.01)


def test_the_shortcuts_save_most_of_the_trees_work_and_change_little(engine, monkeypatch):
    work, predict = [], Forest.predict

    def counted(forest, table):
        work[-1] += len(forest.values) * table.shape[1]
        return predict(forest, table)

    monkeypatch.setattr(Forest, "predict", counted)
    estimates = []
    for shortcuts in (Shortcuts(), engine.shortcuts_):
        work.append(0)
        estimates.append(replace(engine, shortcuts_=shortcuts).estimate(LATER).watts)
    assert work[1] < work[0] / 2
    assert (np.abs(estimates[1] - estimates[0]).sum(axis=1) < 0.05 * estimates[0].sum(axis=1)).all()


def test_the_row_that_stands_for_a_skip_stays_empty(engine):
    parts = [LATER.rows(0, 500), LATER.rows(9000, 9400)]
    watts = Split(Route(engine), Recording.joined(parts)).watts
    apart = Recording.joined([Split(Route(engine), part).watts for part in parts])
    assert np.isnan(watts.channels["other"][500])
    np.testing.assert_equal(watts.channels, apart.channels)
