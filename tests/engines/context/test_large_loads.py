"""Chargers and water heaters: no cap, and no crowding out of other loads. All homes here are simulated."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wattsieve import discover, train
from wattsieve.appliances.simulator import simulate_home
from wattsieve.engines.context.deciding import settle_contests
from wattsieve.features.packing import pack_into, unpacked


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


@given(st.lists(st.integers(-160_000, 160_000), min_size=1))
def test_packing_keeps_order_and_nearly_the_value(values):
    values, packed = np.sort(np.array(values, np.int32)), np.empty((1, len(values)), np.int16)
    pack_into(packed, [values])
    assert (np.diff(packed[0].astype(int)) >= 0).all()
    assert all(
        abs(unpacked(float(one)) - value) <= 15 * (abs(value) > 24_000)
        for one, value in zip(packed[0], values, strict=True)
    )


def test_a_heater_and_a_kettle_during_a_long_charge_all_get_their_energy(large):
    later = large.rows(6 * 1440, len(large))
    split = train(large.rows(0, 6 * 1440), effort=0.1).split(later).watts
    is_charging = later.channels["car_charger"] > 0
    for name, share in (("car_charger", 0.01), ("water_heater", 0.03), ("kettle", 0.25)):
        true, found = (np.nansum(one.channels[name][is_charging]) for one in (later, split))
        assert found == pytest.approx(true, rel=share), name


def test_discovery_gives_large_loads_their_watts_and_still_sees_the_kettle(large):
    loads = discover(large.with_channels({"mains": large.mains})).attrs["loads"]
    for name, watts in (("car_charger", 22_000), ("water_heater", 27_000), ("kettle", 2900)):
        assert loads[name]["watts"] == pytest.approx(watts, rel=0.03)


def contest(watts, is_on, excess, floor):
    """Who stays on in the last row, of loads in order of likelihood."""
    shape = np.shape(is_on)
    chance = np.broadcast_to(np.array([[900], [800], [700]], np.int32)[: shape[0]], shape)
    watts = np.broadcast_to(np.array(watts, np.int32)[:, None], shape)
    levels = (np.full(shape[1], level, np.int32) for level in (excess, floor))
    return settle_contests(np.array(is_on), chance, watts, *levels, 60)[:, -1].tolist()


def test_a_rejected_claim_takes_no_room():
    assert contest([2000, 3000, 1000], [[True]] * 3, excess=3000, floor=100) == [True, False, True]


def test_a_long_load_draws_on_the_floor_and_a_brief_one_does_not():
    brief, long = [False] * 299 + [True], [True] * 300
    assert contest([7000, 3000], [long, brief], excess=3000, floor=7100) == [True, True]
    assert contest([3000, 7000], [brief, long], excess=3000, floor=7100) == [True, True]
    assert contest([3000, 2000], [brief, brief], excess=3000, floor=7100) == [True, False]
