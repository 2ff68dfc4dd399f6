import numpy as np
import pytest
from pytest import approx

from wattsieve.report.build import make_report
from wattsieve.workflows.splitting import write_split


def test_activations_join_a_programmes_pauses_and_are_incomplete_beside_gaps(made):
    dishwasher, kettle = np.ones(600), np.zeros(600)
    dishwasher[60:90] = dishwasher[110:140] = kettle[300:303] = kettle[310:313] = 2000
    kettle[313:320] = np.nan
    recording = made("2024-07-01", zone="Europe/London", mains=np.full(600, 2500), dishwasher=dishwasher, kettle=kettle)
    runs = make_report(recording).activations
    assert runs["appliance"].tolist() == ["dishwasher", "kettle", "kettle"]
    assert runs["start"][0].isoformat() == "2024-07-01T01:00:00+01:00"
    assert runs["minutes"].tolist() == [80, 3, 3]
    assert runs["kwh"].tolist() == approx([2, 0.1, 0.1], rel=1e-3)
    assert runs["complete"].tolist() == [True, True, False]


def test_peaks_sleep_and_absence(made):
    minutes = np.arange(14 * 1440)
    hours, days = minutes % 1440 / 60, minutes // 1440
    is_up = ((hours >= 7) & (hours < 9) | (hours >= 18) & (hours < 23)) & ~np.isin(days, (5, 6))
    oven = 3000.0 * ((days == 2) & (hours >= 19) & (hours < 19.5))
    mains = 100 + 600 * is_up + oven + np.random.default_rng(0).normal(0, 1, len(minutes))
    mains[10 * 1440 : 12 * 1440] = np.nan
    figures = make_report(made(mains=mains, oven=oven)).figures
    assert figures["always_on"]["watts"] == approx(100, abs=2)
    assert figures["peaks"][0]["start"] == "2024-01-03T19:00:00+00:00"
    assert figures["peaks"][0]["appliances"] == approx({"oven": 3000, "other": 700}, abs=2)
    # The working day is the longer quiet stretch, and the gap is as long as the absence.
    assert figures["occupancy"]["asleep"] == {"from": "23:00", "to": "07:00"}
    assert [(span["start"][:13], span["hours"]) for span in figures["occupancy"]["empty"]] == [("2024-01-05T23", 56)]


def verdicts(table):
    return {part["verdict"] for part in make_report(table).figures["appliances"].values()} - {"remainder"}


def test_measurements_with_a_column_called_other_are_measured(home):
    table = home.rows(0, 5760).to_frame()[["mains", "fridge", "kettle"]]
    assert verdicts(table.assign(other=home.channels["microwave"][:5760])) == {"measured"}
    late = table.assign(kettle=table["kettle"].shift(1))
    assert verdicts(late.assign(other=(late["mains"] - late["fridge"] - late["kettle"]).clip(0))) == {"measured"}


@pytest.mark.parametrize(
    "edit",
    [
        lambda table: table,
        lambda table: table.round(),
        lambda table: table.resample("5min").mean().round(1),
        lambda table: table.drop(columns="fridge"),
    ],
)
def test_a_split_that_was_saved_again_is_unchecked_and_keeps_its_total(home, model, tmp_path, edit):
    days = home.rows(0, 5760)
    edit(model.split(days).to_frame()).to_csv(tmp_path / "again.csv")
    assert verdicts(tmp_path / "again.csv") == {"unchecked"}
    assert make_report(tmp_path / "again.csv").figures["total_kwh"] == approx(days.kwh(days.mains), rel=0.01)


@pytest.mark.parametrize("name", ["split.csv", "split.parquet", "again.csv"])
def test_a_split_stays_unchecked_when_appliances_are_chosen(home, model, tmp_path, name):
    split = model.split(home.rows(0, 2880))
    write_split(split, tmp_path / name)
    split.to_frame().round(1).to_csv(tmp_path / "again.csv")
    assert make_report(tmp_path / name, appliances="kettle").figures["appliances"]["kettle"]["verdict"] == "unchecked"
