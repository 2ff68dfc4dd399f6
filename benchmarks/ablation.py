"""What each part of the default engine brings, and what another period costs.

WATTSIEVE_DATA=FOLDER python benchmarks/ablation.py [parts|periods]

Engines train at 0.3 of the usual effort. No test span is used: see `spans`. Parts are the mean of two seeds.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from harness import DATA, MAIN_TASKS, TASKS

from wattsieve.engines.context.engine import ContextEngine
from wattsieve.engines.context.settings import Settings
from wattsieve.models.model import Model
from wattsieve.readings.sources import read_recording
from wattsieve.scoring.metrics import score_split
from wattsieve.training.remix.mixing import Augmentation
from wattsieve.training.remix.training_sets import training_sets
from wattsieve.workflows.fitting import Recipe

SETTINGS = Settings(effort=0.3)
# Months that follow the test span, and are in no task.
LATER = {"ukdale2": ("ukdale2_30s", "2013-08-05", "2013-09-30"), "refit2": ("refit2_30s", "2014-07-28", "2014-10-31")}


def spans(task):
    """The training span and later months, where the home has them; or else the training span, cut at 60%."""
    home = read_recording(TASKS["load"](task, "train", DATA))
    if task in LATER:
        name, first, last = LATER[task]
        return home, read_recording(
            pd.read_parquet(DATA / "homes" / f"{name}.parquet")[first:last].resample("60s").mean()
        )
    cut = len(home) * 6 // 10
    return home.rows(0, cut), home.rows(cut, len(home))


def fitted(home, seed, settings=SETTINGS, **variety):
    taught = training_sets([home], home.appliances, ["mains"], seed, settings.effort, Augmentation(**variety))
    return ContextEngine(settings).fit(taught, home.appliances, seed)


def scored(truth, split):
    return score_split(truth, split).mean()[["mae", "f1"]]


def engine_score(engine, truth):
    return scored(truth, Model(engine, ("", ""), 0).split(truth).watts)


def parts_with_seed(seen, unseen, seed):
    whole = fitted(seen, seed)
    first_only = ContextEngine.from_state(whole.state())
    first_only.learnt_ = [replace(one, second=one.first.trees) for one in whole.learnt_]
    engines = {
        "the whole engine": whole,
        "no fuzzy rules": fitted(seen, seed, replace(SETTINGS, use_rules=False)),
        "no claimed steps": fitted(seen, seed, replace(SETTINGS, use_claims=False)),
        "no decoys": fitted(seen, seed, decoys=False),
        "no second pass": first_only,
        "no remixing": ContextEngine(SETTINGS).fit([seen, seen], seen.appliances, seed),
    }
    ruled, zero = {}, {}
    for name, one, is_on in zip(whole.appliances_, whole.learnt_, whole.rules_say_on(unseen), strict=True):
        watts = seen.channels[name]
        ruled[name], zero[name] = np.median(watts[watts >= one.habits.threshold]) * is_on, 0.0 * is_on
    return {name: engine_score(engine, unseen) for name, engine in engines.items()} | {
        "rules alone, at median watts": scored(unseen, unseen.with_channels(ruled)),
        "always zero": scored(unseen, unseen.with_channels(zero)),
    }


def parts(task):
    one, other = (parts_with_seed(*spans(task), seed) for seed in (0, 1))
    return {name: (one[name] + other[name]) / 2 for name in one}


def periods(task):
    seen, unseen = spans(task)
    factor = round(60 / seen.period_s)
    fine, coarse = (Recipe(settings=SETTINGS).fit([home], home.appliances) for home in (seen, seen.coarsened(factor)))
    return {
        "trained coarse, coarse file": engine_score(coarse, unseen.coarsened(factor)),
        "trained fine, coarse file": engine_score(fine, unseen.coarsened(factor)),
        "trained fine, fine file": engine_score(fine, unseen),
        "trained coarse, fine file": engine_score(coarse, unseen),
        "the same, averaged again": scored(
            unseen.coarsened(factor), Model(coarse, ("", ""), 0).split(unseen).watts.coarsened(factor)
        ),
    }


if __name__ == "__main__":
    print("Mean MAE in W / mean F1")
    for study, tasks in ((parts, MAIN_TASKS), (periods, ("ukdale1", "refit2-fast"))):
        if study.__name__ in sys.argv[1:] or not sys.argv[1:]:
            table = {task: {row: f"{s.mae:.1f} / {s.f1:.2f}" for row, s in study(task).items()} for task in tasks}
            print(pd.DataFrame(table).to_string(), flush=True)
