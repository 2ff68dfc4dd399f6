"""What each part of the default engine brings, and what another period costs.

WATTSIEVE_DATA=FOLDER python benchmarks/ablation.py [parts|periods|shortcuts|constants|prior] [TASK ...]

Engines train at 0.3 of the usual effort. No test span is used: see `spans`. Parts are the mean of two seeds.
So are `constants`, which run only if named: each main constant of the trainer is halved and doubled in turn.
So is `prior`, which trains at the usual effort, and needs the left-out builds of the shipped model in build/shipped.
"""

import sys
import time
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from unittest import mock

import numpy as np
import pandas as pd
from constants import scaled, scaled_constants
from harness import DATA, MAIN_TASKS, left_out, task_table

from wattsieve.engines.context.appliance import FirstPass
from wattsieve.engines.context.fitting import fit_context_engine
from wattsieve.engines.context.settings import Settings
from wattsieve.features.shortcuts import Shortcuts
from wattsieve.models.model import Model
from wattsieve.models.route import Route
from wattsieve.readings.sources import read_recording
from wattsieve.scoring.metrics import score_blocks
from wattsieve.training.days import is_ever_on
from wattsieve.training.remix import background, mixing, training_sets
from wattsieve.workflows.fitting import Recipe, fit_model
from wattsieve.workflows.training import network_of

SETTINGS = Settings(effort=0.3)
# Months that follow the test span, and are in no task.
LATER = {"ukdale2": ("ukdale2_30s", "2013-08-05", "2013-09-30"), "refit2": ("refit2_30s", "2014-07-28", "2014-10-31")}
TUNED_SETTINGS = ("rows", "first_trees", "second_trees", "leaves", "bins", "round_rows", "features", "tree_features")
TUNED_CONSTANTS = {
    training_sets: ("_REMIXES", "_SHORTEST_REMIX_S"),
    mixing: ("_WATTS_SPREAD", "_LENGTH_SPREAD", "_PACE_SPREAD", "_BUSY_CHANCE"),
    background: ("_FLOOR_SPREAD", "_PACE_SPREAD", "_LAYER_SPREADS"),
}


def spans(task):
    """The training span and later months, where the home has them; or else the training span, cut at 60%."""
    home = read_recording(task_table(task, "train"))
    if task in LATER:
        name, first, last = LATER[task]
        return home, read_recording(
            pd.read_parquet(DATA / "homes" / f"{name}.parquet")[first:last].resample("60s").mean()
        )
    cut = len(home) * 6 // 10
    return home.rows(0, cut), home.rows(cut, len(home))


def fitted(home, seed, settings=SETTINGS):
    return Recipe(seed=seed, settings=settings).fit([home], home.appliances)


def scored(truth, split):
    return score_blocks(truth, [split]).mean()[["mae", "f1"]]


def engine_score(engine, truth):
    return scored(truth, Model([Route(engine)]).split(truth).watts)


def without_first_pass_output(name, seen, unseen, seed):
    """The score of an engine whose second pass never sees one of the first pass's outputs."""
    estimate = FirstPass.estimate

    def blinded(first_pass, matrix):
        found = estimate(first_pass, matrix)
        return replace(found, **{name: 0 * found.probability})

    with mock.patch.object(FirstPass, "estimate", blinded):
        return engine_score(fitted(seen, seed), unseen)


def parts_with_seed(seen, unseen, seed):
    whole = fitted(seen, seed)
    first_only = {name: replace(one, second=one.first, heater=None) for name, one in whole.learnt_.items()}
    with mock.patch("wattsieve.training.remix.mixing.decoys", lambda length, *_: np.zeros(length, np.float32)):
        undecoyed = fitted(seen, seed)
    with mock.patch("wattsieve.engines.context.fitting.heating_rows", lambda _: None):
        one_level = fitted(seen, seed)
    still = {"_PACE_SPREAD": 0, "_FLOOR_DRIFT_S": 10**9, "_LAYER_DRIFT_S": 10**9}
    with mock.patch.multiple("wattsieve.training.remix.background", **still):
        unvaried = fitted(seen, seed)
    zero = {name: np.zeros(len(unseen), np.float32) for name in whole.learnt_}
    return {
        "the whole engine": engine_score(whole, unseen),
        "no own steps": without_first_pass_output("step_probability", seen, unseen, seed),
        "no heaters": engine_score(one_level, unseen),
        "a steady background": engine_score(unvaried, unseen),
        "no decoys": engine_score(undecoyed, unseen),
        "no second pass": engine_score(replace(whole, learnt_=first_only), unseen),
        "no remixing": engine_score(fit_context_engine([seen, seen], seen.appliances, SETTINGS, seed), unseen),
        "always zero": scored(unseen, unseen.with_channels(zero)),
    }


