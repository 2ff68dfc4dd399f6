import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from wattsieve.core.recording import Recording, SolarEstimate
from wattsieve.insights.usage.ledger import make_ledger
from wattsieve.insights.usage.parts import Parts
from wattsieve.services.fleet.facts import loads_found, usage_facts
from wattsieve.services.fleet.hours import AVERAGE_DAY, COINCIDENT, HourlyLoad
from wattsieve.services.fleet.outcomes import DailyProfile, Outcome
from wattsieve.services.fleet.page import leading_basis, render_page
from wattsieve.services.fleet.peaks import Peak, lowest_peak
from wattsieve.services.fleet.tables import FleetLoad
from wattsieve.services.fleet.totals import FleetCosts, FleetResult

MIDNIGHT_S, DAYS = 1_704_067_200, 8
HOUR_OF_DAY = np.arange(24 * DAYS) % 24


def lowest_by_linear_programme(draw, flexible, wait):
    """One variable for each hour's energy and each hour that it may go to, or past the end, and one for the peak."""
    pairs = np.array([(hour, hour + delay) for hour in range(len(draw)) for delay in range(wait + 1)])
    leaves, arrives = (pairs[:, side] == np.arange(len(draw))[:, None] for side in (0, 1))
    ones = np.ones((len(draw), 1))
    objective, bounds = [0] * len(pairs) + [1], [(0, None)] * len(pairs) + [(None, None)]
    return linprog(objective, np.c_[arrives, -ones], flexible - draw, np.c_[leaves, 0 * ones], flexible, bounds).fun


@pytest.mark.parametrize("seed", range(12))
def test_the_lowest_peak_is_a_linear_programmes(seed):
    rng = np.random.default_rng(seed)
    flexible, wait = rng.exponential(4, 30) * (rng.random(30) < 0.5), seed % 6
    draw = rng.normal(1, 1, 30) + flexible
    assert lowest_peak(draw, flexible, wait) == pytest.approx(lowest_by_linear_programme(draw, flexible, wait))


def charging_home(name, hour, verdict="rough", first_day=0, moved_to=None, solar=None):
    """Hourly readings of 1 kW, and of a 6 kW car at one hour of each day."""
    car = np.float32(6000) * (hour == HOUR_OF_DAY)
    # A day of equal readings would pass for a daily total.
    used = car + np.float32(1000 + 100 * (HOUR_OF_DAY == 6) - 100 * (HOUR_OF_DAY == 7))
    readings, verdicts = Recording(MIDNIGHT_S + first_day * 86_400, 3600, {"mains": used}), {"car_charger": verdict}
    if solar:
        sun = np.float32(3000) * (HOUR_OF_DAY == 12)
        estimate = SolarEstimate(readings.kwh(sun), 3, solar, 0.5, 0.1)
        readings = replace(readings, channels={"mains": used - sun, "solar": sun}, solar_estimate=estimate)
    parts, profile = Parts(readings, used, {"car_charger": car}, verdicts, rest=used - car), DailyProfile()
    profile.add(readings.with_channels({"car_charger": car, "other": used - car}))
    ledger = make_ledger(parts)
    facts = usage_facts(parts, ledger, ["car_charger"])
    outcome = Outcome(
        name,
        facts=facts,
        verdicts=verdicts,
        kwh_by_hour={part: kwh.tolist() for part, kwh in profile.kwh.items()},
        hours_split=profile.hours.tolist(),
        loads=loads_found(parts, facts, ["car_charger", "heating"], True),
        pricing={"cost": 1.0, "cost_least": 1.0, "cost_most": 1.0},
        wait_hours=2,
    )
    shifted = None if moved_to is None else np.repeat(1 + 6 * (moved_to == HOUR_OF_DAY), 12) / 12
    return outcome, HourlyLoad.of(ledger, shifted, ["car_charger"], outcome.unreliable)


