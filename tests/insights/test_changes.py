"""What changed, on simulated homes whose changes are known, and on one real download."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from wattsieve import make_report
from wattsieve.cli.report import print_actions, print_changes, print_findings
from wattsieve.core.weather import Weather
from wattsieve.insights.changes.steps import _running_median, fit_step
from wattsieve.insights.changes.summary import find_changes
from wattsieve.insights.tariffs.tariff import read_tariff
from wattsieve.insights.usage.ledger import make_ledger
from wattsieve.insights.usage.parts import MEASURED, Parts
from wattsieve.report.build import report_on
from wattsieve.report.change_words import ChangeWords
from wattsieve.report.findings import rank_findings
from wattsieve.report.tables import Tables

HOURS = pd.date_range("2023-01-01", "2024-02-29 23:00", freq="h")
YEAR = HOURS[HOURS.year == 2023]

# A mains that holds one value for hours is taken for a stuck logger.
FLOOR = 200.0 + YEAR.hour.to_numpy() % 2


def usual(index=YEAR, seed=0):
    """A floor of about 200 W, with bursts that favour the evening."""
    random = np.random.default_rng(seed)
    bursts = random.exponential(np.where(index.hour >= 17, 700, 250)) * (random.random(len(index)) < 0.7)
    return 200 + random.normal(0, 10, len(index)) + bursts


def celsius(index=YEAR):
    days = (index - index[0]).days
    return np.asarray(
        10 - 10 * np.cos(2 * np.pi * (days - 15) / 365) + np.random.default_rng(1).normal(0, 3, 500)[days]
    )


@pytest.fixture
def report(made, written):
    def report(watts, tariff="price = 0.25", period_s=3600, weather=None, verdict=MEASURED, **parts):
        home = made("2023-01-01", period_s, mains=watts)
        if weather is not None:
            seconds = home.start_s + 1800 + 3600 * np.arange(len(weather))
            home = type(home)(**vars(home) | {"weather": Weather(seconds, weather.astype(np.float32))})
        parts = {name: np.asarray(one, np.float32) for name, one in parts.items()}
        split = Parts(home, home.mains, parts, dict.fromkeys(parts, verdict))
        result = report_on(split, tariff and read_tariff(written(tariff)), "")
        json.dumps(result.figures, allow_nan=False)
        return result

    return report


def month(figures, name):
    return next(one for one in figures["changes"]["months"] if one["month"] == name)


SINCE = YEAR >= "2023-05-10"
AT_NIGHT = np.isin(YEAR.hour, [23, 0])
LAID = {
    "base": (120 * SINCE, "base", "W higher since"),
    "timer": (2000 * (SINCE & AT_NIGHT), "timed", "2.0 kW has run between 23:00 and 01:00"),
    "weekdays": (1200 * (SINCE & np.isin(YEAR.hour, [9, 10, 11]) & (YEAR.day_of_week < 5)), "timed", "09:00 and 12:00"),
    "car": (
        7000 * (SINCE & (YEAR.day_of_year % 2 == 0) & ((YEAR.hour - YEAR.day_of_year * 5 % 20) // 3 == 0)),
        "large",
        "An extra load of about 7.",
    ),
}


@pytest.mark.parametrize("name", LAID)
def test_a_lasting_step_leads_with_its_date_and_cost(report, name, tmp_path):
    extra, kind, words = LAID[name]
    result = report(usual() + extra)
    (change,), first = result.figures["changes"]["lasting"], result.figures["findings"][0]
    assert (change["kind"], first["section"]) == (kind, "changes")
    assert abs(pd.Timestamp(change["since"]) - pd.Timestamp("2023-05-10")).days <= 3
    assert change["cost"] == approx(extra.sum() / 1000 * 0.25, rel=0.1)
    assert words in first["headline"]
    assert "health" not in [finding["section"] for finding in result.figures["findings"]]
    result.write_page(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count(first["headline"]) == 2


@pytest.mark.parametrize(("name", "kinds"), [("car_charger", ["part"]), ("heating", [])])
def test_a_trusted_part_sizes_its_own_step_unless_it_is_the_season(report, name, kinds):
    extra = LAID["car"][0]
    changes = report(usual() + extra, **{name: extra}).figures["changes"]["lasting"]
    assert [(one["kind"], one["kwh"]) for one in changes] == [(kind, approx(extra.sum() / 1000)) for kind in kinds]


def test_a_fault_that_goes_on_follows_the_change(report):
    figures = report(usual() + LAID["timer"][0]).figures
    stop = {"kind": "stopped", "appliance": "fridge", "since": "2023-12-30T10:00", "until": None, "also": []}
    figures["health"]["alerts"].append(stop | {"before": 1, "after": 30})
    assert [finding["section"] for finding in rank_findings(figures)] == ["changes", "health", "advice", "habits"]


def test_a_price_rise_is_costed_exactly_and_is_not_use(report, written):
    written("time,price\n2023-01-01,0.20\n2023-10-01,0.26\n2024-03-01,0.26\n", "prices.csv")
    watts = usual()
    figures = report(watts, 'price = "prices.csv"\nstanding_charge = 0.5').figures
    (change,) = figures["changes"]["lasting"]
    assert (change["kind"], change["since"], change["share"]) == ("price", "2023-10-01", approx(0.3))
    assert change["cost"] == approx(watts[YEAR >= "2023-10-01"].sum() * 0.06 / 1000)
    october, bills = month(figures, "2023-10")["previous"], [one["cost"] for one in figures["monthly"]]
    assert october["cause"] == "price"
    assert october["cost"]["price"] == approx(watts[YEAR.month == 10].sum() * 0.06 / 1000)
    assert (october["cost"]["charges"], october["cost"]["solar"]) == approx((0, 0), abs=1e-6)
    assert sum(filter(None, october["cost"].values())) == approx(bills[9] - bills[8])


UNCHANGED = {
    "plain": usual(),
    "season": usual() + 150 * np.maximum(15 - celsius(), 0),
    "holiday": np.where((YEAR >= "2023-08-01") & (YEAR < "2023-08-26"), 150 + usual() / 100, usual()),
    "summer load": usual() + 3000 * (AT_NIGHT & np.isin(YEAR.month, [6, 7, 8])),
    "moved load": usual() + 3000 * (YEAR.hour == np.where(SINCE, 3, 2)),
    "long gap": np.where(np.isin(YEAR.month, [9, 10]), np.nan, usual() + 300 * (YEAR.month > 9)),
}


@pytest.mark.parametrize("name", UNCHANGED)
def test_what_is_no_lasting_change(report, name):
    seasonal = 'price = 0.2\n[[bands]]\nprice = 0.3\nseason = "oct-dec"'
    assert report(UNCHANGED[name], seasonal).figures["changes"]["lasting"] == []


def test_lengths_gaps_and_part_months_are_not_use(report):
    watts = np.where(YEAR.hour == 18, 1500.0, 300.0 + YEAR.hour)
    watts[((YEAR >= "2023-04-03") & (YEAR < "2023-04-07")) | ((YEAR.month == 6) & (YEAR.day > 15))] = np.nan
    figures = report(watts[:-240], "price = 0.25\nstanding_charge = 0.5").figures
    assert {"2023-06", "2023-12"}.isdisjoint(one["month"] for one in figures["changes"]["months"])
    assert month(figures, "2023-07")["previous"] is None
    for name, days in (("2023-02", -3), ("2023-04", -5)):
        one = month(figures, name)["previous"]
        assert (one["kwh"]["use"], one["kwh"]["days"]) == approx((0, days * watts[:24].sum() / 1000), abs=1e-6)
        assert one["cost_a_day"][0] == approx(one["cost_a_day"][1])


@pytest.mark.parametrize("hours", [1, 24])
def test_weather_is_set_apart(report, hours):
    cold = celsius(HOURS) - 5 * (HOURS >= "2024-02-01")
    heating = 100 * np.maximum(16 - cold, 0)
    watts = (usual(HOURS) + heating).reshape(-1, hours).mean(axis=1)
    figures = report(watts, period_s=3600 * hours, weather=cold).figures
    february = month(figures, "2024-02")["year_before"]
    colder = heating[HOURS >= "2024-02-01"].mean() - heating[(HOURS.month == 2) & (HOURS.year == 2023)].mean()
    assert february["kwh"]["weather"] == approx(colder * 29 * 24 / 1000, rel=0.05)
    assert (february["cause"], february["watts_by_hour"] is None) == ("weather", hours > 1)
    assert (figures["changes"]["dearest"]["month"], figures["changes"]["dearest"]["cause"]) == ("2024-02", "weather")
    assert figures["changes"]["lasting"] == []


def test_monthly_readings_have_no_steps_but_a_year_before(tmp_path):
    starts = pd.date_range("2022-01-01", "2024-01-01", freq="MS")
    kwh = np.diff(starts).astype("timedelta64[D]").astype(int) * np.where(starts[:-1] >= "2023-07-01", 7.0, 10.0)
    kwh *= 1 + np.arange(24) % 12 / 100
    pd.DataFrame({"time": starts, "meter reading (kWh)": np.r_[0, kwh.cumsum()] + 900}).to_csv(
        tmp_path / "m.csv", index=False
    )
    figures = make_report(tmp_path / "m.csv").figures
    assert [(one["kind"], one["share"]) for one in figures["changes"]["lasting"]] == [("year", approx(-0.3, abs=0.01))]
    assert figures["findings"][0]["headline"] == "Your use is 30% lower than a year before"


def test_the_last_of_monthly_totals_lasts_its_own_month(tmp_path):
    starts = pd.date_range("2022-01-01", "2023-03-01", freq="MS")
    pd.DataFrame({"date": starts, "kWh": 10.0 * starts.days_in_month}).to_csv(tmp_path / "m.csv", index=False)
    march = month(make_report(tmp_path / "m.csv").figures, "2023-03")
    assert march["previous"]["kwh_a_day"] == march["year_before"]["kwh_a_day"] == approx([10, 10])


@pytest.mark.parametrize("day", ["2023-01-13", "2023-07-13"])
def test_the_highest_of_daily_totals_is_on_its_own_date(tmp_path, day):
    dates = pd.date_range("2023-01-01", "2023-12-31")
    pd.DataFrame({"date": dates, "kWh": np.where(dates == day, 48, 12)}).to_csv(tmp_path / "d.csv", index=False)
    peak = make_report(tmp_path / "d.csv", zone="Europe/Paris").figures["peaks"][0]
    assert (peak["start"][:16], peak["watts"]) == (f"{day}T00:00", approx(2000, rel=1 / 24))


def test_a_load_that_stops_is_not_called_a_fall_of_the_whole(report):
    winter = np.clip((YEAR.day_of_year.to_numpy() - 200) * 8, 0, None)
    watts = usual() + winter + 3000 * (AT_NIGHT & (YEAR < "2023-08-01"))
    assert watts[YEAR.month > 7].mean() > watts[YEAR.month <= 7].mean()
    headlines = [headline for headline, _ in ChangeWords(report(watts).figures).lasting]
    assert any(one.startswith("A change around 1 Aug 2023 has cut your use by") for one in headlines)


def test_the_dearest_month_and_habits_are_of_the_last_year(report):
    watts = 300 + 3000 * ((HOURS.hour == 20) & (HOURS < "2023-02-20")) + 100.0 * (HOURS.month == 6)
    figures = report(watts, tariff=None).figures
    assert figures["changes"]["habits"] == []
    assert ChangeWords(figures).dearest == (
        "Day for day, June 2023 had the highest use of the last 12 whole months",
        "It took 9.6 kWh a day, against 7.2 in the others. That is 72.0 kWh more over the month. "
        "That may be the season.",
    )


def test_less_use_in_dearer_hours_is_not_called_higher_use(report):
    watts = np.where(YEAR.month == 12, 3000.0 * (YEAR.hour == 18), 5000.0 * (YEAR.hour == 2)) + FLOOR
    figures = report(watts, 'price = 0.3\n[[bands]]\nprice = 0.1\nhours = "00:00-06:00"').figures
    cause = f"The chief cause is use in dearer hours, which added {31 * (3 * 0.3 - 5 * 0.1):.0f} over the month."
    assert cause in ChangeWords(figures).latest[0]["detail"]


def test_always_on_is_costed_and_does_not_contradict_its_rise(report):
    figures = report(
        FLOOR + 150 * (YEAR >= "2023-10-01") + 500 * (YEAR.hour == 18), oven=500 * (YEAR.hour == 18)
    ).figures
    change, _, always_on = figures["findings"]
    assert change["headline"] == "Always-on load has been 150 W higher since about 1 Oct 2023"
    assert (always_on["headline"], always_on["detail"]) == (
        "200 W is on day and night",
        "That is 77% of your electricity, and cost 438.00. It uses 1,753 kWh a year at that rate. "
        "This is its usual level over all the readings, not its latest.",
    )


def test_always_on_has_its_row_where_phases_import_and_export_at_once(made):
    hours = np.arange(24 * 14) % 24
    kettle, exported = np.float32(500) * (hours == 7), 100.0 + 2000 * (abs(hours - 12) < 3)
    home = made("2023-01-01", 3600, mains=400 + kettle - exported, mains_export=exported)
    figures = report_on(Parts(home, home.imported, {"kettle": kettle}, {"kettle": MEASURED}), None, "").figures
    assert figures["always_on"]["watts"] == approx(400)
    assert Tables(figures).part_kwh["always_on"] == approx(0.4 * 24 * 14)


@pytest.mark.parametrize(("verdict", "part"), [(MEASURED, "pump"), ("unreliable", None)])
def test_a_habit_is_priced_and_only_a_trusted_part_is_its_cause(report, verdict, part, capsys):
    pump = 3000 * (AT_NIGHT & (YEAR.month == 7))
    figures = report(usual() + pump, verdict=verdict, pump=pump).figures
    habit, dearest = figures["changes"]["habits"][0], figures["changes"]["dearest"]
    assert (habit["hours"], habit["part"]) == ({"from": "23:00", "to": "01:00"}, part)
    assert habit["cost"] == approx(31 * 6 * 0.25, rel=0.1)
    assert (dearest["month"], dearest["cause"], dearest["part"]) == ("2023-07", "use", part)
    assert dearest["hours"] == habit["hours"]
    print_changes(figures | {"findings": []})
    assert ("pump" in capsys.readouterr().out) == bool(part)


def test_always_on_has_its_own_row_beside_submeters(report):
    router, kettle = np.full(24 * 14, 30.0), 500.0 * (np.arange(24 * 14) % 24 == 7)
    rest = np.tile(np.where(np.arange(24) < 12, 100.0, 400.0), 14)
    figures = report(router + kettle + rest, router=router, kettle=kettle).figures
    rows = Tables(figures).part_kwh
    assert list(rows) == ["always_on", "router", "kettle", "other"]
    assert (rows["always_on"], rows["other"]) == approx((0.1 * 24 * 14, 0.3 * 12 * 14))
    assert figures["always_on"]["in_other"]["cost"] == approx(rows["always_on"] * 0.25)
    assert figures["appliances"]["other"]["kwh"] == approx(rest.sum() / 1000)


def test_the_first_screen_has_the_largest_use_the_best_action_and_solar(made, written, capsys):
    home = made("2023-01-01", 3600, mains=usual()[:480] - (sun := 2000.0 * (abs(YEAR.hour - 12) < 3)[:480]), solar=sun)
    oven = np.float32(0.6) * home.consumption
    parts = Parts(home, home.consumption, {"oven": oven}, {"oven": MEASURED})
    figures = report_on(parts, read_tariff(written("price = 0.25")), "").figures
    assert [finding["section"] for finding in figures["findings"]] == ["advice", "shares", "solar"]
    assert figures["findings"][0]["headline"] == figures["actions"][0]["headline"]
    print_findings(figures)
    print_actions(figures)
    assert capsys.readouterr().out.count("Your solar generated 200 kWh") == 1


def test_a_cheaper_tariff_is_the_best_action_if_it_saves_more(written):
    readings = pd.DataFrame({"mains": usual()[:480]}, YEAR[:480].tz_localize("UTC"))
    for price, section in ((0.2, "cost"), (0.2499, "advice")):
        tariffs = [written("price = 0.25"), written(f"price = {price}", "other.toml")]
        assert make_report(readings, tariff=tariffs).figures["findings"][0]["section"] == section


@pytest.mark.parametrize(("days", "is_unused"), [(2, True), (70, False)])
def test_the_note_on_unused_weather_stays_true(days, is_unused):
    index = pd.date_range("2023-01-01", periods=days * 288, freq="5min", tz="UTC")
    weather = pd.DataFrame({"temperature": celsius(index)}, index)
    figures = make_report(pd.DataFrame({"mains": usual(index)}, index), weather=weather).figures
    assert any("were not used" in note for note in figures["notes"]) == is_unused != figures["changes"]["uses_weather"]


def test_running_median_and_step_fit_match_the_obvious():
    random = np.random.default_rng(0)
    series = random.normal(size=(40, 2))
    obvious = [np.median(series[max(row - 6, 0) : row], axis=0) for row in range(1, 46)]
    assert _running_median(series, 6)[1:46] == approx(np.array(obvious), abs=1e-6)
    causes = random.normal(size=(40, 1))
    series = 5.0 * (np.arange(40) >= 20)[:, None] + 3 * causes
    series[25] += 50
    assert fit_step(series, 20, causes, 20, 0.5)[0] == approx([5], rel=0.01)


@pytest.mark.skipif("WATTSIEVE_DATA" not in os.environ, reason="needs the public recordings")
def test_a_real_download_tells_its_summer_habit_and_the_fall_after_it():
    files = sorted(Path(os.environ["WATTSIEVE_DATA"]).glob("formats/exports/shelly_phase_*.csv"))
    figures = make_report(files, zone="Europe/Amsterdam").figures
    change, habit = figures["changes"]["lasting"][0], figures["changes"]["habits"][0]
    assert (change["since"][:7], change["share"]) == ("2024-10", approx(-0.26, abs=0.05))
    assert figures["findings"][0]["headline"] == (
        "A change around 4 Oct 2024 has cut your use by 23%, mostly between 22:00 and 24:00"
    )
    assert (habit["watts"], habit["share"]) == (approx(4000, abs=600), approx(0.25, abs=0.04))
    assert "large-habits" in [finding["section"] for finding in figures["findings"]]


@pytest.mark.parametrize(("flat", "section"), [(0.2, "advice"), (0.1, "cost")])
def test_a_cheaper_tariff_leads_only_if_it_beats_all_the_shifting(made, written, flat, section):
    hours = np.arange(14 * 1440) // 60 % 24
    loads = {"dishwasher": 1000.0 * (hours == 18), "washing_machine": 1000.0 * (hours == 20)}
    home = made("2023-01-01", 60, mains=10 + hours % 2 + sum(loads.values()), **loads)
    night = written('price = 0.35\n[[bands]]\nprice = 0.1\nhours = "00:00-06:00"')
    other = night.with_name("flat.toml")
    other.write_text(f"price = {flat}")
    figures = make_report(home, tariff=[night, other]).figures
    assert figures["tariffs"][0]["saving"] > figures["actions"][0]["saving"]
    assert figures["findings"][0]["section"] == section


def test_the_page_keeps_an_option_on_one_line(report, tmp_path):
    report(usual()).write_page(tmp_path / "page.html")
    assert 'With <code class="whole">--weather</code>' in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_repeated_rows_are_noted_with_their_file(tmp_path):
    rows = pd.DataFrame({"time": YEAR[:100], "power (W)": usual()[:100]})
    pd.concat([rows[:50], rows[48:]]).sort_values("time").to_csv(tmp_path / "meter.csv", index=False)
    notes = make_report(tmp_path / "meter.csv").figures["notes"]
    assert "meter.csv: Counted once 2 rows that repeat a time." in notes


@pytest.mark.parametrize(("verdict", "kind", "part"), [("rough", "part", "car_charger"), ("unreliable", "large", None)])
@pytest.mark.parametrize(("first", "end", "since"), [(200, 365, "2023-07-20"), (0, 200, "2023-07-11"), (0, 365, None)])
def test_a_car_that_charges_seldom_is_dated_and_sized_by_its_estimate(made, verdict, kind, part, first, end, since):
    day = YEAR.day_of_year.to_numpy() - 1
    car = np.float32(3600) * ((day % 10 == 0) & (YEAR.hour < 8) & (day >= first) & (day < end))
    home = made("2023-01-01", 3600, mains=usual() + car)
    parts = Parts(home, home.mains, {"car_charger": car}, {"car_charger": verdict}, model=object())
    lasting = find_changes(parts, make_ledger(parts), None, [])["lasting"]
    assert [(one["kind"], one["part"], one["since"]) for one in lasting] == [(kind, part, since)] * bool(since)
    kwh = 17 * 28.8 if first else -20 * 28.8 / 191 * 174
    assert [(one["kwh"], one["watts"]) for one in lasting] == [approx((kwh, 3600))] * bool(since)