def parts(task):
    one, other = (parts_with_seed(*spans(task), seed) for seed in (0, 1))
    return {name: (one[name] + other[name]) / 2 for name in one}


def periods(task):
    seen, unseen = spans(task)
    factor = round(60 / seen.period_s)
    fine, coarse = (fit_model([home], Recipe(settings=SETTINGS)) for home in (seen, seen.coarsened(factor)))
    return {
        f"trained {trained}, {read} file": scored(truth, model.split(truth).watts)
        for trained, model in (("coarse", coarse), ("fine", fine))
        for read, truth in (("coarse", unseen.coarsened(factor)), ("fine", unseen))
    }


def shortcuts(task):
    """The same trees, trained on every row, with each shortcut in turn. The seed's luck is then no part of the gap."""
    (seen, unseen), usual, none = spans(task), SETTINGS.shortcuts, Shortcuts()
    engine = fitted(seen, 0, replace(SETTINGS, shortcuts=none))
    choices = {
        "none": none,
        "no rows held": replace(usual, hold_s=0),
        "the usual": usual,
        "held three times as long": replace(usual, hold_s=3 * usual.hold_s),
        "only large changes": replace(usual, change_watts=100, change_share=0.04),
        "plainly off under 10%": replace(usual, least_probability=100, least_nearby=100),
        "early exit under 1.5%": replace(usual, exit_probability=15),
    }
    return {name: engine_score(replace(engine, shortcuts_=one), unseen) for name, one in choices.items()}


def prior(task):
    """With and without a pretrained network that never saw the home."""
    seen, unseen = spans(task)
    names = [name for name in seen.appliances if is_ever_on([seen], name)]

    def score(seed, network):
        return engine_score(Recipe(seed=seed, settings=Settings(live=False), prior=network).fit([seen], names), unseen)

    networks = {"no prior": None, "a prior": network_of(left_out(task))}
    return {label: (score(0, network) + score(1, network)) / 2 for label, network in networks.items()}


def constant_changes():
    """For each label, the settings to train with and a patch to train under."""
    changes, usual = {"as built": (SETTINGS, nullcontext())}, mixing.Augmentation()
    for factor in (0.5, 2):
        for name in TUNED_SETTINGS:
            settings = replace(SETTINGS, **{name: scaled(getattr(SETTINGS, name), factor)})
            changes[f"{name} × {factor}"] = settings, nullcontext()
        patches = scaled_constants(TUNED_CONSTANTS, factor)
        for name, value in vars(usual).items():
            other = partial(replace, usual, **{name: value * factor})
            patches[f"{name} × {factor}"] = mock.patch.object(training_sets, "Augmentation", other)
        changes |= {label: (SETTINGS, patch) for label, patch in patches.items()}
    return changes


def constants(task):
    """Most of these trade error against time, so each score also has the CPU seconds of training."""
    seen, unseen = spans(task)

    def score(seed, settings, patch):
        started = time.process_time()
        with patch:
            engine = fitted(seen, seed, settings)
        return pd.concat([pd.Series({"cpu_s": time.process_time() - started}), engine_score(engine, unseen)])

    return {label: (score(0, *change) + score(1, *change)) / 2 for label, change in constant_changes().items()}


def cell(score):
    return f"{score.mae:.2f} / {score.f1:.2f}" + (f" in {score.cpu_s:.1f} s" if "cpu_s" in score else "")


if __name__ == "__main__":
    print("Mean MAE in W / mean F1")
    studies = {parts: MAIN_TASKS, periods: ("ukdale1", "refit2-fast"), shortcuts: MAIN_TASKS, constants: MAIN_TASKS}
    studies[prior] = MAIN_TASKS
    named = [study for study in studies if study.__name__ in sys.argv[1:]]
    tasks = [word for word in sys.argv[1:] if word not in {study.__name__ for study in named}]
    for study in named or (parts, periods, shortcuts):
        table = {task: {row: cell(score) for row, score in study(task).items()} for task in tasks or studies[study]}
        print(pd.DataFrame(table).to_string(), flush=True)
