"""The printed rules are the whole rules. All homes here are simulated."""

import re
from dataclasses import replace

import numpy as np
import pytest

from wattsieve import explain, train
from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.clock import iso_time
from wattsieve.core.recording import DAY_S
from wattsieve.engines.context.rule_fitting import condition_ids, fit_rule_set
from wattsieve.features.context import CONTEXT, context_table
from wattsieve.features.mains import Mains
from wattsieve.fuzzy.covering import CoverSettings
from wattsieve.scoring.metrics import f1_score
from wattsieve.training import rules

NUMBER, SCALES = r"(-?[\d.]+)", {" W": 1, " s": 1, " min": 60, "%": 10}
UNIT = f"({'|'.join(SCALES)})"
CONDITION = re.compile(rf"(.*) \({NUMBER} ± {NUMBER}{UNIT}\)")
RANGE = re.compile(rf"(at least |at most )?{NUMBER}(?: to {NUMBER})?{UNIT}")


def holds(condition, values):
    """Where a printed condition holds, read once from its plain words and once from its centre and width."""
    words, centre, width, unit = CONDITION.fullmatch(condition).groups()
    [(feature, (side, first, last, own_unit))] = [
        (one, found.groups())
        for one in CONTEXT.features().values()
        if (found := re.fullmatch(RANGE.pattern.join(map(re.escape, one.words.split("{}"))), words))
    ]
    low, high = (round(float(bound) * SCALES[own_unit], 6) for bound in (first, last or first))
    centre, width = (round(float(number) * SCALES[unit], 6) for number in (centre, width))
    value, no_low, no_high = values[feature.id], side == "at most ", side == "at least "
    plainly = ((value >= low) | no_low) & ((value <= high) | no_high)
    np.testing.assert_array_equal(plainly, ((value >= centre - width) | no_low) & ((value <= centre + width) | no_high))
    return plainly


def on_by_text(lines, readings):
    """On and off from the text alone, and the watts from which the text says that the split is on."""
    ids = condition_ids(["mains"])
    values, said = dict(zip(ids, context_table(Mains(readings), ids), strict=True)), np.zeros(len(readings), bool)
    for line in lines[:-1]:
        conditions = re.fullmatch(r"IF (.*) THEN \w+ is on \(rule \d\)", line)[1].split(" AND ")
        assert len(conditions) <= 4
        said |= np.all([holds(condition, values) for condition in conditions], axis=0)
    return said, int(re.fullmatch(r"OTHERWISE \w+ is off, which is under (\d+) W", lines[-1])[1])


def test_the_printed_text_gives_the_same_on_and_off_and_matches_later_days(run, model, model_path, home):
    printed, later = run("rules", model_path).stdout, home.rows(7 * 2880, len(home))
    assert "readings come every" not in printed
    split, scores = model.split(later).watts.channels, []
    for name, expected in zip(model.appliances, model.engine.rules_say_on(later), strict=True):
        lines = [line.strip() for line in printed.split(f"\n{name}\n")[1].split("\n\n")[0].splitlines()]
        assert 1 <= len(lines) - 1 <= 8
        said, on_watts = on_by_text(lines, later)
        np.testing.assert_array_equal(said, expected)
        scores.append(f1_score(split[name] >= on_watts, said))
    assert np.mean(scores) > 0.8


def test_fidelity_is_that_of_the_text_on_days_that_no_rule_was_fitted_to(model, home, monkeypatch):
    week, separated = home.rows(0, 7 * 2880), []
    separate = rules.separate_home
    monkeypatch.setattr(rules, "separate_home", lambda one, *rest: separated.append(one) or separate(one, *rest))
    route = rules.with_rules(model.routes[0], [week], 0)
    [fitted] = separated
    is_held = ~np.isin(week.seconds, fitted.seconds[~np.isnan(fitted.mains)]) & ~np.isnan(week.mains)
    assert len(np.unique(week.seconds[is_held] // DAY_S)) == 2
    split = model.split(week).watts.channels
    for name, lines in route.engine.rules().items():
        said, on_watts = on_by_text(lines, week)
        assert route.checks[name].fidelity == pytest.approx(f1_score(split[name][is_held] >= on_watts, said[is_held]))


def test_the_rule_that_explain_cites_is_printed_whichever_engine_split(run, tmp_path):
    fast = simulate_home(3, 15, seed=3).only(["mains", "kettle"])
    (model := train(fast, effort=0.05)).save(tmp_path / "fast.model")
    printed = run("rules", tmp_path / "fast.model").stdout.split("Readings that are 40 to 300 s apart")
    at = iso_time(fast.time_of(np.nanargmax(fast.channels["kettle"]) + 3))
    for readings, text in zip((fast, fast.coarsened(4)), printed, strict=True):
        kettle = explain(readings, model, at=at)["appliances"]["kettle"]
        words = " AND ".join(condition["words"] for condition in kettle["conditions"])
        assert f"IF {words} THEN kettle is on (rule {kettle['rule']})" in text
        assert f"fidelity {kettle['fidelity']:.2f}" in text


def test_no_bound_is_a_size_that_its_feature_cannot_have():
    ids, is_on = condition_ids(["mains"]), np.arange(2000) < 500
    table = np.zeros((len(ids), len(is_on)), np.int16)
    table[ids.index("large_fall_next_size"), is_on] = np.linspace(1600, 3000, 500)
    found = fit_rule_set(table, is_on, np.ones(len(is_on), np.float32), ["mains"], 20, CoverSettings(), 0)
    assert found.sentences("kettle")[0].startswith("IF the next large fall is at least 1600 W (")
    assert found.firing(np.zeros(1)).conditions[0].value_words == "0 W (there was none)"
    assert found.firing(np.full(1, 1700.0)).conditions[0].value_words == "1700 W"


def test_the_only_day_on_which_an_appliance_ran_is_not_held_back():
    days = np.repeat(np.arange(8), 10)
    for day in range(8):
        assert day not in rules._held_back_days(days, np.array([days == day]), np.random.default_rng(0))


@pytest.mark.parametrize("rows", [1, 40, 700])
def test_few_readings_or_none_on_still_give_rules_that_print(model, home, rows):
    short = home.rows(0, rows)
    route = rules.with_rules(
        model.routes[0], [replace(short, channels={**short.channels, "kettle": 0 * short.mains})], 0
    )
    assert all(lines[-1].startswith("OTHERWISE") for lines in route.engine.rules().values())
    assert route.engine.explainers()["kettle"].fire(short, 0).rule in range(9)
