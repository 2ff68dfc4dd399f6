"""Readings that are too slow for the tariff, and recordings with long empty spans."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from wattsieve.core.recording import DAY_S, Recording
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.report.build import make_report


def test_daily_readings_give_only_bounds_on_a_night_tariff(made, night, tmp_path):
    report = make_report(
        made(period_s=DAY_S, mains=[500, 250], pump=[100, 100]), tariff=night(top="standing_charge = 1")
    )
    figures = report.figures
    assert figures["cost"] is figures["tariff"]["by_price"] is figures["tariff"]["import_cost"] is None
    assert figures["appliances"]["pump"]["cost"] is figures["daily"][0]["cost"] is figures["monthly"][0]["cost"] is None
    assert figures["cost_range"] == approx([18 * 0.1 + 2, 18 * 0.3 + 2])
    report.write_page(tmp_path / "page.html")
    assert "<dd>3.80 to 7.40</dd>" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_daily_readings_are_enough_for_prices_that_change_by_the_day(made, written):
    tariff = written('price = 0.3\n[[bands]]\nprice = 0.1\ndays = "weekend"')
    figures = make_report(made(period_s=DAY_S, mains=np.full(7, 1000)), tariff=tariff).figures
    assert (figures["cost"], figures["cost_range"]) == (approx(24 * (5 * 0.3 + 2 * 0.1)), None)


@pytest.mark.parametrize("period_s", [60, 1800])
def test_daily_readings_on_a_finer_grid_are_still_daily(made, night, period_s):
    day = DAY_S // period_s
    mains = np.r_[np.repeat([900, 800, 700, 600], day), np.random.default_rng(0).uniform(100, 500, day)]
    recording = made(period_s=period_s, mains=mains, pump=mains * 0)
    if not recording.is_coarse:
        recording = replace(recording, coarse_spans=((recording.start_s, recording.start_s + 4 * DAY_S),))
    figures, last = (make_report(r, tariff=night()).figures for r in (recording, recording.rows(4 * day, 5 * day)))
    assert figures["cost_range"] == approx(last["cost"] + 72 * np.array([0.1, 0.3]))
    assert [day["cost"] for day in figures["daily"]] == [None] * 4 + [approx(last["cost"])]
    assert [peak["start"][:10] for peak in figures["peaks"]] == ["2024-01-05"]
    assert "stuck logger" not in str(figures["notes"])


def test_hourly_means_give_an_estimate_within_bounds_that_hold_the_truth(home, night):
    exact = make_report(home.rows(0, 2880), tariff=night()).figures
    hourly = make_report(home.rows(0, 2880).coarsened(120), tariff=night()).figures
    least, most = hourly["cost_range"]
    assert exact["cost_range"] is None
    assert least < exact["cost"] < most
    assert least < hourly["cost"] < most


def moved(home, days):
    """Its first two days, with `days` of skipped time between them."""
    first = home.rows(0, 2880)
    return Recording.joined([replace(first, start_s=first.start_s - days * DAY_S), home.rows(2880, 5760)])


def test_years_between_two_days_add_nothing(home, night, tmp_path):
    tariff = night(top="standing_charge = 0.5")
    apart, together = (make_report(r, tariff=tariff) for r in (moved(home, 8764), home.rows(0, 5760)))
    for key in ("total_kwh", "cost", "coverage", "missing_hours"):
        assert apart.figures[key] == approx(together.figures[key])
    assert apart.daily.index.tolist() == ["2000-03-06", "2024-03-05"]
    np.testing.assert_allclose(apart.daily, together.daily)
    assert [month["month"] for month in apart.figures["monthly"]] == ["2000-03", "2024-03"]
    assert sorted(set(apart.activations["start"].dt.year)) == [2000, 2024]
    assert all(move["from"][:4] == move["to"][:4] for move in apart.figures["shifting"]["moves"])
    apart.write_page(tmp_path / "apart.html")
    together.write_page(tmp_path / "together.html")
    assert (tmp_path / "apart.html").stat().st_size < 1.1 * (tmp_path / "together.html").stat().st_size


@pytest.mark.parametrize(("days", "charged_days"), [(62, 64), (63, 2)])
def test_skipped_time_reports_as_empty_rows_do(home, night, days, charged_days):
    skipping, tariff = moved(home, days), night(top="standing_charge = 0.5")
    empty = np.full(days * 2880, np.nan, np.float32)
    channels = {name: np.r_[watts[:2880], empty, watts[2881:]] for name, watts in skipping.channels.items()}
    figures = make_report(skipping, tariff=tariff).figures
    assert figures == make_report(replace(skipping, channels=channels, skips=()), tariff=tariff).figures
    assert figures["tariff"]["standing_cost"] == approx(0.5 * charged_days)


def test_one_long_reading_among_hourly_ones_gives_only_bounds(made, night):
    recording = made(period_s=3600, mains=np.r_[np.full(12, 1000), np.arange(12)])
    recording = replace(recording, coarse_spans=((recording.start_s, recording.start_s + 12 * 3600),))
    figures = make_report(recording, tariff=night()).figures
    assert figures["cost"] is None
    assert figures["cost_range"] == approx([12 * 0.1, 12 * 0.3], abs=0.03)


@pytest.mark.parametrize("channel", ["mains", "mains_export"])
@pytest.mark.parametrize("zone", ["UTC", "Europe/London"])
def test_monthly_readings_say_nothing_of_single_days(written, tmp_path, channel, zone):
    kwh = np.cumsum([5000, 300, 250, 290, 720, 310, 200, 280])
    rows = [f"2023-{month:02}-01,{total}" for month, total in enumerate(kwh, start=1)]
    read = read_recording(written("\n".join(["date,meter reading (kWh)", *rows]), "m.csv"), ReadOptions(zone=zone))
    report = make_report(read.with_channels({channel: read.mains}))
    peaks = report.figures["peaks"]
    assert (peaks[0]["start"][:10], peaks[0]["watts"]) == ("2023-04-01", approx(1000, rel=0.01))
    assert [peak["minutes"] / 1440 for peak in peaks] == approx([30] * 5, abs=2)
    report.write_page(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "days from Sat 1 Apr 2023" in page
    assert not [words for words in ("24 hours from", "1440 minutes apart", "best day") if words in page]
