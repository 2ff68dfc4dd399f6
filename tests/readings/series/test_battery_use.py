"""A battery home's use, where its meters do not give it."""

import numpy as np
import pandas as pd
import pytest

import wattsieve
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.workflows.models import load
from wattsieve.workflows.splitting import write_split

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


@pytest.mark.parametrize("form", ["split.csv", "split.parquet", "table"])
@pytest.mark.parametrize("has_battery", [True, False])
def test_only_a_split_of_what_was_bought_is_priced(tmp_path, form, has_battery):
    frame = home().resample("5min").ffill()[-600:] if has_battery else pd.DataFrame({"mains": 500.0}, TIMES[:50])
    split = load(None).split(read_recording(frame.resample("5min").ffill()))
    source = split.to_frame() if form == "table" else tmp_path / form
    if form != "table":
        write_split(split, source)
    (tariff := tmp_path / "tariff.toml").write_text("price = 0.3")
    kwh = wattsieve.make_report(source).figures["total_kwh"]
    if has_battery:
        for given in (source, wattsieve.read(source)):
            with pytest.raises(wattsieve.InputError, match="not what it bought"):
                wattsieve.make_report(given, tariff=tariff)
    else:
        assert wattsieve.make_report(source, tariff=tariff).figures["cost"] == pytest.approx(0.3 * kwh)


@pytest.mark.parametrize("form", ["0.1.0.csv", "0.1.0.parquet", "spreadsheet.csv"])
def test_a_split_that_does_not_say_what_was_bought_is_priced_only_on_request(tmp_path, form):
    split = pd.DataFrame({"mains": 500.5, "fridge": 100.25, "other": 400.25}, TIMES[:50].tz_convert("UTC"))
    split, path = split.rename_axis("time"), tmp_path / form
    if form == "0.1.0.parquet":
        split.attrs = {"zone": "UTC", "switches": []}
        split.reset_index().to_parquet(path)
    else:
        split.to_csv(path, float_format="%.3f" if form == "spreadsheet.csv" else None)
    (tariff := tmp_path / "tariff.toml").write_text("price = 0.3")
    for given in (path, wattsieve.read(path)):
        with pytest.raises(wattsieve.InputError, match="Is `mains` what the home bought"):
            wattsieve.make_report(given, tariff=tariff)
    kwh = wattsieve.make_report(path).figures["total_kwh"]
    figures = wattsieve.make_report(path, tariff=tariff, mains="mains").figures
    assert figures["cost"] == pytest.approx(0.3 * kwh)
    assert figures["appliances"]["fridge"]["verdict"] == "unchecked"


def test_inspect_gives_the_consumption_where_it_is_known():
    assert wattsieve.inspect(home())["consumption_kwh"] == pytest.approx(48)
    assert wattsieve.inspect(home()[["Grid (W)"]])["consumption_kwh"] is None
