"""What every engine must do, however it is made. All homes here are simulated."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wattsieve import InputError, load
from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.recording import Recording
from wattsieve.core.threads import limit_threads
from wattsieve.engines.context.settings import Settings
from wattsieve.engines.joined import JoinedEngine
from wattsieve.engines.registry import _ENGINES, _FOR_SMART_METERS
from wattsieve.engines.renamed import RenamedEngine
from wattsieve.models.model import Model
from wattsieve.models.route import Route
from wattsieve.scoring.metrics import score_blocks
from wattsieve.training.rules import with_rules
from wattsieve.workflows.fitting import Recipe
from wattsieve.workflows.training import network_of

NAMES = ["kettle", "dishwasher"]
HOME, LATER = simulate_home(8, 60, seed=11), simulate_home(4, 60, seed=12)
RECIPES = {
    "context": Recipe(settings=Settings(effort=0.05)),
    "context with a prior": Recipe(settings=Settings(effort=0.05), prior=network_of()),
    "evolved": Recipe("evolved"),
    "evolved with context": Recipe("evolved", context_features=True),
    "anfis": Recipe("anfis"),
    "anfis with context": Recipe("anfis", context_features=True),
}
KINDS = [*RECIPES, "shipped", "adapted", "network", "joined", "renamed"]


def fitted(kind):
    return with_rules(Route(RECIPES[kind].fit([HOME], NAMES)), [HOME], 0).engine


@cache
def engine_of(kind):
    if kind in RECIPES:
        with limit_threads(2):
            return fitted(kind)
    if kind == "joined":
        return JoinedEngine(engine_of("context"), engine_of("adapted"))
    if kind == "network":
        return engine_of("adapted").pretrained
    if kind == "renamed":
        return RenamedEngine(engine_of("adapted"), {"fridge": "cold", "microwave": "other"})
    return (load() if kind == "shipped" else load().adapted(HOME)).engine


def model_of(kind):
    return Model([Route(engine_of(kind))])


def watts(model, recording, first=0, end=None):
    return np.array(list(model.split_rows(recording, first, end or len(recording)).channels.values()))


def wild_mains(seed, period_s, hours):
    """Steps of every size, exporting hours, absurd readings, and short and long gaps."""
    random = np.random.default_rng(seed)
    rows = max(hours * 3600 // period_s, 1)
    levels = random.choice([-300, 0, 90, 180, 300, 1400, 2200, 3000, 27_000, 1e6, np.nan], rows)
    held = np.repeat(levels, np.exp(random.uniform(0, np.log(9000 / period_s), rows)).astype(int))[:rows]
    return Recording(1_700_000_003, period_s, {"mains": (held + random.normal(0, 3, rows)).astype(np.float32)})


every = pytest.mark.parametrize("kind", KINDS)
periods = st.sampled_from([7, 22, 30, 60, 300])


def test_this_suite_has_every_engine():
    # test_interval.py asks the same of those for smart meters.
    assert {engine_of(kind).name for kind in KINDS} == set(_ENGINES) - {kind.name for kind in _FOR_SMART_METERS}


@every
def test_it_finds_the_appliances_on_new_days(kind):
    scores = score_blocks(LATER, [model_of(kind).split_rows(LATER, 0, len(LATER))]).loc[NAMES]
    assert scores.f1["kettle"] > 0.4
    # As published, the papers read the watts alone, and an oven then passes for both.
    assert kind in ("evolved", "anfis") or scores.mae.sum() < 0.5 * scores.mae_of_zero.sum()


@every
@settings(max_examples=10)
@given(st.integers(0, 1000), periods, st.integers(0, 30))
def test_parts_are_never_negative_add_up_and_keep_the_gaps(kind, seed, period_s, hours):
    recording = wild_mains(seed, period_s, hours)
    mains, *parts = watts(model_of(kind), recording)
    np.testing.assert_array_equal(mains, recording.mains)
    np.testing.assert_allclose(np.sum(parts, axis=0), recording.consumption, rtol=1e-6, atol=1e-3)
    assert (np.isnan(parts) == np.isnan(recording.consumption)).all()
    assert not (np.array(parts) < 0).any()


@every
@settings(max_examples=6)
@given(st.integers(0, 1000), periods, st.floats(0, 1), st.booleans())
def test_any_cut_gives_the_same_result_as_the_whole(kind, seed, period_s, where, is_simulated):
    model, recording = model_of(kind), LATER if is_simulated else wild_mains(seed, period_s, 48)
    first = int(where * (len(recording) - 200))
    np.testing.assert_array_equal(
        watts(model, recording, first, first + 200), watts(model, recording)[:, first:][:, :200]
    )


@every
def test_provisional_power_adds_up_and_follows_the_kettle(kind):
    boiling = np.flatnonzero(LATER.channels["kettle"] > 2700)[-12:]
    rows = [model_of(kind).provisional(LATER.rows(0, row + 1)) for row in boiling]
    np.testing.assert_allclose([sum(parts.values()) for parts in rows], LATER.mains[boiling], rtol=1e-5)
    # The papers' engines have no separate trees for live rows, and their context features need later ones.
    # Until the network knows the home, a kettle that has yet to switch off may as well be a water heater.
    is_blind = "with context" in kind or kind == "shipped"
    assert is_blind or np.mean([parts["kettle"] > 2000 for parts in rows]) > 0.6


@every
def test_it_survives_its_file(kind, tmp_path):
    model = model_of(kind)
    model.save(tmp_path / "one.model")
    loaded = load(tmp_path / "one.model")
    np.testing.assert_array_equal(watts(loaded, LATER), watts(model, LATER))
    assert (loaded.rules(), loaded.engine.profiles) == (model.rules(), model.engine.profiles)
    loaded.save(tmp_path / "again.model")
    assert (tmp_path / "again.model").read_bytes() == (tmp_path / "one.model").read_bytes()


@every
def test_it_refuses_readings_outside_its_periods(kind):
    slowest_s = engine_of(kind).periods_.slowest_s
    assert set(model_of(kind).split(replace(LATER, period_s=slowest_s)).verdicts) >= set(NAMES)
    with pytest.raises(InputError) as refusal:
        model_of(kind).split(replace(LATER, period_s=slowest_s + 1))
    assert refusal.value.message.code == ("too_coarse" if kind == "shipped" else "too_coarse_for_saved_model")


@pytest.mark.parametrize("kind", [*RECIPES, "joined"])
def test_its_rules_are_in_words_and_alone_find_the_kettle(kind):
    engine = engine_of(kind)
    assert any(rule.startswith("IF ") and "kettle" in rule for rules in engine.rules().values() for rule in rules)
    said_on = engine.rules_say_on(LATER)[engine.appliances_.index("kettle")]
    assert said_on[LATER.channels["kettle"] > 2700].mean() > 0.6 > 0.1 > said_on.mean()


@pytest.mark.parametrize("kind", RECIPES)
def test_one_thread_learns_the_same(kind):
    with limit_threads(1):
        np.testing.assert_equal(fitted(kind).state(), engine_of(kind).state())


def test_splitting_imports_no_training_library(tmp_path):
    for kind in KINDS:
        model_of(kind).save(tmp_path / f"{kind}.model")
    code = (
        "import sys, pandas, wattsieve; "
        "mains = pandas.Series(100.0, pandas.date_range('2024', periods=99, freq='min')); "
        "[wattsieve.disaggregate(mains, path) for path in sys.argv[1:]]; "
        "sys.exit('sklearn' in sys.modules or 'lightgbm' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, *tmp_path.glob("*.model")], check=True)
