"""What the verdicts call each task's appliances, against what they prove.

WATTSIEVE_DATA=FOLDER python benchmarks/verdicts.py

It keeps its models in build/verdicts. The tasks with no training need those of scripts/build_shipped_model.py.
"""

import sys
import tomllib
from pathlib import Path

import pandas as pd
from harness import DATA, TASKS

from wattsieve import load, train
from wattsieve.readings.sources import read_recording

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
from verdict_trials import cached, run_trials, score_verdicts


def home_of(file):
    """The home that a file is from: `ukdale2_6s` is from `ukdale2`."""
    return file.split("_")[0]


def trained(task, spec):
    """Every trial of a model trained on the task, whose test span is `spec`."""
    model = cached(Path("build/verdicts", f"task-{task}.model"), lambda: train(TASKS["load"](task, "train", DATA)))
    files = [path for path in sorted((DATA / "homes").rglob("*.parquet")) if home_of(path.stem) != home_of(spec[0])]
    return run_trials(
        model, read_recording(TASKS["load"](task, "test", DATA)), {path.stem: read_recording(path) for path in files}
    )


def unseen(task, spec):
    """The verdicts on a task's test span, from a shipped model that never saw that home."""
    path = Path("build/left_out", f"{home_of(spec[0])}.model")
    # The shipped model has never seen a REDD home.
    model = load(None if spec[0].startswith("redd") else path)
    return score_verdicts(model, read_recording(TASKS["load"](task, "test", DATA))).assign(trial="shipped")


def main():
    """Run every task's trials, and print what was called against what proved."""
    specs = tomllib.loads((DATA / "tasks.toml").read_text())
    # That home has none of the shipped model's appliances.
    del specs["unseen-emporia1"]
    table = pd.concat(
        {task: (trained if "train" in spec else unseen)(task, spec["test"]) for task, spec in specs.items()}
    ).droplevel(1)
    shown = ["trial", "detail", "appliance", "stored", "called", "proved", "mae", "mae_of_zero", "energy_error"]
    is_false = (table.called == "good") & (table.proved == "unreliable")
    print(table[table.trial.isin(["own", "shipped"]) | is_false][shown].round(2).to_string(), end="\n\n")
    print(pd.crosstab([table.trial, table.called], table.proved), end="\n\n")
    own = table[(table.trial == "own") & (table.proved == "good")]
    print(f"Good that proved unreliable: {is_false.sum()} of {(table.called == 'good').sum()}, in {len(table)} trials.")
    print(f"By the training verdict alone: {((table.stored == 'good') & (table.proved == 'unreliable')).sum()}.")
    print(f"Proved good on its own test span, and called good: {(own.called == 'good').sum()} of {len(own)}.")
    table.to_csv("build/verdicts/tasks.csv")


if __name__ == "__main__":
    main()
