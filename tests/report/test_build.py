import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from wattsieve import InputError
from wattsieve.core.recording import Recording
from wattsieve.insights.tariffs.example_tariffs import example_tariff
from wattsieve.report.build import make_report


@pytest.fixture
def tariff(tmp_path):
    (tmp_path / "night.toml").write_text(example_tariff("night"), encoding="utf-8")
    return tmp_path / "night.toml"


def test_a_models_parts_are_its_split_and_add_up(home, model, tariff):
    figures, split = make_report(home, model, tariff).figures, model.split(home).watts
    for name, part in figures["appliances"].items():
        assert part["kwh"] == approx(split.kwh(split.channels[name]), rel=1e-5)
        assert part["verdict"] == model.verdicts.get(name, "remainder")
    assert sum(part["cost"] for part in figures["appliances"].values()) + 10 * 0.55 == approx(figures["cost"])
    measured = make_report(home, tariff=tariff).figures
    assert measured["appliances"]["kettle"]["verdict"] == "measured"
    assert figures["shifting"]["saving"] == approx(measured["shifting"]["saving"], rel=0.15)


@pytest.mark.parametrize("period_s", [1, 7, 300, 900, 3600, 86400, 30 * 86400])
@pytest.mark.parametrize("watts", [[0], [-50, -60], [300, np.nan, 2000] * 20], ids=["idle", "export", "gaps"])
def test_any_small_recording_gets_a_page_and_strict_json(tmp_path, tariff, period_s, watts):
    mains = np.array(watts[: 3 if period_s > 86400 else None], np.float32)
    channels = {"mains": mains, "dishwasher": np.abs(mains) / 2, "fridge": mains * 0}
    report = make_report(Recording(1_711_843_201, period_s, channels, "Asia/Kathmandu"), tariff=tariff)
    json.dumps(report.figures, allow_nan=False)
    report.write_page(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8").partition("<script")[0].partition("<body>")[2]
    assert "nan" not in page.lower()
    assert ('id="advice"' in page) == (period_s <= 3600)
    assert ('id="calendar-chart"' in page) == (period_s <= 3600)


def test_coarse_stretches_of_a_fine_file_are_not_split(home, model):
    recording = replace(home, coarse_spans=((home.start_s, home.start_s + 5 * 86400),))
    for report in (make_report(recording, model), make_report(recording)):
        assert report.activations["start"].min().timestamp() >= home.start_s + 5 * 86400
        assert report.figures["total_kwh"] == approx(home.kwh(home.mains))
        assert report.figures["health"]["alerts"] == []


def test_names_stay_text_in_a_spreadsheet(home, tmp_path):
    kettle = home.channels["kettle"]
    report = make_report(home.with_channels({"mains": home.mains, '=cmd("x"),1': kettle, "total": kettle * 0}))
    report.write_activations(tmp_path / "runs.csv")
    report.write_daily(tmp_path / "days.csv")
    runs, days = (list(csv.reader((tmp_path / name).read_text().splitlines())) for name in ("runs.csv", "days.csv"))
    assert runs[1][0] == '\'=cmd("x"),1'
    assert days[0][-3:] == ['\'=cmd("x"),1_kwh', "total_appliance_kwh", "other_kwh"]


def test_an_input_is_never_replaced(home, tariff, tmp_path):
    (tmp_path / "in").mkdir()
    home.rows(0, 500).to_frame().to_csv(tmp_path / "in" / "a.csv")
    report = make_report(tmp_path / "in", tariff=tariff)
    for path in (tariff, tmp_path / "in" / "a.csv"):
        with pytest.raises(InputError, match="also an input"):
            report.write_daily(path)


@pytest.mark.parametrize(
    ("name", "figure", "kwh"),
    [
        ("homewizard_15min.csv", "import_kwh", 1356.4),
        ("dsmr_hourly.csv", "export_kwh", 304.4),
        ("emporia_1min.csv", "total_kwh", 391.2),
        ("home_assistant_power.csv", "total_kwh", 14.22),
    ],
)
def test_real_exports(data, tariff, tmp_path, name, figure, kwh):
    report = make_report(data / "formats" / "exports" / name, tariff=tariff)
    report.write_page(tmp_path / "page.html")
    assert report.figures[figure] == approx(kwh, rel=1e-3)
    assert len(report.figures["findings"]) == 3


def test_savings_and_shares_are_scaled_by_the_time_that_could_be_split(home, model, tariff):
    cut_s = home.start_s + 2 * 86400
    fine = make_report(home.between(cut_s, home.end_s), model, tariff).figures
    mixed = make_report(replace(home, coarse_spans=((home.start_s, cut_s),)), model, tariff).figures
    assert mixed["shifting"]["days"] == approx(fine["known_days"])
    assert mixed["findings"][0] == fine["findings"][0]
    assert "a year" in mixed["findings"][0]["detail"]
    assert mixed["unsplit"]["kwh"] == approx(mixed["total_kwh"] - fine["total_kwh"])
    assert mixed["unsplit"]["cost"] == approx(mixed["tariff"]["import_cost"] - fine["tariff"]["import_cost"])
    assert mixed["daily"][0]["appliances"]["kettle"] is None


def test_hours_of_export_are_unknown_and_raise_no_alert(home, model):
    hours = home.index.tz_convert(home.zone).hour
    net = home.with_channels({"mains": (home.mains - 1500 * ((hours >= 6) & (hours < 20))).astype(np.float32)})
    figures = make_report(net, model).figures
    assert figures["unsplit"]["hours"] == approx(np.count_nonzero(net.mains < 0) / 120)
    assert figures["appliances"]["fridge"]["coverage"] == approx(np.mean(net.mains >= 0))
    assert figures["health"]["alerts"] == []


def test_a_misspelt_appliance_in_the_tariff_gets_a_note(home, tmp_path):
    (tmp_path / "t.toml").write_text(
        "price = 0.2\n[shifting.dishwahser]\nlongest_delay_hours = 0\n[shifting.pool_pump]"
    )
    notes = make_report(home.rows(0, 500), tariff=tmp_path / "t.toml").figures["notes"]
    assert [note for note in notes if "[shifting" in note] == [
        "The tariff's [shifting.dishwahser] names no appliance here. Did you mean dishwasher?"
    ]


def test_notes_and_errors_carry_codes_and_name_their_options(home, tmp_path):
    day = replace(home.rows(0, 2880), zone="UTC")
    notes = {note.code: note for note in make_report(day.coarsened(60)).figures["notes"]}
    assert list(notes) == ["report_too_coarse", "report_in_utc", "only_submeters_shown"]
    assert (notes["report_too_coarse"].fields, notes["report_in_utc"].options) == ({"apart": "30 minutes"}, ["zone"])
    (tmp_path / "prices.csv").write_text("time,price\n2001-01-01 00:00,0.2\n2001-01-01 01:00,0.3\n")
    with pytest.raises(InputError) as refused:
        make_report(day, tariff=tmp_path / "prices.csv")
    assert (refused.value.message.code, refused.value.message.options) == ("readings_without_price", ["start", "end"])
