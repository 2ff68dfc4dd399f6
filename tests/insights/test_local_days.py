"""Daily and slower totals in zones with summer time."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from wattsieve import make_report
from wattsieve.insights.usage.parts import find_parts
from wattsieve.insights.usage.spans import covered_spans
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.report.timeline import pack_timeline


def totals(folder, dates, kwh, header="consumption (kWh)"):
    pd.DataFrame({"date": dates.strftime("%Y-%m-%d"), header: kwh}).to_csv(folder / "totals.csv", index=False)
    return folder / "totals.csv"


@pytest.mark.parametrize(
    ("zone", "first"),
    [("Europe/London", "2023-01-01"), ("America/Denver", "2023-07-01"), ("Australia/Sydney", "2023-01-01")],
)
@pytest.mark.parametrize("is_register", [False, True])
def test_each_day_keeps_its_own_total(tmp_path, zone, first, is_register):
    dates, kwh = pd.date_range(first, periods=151), np.random.default_rng(0).uniform(5, 80, 150).round(1)
    register = (dates, 9000 + np.r_[0, kwh.cumsum()], "meter reading (kWh)")
    figures = make_report(totals(tmp_path, *(register if is_register else (dates[:-1], kwh))), zone=zone).figures
    assert [day["date"] for day in figures["daily"]] == list(dates[:-1].strftime("%Y-%m-%d"))
    assert [day["total_kwh"] for day in figures["daily"]] == approx(kwh, abs=0.001)
    assert (figures["coverage"], figures["end"][:16]) == (1, f"{dates[-1]:%Y-%m-%d}T00:00")
    assert figures["peaks"][0]["start"][:16] == f"{dates[kwh.argmax()]:%Y-%m-%d}T00:00"


@pytest.mark.parametrize(("first", "span"), [("2023-01-01", ("05-01", "05-11")), ("2023-07-01", ("11-01", "11-11"))])
def test_a_span_and_a_missing_day_fall_on_local_midnights(tmp_path, first, span):
    start, end = (f"2023-{one}" for one in span)
    dates = pd.date_range(first, periods=180).drop(pd.Timestamp(start) + pd.Timedelta(days=4))
    figures = make_report(
        totals(tmp_path, dates, 10 + dates.day % 3), zone="Europe/Berlin", start=start, end=end
    ).figures
    assert [day["total_kwh"] for day in figures["daily"]] == approx([11, 12, 10, 11, None, 10, 11, 12, 10, 11])
    assert [(gap["start"][8:16], gap["hours"]) for gap in figures["gaps"]] == [("05T00:00", 24)]


@pytest.mark.parametrize("first", ["2023-01-01", "2022-07-01"])
def test_each_month_keeps_its_own_total(tmp_path, first):
    dates = pd.date_range(first, periods=12, freq="MS")
    kwh = 900.0 - 50 * dates.month.to_numpy()
    figures = make_report(totals(tmp_path, dates, kwh), zone="Europe/London").figures
    assert [month["total_kwh"] for month in figures["monthly"]] == approx(kwh)
    peak = next(peak for peak in figures["peaks"] if peak["start"].startswith("2023-01"))
    assert (peak["start"][:16], peak["minutes"]) == ("2023-01-01T00:00", 31 * 1440)


def test_the_timeline_keeps_a_first_day_whose_row_begins_before_midnight(tmp_path):
    dates = pd.date_range("2023-07-01", periods=180)
    options = ReadOptions(zone="Europe/Berlin", start="2023-11-01", end="2023-11-03")
    parts = find_parts(read_recording(totals(tmp_path, dates, 10 + dates.day % 3), options))
    assert pack_timeline(parts, [], covered_spans(parts))["spans"] == [[parts.recording.start_s, 0, 2]]
