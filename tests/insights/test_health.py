from dataclasses import replace

import numpy as np
import pytest

from wattsieve.core.recording import Recording
from wattsieve.insights.changes.summary import find_changes
from wattsieve.insights.health.alerts import check_health
from wattsieve.insights.usage.ledger import make_ledger
from wattsieve.insights.usage.parts import Parts, find_parts
from wattsieve.report.formatting import alert_words

DAY = 1440


def health(parts):
    ledger = make_ledger(parts)
    return check_health(parts, ledger, find_changes(parts, ledger, None, []))


def fridge(duties):
    """A day for each duty, in cycles of about an hour, by the minute."""
    duty = np.repeat(duties * np.random.default_rng(0).normal(1, 0.03, len(duties)), DAY)
    return 90.0 * (np.arange(len(duty)) % 61 < 61 * duty)


@pytest.fixture
def alerts(made):
    def alerts(watts, base=80.0, spoil=None):
        mains = watts + base + np.random.default_rng(1).normal(0, 2, len(watts))
        if spoil:
            spoil(mains, watts)
        parts = find_parts(made(mains=mains, fridge=watts))
        return health(parts)["alerts"]

    return alerts


@pytest.fixture
def estimated_alerts(made):
    """As from a model that sees the fridge by night, and by day repeats the cycle that it learnt."""

    def estimated_alerts(true, verdict="good"):
        is_quiet = np.arange(len(true)) % DAY < 7 * 60
        noise = np.random.default_rng(0).uniform(0, 1, len(true)) * np.where(is_quiet, 3, 600)
        home = made(mains=true + 80 + noise, fridge=np.where(is_quiet, true, fridge(np.full(len(true) // DAY, 0.35))))
        parts = Parts(home, home.mains, {"fridge": home.channels["fridge"]}, {"fridge": verdict}, model=object())
        return health(parts)["alerts"]

    return estimated_alerts


def test_a_longer_duty_cycle_is_flagged_once_and_within_a_week(alerts):
    (alert,) = alerts(fridge(np.repeat([0.35, 0.455], [28, 40])))
    assert (alert["kind"], alert["since"], alert["until"]) == ("runs_longer", "2024-01-29", None)
    assert alert["flagged"] <= "2024-02-04"
    assert alert["after"] / alert["before"] == pytest.approx(1.3, abs=0.05)


def test_shorter_rests_alone_are_flagged(alerts):
    healthy, leaking = (90.0 * (np.arange(days * DAY) % cycle < 20) for days, cycle in ((28, 60), (7, 46)))
    assert [(alert["kind"], alert["unit"]) for alert in alerts(np.r_[healthy, leaking])] == [("runs_longer", "share")]


def test_a_creeping_duty_cycle_is_flagged(alerts):
    assert [alert["kind"] for alert in alerts(fridge(np.linspace(0.3, 0.65, 180)))] == ["runs_longer"]


def test_summer_and_a_party_are_no_fault(alerts):
    duties = 0.38 - 0.07 * np.cos(np.arange(365) / 365 * 2 * np.pi)
    duties[100:102] = 0.7
    assert alerts(fridge(duties)) == []


def test_a_stop_is_flagged_with_no_long_baseline(alerts):
    (alert,) = alerts(fridge(np.array([0.35, 0.35, 0.35, 0])))
    assert (alert["kind"], alert["until"], alert["since"][:13]) == ("stopped", None, "2024-01-03T23")


@pytest.mark.parametrize(("mains_reads", "fridge_reads"), [(np.nan, np.nan), (83, 0), (0, 0)])
def test_a_gap_or_a_stuck_logger_is_no_fault(alerts, mains_reads, fridge_reads):
    def spoil(mains, watts):
        mains[10 * DAY + 500 : 30 * DAY], watts[10 * DAY + 500 : 30 * DAY] = mains_reads, fridge_reads

    assert alerts(fridge(np.full(60, 0.35)), spoil=spoil) == []


def test_a_stop_is_seen_though_the_model_estimates_false_cycles_by_day(estimated_alerts):
    (alert,) = estimated_alerts(fridge(np.repeat([0.35, 0], [7, 3])))
    assert (alert["kind"], alert["until"]) == ("stopped", None)


def test_a_fridge_that_never_rests_has_not_stopped(estimated_alerts):
    assert estimated_alerts(fridge(np.repeat([0.35, 2], [7, 3]))) == []


def test_a_higher_base_is_an_alert(alerts):
    (alert,) = alerts(fridge(np.full(70, 0.35)), np.repeat([80.0, 130], np.array([30, 40]) * DAY))
    assert (alert["kind"], alert["since"], alert["until"]) == ("always_on_rose", "2024-01-31", None)
    assert (alert["before"], alert["after"]) == pytest.approx((80, 130), abs=2)


@pytest.mark.parametrize(("verdict", "kinds"), [("good", ["runs_longer"]), ("unreliable", [])])
def test_an_estimate_that_mostly_repeats_the_old_cycle_still_shows_the_change(estimated_alerts, verdict, kinds):
    assert [alert["kind"] for alert in estimated_alerts(fridge(np.repeat([0.35, 0.455], [28, 7])), verdict)] == kinds


def test_hourly_means_after_fine_readings_are_no_rise(made):
    mains = fridge(np.full(60, 0.35)) + np.random.default_rng(0).normal(80, 2, 60 * DAY)
    mains[30 * DAY :] = mains[30 * DAY :].reshape(-1, 60).mean(axis=1).repeat(60)
    home = made(mains=mains, lamp=mains * 0)
    parts = find_parts(replace(home, coarse_spans=((home.start_s + 30 * 86400, home.end_s),)))
    assert health(parts) == {"alerts": [], "watched": ["always-on load"]}


def test_a_fridge_does_not_run_longer_once_its_plug_stops_dropping_out(alerts):
    def spoil(mains, watts):
        watts[: 30 * DAY][np.arange(30 * DAY) % 37 < 4] = np.nan

    assert alerts(fridge(np.full(60, 0.35)), spoil=spoil) == []


def cycling(days, run, cycle, watts=90.0):
    return watts * (np.arange(days * DAY) % cycle < run)


def alerts_from_mains(made, mains, estimate):
    home = made(mains=mains + np.random.default_rng(0).normal(80, 2, len(mains)), fridge=estimate)
    parts = Parts(home, home.mains, {"fridge": home.channels["fridge"]}, {"fridge": "rough"}, model=object())
    return health(parts)["alerts"]


@pytest.mark.parametrize("freezer_watts", [90, 130])
@pytest.mark.parametrize("later_run", [13, 17])
def test_a_fridge_and_a_freezer_are_timed_apart_whichever_the_model_follows(made, freezer_watts, later_run):
    cold = np.r_[cycling(50, 13, 59), cycling(10, later_run, 59)]
    colder = cycling(60, 28, 97, freezer_watts)
    estimate = np.where(np.arange(60 * DAY) // (20 * DAY) == 1, colder, cold)
    found = alerts_from_mains(made, cold + colder, estimate)
    changes = [(alert["since"], round(alert["before"]), round(alert["after"])) for alert in found]
    assert changes == ([("2024-02-20", 13, 17)] if later_run == 17 else [])
    assert all("like a fridge or freezer" in alert_words(alert)[0] for alert in found)


@pytest.mark.parametrize("warmest_day", [20, 200])
def test_a_year_with_a_heat_wave_and_a_holiday_is_no_fault_in_either_hemisphere(alerts, warmest_day):
    duties = 0.38 + 0.08 * np.cos((np.arange(365) - warmest_day) / 365 * 2 * np.pi)
    duties[warmest_day + 10 : warmest_day + 26] *= 1.35
    base = np.full(365, 120.0)
    duties[120:141] *= 0.8
    base[120:141] = 60
    assert alerts(fridge(duties), base.repeat(DAY)) == []


def test_a_fridge_that_never_rests_and_so_lifts_the_night_load_is_one_alert(alerts):
    (alert,) = alerts(fridge(np.repeat([0.35, 2], [28, 22])))
    assert (alert["kind"], alert["also"]) == ("runs_longer", ["always-on load"])
    assert "always-on load also rose" in alert_words(alert)[1]


def test_a_new_load_too_large_to_be_the_fridge_is_its_own_alert(alerts):
    found = alerts(fridge(np.repeat([0.35, 0.455], [28, 22])), np.repeat([80.0, 380], [28 * DAY, 22 * DAY]))
    assert sorted(alert["kind"] for alert in found) == ["always_on_rose", "runs_longer"]


@pytest.mark.parametrize("last_watts", [80, 130])
def test_a_load_that_comes_and_goes_is_no_rise(alerts, last_watts):
    base = np.repeat([80.0, 130, 80, 130, 80, last_watts], np.array([30, 20, 40, 20, 40, 25]) * DAY)
    assert alerts(fridge(np.full(175, 0.35)), base) == []


def test_a_tripped_circuit_is_one_alert_and_switching_on_again_is_none(made):
    watts = fridge(np.repeat([0.35, 0, 0.35], [5, 40, 10]))
    noise = np.random.default_rng(0).normal(80, 2, len(watts))
    parts = find_parts(made(mains=2 * watts + noise, fridge=watts, freezer=np.r_[np.zeros(9), watts[:-9]]))
    (alert,) = health(parts)["alerts"]
    assert (alert["kind"], {alert["appliance"], *alert["also"]}) == ("stopped", {"fridge", "freezer"})


@pytest.mark.parametrize("model", [None, object()])
def test_alerts_keep_their_dates_after_skipped_years(made, model):
    def segment(start, duties):
        watts = fridge(duties)
        return made(start, mains=watts + np.random.default_rng(0).normal(80, 2, len(watts)), fridge=watts)

    later = segment("2024-01-01", np.repeat([0.35, 0.455], [28, 9]))
    home = Recording.joined([segment("1990-01-01", np.full(30, 0.2)), later])
    parts = Parts(home, home.mains, {"fridge": home.channels["fridge"]}, {"fridge": "good"}, model=model)
    (alert,) = health(parts)["alerts"]
    assert (alert["kind"], alert["since"]) == ("runs_longer", "2024-01-29")


def test_a_small_old_rise_does_not_hide_a_new_fault(alerts):
    (alert,) = alerts(np.r_[cycling(28, 20, 60), cycling(40, 20, 50), cycling(10, 28, 70)])
    assert (alert["since"], alert["unit"]) == ("2024-03-09", "minutes")
