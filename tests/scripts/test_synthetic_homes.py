import numpy as np
import pytest
from synthetic_homes import Background, Device, Library, synthetic_home, synthetic_homes

from wattsieve.appliances.catalogue import shipped_names
from wattsieve.training.remix.separation import SeparatedHome, separate_home


@pytest.fixture(scope="module")
def library(home):
    parts = separate_home(home, shipped_names())
    devices = {name: [Device("lender", home.period_s, part)] for name, part in parts.appliances.items()}
    backgrounds = [Background("host", parts, frozenset({"microwave"}))]
    return Library(backgrounds, devices)


def test_borrowed_appliances_lie_within_the_mains(library):
    homes = [synthetic_home(library, 60, 3000, np.random.default_rng(seed)) for seed in range(6)]
    for name in ("fridge", "kettle", "dishwasher"):
        watts, mains = (np.concatenate([home.channels[key] for home in homes]) for key in (name, "mains"))
        assert watts.max() > 50
        assert (watts <= 1.1 * mains + 20).mean() > 0.999


def test_an_appliance_that_the_background_may_hold_is_unknown(library):
    assert np.isnan(synthetic_home(library, 30, 500, np.random.default_rng(0)).channels["microwave"]).all()


def test_a_home_that_is_left_out_lends_nothing(library):
    mixed = synthetic_home(library.without(["lender"]), 60, 3000, np.random.default_rng(0))
    assert not mixed.channels["kettle"].any()
    assert not library.without(["host"]).backgrounds


def test_homes_come_in_pairs_of_one_period(library):
    fine = Background("host", SeparatedHome(6, ("mains",), np.ones((1, 99), np.float32), {}, {}), frozenset())
    periods = [one.period_s for one in synthetic_homes(Library([fine], library.devices), 8, seed=0)]
    assert periods[::2] == periods[1::2]
    assert {6, 60} <= set(periods)
