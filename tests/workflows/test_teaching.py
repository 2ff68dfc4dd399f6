from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from wattsieve.appliances.catalogue import shipped_names
from wattsieve.core.errors import InputError
from wattsieve.engines.context.settings import Settings
from wattsieve.engines.joined import JoinedEngine
from wattsieve.models.model import Model
from wattsieve.models.route import Route
from wattsieve.readings.sources import read_recording
from wattsieve.scoring.metrics import f1_score, score_blocks
from wattsieve.signal.runs import find_runs, rows_in_runs
from wattsieve.training.labels.intervals import read_intervals
from wattsieve.training.labels.marks import infer_labels, mark_runs
from wattsieve.workflows.discovery import discover
from wattsieve.workflows.fitting import Recipe
from wattsieve.workflows.models import load
from wattsieve.workflows.reading import read
from wattsieve.workflows.teaching import _estimates, teach
from wattsieve.workflows.training import train

DAY = 2880
WEEK = 7 * DAY
EFFORT = 0.1


@pytest.fixture(scope="module")
def garage(home):
    """The simulated home, with a car that charges for about three hours each night."""
    random = np.random.default_rng(0)
    starts = np.arange(10) * DAY + random.integers(100, 200, 10)
    charger = rows_in_runs(np.column_stack([starts, starts + random.integers(260, 420, 10)]), len(home)) * np.float32(
        7200
    )
    return home.with_channels({**home.channels, "mains": home.mains + charger, "car": charger + 0 * home.mains})


def first_week(home, *names):
    return home.with_channels({name: home.channels[name] for name in ("mains", *names)}).rows(0, WEEK)


def marks(home, name, count):
    seconds = (
        home.start_s + find_runs(home.channels[name] > 20, longest_pause=200 * (name == "car"))[:count] * home.period_s
    )
    start, end = np.sort(seconds + np.random.default_rng(1).integers(-120, 121, seconds.shape)).T
    return pd.DataFrame(
        {"appliance": name, "start": pd.to_datetime(start, unit="s"), "end": pd.to_datetime(end, unit="s")}
    )


def error_shares(model, home):
    later = home.rows(WEEK, len(home))
    scores = score_blocks(later, [model.split(later).watts])
    return scores.mae / scores.mae_of_zero


@pytest.fixture(scope="module")
def taught(garage):
    labels = pd.concat([marks(garage, "car", 3), marks(garage, "kettle", 6)])
    return train(first_week(garage), labels=labels, effort=EFFORT)


def test_a_few_marks_teach_any_appliance_and_keep_the_shipped_ones(taught, garage):
    assert set(taught.appliances) == {"car", "always_on", *shipped_names()}
    shares = error_shares(taught, garage)
    assert shares["car"] < 0.1
    assert (shares[["kettle", "fridge", "dishwasher"]] < 0.45).all()


def test_marks_alone_never_earn_good(taught):
    assert (taught.verdicts["car"], taught.checks["car"].mae) == ("rough", None)


def test_a_taught_model_saves_and_works_in_chunks_and_live(taught, garage, tmp_path):
    taught.save(tmp_path / "taught.model")
    loaded, days = Model.load(tmp_path / "taught.model"), garage.rows(0, 3 * DAY)
    whole = taught.split(days).watts
    for name, watts in loaded.split_rows(days, 4000, 4500).channels.items():
        np.testing.assert_array_equal(watts, whole.channels[name][4000:4500])
    assert loaded.provisional(days.rows(0, DAY + 300))["car"] > 6000
    assert list(loaded.engine.deciding_rules()) in (["car"], ["car", "kettle"])


def test_a_kept_column_does_not_claim_a_taught_appliances_watts(taught, garage):
    # This start takes the car for its own car_charger, and would fill whatever room the other loads leave.
    start = load().adapted(garage, "car_charger,fridge")
    assert np.nansum(start.split(garage).watts.channels["car_charger"]) > 0.5 * np.nansum(garage.channels["car"])
    joined = Model([Route(JoinedEngine(taught.engine.taught, start.engine))])
    busy = garage.with_channels({"mains": garage.mains + 1000})
    assert np.nanmean(joined.split(busy).watts.channels["car_charger"][garage.channels["car"] > 0]) < 300