def figures_of(*homes):
    result, total = FleetResult(costs=FleetCosts("£")), sum((load for _, load in homes), HourlyLoad())
    result.peaks = {basis: Peak(basis, total.table(basis)) for basis in (COINCIDENT, AVERAGE_DAY)}
    for outcome, load in homes:
        result.add(outcome)
        for basis, peak in result.peaks.items():
            if peak.hour in load.table(basis).index:
                peak.add(outcome.home, load.table(basis).loc[peak.hour].to_dict())
    return result.figures


def test_a_tariff_that_gathers_the_cars_makes_a_higher_peak():
    figures = figures_of(*(charging_home(f"{n}", hour, moved_to=0) for n, hour in enumerate([18, 18, 20])))
    for peak in figures["peaks"].values():
        assert (peak["kw"], peak["flexible_kw"], peak["homes"]) == pytest.approx((15, 12, 3))
        assert [driver["kw"] for driver in peak["drivers"]] == pytest.approx([7, 7, 1])
        assert (peak["shifted"]["kw"], peak["shifted"]["kw_at_peak"]) == pytest.approx((21, 3))
        # 12 kWh in three hours; the third car waits until they are done.
        assert peak["lowest_kw"] == pytest.approx(7)
    assert figures["peaks"][COINCIDENT]["start"] == "2024-01-01T18:00:00+00:00"
    page = " ".join(render_page(figures).split())
    assert "The tariff would raise it" in page
    assert "1 Jan 2024 to 8 Jan 2024" in page
    assert "a new peak of 21.0 kW would form at Mon 1 Jan 2024, 00:00. That is 6.0 kW higher" in page


def test_a_fleet_with_no_hours_or_no_homes_still_has_a_page():
    result = FleetResult(costs=FleetCosts())
    result.add(Outcome("bad", "empty"))
    assert "1 home could not be read" in render_page(result.figures)
    outcome = charging_home("daily", 18)[0]
    facts = {key: value for key, value in outcome.facts.items() if key != "shiftable_kwh"}
    result.add(replace(outcome, facts=facts, hours_split=[0] * 24, loads={}))
    assert "1 home has only readings over an hour apart" in render_page(result.figures)


def test_a_load_never_waits_across_a_gap_into_another_days_peak():
    table = charging_home("a", 18)[1].coincident.query("flexible > 0")
    assert Peak(COINCIDENT, table).figures("UTC", 2, False)["lowest_kw"] == pytest.approx(7 / 3)


def test_homes_that_share_no_time_have_no_coincident_peak_of_the_whole_fleet():
    figures = figures_of(*(charging_home(f"{n}", 18, first_day=400 * n) for n in range(3)))
    peaks = figures["peaks"]
    assert [peak[key] for peak in peaks.values() for key in ("kw", "homes")] == pytest.approx([7, 1, 21, 3])
    assert leading_basis(figures) == AVERAGE_DAY
    assert "Only 1 of the 3 homes had readings" in render_page(figures)


def test_an_unreliable_estimate_is_marked_in_every_total_and_is_never_shifted():
    doubtful = charging_home("b", 18, "unreliable", solar="unreliable")
    figures = figures_of(charging_home("a", 18, solar="rough"), doubtful)
    car, peak = figures["appliances"]["car_charger"], figures["peaks"][COINCIDENT]
    assert (car["kwh"], car["unreliable_kwh"], car["unreliable_kw_by_hour"][18]) == pytest.approx((96, 48, 6))
    assert figures["appliances"]["other"]["unreliable_kwh"] == pytest.approx(24 * DAYS)
    assert figures["solar"] == pytest.approx({"kwh": 48, "estimated_kwh": 48, "unreliable_kwh": 24})
    assert figures["use"] == pytest.approx({"kwh": 480, "unreliable_kwh": DAYS})
    assert (figures["shiftable_kwh"], figures["flexible_unreliable_kwh"]) == pytest.approx((48, 48))
    assert figures["loads"]["car_charger"] == figures["loads"]["solar"]
    assert figures["loads"]["solar"] == {"yes": 1, "unreliable": 1, "no": 0, "unknown": 0}
    assert figures["loads"]["heating"]["no"] == 2
    assert peak["parts"]["car_charger"] == pytest.approx({"kw": 12, "unreliable_kw": 6})
    assert (peak["flexible_kw"], peak["flexible_unreliable_kw"], peak["lowest_kw"]) == pytest.approx((6, 6, 8))
    page = " ".join(render_page(figures).split())
    assert 'Car charger 12.0 kW <small class="mark">(6.0 kW unreliable)' in page
    assert "(24.0 kWh unreliable)" in page
    load = FleetLoad()
    load.add(doubtful[0])
    assert all(row["unreliable_kw"] == row["fleet_kw"] and row["unreliable_kwh"] == row["kwh"] for row in load.rows())


