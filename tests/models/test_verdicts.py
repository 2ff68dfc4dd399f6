"""A verdict describes the split in hand. All homes here are simulated."""

from dataclasses import replace

import numpy as np
import pytest

from wattsieve import disaggregate, evaluate, load, make_report
from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.interface import Estimate
from wattsieve.models.checks import MARKS, OTHER_HOMES, Check
from wattsieve.models.diagnostics import DailyDiagnostics, Diagnostics, diagnose
from wattsieve.models.route import Route
from wattsieve.models.verdicts import judge, judge_all

GOOD = Check("good", 2, 20, 0.05, 0.95, doubt=0.1, mismatch=0.1, mean_watts=20)
CLEAN = Diagnostics(seconds=100, energy=2000, on_energy=2000, doubtful_energy=200, step_watts=1000, unmatched_watts=100)


@pytest.fixture(scope="module")
def later():
    return simulate_home(6, 30, seed=4)


def scaled(home, **scales):
    changes = {name: home.channels[name] * np.float32(scale) for name, scale in scales.items()}
    mains = home.mains + sum(watts - home.channels[name] for name, watts in changes.items())
    return home.with_channels({**home.channels, **changes, "mains": mains})


@pytest.mark.parametrize(
    ("check", "changes", "verdict", "code"),
    [
        (GOOD, {}, "good", None),
        (GOOD, {"doubtful_energy": 600}, "rough", "doubt"),
        (GOOD, {"doubtful_energy": 1500}, "unreliable", "doubt"),
        (GOOD, {"unmatched_watts": 800}, "unreliable", "new_mismatch"),
        (GOOD, {"seconds": 2000}, "rough", "shortfall"),
        (GOOD, {"on_energy": 0}, "unreliable", "not_found"),
        (replace(GOOD, verdict="rough"), {}, "good", None),
        (replace(GOOD, verdict="unreliable"), {}, "rough", "better_than_training"),
        (replace(GOOD, verdict="rough", doubt=None), {}, "rough", "as_in_training"),
        (replace(GOOD, verdict="rough"), {"doubtful_energy": np.nan}, "rough", "as_in_training"),
        (replace(GOOD, mae=19, doubt=None), {"doubtful_energy": np.nan}, "unreliable", "erred_in_training"),
        (replace(GOOD, verdict="rough", learnt_from=MARKS), {}, "rough", "learnt_from_marks"),
        (Check(learnt_from=OTHER_HOMES), {}, "rough", "learnt_in_other_homes"),
        (Check("rough", learnt_from=OTHER_HOMES), {"doubtful_energy": 3000}, "unreliable", "doubt"),
        (replace(GOOD, doubt=0.0), {"doubtful_energy": 400}, "rough", "new_doubt"),
    ],
)
def test_each_sign_moves_the_verdict_and_is_named(check, changes, verdict, code):
    called, reason = judge(check, CLEAN._replace(**changes), 1, 30)
    assert called == verdict
    assert (reason and reason.code) == code


def test_an_unchanged_home_keeps_its_verdicts(model, later):
    verdicts = model.split(later).verdicts
    assert [verdicts[name] for name in ("fridge", "kettle", "dishwasher")] == ["good"] * 3


@pytest.mark.parametrize("name", ["fridge", "kettle", "dishwasher"])
@pytest.mark.parametrize("scale", [0, 0.5, 2])
def test_a_replaced_or_removed_appliance_is_not_good_and_says_why(model, later, name, scale):
    split = model.split(scaled(later, **{name: scale}))
    assert split.verdicts[name] in (("rough", "unreliable") if scale else ("unreliable",))
    assert "train again" in split.reasons[name]


def test_slower_readings_lower_the_kettle_and_name_the_period(model, later):
    split = model.split(later.coarsened(10))
    assert split.verdicts["kettle"] != "good"
    assert "--period 300s" in split.reasons["kettle"]


def test_owning_an_appliance_is_no_evidence(later):
    flat = later.with_channels({"mains": np.full(3000, 120, np.float32)})
    assert disaggregate(flat, appliances="fridge,kettle").attrs["verdicts"] == dict.fromkeys(
        ("fridge", "kettle"), "unreliable"
    )
    assert set(load().adapted(flat, "fridge,kettle").verdicts.values()) == {"unreliable"}


def test_the_shipped_model_trusts_a_dishwasher_that_it_clearly_finds(later):
    assert load().verdicts["dishwasher"] == "unreliable"
    assert load().split(later).verdicts["dishwasher"] in ("rough", "good")


def test_every_way_in_gives_the_same_split(later):
    days = later.rows(0, 2 * 2880)
    frame, scores = disaggregate(days, appliances="kettle,sauna"), evaluate(days, appliances="kettle,sauna")
    assert frame.equals(load().disaggregate(days, "kettle,sauna"))
    assert list(scores.index) == ["kettle", "mean"]
    assert scores.mae["kettle"] == pytest.approx((frame.kettle - days.channels["kettle"]).abs().mean(), rel=1e-4)
    assert scores.verdict["kettle"] == frame.attrs["verdicts"]["kettle"]
    assert scores.attrs["notes"] == ["No submeter is called 'sauna'.", *frame.attrs["notes"]]
    assert any(note.startswith("sauna") for note in frame.attrs["notes"])


