"""Training from marks and plugs. The job is called in this process, so that it can be given little effort."""

import io
from dataclasses import replace

import pytest

import wattsieve
from wattsieve.engines.context.settings import Settings
from wattsieve.models.split import Split
from wattsieve.services.app.analysis import analyse
from wattsieve.services.app.results import Inputs
from wattsieve.services.app.store import Store
from wattsieve.signal.runs import find_runs
from wattsieve.workflows import learning
from wattsieve.workflows.fitting import Recipe
from wattsieve.workflows.marks import Mark
from wattsieve.workflows.namings import Naming, matched


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.setattr(learning, "RECIPE", Recipe(settings=Settings(effort=0.1)))
    return Store(tmp_path).add("Home")


def analysed(home, **changes):
    home.change("", lambda state: replace(state, **changes))
    analyse(inputs := Inputs.of(home))
    assert not inputs.result.summary["learning_problem"]
    return inputs.result.summary, wattsieve.disaggregate(inputs.files, inputs.result.model)


def test_marks_teach_an_appliance_and_a_named_load_stays(stored, home, pumped, monkeypatch):
    summary, _ = analysed(stored, readings=(stored.keep("mains.csv", io.BytesIO(pumped.to_csv().encode())),))
    pump = next(card for card in summary["cards"] if abs(card["watts"] - 450) < 30)
    runs = home.time_of(find_runs(home.channels["kettle"] > 100)[:12]).tolist()
    naming = Naming(pump["column"], "pond", pump["watts"], pump["minutes"])
    summary, split = analysed(stored, names=(naming,), marks=tuple(Mark("urn", *run) for run in runs))
    kettle = home.coarsened(2).to_frame()["kettle"]
    assert (split["urn"] - kettle).abs().mean() < 0.5 * kettle.mean()
    assert split["pond"].between_time("09:00", "14:59").mean() == pytest.approx(450, rel=0.15)
    assert [card["column"] for card in summary["cards"] if card["column"] in ("urn", "pond")] == ["urn"]
    assert pump | {"is_before_training": True} in summary["cards"]

    monkeypatch.delattr(learning, "teach")
    _, renamed = analysed(stored, names=(naming, Naming("urn", "samovar")))
    assert renamed["samovar"].equals(split["urn"])


def test_a_source_s_plugs_are_learnt_once(stored, home, monkeypatch):
    table = home.coarsened(2).to_frame()[["mains", "dishwasher"]]
    stored.feed("source").mkdir(parents=True)
    table.iloc[: 7 * 1440].to_csv(stored.feed("source") / "first.csv")
    analysed(stored)
    monkeypatch.delattr(learning, "teach")
    table.iloc[7 * 1440 :].to_csv(stored.feed("source") / "later.csv")
    _, split = analysed(stored)
    later = table["dishwasher"].iloc[7 * 1440 :]
    assert (split["dishwasher"] - later).abs().mean() < 0.5 * later.mean()
    assert "fridge" in split


def test_an_on_off_sensor_is_learnt_when_asked(stored, home):
    table = home.coarsened(2).to_frame()
    sensor = table[["mains"]].assign(urn=(table["kettle"] > 500).map({True: "on", False: "off"}))
    first = stored.keep("first.csv", io.BytesIO(sensor.iloc[: 7 * 1440].to_csv().encode()))
    later = stored.keep("later.csv", io.BytesIO(table[["mains"]].iloc[7 * 1440 :].to_csv().encode()))
    summary, split = analysed(stored, readings=(first, later))
    assert summary["has_submeters"]
    assert "urn" not in split
    summary, split = analysed(stored, retrainings=1)
    kettle = table["kettle"].iloc[7 * 1440 :]
    assert (split["urn"] - kettle).abs().mean() < 0.5 * kettle.mean()
    assert summary["verdicts"]["urn"] != "good"


def test_the_first_report_splits_once(stored, pumped, monkeypatch):
    calls, blocks = [], Split.blocks
    monkeypatch.setattr(Split, "blocks", lambda split: calls.append(split) or blocks(split))
    file = stored.keep("mains.csv", io.BytesIO(pumped.iloc[: 3 * 1440].to_csv().encode()))
    stored.change("", lambda state: replace(state, readings=(file,)))
    analyse(Inputs.of(stored))
    assert len(calls) == 1


def test_a_named_load_that_later_readings_merge_with_another_is_taught_from_its_runs(stored, pumped):
    first = stored.keep("first.csv", io.BytesIO(pumped.iloc[: 5 * 1440].to_csv().encode()))
    summary, _ = analysed(stored, readings=(first,))
    pump = next(card for card in summary["cards"] if abs(card["watts"] - 450) < 30)
    naming = Naming(pump["column"], "pond", pump["watts"], pump["minutes"], tuple(Mark("", *r) for r in pump["runs"]))
    later = pumped.iloc[5 * 1440 :]
    later = later.add(470 * later.index.hour.isin((0, 3, 6)), axis=0)
    readings = first, stored.keep("later.csv", io.BytesIO(later.to_csv().encode()))
    summary, split = analysed(stored, readings=readings, names=(naming,))
    assert not [card for card in summary["cards"] if card["is_found"] and naming.distance(card) < 1]
    assert naming in matched([naming], summary["cards"])
    pond = split["pond"].iloc[5 * 1440 :]
    assert pond.between_time("09:00", "15:00").sum() > 0.9 * pond.sum() > 0


def cards(*loads):
    return [{"column": one, "is_found": "load" in one, "watts": watts, "minutes": run} for one, watts, run in loads]


def test_a_name_goes_to_the_nearest_found_load_and_to_no_other():
    pond, kiln = Naming("load_1", "pond", 750, 150), Naming("load_2", "kiln", 790, 160)
    later = cards(("load_1", 2000, 150), ("load_2", 785, 160), ("load_3", 755, 140))
    assert matched([pond, kiln], later) == [None, kiln, pond]
    assert matched([pond], cards(("load_1", 750, 20), ("water_heater", 750, 150))) == [None, None]


def test_a_correction_leaves_a_column_that_comes_to_hold_another_machine_and_a_dismissal_stays():
    pond, none = Naming("water_heater", "pond", 730, 150), Naming("oven", "other")
    assert matched([pond, none], cards(("water_heater", 800, 40), ("oven", 3000, 9))) == [pond, none]
    assert matched([pond], cards(("water_heater", 1250, 150), ("load_1", 735, 150))) == [None, pond]
