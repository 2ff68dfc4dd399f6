"""What adapting the shipped model to one simulated home gains, through the public interface."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import wattsieve
from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.recording import Recording
from wattsieve.insights.tariffs.example_tariffs import example_tariff
from wattsieve.readings.summary import share_hidden_at_zero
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


@pytest.fixture(scope="module")
def files(week):
    """One home's readings by the minute, by the hour, and by the hour and then the minute."""
    minutes = week.only(["mains"]).rows(0, 2 * 1440)
    charges = np.float32(7000) * (np.arange(28 * 24) % 72 < 3)
    hours = Recording(minutes.start_s - 28 * 86_400, 3600, {"mains": np.tile(week.coarsened(60).mains, 4) + charges})
    mains = np.r_[np.repeat(hours.mains, 60), minutes.mains]
    mixed = Recording(hours.start_s, 60, {"mains": mains}, coarse_spans=((hours.start_s, hours.end_s),))
    return {"minutes": minutes, "hours": hours, "mixed": mixed}


@pytest.mark.parametrize(
    ("adapted_to", "given"), [("minutes", "hours"), ("hours", "minutes"), ("hours", "hours"), ("mixed", "mixed")]
)
def test_an_adapted_model_splits_what_the_shipped_one_does(files, adapted_to, given, tmp_path):
    wattsieve.adapt(files[adapted_to]).save(tmp_path / "home.model")
    split, shipped = (wattsieve.disaggregate(files[given], model) for model in (tmp_path / "home.model", None))
    pd.testing.assert_frame_equal(split, shipped)
    assert split.attrs["verdicts"] == shipped.attrs["verdicts"]
    assert sorted(split.attrs["notes"]) == sorted(shipped.attrs["notes"])


def test_what_the_minutes_lacked_is_not_said_to_be_absent_from_the_hours(files):
    model = wattsieve.adapt(files["minutes"])
    assert "car_charger" in " ".join(model.notes)
    split = wattsieve.disaggregate(files["mixed"], replace(model, notes=tuple(map(str, model.notes))))
    assert split["car_charger"].max() > 5000
    assert not any("Not found" in note and "car_charger" in note for note in split.attrs["notes"])


def test_no_range_of_periods_undoes_the_users_names_or_list(files):
    names = {"car_charger": "van", "kettle": "urn"}
    for model in (wattsieve.adapt(files["mixed"], names=names), wattsieve.adapt(files["mixed"]).named(names)):
        split = wattsieve.disaggregate(files["mixed"], model)
        assert split["van"].max() > 5000
        assert not {*names} & {*split}
    minutes = files["minutes"]
    for model in (wattsieve.adapt(minutes, "kettle"), wattsieve.adapt(minutes, names=names)):
        assert "car_charger" not in wattsieve.disaggregate(files["mixed"], model)
    assert "car_charger" not in wattsieve.disaggregate(files["mixed"], wattsieve.adapt(minutes), names=names)


def test_a_large_floor_is_always_on_and_no_heat_pump(week):
    july_s = 1_721_001_600
    home = Recording(july_s, 60, {"mains": week.mains + np.float32(3000)})
    split = wattsieve.load().split(home)
    assert not {"heating", "cooling"} & {*split.shown}
    assert 3000 < np.nanmedian(split.watts.channels["always_on"]) < 3300
    listed = wattsieve.load().split(home, "cooling")
    assert np.nanmean(listed.watts.channels["cooling"]) > 1000
    assert listed.verdicts["cooling"] == "unreliable"


def test_a_few_hours_name_no_large_load_and_earn_no_trust(week):
    mains, adapted = week.only(["mains"]), wattsieve.adapt(week.only(["mains"]))
    first = int(np.flatnonzero(week.channels["dishwasher"] > 1000)[0])
    hours = mains.rows(first - 60, first + 240)
    split = wattsieve.load().split(hours)
    assert {"fridge"} <= {*split.shown} <= {"fridge", "kettle", "microwave", "shower"}
    assert {*split.verdicts.values()} == {"unreliable"}
    assert [note.code for note in split.notes] == ["too_few_hours_for_parts"]
    # A model that knows the home from a week still splits them.
    assert adapted.split(hours).verdicts["dishwasher"] == "rough"


def test_pulses_in_one_hour_are_given_no_daily_rate():
    watts = np.float32(100 + 700 * (np.arange(600) % 60 < 20))
    assert not wattsieve.disaggregate(Recording(0, 6, {"mains": watts})).attrs["loads"]


def test_an_import_meter_under_solar_lowers_verdicts_and_is_not_called_the_use(week):
    hour = week.seconds % 86_400 / 3600
    sun = np.float32(1500 * np.maximum(np.cos((hour - 12) * np.pi / 10), 0) * (abs(hour - 12) < 5))
    plain, clipped = (week.with_channels({"mains": np.maximum(week.mains - one, 0)}) for one in (0, sun))
    assert "good" in wattsieve.load().split(plain).verdicts.values()
    split = wattsieve.load().split(clipped)
    assert "good" not in split.verdicts.values()
    assert any("reads 0 W" in reason for reason in split.reasons.values())
    figures = wattsieve.make_report(clipped).figures
    assert figures["total_of"] == "import"
    assert not any("stuck" in note for note in figures["notes"])


@pytest.mark.parametrize("zeros", ["one power cut", "at any hour"])
def test_other_zeros_are_not_taken_for_solar(week, zeros):
    rows = np.arange(len(week))
    is_zero = (rows > 480) & (rows < 1080) if zeros == "one power cut" else rows % 100 < 20
    assert not share_hidden_at_zero(week.with_channels({"mains": np.where(is_zero, np.float32(0), week.mains)}))


def test_a_guessed_name_is_told_as_a_guess_until_the_user_gives_it(week, tmp_path):
    hour = week.seconds % 86_400 / 3600
    home = week.with_channels({"mains": week.mains + np.float32(7200) * ((hour >= 18) & (hour < 21))})
    (tariff := tmp_path / "night.toml").write_text(example_tariff("night"), encoding="utf-8")

    def told(**options):
        figures = wattsieve.make_report(home, tariff=tariff, zone="UTC", **options).figures
        words = " ".join(f"{one['headline']}. {one['detail']}" for one in figures["findings"])
        return words, {name for name, part in figures["appliances"].items() if part["name_is_guess"]}

    words, guessed = told()
    assert "What looks like a car charger took" in words
    assert "This holds if what looks like a car charger is one." in words
    assert "car_charger" in guessed
    assert not guessed & {"always_on", "other"}
    assert "The kiln took" in told(names={"car_charger": "kiln"})[0]
    words, guessed = told(appliances="car_charger")
    assert "The car charger took" in words
    assert "looks like" not in words
    assert not guessed


def test_naming_an_absent_column_gives_it_no_row(week):
    assert "kiln" not in wattsieve.load().split(week.only(["mains"]), names={"car_charger": "kiln"}).shown
