"""What the verdicts call each task's appliances, against what they prove.

WATTSIEVE_DATA=FOLDER python benchmarks/verdicts.py

It keeps its models in build/verdicts.
"""

import sys
from pathlib import Path

import pandas as pd
from harness import DATA, TASKS, task_table, trained_on

from wattsieve.readings.sources import read_recording

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
from verdict_trials import cached, run_trials


def home_of(file):
    """The home that a file is from: `ukdale2_6s` is from `ukdale2`."""
    return file.split("_")[0]


def trained(task):
    """Every trial of a model trained on the task."""
    own = home_of(TASKS[task].paths[0].stem)
    model = cached(Path("build/verdicts", f"task-{task}.model"), lambda: trained_on(task))
    files = [path for path in sorted((DATA / "homes").rglob("*.parquet")) if home_of(path.stem) != own]
    return run_trials(
        model, read_recording(task_table(task, "test")), {path.stem: read_recording(path) for path in files}
    )


def main():
    """Run every task's trials, and print what was called against what proved."""
    table = pd.concat({task: trained(task) for task in TASKS}).droplevel(1)
    shown = ["trial", "detail", "appliance", "stored", "called", "proved", "mae", "mae_of_zero", "energy_error"]
    is_false = (table.called == "good") & (table.proved == "unreliable")
    print(table[(table.trial == "own") | is_false][shown].round(2).to_string(), end="\n\n")
    print(pd.crosstab([table.trial, table.called], table.proved), end="\n\n")
    own = table[(table.trial == "own") & (table.proved == "good")]
    print(f"Good that proved unreliable: {is_false.sum()} of {(table.called == 'good').sum()}, in {len(table)} trials.")
    print(f"By the training verdict alone: {((table.stored == 'good') & (table.proved == 'unreliable')).sum()}.")
    print(f"Proved good on its own test span, and called good: {(own.called == 'good').sum()} of {len(own)}.")
    table.to_csv("build/verdicts/tasks.csv")


if __name__ == "__main__":
    main()
