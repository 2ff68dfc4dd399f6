"""A verdict describes the split in hand. All homes here are simulated."""

from dataclasses import replace

import numpy as np
import pytest

from wattsieve import disaggregate, evaluate, load
from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.recording import Recording
from wattsieve.engines.interface import Estimate
from wattsieve.models.blocks import split_rows
from wattsieve.models.diagnostics import Diagnostics, diagnose
from wattsieve.models.verdicts import MARKS, OTHER_HOMES, Check, judge, judge_all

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
    ("check", "changes", "verdict", "words"),
    [
        (GOOD, {}, "good", ""),
        (GOOD, {"doubtful_energy": 600}, "rough", "unsure"),
        (GOOD, {"doubtful_energy": 1500}, "unreliable", "unsure"),
        (GOOD, {"unmatched_watts": 800}, "unreliable", "does not step"),
        (GOOD, {"seconds": 2000}, "rough", "Much less"),
        (GOOD, {"on_energy": 0}, "unreliable", "not found"),
        (replace(GOOD, verdict="rough"), {}, "good", ""),
        (replace(GOOD, verdict="unreliable"), {}, "rough", "held back"),
        (replace(GOOD, verdict="rough", doubt=None), {}, "rough", "held back"),
        (replace(GOOD, verdict="rough"), {"doubtful_energy": np.nan}, "rough", "held back"),
        (replace(GOOD, verdict="rough", learnt_from=MARKS), {}, "rough", "inferred"),
        (Check(learnt_from=OTHER_HOMES), {}, "rough", "other homes"),
        (Check("rough", learnt_from=OTHER_HOMES), {"doubtful_energy": 3000}, "unreliable", "--labels"),
    ],
)
def test_each_sign_moves_the_verdict_and_is_named(check, changes, verdict, words):
    called, reason = judge(check, replace(CLEAN, **changes), 1, 30, 30)
    assert called == verdict
    assert words in reason
    assert bool(reason) == (verdict != "good")


def test_one_familiar_machine_among_strangers_is_not_good(model):
    checks = dict.fromkeys(("kettle", "fridge", "oven"), GOOD)
    seen = {"kettle": CLEAN, "fridge": CLEAN, "oven": Diagnostics(100)}
    assert judge_all(model.engine, checks, seen, 30)["kettle"] == ("good", "")
    verdict, reason = judge_all(model.engine, checks, seen | {"fridge": Diagnostics(100)}, 30)["kettle"]
    assert (verdict, "another home" in reason) == ("rough", True)


def test_diagnostics_match_a_sum_by_hand():
    mains = np.array([50, 50, 50, 650, 650, 650, 50, 50, 50, np.nan], np.float32)
    watts = np.array([[2, 2, 2, 402, 402, 402, 2, 2, 2, 999]], np.float32)
    [seen] = diagnose(Estimate(watts, watts > 2, watts * 0 + 1), Recording(0, 60, {"mains": mains}), slice(None))
    assert seen == Diagnostics(9 * 60, 1218 * 60, 1206 * 60, 9 * 60, step_watts=800, unmatched_watts=400)


def test_diagnostics_add_up_over_any_cut(model, later):
    cuts = [0, 1234, 9000, len(later)]
    pieces = [split_rows(model.engine, later, *cuts[at : at + 2]).diagnostics() for at in range(3)]
    for whole, parts in zip(model.split(later).diagnostics.values(), zip(*pieces, strict=True), strict=True):
        assert vars(sum(parts, Diagnostics())) == pytest.approx(vars(whole))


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
    assert load().split(later).verdicts["dishwasher"] == "rough"


def test_every_way_in_gives_the_same_split(later):
    days = later.rows(0, 2 * 2880)
    frame, scores = disaggregate(days, appliances="kettle,sauna"), evaluate(days, appliances="kettle,sauna")
    assert frame.equals(load().disaggregate(days, "kettle,sauna"))
    assert list(scores.index) == ["kettle", "mean"]
    assert scores.mae["kettle"] == pytest.approx((frame.kettle - days.channels["kettle"]).abs().mean(), rel=1e-4)
    assert scores.verdict["kettle"] == frame.attrs["verdicts"]["kettle"]
    assert scores.attrs["notes"] == frame.attrs["notes"]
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
