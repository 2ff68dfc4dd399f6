from functools import cache

import numpy as np
import pytest

from wattsieve.core.recording import Recording
from wattsieve.core.threads import limit_threads
from wattsieve.engines.papers import views
from wattsieve.engines.papers.anfis import AnfisEngine
from wattsieve.engines.papers.evolved import EvolvedEngine

ENGINES = [EvolvedEngine, AnfisEngine]
VARIANTS = [(kind, context) for kind in ENGINES for context in (False, True)]
NAMES = ["kettle", "heater"]


def two_loads(rows=3000, heater_watts=1000, seed=0):
    """A kettle in short pulses and a heater in long ones, which overlap at times."""
    random, row = np.random.default_rng(seed), np.arange(rows) + 31 * seed
    kettle, heater = 2300.0 * (row % 47 < 3), heater_watts * (row % 301 < 40)
    channels = {"mains": kettle + heater + random.uniform(100, 140, rows), "kettle": kettle, "heater": heater}
    return Recording(0, 60, {name: watts.astype(np.float32) for name, watts in channels.items()})


def share_of_zeros_error(engine, home):
    truth = np.array([home.channels[name] for name in NAMES])
    return np.abs(engine.estimate(home).watts - truth).sum(axis=1) / truth.sum(axis=1)


@pytest.fixture(scope="module")
def fitted():
    @cache
    def fitted(kind, context):
        with limit_threads(2):
            return kind(context).fit([two_loads()], NAMES, 0)

    return fitted


@pytest.fixture(params=VARIANTS, ids=lambda variant: f"{variant[0].name}-{'context' if variant[1] else 'watts'}")
def engine(request, fitted):
    return fitted(*request.param)


def test_reports_both_appliances_when_they_run_at_once(engine):
    later = two_loads(seed=1)
    both = (later.channels["kettle"] > 0) & (later.channels["heater"] > 0)
    assert np.mean(engine.estimate(later).watts[:, both] > 500) > 0.9
    assert np.mean(engine.rules_say_on(later)[:, both]) > 0.8
    assert share_of_zeros_error(engine, later).max() < 0.1


def test_rules_are_in_words_and_units(engine):
    sentences = [sentence for lines in engine.rules().values() for sentence in lines]
    assert any(s.startswith("IF ") and "kettle draws" in s and "2.3 kW" in s for s in sentences)


def test_state_for_other_appliances_is_refused(engine):
    with pytest.raises(ValueError, match="match"):
        type(engine).from_state(engine.state() | {"appliances": [*NAMES, "oven"]})


@pytest.mark.parametrize("kind", ENGINES)
def test_context_tells_equal_watts_apart(kind):
    home, later = two_loads(heater_watts=2300), two_loads(heater_watts=2300, seed=1)
    assert share_of_zeros_error(kind(context=True).fit([home], NAMES, 0), later).max() < 0.2


@pytest.mark.parametrize("kind", ENGINES)
def test_homes_may_each_lack_an_appliance(kind):
    home = two_loads()
    kettle, heater = (home.channels[name] for name in NAMES)
    base = home.channels["mains"] - kettle - heater
    homes = [
        home.with_channels({"mains": base + own, name: own}) for name, own in zip(NAMES, (kettle, heater), strict=True)
    ]
    engine = kind().fit(homes, NAMES, 0)
    alone = Recording(0, 60, {"mains": np.array([120, 2420, 1120], np.float32)})
    assert engine.estimate(alone).watts[[0, 1], [1, 2]] == pytest.approx([2300, 1000], rel=0.05)
    assert engine.estimate(alone).watts[:, 0].max() == 0


def test_candidates_by_blocks_equal_those_of_the_whole(monkeypatch):
    monkeypatch.setattr(views, "_BLOCK_ROWS", 1100)
    homes, rows = [two_loads(), two_loads(seed=1)], np.arange(0, 6000, 7)
    whole = np.hstack([views.candidates(home, True) for home in homes])
    np.testing.assert_array_equal(views.candidates_at(homes, rows, True), whole[:, rows])
