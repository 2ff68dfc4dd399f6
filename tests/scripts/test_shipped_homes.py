"""The synthetic homes that the shipped model learns from."""

import numpy as np
import pytest
from shipped import bank, recorded
from shipped.drawing import MINUTE, WEEK, Draw, thermostat
from shipped.homes import TARGETS, Mixer, _mixed

from wattsieve.appliances.simulator import simulate_home


@pytest.fixture(scope="module")
def small_bank(tmp_path_factory):
    """Two simulated devices of each kind, and the demo's home in place of the recordings."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recorded, "home_files", lambda: [("demo1", simulate_home(3, 6))])
        patch.setattr(recorded, "_plugs", list)
        return bank.Bank.open(tmp_path_factory.mktemp("bank"), size=2)


@pytest.mark.parametrize("kind", bank.SIMULATORS)
def test_a_simulator_gives_a_week_of_watts(kind):
    weeks = np.array([bank.SIMULATORS[kind](Draw(seed, american=seed % 2 == 1)) for seed in range(12)])
    assert weeks.shape == (12, WEEK)
    assert 1 < np.median(weeks.mean(axis=1)) < 3000


def test_a_thermostat_runs_for_the_share_that_is_demanded():
    age = thermostat(np.full(WEEK, 0.3), 7, np.ones(WEEK))
    assert (age > 0).mean() == pytest.approx(0.3, abs=0.01)
    assert age.max() == pytest.approx(7 / 0.7, abs=0.3)


def test_mixing_equals_rolling_and_adding():
    traces = np.random.default_rng(0).integers(0, 3000, (3, 500)).astype(np.int16)
    picks, gains = np.array([[0, 1, 7], [2, 1, -3], [1, 4, 60]]), np.array([1, 0.5, 2], "f")
    parts, expected = _mixed(traces, picks, gains, 5, 450, 700, MINUTE), np.zeros((5, 700))
    for (trace, part, shift), gain in zip(picks, gains, strict=True):
        expected[part] += gain * traces[trace].take(np.arange(450, 1150) + shift * MINUTE, mode="wrap")
    np.testing.assert_array_equal(parts, expected)


def test_a_home_that_is_left_out_lends_nothing(small_bank):
    def lenders(admits):
        mixer = Mixer(small_bank, admits)
        return {small_bank.index.home[trace] for seed in range(80) for trace in mixer.home(seed)[0].picks[:, 0]}

    assert lenders(lambda home: True) == {"simulated", "demo1"}
    assert lenders(lambda home: home != "demo1") == {"simulated"}


def test_labels_fit_within_the_mains_and_are_unknown_where_a_background_may_hide_them(small_bank):
    mixer, hidden = Mixer(small_bank, lambda home: True), 0
    for home, d in map(mixer.home, range(40)):
        minutes, labels, holds = home.read(300, 2880, d)
        if home.base.min() > 0:
            assert np.nanmean(labels.sum(axis=0) - minutes.samples.ravel()) < 0
        hidden += (minutes.is_known & ~holds[TARGETS.index("oven")]).sum()
        assert (holds[TARGETS.index("kettle")] == minutes.is_known).all()
    assert hidden > 100
