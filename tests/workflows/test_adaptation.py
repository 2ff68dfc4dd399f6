"""What adapting the shipped model to one simulated home gains, through the public interface."""

import re

import numpy as np
import pytest

import wattsieve
from wattsieve.appliances.simulator import simulate_home
from wattsieve.signal.runs import rows_in_runs


@pytest.fixture(scope="module")
def week():
    return simulate_home(7, period_s=60, seed=1)


def both_splits(home, mains, name):
    """One appliance's watts from the shipped model, without adapting and with."""
    readings = home.with_channels({"mains": mains.astype(np.float32)})
    unadapted = wattsieve.load().split_rows(readings, 0, len(readings)).channels[name]
    return unadapted, wattsieve.disaggregate(readings.to_frame())[name].to_numpy()


@pytest.mark.parametrize("watts", [2200, 3000])
def test_it_finds_this_homes_kettle_watts(home, watts, run, tmp_path):
    kettle = home.channels["kettle"]
    mains = home.mains + kettle * np.float32(watts / 2900 - 1)
    home.with_channels({"mains": mains}).to_frame().to_parquet(tmp_path / "mains.parquet")
    printed = run("adapt", tmp_path / "mains.parquet", "-o", tmp_path / "home.model").stdout
    assert 1000 * float(re.search(r"kettle.*?([\d.]+) kW", printed)[1]) == pytest.approx(watts, rel=0.04)
    split = wattsieve.disaggregate(tmp_path / "mains.parquet", wattsieve.adapt(tmp_path / "mains.parquet"))
    assert split.kettle[kettle > 2700].median() == pytest.approx(watts, rel=0.05)


def test_a_heater_does_not_pass_for_the_dishwasher(week):
    starts = np.random.default_rng(0).integers(0, len(week) - 50, 7)
    is_on = rows_in_runs(np.column_stack([starts, starts + 14]), len(week))
    error = both_splits(week, week.mains + 1700 * is_on, "dishwasher")[1] - week.channels["dishwasher"]
    assert abs(np.nanmean(error[is_on])) < 0.15 * 1700


@pytest.mark.parametrize("name", ["fridge", "kettle"])
def test_it_leaves_an_absent_appliance_at_zero(name):
    home = simulate_home(7, period_s=30, seed=1)
    unadapted, adapted = both_splits(home, home.mains - home.channels[name], name)
    assert np.nansum(unadapted) > 0
    assert np.nansum(adapted) == 0
