import numpy as np
import pandas as pd
import pytest

from wattsieve.readings.options import ReadOptions
from wattsieve.services.fleet.run import run_fleet


def test_homes_of_any_period_share_one_summary_and_have_their_own_weather(cluster, home, tmp_path):
    homes, weather, out = (tmp_path / name for name in ("homes", "weather", "out"))
    homes.mkdir()
    weather.mkdir()
    home.coarsened(60).to_frame()[["mains"]].to_csv(homes / "half_hours.csv")
    days = pd.date_range("2024-01-01", periods=60, tz="UTC", name="time")
    celsius = pd.Series(np.linspace(0, 20, 60), days, name="temperature")
    for name in ("days", "days_alone"):
        (400 + 100 * (16 - celsius).clip(lower=0)).rename("mains (W)").to_csv(homes / f"{name}.csv")

    def fleet():
        return run_fleet(str(homes), str(out), None, ReadOptions(weather=weather), cluster.scheduler_address)

    celsius.to_csv(weather / "days.csv")
    assert fleet().split == 3
    summary = pd.read_csv(out / "summary.csv", index_col="home")
    parts = summary.loc[:, "peak_kw":"other_kwh"].filter(like="_kwh")
    np.testing.assert_allclose(parts.sum(axis=1), summary["mains_kwh"], rtol=1e-4)
    assert summary.loc["days", "other_kwh"] == pytest.approx(0.4 * 24 * 60, rel=0.05)
    assert summary.loc["days_alone", "other_kwh"] == pytest.approx(summary.loc["days", "mains_kwh"])
    assert summary.loc["half_hours", "always_on_kwh"] > 0 == summary.loc["half_hours", "car_charger_kwh"]
    assert summary.loc["days_alone", "peak_kw"] == pytest.approx(2.0)
    assert summary.loc["half_hours", "peak_kw"] == pytest.approx(np.nanmax(home.coarsened(60).mains) / 1000, rel=1e-4)
    assert set(pd.read_csv(out / "load_by_hour.csv")["homes"]) == {1}
    assert summary["has_car_charger"].fillna("").to_dict() == {"days": "", "days_alone": "", "half_hours": "no"}
    assert list(summary["coincident_peak_kw"].dropna().index) == ["half_hours"]
    assert "2 homes have only readings over an hour apart" in (out / "fleet.html").read_text()
    (celsius + 1).to_csv(weather / "days.csv")
    assert fleet().skipped == 2


def test_whole_kwh_do_not_say_that_a_home_has_no_car(cluster, home, tmp_path):
    (tmp_path / "homes").mkdir()
    hours = home.coarsened(120).to_frame()[["mains"]]
    hours.round(-3).to_csv(tmp_path / "homes" / "rounded.csv")
    hours.to_csv(tmp_path / "homes" / "exact.csv")
    run_fleet(str(tmp_path / "homes"), str(tmp_path / "out"), None, ReadOptions(), cluster.scheduler_address)
    summary = pd.read_csv(tmp_path / "out" / "summary.csv", index_col="home")
    assert summary["has_car_charger"].fillna("").to_dict() == {"exact": "no", "rounded": ""}
