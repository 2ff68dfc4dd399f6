"""`explain`, for every kind of model. All homes here are simulated."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wattsieve import InputError, Model, explain, load
from wattsieve.core.clock import iso_time
from wattsieve.engines.joined import JoinedEngine
from wattsieve.models.route import Route
from wattsieve.readings.sources import read_recording
from wattsieve.workflows import explaining
from wattsieve.workflows.explaining import explain_split

STORED = Path(__file__).parents[1] / "models" / "stored"


@pytest.fixture(scope="module")
def later(home):
    return replace(home.rows(7 * 2880, len(home)).only(["mains"]), zone="America/New_York")


@pytest.fixture(scope="module")
def boiling_s(home):
    return int(home.time_of(np.flatnonzero(home.channels["kettle"] > 2700)[-2]))


def matches(found, split, row):
    return all(one["watts"] == pytest.approx(split[name][row], abs=0.1) for name, one in found["appliances"].items())


def test_every_outcome_agrees_with_the_split_and_with_the_rules(model, later):
    split, seen = model.split(later), set()
    outcomes = {(1, 1): "rule_fired", (1, 0): "trees_say_off", (0, 1): "trees_say_on", (0, 0): "both_say_off"}
    for name, said in zip(model.appliances, model.engine.rules_say_on(later), strict=True):
        watts = split.watts.channels[name]
        is_on = watts >= model.engine.rules_[name].on_watts
        for (by_rules, by_trees), outcome in outcomes.items():
            for row in np.flatnonzero((said == by_rules) & (is_on == by_trees) & ~np.isnan(watts))[-1:]:
                found = explain_split(split, int(later.time_of(row)) + 7)
                one = found["appliances"][name]
                assert matches(found, split.watts.channels, row)
                assert (one["outcome"], one["is_on"], one["strength"] >= 0.5) == (outcome, by_trees, by_rules)
                assert ("overruled" in one["reason"]) == (by_rules != by_trees)
                assert all(condition["holds"] for condition in one["conditions"]) == by_rules
                words = " AND ".join(condition["words"] for condition in one["conditions"])
                assert model.rules()[name][one["rule"] - 1].startswith(f"IF {words} THEN")
                seen.add(outcome)
    assert seen == set(outcomes.values())


@pytest.mark.parametrize(("row", "first"), [(100, 0), (5000, 3560), (8600, 5760)])
def test_long_readings_are_judged_only_near_the_time(model, later, monkeypatch, row, first):
    days, time_s = later.rows(0, 3 * 2880), int(later.time_of(row))
    whole, near = explain_split(model.split(days), time_s), model.split(days.rows(first, first + 2880))
    monkeypatch.setattr(explaining, "_MOST_JUDGED_ROWS", 2880)
    found = explain_split(model.split(days), time_s)
    assert {name: one.pop("verdict") for name, one in whole["appliances"].items()} != near.verdicts
    assert {name: one.pop("verdict") for name, one in found["appliances"].items()} == near.verdicts
    assert f"from {iso_time(near.readings.start_s, days.zone)[:10]} to" in found["notes"].pop()
    assert found == whole


def test_the_command_takes_a_time_on_the_homes_clock(run, model_path, later, boiling_s, tmp_path):
    later.to_frame().to_csv(path := tmp_path / "mains.csv")
    at = iso_time(boiling_s, later.zone)
    command = "explain", path, "--model", model_path, "--zone", later.zone, "--at", at[:19].replace("T", " ")
    found = json.loads(run(*command, "--json").stdout)
    assert found == json.loads(json.dumps(explain(path, model_path, at=pd.Timestamp(at), zone=later.zone)))
    kettle, text = found["appliances"]["kettle"], run(*command).stdout
    assert (found["start"], kettle["outcome"]) == (at, "rule_fired")
    assert f"Rule {kettle['rule']} fired" in text
    assert all(f"yes  {one['words']}: it was {one['value_words']}" in text for one in kettle["conditions"])
    off = [name for name, one in found["appliances"].items() if one["outcome"] == "both_say_off"]
    assert off
    assert all(f"{name}: no rule fired. The nearest, rule {found['appliances'][name]['rule']}," in text for name in off)


@pytest.mark.parametrize(
    ("at", "code"),
    [("2001-01-01 10:00", "time_outside_readings"), ("teatime", "span_bound_not_a_date"), (None, "no_split_at_time")],
)
def test_a_time_with_no_reading_is_refused(model, later, at, code):
    frame = later.to_frame()
    frame.iloc[1000:1200] = np.nan
    with pytest.raises(InputError) as refusal:
        explain(frame, model, at=at or frame.index[1100])
    assert refusal.value.message.code == code


@pytest.mark.parametrize("rough", ["kettle", "microwave"])
def test_a_sum_has_its_worse_parts_verdict_and_no_fidelity(model, later, boiling_s, rough):
    judged = model.with_checks(lambda name, old: replace(old, verdict="rough" if name == rough else "good", fidelity=1))
    summed = judged.named("kettle=microwave")
    assert summed.verdicts["microwave"] == "rough"
    found = explain(later, summed, at=iso_time(boiling_s))["appliances"]
    assert (found["microwave"]["outcome"], found["microwave"]["fidelity"]) == ("no_rules", None)
    assert found["fridge"]["fidelity"] == 1


def test_the_shipped_model_claims_no_rule_and_shows_the_runs_steps(later, boiling_s):
    found = explain(later, at=iso_time(boiling_s), names={"kettle": "urn"})["appliances"]
    assert {one["outcome"] for one in found.values()} == {"no_rules"}
    assert "neural network" in found["urn"]["reason"]
    assert "floor" in found["always_on"]["reason"]
    assert [found["urn"]["run"][step] for step in ("mains_rise", "mains_fall")] == pytest.approx([2900, 2900], rel=0.2)


def test_smart_meter_readings_and_hourly_stretches_of_a_fine_file(home):
    mains = home.only(["mains"])
    found = explain(half_hours := mains.coarsened(60), at=iso_time(home.time_of(5000)))
    assert found["usual_mains"] == pytest.approx(np.median(half_hours.mains[5000 // 60 % 48 :: 48]), abs=0.1)
    assert "kettle" not in found["appliances"]
    watts = np.r_[np.repeat(mains.coarsened(120).mains[: 8 * 24], 120), mains.mains[8 * 2880 :]]
    split = load().split(
        replace(mains, channels={"mains": watts}, coarse_spans=((home.start_s, home.start_s + 8 * 86_400),))
    )
    for row, seconds in ((5000, 3600), (9 * 2880, 30)):
        found = explain_split(split, int(home.time_of(row)))
        assert (pd.Timestamp(found["end"]) - pd.Timestamp(found["start"])).seconds == seconds
        assert found["appliances"]
        assert matches(found, split.watts.channels, row)


@pytest.mark.parametrize("path", sorted(STORED.glob("*.model")), ids=lambda path: path.stem)
def test_stored_models_are_explained_with_whole_rules_or_none(path):
    files = STORED.glob(f"{path.stem.partition('-')[2]}.*.parquet")
    model, stored = load(path), max(file for file in files if "86400s" not in file.name)
    split = model.split(readings := read_recording(pd.read_parquet(stored)[model.inputs]))
    engine, row = split.route.engine, int(np.nanargmax(readings.mains))
    found = explain_split(split, int(readings.time_of(row)))
    json.dumps(found)
    assert "no rules to show" not in str(found)
    for name, one in found["appliances"].items():
        if one["outcome"] != "no_rules":
            says_on = engine.rules_say_on(engine.periods_.prepared(readings))[engine.appliances_.index(name)]
            at = row // engine.periods_.averaging_factor(readings)
            assert (one["outcome"] in ("rule_fired", "trees_say_off")) == says_on[at]
            assert one["conditions"]
            if path.stem in ("format2-context-trained", "format2-context-prior"):
                assert "each is shown whole" in one["method"]
            elif "context" in path.stem:
                assert f"of {len(one['conditions'])} conditions each" in one["method"]
    assert path.stem.split("-")[1] in ("network", "interval", "joined") or "no_rules" not in str(found)


def test_rules_follow_their_appliance_into_a_joined_and_renamed_model(model, later, boiling_s):
    taught = model.named({"kettle": "urn", "fridge": "kitchen", "microwave": "kitchen"}).engine
    joined = Model([Route(JoinedEngine(taught, load().adapted(later).engine))])
    found, alone = (explain(later, one, at=iso_time(boiling_s))["appliances"] for one in (joined, model))
    assert found["urn"]["conditions"] == alone["kettle"]["conditions"] != []
    assert (found["kitchen"]["outcome"], found["always_on"]["outcome"]) == ("no_rules", "no_rules")
    assert "sum of" in found["kitchen"]["reason"]
