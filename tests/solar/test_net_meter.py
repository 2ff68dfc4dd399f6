"""Simulated arrays over a simulated home, and the recorded homes."""

import csv
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from solar_homes import air_conditioner, simulated_array

import wattsieve
from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.readings.sources import read_recording
from wattsieve.solar.detail import cloud_ripple
from wattsieve.solar.model import SolarModel
from wattsieve.solar.net_meter import with_solar
from wattsieve.solar.network import Pools, forward

MAY, NOVEMBER = 19_844, 20_028


def net_home(days=28, period_s=1800, first_day=MAY, latitude=48, longitude=0, rated_w=4000):
    """The meter, the load and the generation."""
    load = np.nan_to_num(simulate_home(days, period_s=60, seed=2).mains, nan=100)
    sunshine = simulated_array(np.random.default_rng(1), first_day + np.arange(days), 1440, latitude).ravel()
    channels = {"load": load, "solar": (rated_w * sunshine).astype(np.float32)}
    both = Recording(first_day * DAY_S - longitude * 240, 60, channels).coarsened(period_s // 60)
    load, solar = both.channels.values()
    return both.with_channels({"mains": load - solar}), load, solar


def row_error(home, solar):
    return np.nansum(np.abs(home.channels["solar"] - solar)) / np.nansum(solar)


def codes(home):
    return [note.code for note in home.notes]


@pytest.mark.parametrize(
    ("period_s", "first_day", "latitude", "longitude"),
    [(60, MAY, 48, 0), (420, MAY, 34, -118), (600, MAY, 20, 77), (900, NOVEMBER, -34, 151), (3600, NOVEMBER, -41, 180)],
)
def test_an_array_is_found_anywhere_at_any_period(period_s, first_day, latitude, longitude):
    net, _, solar = net_home(28, period_s, first_day, latitude, longitude)
    home = with_solar(net)
    assert row_error(home, solar) < 0.2
    assert home.solar_estimate.kwh == pytest.approx(net.kwh(solar), rel=0.15)
    assert home.solar_estimate.peak_kw == pytest.approx(solar.max() / 1000, rel=0.25)
    assert (home.channels["solar"] >= net.exported).all()
    assert not np.isnan(home.consumption).any()
    np.testing.assert_array_equal(home.imported, net.imported)
    assert with_solar(home) is home


def test_a_location_serves_unless_the_clock_disagrees():
    net, _, solar = net_home(longitude=30)
    right, wrong = with_solar(net, "48,30"), with_solar(net, (48, -60))
    assert (codes(right), codes(wrong)) == (["solar_estimated"], ["solar_estimated", "location_off_the_clock"])
    assert max(row_error(right, solar), row_error(wrong, solar)) < 0.2


def test_a_location_never_loses_an_array():
    net = net_home()[0]
    southern = with_solar(net, (-60, 0))
    assert codes(southern) == ["solar_estimated", "location_unused"]
    assert southern.solar_estimate == with_solar(net).solar_estimate


def test_gaps_stay_gaps_and_long_ones_cost_nothing():
    net, _, solar = net_home()
    net.mains[500:560] = np.nan
    later = replace(net, start_s=net.start_s + 1461 * DAY_S)
    home = with_solar(Recording.joined([net, later]))
    np.testing.assert_array_equal(np.isnan(home.channels["solar"]), np.isnan(home.mains))
    assert row_error(home, np.r_[solar, np.nan, solar]) < 0.2


def test_nothing_is_generated_before_the_panels_go_up():
    net, load, solar = net_home(days=56)
    solar[: 28 * 48] = 0
    home = with_solar(net.with_channels({"mains": load - solar}))
    assert not home.channels["solar"][: 28 * 48].any()
    assert row_error(home, solar) < 0.2


def test_an_export_register_bounds_the_generation():
    net, _, solar = net_home(period_s=60, rated_w=1500)
    hourly = net.with_channels({"mains": net.mains, "mains_export": net.exported, "solar": solar}).coarsened(60)
    both = with_solar(hourly.only(["mains", "mains_export"]))
    assert (hourly.exported > np.maximum(-hourly.mains, 0) + 100).any()
    assert (both.channels["solar"] >= hourly.exported).all()
    assert row_error(both, hourly.channels["solar"]) < 0.25


def behind_a_battery(net):
    stored, grid = 0.0, []
    for watts in net:
        flow = np.clip(-watts, -stored, 2 * 8000 - stored)
        stored += flow
        grid.append(watts + flow)
    return np.array(grid)


HOURS = np.arange(28 * 48) / 2 % 24
NO_ARRAY = {
    "reversed": lambda load, solar: -load,
    "one leg reversed": lambda load, solar: load - np.roll(load, 5 * 48),
    "empty by day": lambda load, solar: np.where((HOURS > 8) & (HOURS < 17), 30, load + 600),
    "offset by day": lambda load, solar: np.where((HOURS > 8) & (HOURS < 17), -8, load),
    "battery sells at the peak": lambda load, solar: load + 3000 * ((HOURS < 3) * 1 - ((HOURS >= 16) & (HOURS < 19))),
    "battery sells by day": lambda load, solar: load + 1500 * ((HOURS < 7) * 1 - ((HOURS >= 9) & (HOURS < 16))),
    "unmetered battery hides the array": lambda load, solar: behind_a_battery(load - solar),
}


@pytest.mark.parametrize("case", NO_ARRAY)
def test_no_array_is_invented(case):
    net, load, solar = net_home()
    home = with_solar(net.with_channels({"mains": NO_ARRAY[case](load, solar).astype(np.float32)}))
    assert home.solar_estimate is None
    assert "solar" not in home.channels
    assert bool(home.notes) == (home.mains.min() < -20)


@pytest.mark.parametrize("days", [5, 28])
def test_a_reversed_air_conditioner_is_no_array(days):
    net, load, solar = net_home(days, latitude=34)
    rng, exporting = np.random.default_rng(0), 0
    for _ in range(20):
        cooling = air_conditioner(rng, solar.reshape(days, -1), np.ones(days)).ravel().astype(np.float32)
        home = with_solar(net.with_channels({"mains": load - cooling}))
        assert home.solar_estimate is None
        exporting += codes(home) == ["export_unlike_sunshine"]
    assert exporting >= 10


def test_homes_that_are_trained_together_are_read_as_if_alone():
    weights = SolarModel.load().network
    inputs = np.random.default_rng(0).random((33, 24, len(weights["inputs"])), np.float32)
    together = forward(weights, inputs, Pools.of(np.array([14, 15, 4]), np.array([2, 1])))
    first = forward(weights, inputs[:29], Pools.of(np.array([14, 15]), np.array([2])))
    second = forward(weights, inputs[29:], Pools.of(np.array([4]), np.array([1])))
    np.testing.assert_allclose(together, np.hstack([first, second]), atol=1e-4)


def test_a_metered_battery_hides_nothing():
    net, _, solar = net_home()
    grid = behind_a_battery(net.mains).astype(np.float32)
    assert row_error(with_solar(net.with_channels({"mains": grid, "battery": net.mains - grid})), solar) < 0.2


def test_an_afternoon_is_too_short():
    assert codes(with_solar(net_home()[0].rows(20, 40))) == ["solar_too_little_seen"]


def test_a_ramp_is_a_cloud_and_a_step_is_not():
    ramp, step = np.clip((np.arange(200) - 90) * 50, 0, 1000), 1000 * (np.arange(200) >= 100)
    assert np.ptp(cloud_ripple(ramp.astype(np.float32), 150, 1.5)) > 800
    assert not cloud_ripple(step.astype(np.float32), 150, 1.5).any()


def test_a_home_that_never_exports_imports_no_optimiser():
    script = (
        "import sys, numpy; from wattsieve.core.recording import Recording;"
        "from wattsieve.solar.net_meter import with_solar;"
        "with_solar(Recording(0, 1800, {'mains': numpy.ones(999, 'f4')})); assert 'scipy.optimize' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_recorded_homes_have_an_estimate_just_if_they_have_an_array(data):
    for path in [*(data / "meters").glob("*.parquet"), *(data / "homes/refit_days").glob("*.parquet")]:
        recorded = read_recording(path)
        home = with_solar(recorded.only(["mains"]))
        assert bool(home.solar_estimate) == ("solar" in recorded.channels), path.name
        assert not with_solar(recorded.with_channels({"mains": -recorded.net_use})).solar_estimate, path.name


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A week at 60 s in homes/net.csv, and a flat tariff."""
    folder = tmp_path_factory.mktemp("solar")
    (folder / "homes").mkdir()
    net_home(7, 60)[0].to_frame().to_csv(folder / "homes" / "net.csv")
    (folder / "tariff.toml").write_text("price = 0.3\nexport_price = 0.1\n")
    return folder


def test_a_split_is_of_the_consumption(folder):
    net, _, solar = net_home(7, 60)
    split = wattsieve.disaggregate(folder / "homes" / "net.csv", location=(48, 0))
    assert not split.isna().any().any()
    np.testing.assert_allclose(split["mains"] - split["solar"], net.mains, atol=0.01)
    np.testing.assert_allclose(split.drop(columns=["mains", "solar"]).sum(axis=1), split["mains"], atol=0.01)
    assert split["solar"].sum() == pytest.approx(solar.sum(), rel=0.15)
    assert split.attrs["solar"]["kwh"] == pytest.approx(split["solar"].sum() / 60_000, rel=1e-4)
    assert wattsieve.make_report(split).figures["total_kwh"] == pytest.approx(split["mains"].sum() / 60_000, rel=1e-4)


def test_no_verdict_is_good_on_estimated_solar(home, model):
    sunshine = simulated_array(np.random.default_rng(1), MAY + np.arange(10), 2880, 48).ravel().astype(np.float32)
    plain = Recording(MAY * DAY_S, 30, {"mains": home.mains})
    assert "good" in model.split(plain).verdicts.values()
    split = model.split(plain.with_channels({"mains": home.mains - 2000 * sunshine}))
    assert split.readings.solar_estimate
    assert "good" not in split.verdicts.values()


def test_the_bill_is_the_meters(folder):
    net, _, solar = net_home(7, 60)
    report = wattsieve.make_report(folder / "homes" / "net.csv", tariff=folder / "tariff.toml")
    figures, bought, sold = report.figures, net.kwh(net.imported), net.kwh(net.exported)
    assert figures["cost"] == pytest.approx(0.3 * bought - 0.1 * sold)
    assert sum(part["cost"] for part in figures["appliances"].values()) == pytest.approx(0.3 * bought)
    assert figures["generation_kwh"] == pytest.approx(net.kwh(solar), rel=0.15)
    assert figures["self_consumed_kwh"] == pytest.approx(figures["generation_kwh"] - sold)
    assert figures["total_kwh"] == pytest.approx(bought + figures["self_consumed_kwh"])
    assert figures["unsplit"] is None
    report.write_page(folder / "report.html")
    assert f"peaks at about {figures['solar_estimate']['peak_kw']:.1f} kW" in (folder / "report.html").read_text()


@pytest.mark.parametrize("name", ["split.csv", "split.parquet"])
def test_a_written_split_does_not_count_its_solar_twice(folder, run, name):
    result = run("disaggregate", "homes/net.csv", "-o", name, "--location", "48,0", cwd=folder)
    assert "estimated from the net meter" in result.stdout
    written = (pd.read_csv if name.endswith("csv") else pd.read_parquet)(folder / name)["mains"].sum() / 60_000
    assert wattsieve.make_report(folder / name).figures["total_kwh"] == pytest.approx(written, rel=1e-4)
    with pytest.raises(wattsieve.InputError, match="not what it bought"):
        wattsieve.make_report(folder / name, tariff=folder / "tariff.toml")


def test_a_split_that_a_spreadsheet_saved_is_still_no_measurement(folder):
    split = wattsieve.disaggregate(folder / "homes" / "net.csv")
    split.round(1).to_csv(folder / "saved.csv")
    figures = wattsieve.make_report(folder / "saved.csv").figures
    assert figures["appliances"]["fridge"]["verdict"] == "unchecked"
    assert figures["total_kwh"] == pytest.approx(split["mains"].sum() / 60_000, rel=1e-3)


def test_adapting_says_that_solar_was_estimated(folder, run):
    said = run("adapt", "homes/net.csv", "-o", "net.model", "--location", "48,-60", cwd=folder).stderr
    assert "only the latitude was used" in said
    assert "estimated from the net meter" in said
    assert "shows only some of its use" not in said


def test_a_fleet_sums_the_generation(folder, run):
    run("fleet", "homes", "-o", "out", "--workers", 1, "--location", "48,0", cwd=folder)
    [row] = csv.DictReader((folder / "out" / "summary.csv").read_text().splitlines())
    net, _, solar = net_home(7, 60)
    assert float(row["solar_kwh"]) == pytest.approx(net.kwh(solar), rel=0.15)
    assert float(row["mains_kwh"]) == pytest.approx(net.kwh(net.mains) + float(row["solar_kwh"]), rel=1e-4)
    assert row["split_coverage"] == "1.0"
