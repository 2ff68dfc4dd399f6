"""A battery home's use, where its meters do not give it."""

import numpy as np
import pandas as pd
import pytest

import wattsieve
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording

TIMES = pd.date_range("2025-06-01", periods=96, freq="h", tz="UTC")


def home():
    """500 W all the time. From the third day, a battery stores the six sunny hours' surplus for the evening."""
    is_sunny = (TIMES.hour >= 9) & (TIMES.hour < 15)
    battery = np.where(TIMES.day < 3, 0, -1000.0 * is_sunny + 500.0 * (TIMES.hour >= 15))
    solar = 2000.0 * is_sunny
    return pd.DataFrame({"Grid (W)": 500 - solar - battery, "Solar (W)": solar, "Battery (W)": battery}, TIMES)


def codes(frame, **options):
    return {note.code for note in read_recording(frame, ReadOptions(**options)).notes}


def test_solar_counts_in_a_report_before_the_battery_has_readings():
    frame = home()
    assert "battery_unknown" not in codes(frame)
    frame.loc[TIMES.day < 3, "Battery (W)"] = np.nan
    assert "battery_unknown" in codes(frame)
    assert wattsieve.make_report(frame).figures["total_kwh"] == pytest.approx(48)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_stated_sign_that_makes_the_use_negative_is_noted(sign):
    frame = home()[48:]
    plan = {"series": [{"column": "Grid (W)", "sign": 1}, {"column": "Battery (W)", "sign": sign}]}
    assert ("use_below_zero" in codes(frame, plan=plan)) == (sign < 0)
