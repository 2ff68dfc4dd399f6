"""The pretrained network as features of the trees. All homes here are simulated."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from wattsieve import InputError, load, train
from wattsieve.appliances.simulator import simulate_home
from wattsieve.engines.context import prior as prior_module
from wattsieve.engines.context.engine import ContextEngine
from wattsieve.engines.context.prior import Prior
from wattsieve.engines.context.settings import Settings
from wattsieve.engines.network.engine import NetworkEngine
from wattsieve.workflows import training
from wattsieve.workflows.fitting import Recipe
from wattsieve.workflows.training import network_of

STORED = Path(__file__).parents[1] / "models" / "stored"
TINY_NETWORK = STORED / "format2-network-adapted.model"


@pytest.mark.parametrize("period_s", [8, 60, 300])
def test_pieces_and_chosen_rows_give_what_the_whole_does(period_s, monkeypatch):
    home = simulate_home(5, period_s, seed=3)
    prior, rows = Prior.of(network_of(), [home]), np.arange(len(home))
    whole = prior.table(home, prior.ids, rows)
    monkeypatch.setattr(prior_module, "_PIECE_S", 100_000)
    np.testing.assert_array_equal(prior.table(home, prior.ids[::-2], rows[5::7]), whole[::-2, 5::7])


def test_its_features_are_what_the_network_says():
    home = simulate_home(4, 60, seed=3)
    prior, engine = Prior.of(network_of(), []), NetworkEngine(network_of())
    odds, watts = prior.table(home, ["kettle.log_odds", "kettle.watts_if_on"], np.arange(len(home)))
    said, is_sure = engine.estimate(home).watts[engine.appliances_.index("kettle")], odds > 25
    assert is_sure.sum() > 10 and not said[odds < -25].any()
    np.testing.assert_allclose(watts[is_sure], said[is_sure], atol=1.01)


@pytest.mark.parametrize(
    ("period_s", "options", "is_read"),
    [
        (60, {}, True),
        (20, {}, True),
        (15, {}, False),
        (15, {"prior": True}, True),
        (60, {"prior": False}, False),
        (60, {"effort": 0.5}, False),
        (60, {"effort": 0.5, "prior": True}, True),
        (60, {"engine": "anfis", "prior": True}, False),
        (900, {"prior": True}, False),
    ],
)
def test_when_training_reads_it(period_s, options, is_read, monkeypatch):
    monkeypatch.setattr(training, "fit_switches_and_submeters", lambda homes, recipe: recipe)
    home = simulate_home(1, 5).coarsened(period_s // 5)
    assert train(home, **options).prior is (network_of() if is_read else None)


def test_a_model_keeps_the_network_that_it_was_given(tmp_path):
    home = simulate_home(3, 60, seed=3).only({"mains", "kettle"})
    train(home, effort=0.02, prior=True, pretrained=TINY_NETWORK).save(tmp_path / "home.model")
    engine = load(tmp_path / "home.model").engine
    np.testing.assert_array_equal(engine.prior_.network.layers[0].weight, network_of(TINY_NETWORK).layers[0].weight)
    assert engine.prior_.habits.home.any() and engine.reach_s > replace(engine, prior_=None).reach_s


def test_a_model_of_several_homes_has_no_home_s_habits():
    homes = [simulate_home(2, 60, seed=seed) for seed in (1, 2)]
    recipe = Recipe(settings=Settings(effort=0.02, live=False), prior=network_of(TINY_NETWORK))
    assert not recipe.fit(homes, ["kettle"]).prior_.habits.home.any()


def test_a_trained_model_is_no_prior():
    with pytest.raises(InputError, match=r"format2-evolved\.model: .*no pretrained network"):
        train(simulate_home(1, 60), pretrained=STORED / "format2-evolved.model")


def test_a_missing_build_names_the_script_that_makes_it(tmp_path):
    with pytest.raises(InputError, match=r"left-out\.model: .*scripts/build_shipped_model\.py"):
        train(simulate_home(1, 60), pretrained=tmp_path / "left-out.model")


def test_trees_that_have_lost_their_prior_are_refused():
    state = load(STORED / "format2-context-prior.model").engine.state()
    with pytest.raises(ValueError, match="features"):
        ContextEngine.from_state(state | {"prior": None})