@pytest.mark.parametrize(("name", "listed"), [("fridge", None), ("cold_store", None), ("cold_store", "cold_store")])
def test_marks_on_a_few_cycles_name_the_fridges_whole_column(home, name, listed, tmp_path):
    labels = marks(home, "fridge", 10).assign(appliance=name)
    train(first_week(home), labels=labels, appliances=listed).save(tmp_path / "home.model")
    model, truth = Model.load(tmp_path / "home.model"), {"mains": home.mains, name: home.channels["fridge"]}
    assert "found as fridge" in " ".join(model.notes)
    assert {"fridge", name} & set(model.appliances) == {name}
    assert (model.appliances == [name]) == bool(listed)
    assert error_shares(model, home.with_channels(truth))[name] < 0.25
    assert model.split(home).verdicts[name] != "unreliable"


def test_marks_on_a_well_found_appliance_leave_it_as_it_was(home):
    week = first_week(home)
    alone, model = load().split(week), train(week, labels=marks(home, "kettle", 10))
    assert alone.verdicts["kettle"] == model.verdicts["kettle"] == "good"
    np.testing.assert_allclose(model.split(week).watts.channels["kettle"], alone.watts.channels["kettle"], atol=0.1)


def test_a_list_with_nothing_marked_or_known_is_refused(home):
    with pytest.raises(InputError, match="sauna: there is nothing to split"):
        train(first_week(home), labels=marks(home, "kettle", 3), appliances="sauna")


@pytest.mark.parametrize("listed", [["dishwasher", "fridge"], ["car", "dishwasher"], ["car"]])
def test_a_list_of_appliances_is_all_that_the_model_has(run, garage, tmp_path, listed):
    mains, labels, path = tmp_path / "mains.parquet", tmp_path / "marks.csv", tmp_path / "home.model"
    first_week(garage).to_frame().to_parquet(mains)
    pd.concat([marks(garage, "car", 3), marks(garage, "kettle", 6)]).to_csv(labels, index=False)
    options = "--appliances", ",".join([*listed, "sauna"]), "--effort", "0.05"
    said = run("train", mains, "--labels", labels, *options, "-o", path).stderr
    assert Model.load(path).appliances == listed
    assert "kettle were left out" in said
    assert "sauna stays in other" in said
    assert (error_shares(Model.load(path), garage) < 0.45).all()


def test_a_mark_on_nothing_is_named_by_its_row(home):
    mains = np.full(2 * DAY, 100, np.float32)
    for first in (500, 2000, 3500, 5000):
        mains[first : first + 20] += 1500
    quiet = home.with_channels({"mains": mains, "pump": mains - 100})
    seen = marks(quiet, "pump", 3)
    nothing = seen[:1].assign(start=seen.start[0] + pd.Timedelta("3h"), end=seen.end[0] + pd.Timedelta("3h"))
    model = train(first_week(quiet), labels=pd.concat([seen, nothing]), effort=EFFORT)
    assert "row 4: the mains shows no load" in model.notes[0]
    with pytest.raises(InputError, match="row 4: the mains shows no load"):
        train(first_week(quiet), labels=pd.concat([seen, nothing.assign(appliance="sauna")]))


def test_on_off_columns_and_plugs_on_different_days_train_together(home):
    week, is_early = first_week(home, "kettle", "microwave", "dishwasher"), np.arange(WEEK) < WEEK // 2
    channels = {
        "mains": week.mains,
        "kettle": np.where(is_early, week.channels["kettle"], np.float32(np.nan)),
        "microwave": np.where(is_early, np.float32(np.nan), week.channels["microwave"]),
        "dishwasher": (week.channels["dishwasher"] > 20).astype(np.float32),
    }
    model = train(replace(week, channels=channels, switches=frozenset({"dishwasher"})), effort=EFFORT)
    assert (error_shares(model, home) < 0.5).all()


