import json

import pandas as pd
import pytest


@pytest.fixture
def half_hours(tmp_path):
    starts = pd.date_range("2024-01-01", periods=96, freq="30min", tz="UTC")
    pd.DataFrame({"Start": starts, "Import (kWh)": 0.2, "[b]Gas": "n/a"}).to_csv(tmp_path / "bill.csv", index=False)
    return tmp_path / "bill.csv"


def test_json_gives_a_coarse_files_totals(run, half_hours):
    found = json.loads(run("inspect", half_hours, "--json", "--end", "2024-01-02").stdout)
    assert (found["rows"], found["period_s"], found["coverage"]) == (48, 1800, 1)
    assert (found["start"], found["end"]) == ("2024-01-01T00:00:00+00:00", "2024-01-01T23:30:00+00:00")
    assert (found["import_kwh"], found["export_kwh"], found["always_on_w"]) == pytest.approx((9.6, 0, 400))
    assert found["daily_profile_w"] == pytest.approx([400] * 24)
    assert list(found["channels"]) == ["mains"]
    assert found["supports"]["split"]


def test_text_says_what_was_understood_and_what_a_split_needs(run, half_hours):
    text = run("inspect", half_hours, "--period", "2h").stdout
    for expected in ("19.20 kWh", "energy per interval", "[b]Gas", "--weather"):
        assert expected in text


@pytest.mark.parametrize(
    ("period", "rows", "watts", "split", "can_mark"),
    [
        ("5min", 600, (300, 410, 730), "yes", True),
        ("30min", 200, (300, 410, 730), "partly. Smart-meter readings need 7 days", False),
        ("30min", 600, (300, 410, 730), "partly. Readings over 5 minutes apart show only", False),
        ("1h", 600, (0, 1000, 2000), "partly. The readings are rounded", False),
        ("2h", 600, (300, 410, 730), "partly. Readings over an hour apart show only heating", False),
    ],
)
def test_it_promises_no_more_than_the_readings_can_show(run, tmp_path, period, rows, watts, split, can_mark):
    times = pd.date_range("2024-01-01", periods=rows, freq=period, tz="UTC", name="time")
    pd.DataFrame({"mains": (watts * rows)[:rows]}, times).to_csv(tmp_path / "home.csv")
    pd.DataFrame({"temperature": 5.0}, times).to_csv(tmp_path / "weather.csv")
    text = run("inspect", tmp_path / "home.csv", "--weather", tmp_path / "weather.csv").stdout
    assert f"A split into appliances: {split}" in text
    assert ("--labels" in text) == can_mark


def test_a_missing_file_exits_2(run, tmp_path):
    assert "nothing.csv: no such file" in run("inspect", tmp_path / "nothing.csv", status=2).stderr
