import numpy as np
import pandas as pd
import pytest
from pytest import approx

from wattsieve import InputError
from wattsieve.insights.usage.ledger import make_ledger
from wattsieve.insights.usage.parts import find_parts
from wattsieve.insights.usage.totals import weekly_pattern
from wattsieve.report.build import make_report


@pytest.mark.parametrize("period_s", [6, 60, 1800])
def test_totals_equal_a_plain_sum_across_a_clock_change_and_a_gap(made, night, period_s):
    random, rows = np.random.default_rng(0), 71 * 3600 // period_s
    oven = random.uniform(0, 900, rows)
    mains = oven + random.uniform(50, 500, rows)
    mains[rows // 5 : rows // 4] = oven[rows // 5 : rows // 4] = np.nan
    recording = made("2024-03-30", period_s, "Europe/London", mains=mains, oven=oven)
    figures = make_report(recording, tariff=night(top="standing_charge = 0.5")).figures
    clock = recording.index.tz_convert("Europe/London").strftime("%H:%M")
    price, kwh = np.where((clock >= "00:30") & (clock < "07:30"), 0.1, 0.3), period_s / 3.6e6
    assert figures["total_kwh"] == approx(np.nansum(mains) * kwh)
    assert figures["cost"] == approx(np.nansum(mains * price) * kwh + 3 * 0.5)
    for name, watts in (("oven", oven), ("other", mains - oven)):
        assert figures["appliances"][name]["kwh"] == approx(np.nansum(watts) * kwh)
        assert figures["appliances"][name]["cost"] == approx(np.nansum(watts * price) * kwh)
    assert figures["missing_hours"] == approx(np.isnan(mains).sum() * period_s / 3600)
    assert [day["known_hours"] + day["missing_hours"] for day in figures["daily"]] == approx([24, 23, 24])
    assert [month["month"] for month in figures["monthly"]] == ["2024-03", "2024-04"]
    assert sum(month["cost"] for month in figures["monthly"]) == approx(figures["cost"])


def test_an_hourly_reading_is_shared_between_the_bands_that_it_spans(made, night):
    assert make_report(made(period_s=3600, mains=[1000]), tariff=night()).figures["cost"] == approx(0.2)


def test_a_day_with_no_readings_is_unknown_and_no_tariff_gives_no_prices(made):
    figures = make_report(made(period_s=3600, mains=np.repeat([100, np.nan, 200], 24))).figures
    assert [day["total_kwh"] for day in figures["daily"]] == [approx(2.4), None, approx(4.8)]
    assert figures["cost"] is figures["appliances"]["other"]["cost"] is figures["shifting"] is None


def test_solar_lowers_an_appliances_cost_and_export_is_paid(made, written):
    recording = made(period_s=3600, mains=[1000, -1000, 500], solar=[1000, 2000, np.nan], pump=[1000, 1000, 0])
    figures = make_report(recording, tariff=written("price = 0.3\nexport_price = 0.1")).figures
    assert (figures["total_kwh"], figures["cost"]) == approx((3.5, 1.5 * 0.3 - 0.1))
    assert figures["appliances"]["pump"]["cost"] == approx(0.15)


def test_dynamic_prices_may_be_negative_and_need_not_cover_a_gap(made, written):
    times = pd.date_range("2024-01-01", periods=4, freq="h", tz="UTC")
    written(pd.DataFrame({"time": times, "price": [0.2, -0.5, None, 0.1]}).to_csv(index=False), "p.csv")
    tariff = written('price = "p.csv"\nstanding_charge = 6')
    assert make_report(made(period_s=3600, mains=[1000, 2000, np.nan, 1000]), tariff=tariff).figures["cost"] == approx(
        0.3
    )
    with pytest.raises(InputError, match=r"p.csv: .* 02:00 to Mon 1 Jan 2024, 03:00; from .* 04:00 to .* 05:00"):
        make_report(made(period_s=3600, mains=np.ones(5)), tariff=tariff)


def test_submeters_that_disagree_with_the_mains_say_by_how_much(made):
    figures = make_report(made(period_s=3600, mains=[1000, np.nan], pump=[1500, 1000])).figures
    assert [part["kwh"] for part in figures["appliances"].values()] == approx([1.5, 0])
    assert (figures["appliances"]["pump"]["kwh_in_gaps"], figures["excess"]["kwh"]) == approx((1, 0.5))
    assert "0.50 kWh more than the mains" in str(figures["notes"])
    assert "in gaps of the mains: pump 1.0 kWh" in str(figures["notes"])


def test_export_alone_is_reported_with_its_credit_and_use_stays_unknown(made, written, tmp_path):
    tariff = written("price = 0.3\nexport_price = 0.1\nstanding_charge = 1")
    report = make_report(made(period_s=3600, mains_export=np.repeat([100, 200], 24 * 30)), tariff=tariff)
    figures = report.figures
    assert (figures["export_kwh"], figures["tariff"]["export_credit"]) == approx((216, 21.6))
    assert figures["total_kwh"] is figures["cost"] is figures["daily"][0]["total_kwh"] is figures["always_on"] is None
    assert figures["health"]["alerts"] == []
    assert figures["findings"][0]["headline"] == "You exported 3.6 kWh a day"
    report.write_page(tmp_path / "page.html")
    assert "<dt>used" not in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_always_on_load_takes_nothing_from_the_grid_while_the_home_exports(made):
    figures = make_report(made(period_s=3600, mains=np.tile(np.repeat([100, -500, 700], 8), 3))).figures
    assert (figures["always_on"]["watts"], figures["always_on"]["share"]) == approx((100, 1.6 / 6.4))


def test_short_gaps_lower_an_appliances_coverage_but_not_its_usual_power(made):
    parts = find_parts(made(mains=np.full(1440, 300), pump=np.tile([100, np.nan], 720)))
    assert weekly_pattern(make_ledger(parts))["pump"].dropna().tolist() == approx([100] * 24)
    assert make_report(parts.recording).figures["appliances"]["pump"]["coverage"] == 0.5


def test_submeters_alone_are_summed(made):
    assert make_report(made(period_s=3600, pump=[1000, np.nan], fan=[500, 250])).figures["total_kwh"] == approx(1.75)