def test_discovery_finds_and_names_the_charger(garage):
    table = discover(garage.with_channels({"mains": garage.mains}))
    name, load = next(iter(table.attrs["loads"].items()))
    assert name == "car_charger"
    assert load["watts"] == pytest.approx(7200, rel=0.03)
    assert load["kwh"] == pytest.approx(garage.kwh(garage.channels["car"]), rel=0.15)
    assert load["hours"] == "02-04"
    own = table[table.appliance == name]
    rows = np.column_stack([garage.index.searchsorted(own[column]) for column in ("start", "end")])
    assert f1_score(garage.channels["car"] > 1000, rows_in_runs(rows, len(garage))) > 0.9


@pytest.mark.parametrize("rows", [1, 5000])
def test_discovery_finds_nothing_in_noise(home, rows):
    noise = np.random.default_rng(0).normal(300, 30, rows).astype(np.float32)
    assert discover(home.with_channels({"mains": noise})).empty


def test_the_commands_write_intervals_and_name_a_bad_row(run, garage, tmp_path):
    mains, found = tmp_path / "mains.parquet", tmp_path / "found.csv"
    first_week(garage).to_frame().to_parquet(mains)
    assert "car_charger" in run("discover", mains, "-o", found).stdout
    assert list(pd.read_csv(found)) == ["appliance", "start", "end"]
    found.write_text("".join(found.read_text().splitlines(True)[:3]) + "car,2020-01-01T00:00Z,2020-01-01T01:00Z\n")
    assert "row 3" in run("train", mains, "--labels", found, "-o", tmp_path / "model", status=2).stderr
    assert "also an input" in run("train", mains, "--labels", found, "-o", found, status=2).stderr


def test_marks_on_a_few_of_a_real_heat_pumps_bursts_teach_its_steady_running(data):
    home = read(data / "formats/exports/emporia_1min.csv")
    mains, rows = home[["mains"]], []
    for name in ("heat_pump", "water_heater"):
        runs = find_runs(home[name].to_numpy()[:-1] > 2800, shortest_run=2)
        rows += [(name, *home.index[run]) for run in np.random.default_rng(0).permutation(runs)[:10]]
    marks = pd.DataFrame(rows, columns=["appliance", "start", "end"])
    split = train(mains, labels=marks, effort=EFFORT).disaggregate(mains)
    assert not {"heating", "cooling"} & set(split)
    assert any("heat_pump leaves out any cooling" in note for note in split.attrs["notes"])
    assert split.attrs["verdicts"]["heat_pump"] == "rough"
    is_steady = home.heat_pump.between(500, 2500)
    assert split.heat_pump[is_steady].sum() > 0.5 * home.heat_pump[is_steady].sum()
    for name in ("heat_pump", "water_heater"):
        assert (split[name] - home[name]).abs().mean() < 0.45 * home[name].mean()

    # With nothing that follows the heat pump, only its bursts can be learnt.
    readings = read_recording(mains)
    start, recipe = load().adapted(readings, "water_heater"), Recipe(settings=Settings(effort=EFFORT))
    split = teach(readings, read_intervals(marks, readings), recipe, start).split(readings)
    assert split.verdicts["heat_pump"] == "unreliable"
    assert "Mark those hours too" in split.reasons["heat_pump"]


def test_lookalikes_of_a_brief_load_are_left_unlabelled_only_if_the_model_sought_it_in_vain(home):
    week = first_week(home)
    found = load().split(week)
    assert "shower" in found.route.engine.absent
    pulses = read_intervals(marks(home, "kettle", 6), week)
    (kettle,) = mark_runs(week, pulses)[0].values()
    assert kettle.is_brief
    labels = {
        name: infer_labels({name: kettle}, _estimates({name: kettle}, found))[name] for name in ("shower", "press")
    }
    marked = sum(run.watts.sum() for run in kettle.runs)
    assert np.nansum(labels["shower"]) == pytest.approx(marked)
    assert np.nansum(labels["press"]) > 2 * marked