def test_evaluate_marks_the_rows_that_were_trained_on(model, home, run, model_path, tmp_path):
    assert evaluate(home, model).trained_share["kettle"] == pytest.approx(0.7, abs=0.01)
    unseen = evaluate(home.rows(7 * 2880, len(home)), model)
    assert not unseen.trained_share.any()
    assert not unseen.attrs["notes"]
    scaled(home.rows(0, 2880), fridge=0).to_frame().to_csv(tmp_path / "day.csv")
    printed = run("evaluate", tmp_path / "day.csv", "--model", model_path)
    assert "flatter" in printed.stderr
    assert "trained on" in printed.stdout
    assert "nan" not in printed.stdout


def test_an_appliance_that_barely_shows_is_unreliable_however_clean():
    assert judge(Check(learnt_from=OTHER_HOMES), CLEAN, 0.3, 30).reason.code == "barely_shows"


def judged(model, days=9, **changes):
    """The verdicts and the codes of their reasons, where every day is clean but for each appliance's `changes`."""
    day = np.array(CLEAN) * DAY_S / CLEAN.seconds
    sums = {
        (name, number): day * changes[name](number) if name in changes else day
        for name in model.appliances
        for number in range(days)
    }
    route = Route(model.engine, dict.fromkeys(model.appliances, GOOD))
    return {
        name: (one.verdict, one.reason and one.reason.code)
        for name, one in judge_all(route, DailyDiagnostics(sums), 30).items()
    }


OFF, TRIPLED = np.array([1, 0, 0, 0, 0, 0, 0]), np.array([1, 0, 3, 3, 3, 3, 3])


def test_the_readings_can_limit_a_verdict_whatever_the_risk(model):
    assert judged(model)["kettle"] == ("good", None)
    assert judged(model, days=1)["kettle"] == ("rough", "too_few_days")
    assert judged(model, kettle=lambda day: OFF if day >= 6 else 1)["kettle"] == ("rough", "changed_part_way")
    assert judged(model, kettle=lambda day: TRIPLED)["kettle"] == ("rough", "surplus")


def test_one_familiar_machine_among_strangers_is_not_good(model):
    gone = dict.fromkeys(("fridge", "microwave"), lambda day: OFF)
    assert judged(model, **gone)["kettle"] == ("good", None)
    assert judged(model, **gone, dishwasher=lambda day: OFF)["kettle"] == ("rough", "most_appliances_differ")


@pytest.mark.parametrize(("hours", "verdict"), [(1, "good"), (5, "rough"), (11, "unreliable")])
def test_hours_that_a_net_meter_hides_lower_the_verdict(model, later, hours, verdict):
    is_sunny = later.seconds % DAY_S < hours * 3600
    split = model.split(later.with_channels({"mains": np.where(is_sunny, np.float32(-500), later.mains)}))
    assert split.verdicts["fridge"] == verdict
    assert verdict == "good" or "--solar" in split.reasons["fridge"]


def test_a_fridge_that_stops_loses_its_verdict_but_not_its_alert(model):
    home = simulate_home(15, 30, seed=8)
    stopped = home.mains - home.channels["fridge"] * (np.arange(len(home)) > 5 * 2880)
    figures = make_report(home.with_channels({"mains": stopped}), model).figures
    assert figures["appliances"]["fridge"]["verdict"] != "good"
    assert [(alert["kind"], alert["until"]) for alert in figures["health"]["alerts"]] == [("stopped", None)]


def test_diagnostics_match_a_sum_by_hand():
    mains = np.array([50, 50, 50, 650, 650, 650, 50, 50, 50, np.nan, -5], np.float32)
    watts = np.array([[2, 2, 2, 402, 402, 402, 2, 2, 2, 999, 999]], np.float32)
    block = Recording(DAY_S - 300, 60, {"mains": mains})
    daily = diagnose(["pump"], Estimate(watts, watts > 2, watts * 0 + 1), block, slice(None))
    assert daily.total("pump") == (9 * 60, 60, 1218 * 60, 1206 * 60, 9 * 60, 800, 400)
    assert [day.on_energy for day in daily.parts("pump", 2)] == [804 * 60, 402 * 60]


def test_diagnostics_add_up_over_any_cut(model, later):
    cuts, whole = [0, 1234, 9000, len(later)], model.split(later).diagnostics
    pieces = [model.routes[0].split_rows(later, *cuts[at : at + 2]).diagnostics() for at in range(3)]
    for name in model.appliances:
        np.testing.assert_allclose(sum(pieces, DailyDiagnostics()).parts(name, 6), whole.parts(name, 6))


def test_a_running_total_grows_in_place_and_leaves_its_terms_alone():
    total = running = DailyDiagnostics()
    day = DailyDiagnostics({("pump", 0): np.ones(len(Diagnostics()))})
    running += day
    running += day
    assert running is total
    assert [one.total("pump").seconds for one in (total + day, total, day)] == [3, 2, 1]
