"""What each part of the default engine brings, and what another period costs. Uses the tasks' training spans only.

WATTSIEVE_DATA=FOLDER python benchmarks/ablation.py [parts|periods]

Each task trains on the first 60% of its training span, at 0.3 of the usual effort, and is scored on the rest.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from harness import DATA, MAIN_TASKS, TASKS

from wattsieve.engines.context.engine import ContextEngine
from wattsieve.engines.context.settings import Settings
from wattsieve.engines.model import Model
from wattsieve.learning.remix import Variety
from wattsieve.readings.sources import read_recording
from wattsieve.scoring.metrics import score_split
from wattsieve.workflows.fitting import Recipe

SETTINGS = Settings(effort=0.3)


def halves(task):
    home = read_recording(TASKS["load"](task, "train", DATA))
    cut = len(home) * 6 // 10
    return home.rows(0, cut), home.rows(cut, len(home))


def fitted(home, settings=SETTINGS, **variety):
    return Recipe(settings=settings, variety=Variety(**variety)).fit([home], home.appliances)


def scored(truth, split):
    mean = score_split(truth, split).mean()
    return f"{mean.mae:.1f} / {mean.f1:.2f}"


def engine_score(engine, truth):
    return scored(truth, Model(engine, ("", ""), 0).split(truth))


def parts(task):
    seen, unseen = halves(task)
    whole = fitted(seen)
    first_only = ContextEngine.from_state(whole.state())
    first_only.learnt_ = [replace(one, second=one.first.trees) for one in whole.learnt_]
    engines = {
        "the whole engine": whole,
        "another seed": Recipe(seed=1, settings=SETTINGS).fit([seen], seen.appliances),
        "no fuzzy rules": fitted(seen, replace(SETTINGS, use_rules=False)),
        "no claimed steps": fitted(seen, replace(SETTINGS, use_claims=False)),
        "no second pass": first_only,
        "no decoys": fitted(seen, decoys=False),
        "no remixing": ContextEngine(SETTINGS).fit([seen, seen], seen.appliances, 0),
    }
    ruled = {
        name: np.float32(np.median(watts[watts >= one.habits.threshold])) * is_on
        for (name, one), is_on in zip(
            zip(whole.appliances_, whole.learnt_, strict=True), whole.rules_say_on(unseen), strict=True
        )
        if (watts := seen.channels[name]).size
    }
    zero = {name: np.zeros(len(unseen), np.float32) for name in seen.appliances}
    return {name: engine_score(engine, unseen) for name, engine in engines.items()} | {
        "rules alone, at median watts": scored(unseen, unseen.with_channels(ruled)),
        "always zero": scored(unseen, unseen.with_channels(zero)),
    }


def periods(task):
    seen, unseen = halves(task)
    factor = round(60 / seen.period_s)
    fine, coarse = fitted(seen), fitted(seen.coarsened(factor))
    return {
        "trained coarse, coarse file": engine_score(coarse, unseen.coarsened(factor)),
        "trained fine, coarse file": engine_score(fine, unseen.coarsened(factor)),
        "trained fine, fine file": engine_score(fine, unseen),
        "trained coarse, fine file": engine_score(coarse, unseen),
        "the same, averaged again": scored(
            unseen.coarsened(factor), Model(coarse, ("", ""), 0).split(unseen).coarsened(factor)
        ),
    }


if __name__ == "__main__":
    print("Mean MAE in W / mean F1")
    for study, tasks in ((parts, MAIN_TASKS), (periods, ("ukdale1", "refit2-fast"))):
        if study.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(pd.DataFrame({task: study(task) for task in tasks}).to_string(), flush=True)
