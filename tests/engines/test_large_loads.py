"""Chargers and water heaters: no cap, and no crowding out of other loads. All homes here are simulated."""

import numpy as np
import pytest

from wattsieve import discover, train
from wattsieve.appliances.simulator import simulate_home


def with_daily(home, name, watts, minutes, hour):
    starts = (
        np.arange(len(home) // 1440) * 1440 + hour * 60 + np.random.default_rng(0).integers(40, size=len(home) // 1440)
    )
    load = np.zeros(len(home), np.float32)
    load[(starts[:, None] + np.arange(minutes)).ravel()] = watts
    return home.with_channels({**home.channels, "mains": home.mains + load, name: load + 0 * home.mains})


@pytest.fixture(scope="module")
def large():
    home = simulate_home(9, 60, seed=6)
    home = home.with_channels({name: home.channels[name] for name in ("mains", "kettle")})
    return with_daily(with_daily(home, "car_charger", 22_000, 360, 15), "water_heater", 27_000, 9, 18)


def test_a_heater_and_a_kettle_during_a_long_charge_all_get_their_energy(large):
    later = large.rows(6 * 1440, len(large))
    split = train(large.rows(0, 6 * 1440), effort=0.4).split(later).watts
    is_charging = later.channels["car_charger"] > 0
    # The kettle boils for only about ten of these rows, so each wrong one is a tenth.
    for name, share in (("car_charger", 0.01), ("water_heater", 0.03), ("kettle", 0.5)):
        true, found = (np.nansum(one.channels[name][is_charging]) for one in (later, split))
        assert found == pytest.approx(true, rel=share), name


def test_discovery_gives_large_loads_their_watts_and_still_sees_the_kettle(large):
    loads = discover(large.with_channels({"mains": large.mains})).attrs["loads"]
    for watts in (22_000, 27_000, 2900):
        assert pytest.approx(watts, rel=0.03) in [load["watts"] for load in loads.values()]


@pytest.mark.parametrize("minutes", [45, 200, 420])
def test_a_model_of_two_hour_charges_finds_charges_of_other_lengths(two_hour_model, minutes):
    later = with_daily(simulate_home(3, 60, seed=7), "car_charger", 7200, minutes, 15)
    found = two_hour_model.split(later).watts.channels["car_charger"]
    assert np.nansum(found) == pytest.approx(np.nansum(later.channels["car_charger"]), rel=0.05)


@pytest.fixture(scope="module")
def two_hour_model():
    home = simulate_home(6, 60, seed=6)
    return train(with_daily(home.with_channels({"mains": home.mains}), "car_charger", 7200, 120, 15), effort=0.15)