def test_the_page_says_when_its_costs_are_estimated_or_rest_on_an_assumption():
    pricing = {"cost": 10.0, "cost_least": 10.0, "cost_most": 10.0, "cost_notes": ""}
    result, outcome = FleetResult(costs=FleetCosts("£")), charging_home("a", 18)[0]
    result.add(replace(outcome, pricing=pricing))
    page = render_page(result.figures)
    assert "cost £10.00" in page and "cost_notes" not in page
    result.add(replace(outcome, pricing=pricing | {"cost_least": 9.0, "cost_notes": "No export price."}))
    page = render_page(result.figures)
    assert "cost an estimated £20.00" in page and "For 1 home, a bill assumes something" in page


def test_the_days_legend_has_each_colour_once_and_gives_them_to_the_largest_loads():
    figures = figures_of(charging_home("a", 18))
    car = figures["appliances"]["car_charger"]
    # Much energy, from a long recording, but little load.
    figures["appliances"] |= {f"pump_{n}": car | {"kwh": 1e4, "kw_by_hour": [0.01] * 24} for n in range(8)}
    legend = re.search(r'<ul class="legend">(.*?)</ul>', render_page(figures), re.DOTALL)[1]
    colours, labels = zip(*re.findall(r'background-color: (.*?)"></span>([^<]*)', legend), strict=True)
    assert len(set(colours)) == len(colours) == 8
    assert (labels[0], labels[-1]) == ("Car charger", "Everything else, with smaller parts")


def test_the_page_does_not_grow_with_the_homes_and_their_names_stay_text():
    outcome, load = charging_home("<script>alert(1)</script>", 18)
    few, many = (render_page(figures_of(*[(outcome, load)] * count)) for count in (10, 100))
    assert len(many) < 1.02 * len(few)
    assert "<script" not in many
    assert "&lt;script&gt;alert(1)" in many


def test_daily_readings_beside_hourly_ones_add_energy_but_no_load_to_an_hour():
    days = np.repeat(np.float32([2000, 2100, 2200]), 24)
    watts = np.r_[days, np.float32(500) + np.arange(24, dtype=np.float32)]
    spans = ((MIDNIGHT_S, MIDNIGHT_S + 3 * 86_400),)
    profile, load = DailyProfile(), FleetLoad()
    profile.add(Recording(MIDNIGHT_S, 3600, {"mains": watts, "other": watts}, coarse_spans=spans))
    sums = {"kwh_by_hour": {"other": profile.kwh["other"].tolist()}, "untimed_kwh": profile.untimed_kwh}
    load.add(Outcome("a", hours_split=profile.hours.tolist(), **sums))
    rows = pd.DataFrame(load.rows())
    assert rows["kwh"].sum() == pytest.approx(watts.sum() / 1000)
    assert list(rows["watts_per_home"]) == pytest.approx(watts[-24:])


def test_a_trace_of_a_large_load_counts_only_if_the_model_judged_that_it_is_there():
    used = np.full(24 * DAYS, 1000, np.float32)
    parts = Parts(Recording(MIDNIGHT_S, 3600, {"mains": used}), used, {"heat_pump": used / 100}, {"heat_pump": "good"})
    answers = [loads_found(parts, {"mains_kwh": 24 * DAYS}, ["heat_pump"], is_judged) for is_judged in (True, False)]
    assert answers == [{"heat_pump": "yes"}, {"heat_pump": "no"}]
    assert not loads_found(replace(parts, recording=parts.recording.rows(0, 48)), {"mains_kwh": 48}, ["oven"], True)
