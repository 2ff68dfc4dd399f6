"""Tables in wattsieve's own form, as people fill them in."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from wattsieve.core.recording import Recording
from wattsieve.readings.sources import read_recording
from wattsieve.readings.summary import always_on_watts

TIMES = pd.date_range("2024-06-01", periods=2880, freq="60s", tz="UTC")


def test_solar_left_blank_at_night_is_zero_and_a_blank_at_noon_is_a_gap():
    solar = np.maximum(-2000 * np.cos(np.arange(2880) * 2 * np.pi / 1440), 0)
    logged = np.where(solar > 0, solar, np.nan)
    logged[700:710] = np.nan
    used = read_recording(pd.DataFrame({"mains": 300 - solar, "solar": logged}, TIMES)).consumption
    assert np.flatnonzero(np.isnan(used)).tolist() == list(range(700, 710))
    assert np.nanmean(used) == pytest.approx(300, abs=0.01)


@pytest.mark.parametrize(
    "name", ["💡", "gas_boiler", "gas_oven", "water_heater", "water_pump", "solar_pump", "battery_charger"]
)
def test_any_name_is_an_appliance(name):
    assert read_recording(pd.DataFrame({"mains": 300.0, name: 40.0}, TIMES)).appliances == [name]


def test_hourly_means_do_not_raise_the_always_on_load():
    watts = np.repeat(np.array([200, 100], np.float32), [3 * 1440, 1440])
    assert always_on_watts(replace(Recording(0, 60, {"mains": watts}), coarse_spans=((0, 3 * 86_400),))) == 100
