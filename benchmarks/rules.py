"""The fidelity of the printed rules: their F1 against the model's own on and off, on days that neither has seen.

WATTSIEVE_DATA=FOLDER python benchmarks/rules.py [design] [TASK ...]

With `design` it leaves out each part of the fitting, and moves each main constant down and up. It uses no test span:
engines train at 0.4 of the usual effort on the first 60% of each training span, and the rest is scored, for appliances
that are on for 50 rows or more.
"""

import sys
import time
from contextlib import nullcontext
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
from constants import scaled_constants
from harness import MAIN_TASKS, task_table, trained_on

from wattsieve.engines.context import rule_fitting
from wattsieve.engines.context.settings import Settings
from wattsieve.fuzzy.covering import CoverSettings
from wattsieve.models.model import Model
from wattsieve.models.route import Route
from wattsieve.readings.sources import read_recording
from wattsieve.scoring.metrics import f1_score
from wattsieve.training import rules
from wattsieve.training.days import is_ever_on
from wattsieve.workflows.fitting import Recipe

USUAL, SEEDS = CoverSettings(), (0, 1)


def covering_with(**changes):
    return mock.patch.object(rules, "CoverSettings", lambda: replace(USUAL, **changes))


DESIGNS = {
    "as built": nullcontext(),
    "no GA": covering_with(genetic=replace(USUAL.genetic, generations=0, population=1)),
    "no remixes": mock.patch.object(rules, "_REMIXES", 0),
    "no noise": mock.patch.multiple(rule_fitting, _WATTS_NOISE=0, _TIME_NOISE=0),
    "one pass": covering_with(false_costs=USUAL.false_costs[:1]),
    "4 rules": covering_with(rules=4),
    "32 rules": covering_with(rules=32),
}
CONSTANTS = {
    rules: ("_REMIXES", "_REMIX_WEIGHT"),
    rule_fitting: ("_ROWS", "_ON_SHARE", "_EASY_CHANCE", "_WATTS_NOISE", "_TIME_NOISE"),
}
for factor in (0.5, 2):
    DESIGNS[f"bound_cost × {factor}"] = covering_with(bound_cost=factor * USUAL.bound_cost)
    DESIGNS[f"false_costs × {factor}"] = covering_with(false_costs=[factor * cost for cost in USUAL.false_costs])
    DESIGNS |= scaled_constants(CONSTANTS, factor)


def fidelities(split):
    """A row for each appliance. `always_on` is the fidelity of a rule that always fires; never firing scores 0."""
    engine, known, rows = split.route.engine, ~np.isnan(split.watts.channels["other"]), {}
    for name, said in zip(engine.appliances_, engine.rules_say_on(split.readings), strict=True):
        own = engine.rules_[name]
        is_on = split.watts.channels[name][known] >= own.on_watts
        rows[name] = {
            "rules": len(own.rules),
            "rows_on": int(is_on.sum()),
            "always_on": f1_score(is_on, np.ones_like(is_on)),
            "in_training": split.route.checks[name].fidelity,
            "fidelity": f1_score(is_on, said[known]) if is_on.any() else np.nan,
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def on_test_span(task):
    split = trained_on(task).split(read_recording(task_table(task, "test")))
    return fidelities(split).assign(verdict=pd.Series(split.verdicts))


def designs(task):
    home = read_recording(task_table(task, "train"))
    seen, unseen = home.rows(0, len(home) * 6 // 10), home.rows(len(home) * 6 // 10, len(home))
    names = [name for name in seen.appliances if is_ever_on([seen], name)]
    route = Route(Recipe(settings=Settings(effort=0.4)).fit([seen], names))
    split = Model([route]).split(unseen)
    for design, change in DESIGNS.items():
        for seed in SEEDS:
            started = time.process_time()
            with change:
                split.route = rules.with_rules(route, [seen], seed)
            seconds = time.process_time() - started
            yield fidelities(split).query("rows_on >= 50").assign(task=task, design=design, cpu_s=seconds)


if __name__ == "__main__":
    tasks = [task for task in sys.argv[1:] if task != "design"] or (*MAIN_TASKS, "redd1", "emporia1")
    if "design" in sys.argv:
        table = pd.concat(one for task in tasks for one in designs(task))
        print(table.groupby("design", sort=False)[["fidelity", "rules", "cpu_s"]].mean().round(3))
    else:
        table = pd.concat({task: on_test_span(task) for task in tasks})
        good = table.query("verdict == 'good'").fidelity
        print(table.round(2).to_string(), f"\nMean {table.fidelity.mean():.3f}")
        print(f"Good: mean {good.mean():.3f}, least {good.min():.3f}, {(good >= 0.9).sum()} of {len(good)} reach 0.90")
