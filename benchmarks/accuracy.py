"""Train and score the default engine on each task through the command line, beside the peers.

WATTSIEVE_DATA=FOLDER python benchmarks/accuracy.py [TASK ...] [--seeds N]

Every figure is the mean over the seeds, of which there are three unless told.
"""

import argparse
from pathlib import Path

import pandas as pd
from harness import DATA, MAIN_TASKS, TASKS
from timing import time_wattsieve

from wattsieve import load
from wattsieve.models.checks import verdict_for


def measure(task, seed):
    """The task's summary row, and a row for each appliance. Leaves its files in build/TASK."""
    name, _, variant = task.partition(":")
    folder = Path("build") / name
    TASKS["export"](name, folder, DATA)
    model, split = folder / f"{variant or 'home'}.model", folder / "split.parquet"
    options = ["--seed", seed, *([f"--{variant}"] if variant else [])]
    training = time_wattsieve("train", folder / "train.csv", "-o", model, *options)
    splitting = time_wattsieve("disaggregate", folder / "mains.csv", "--model", model, "-o", split)
    scores = TASKS["score"](TASKS["load"](name, "test", DATA), TASKS["read_prediction"](split))
    checks = load(model).checks
    appliances = scores.drop("mean").assign(
        verdict=pd.Series(load(model).disaggregate(folder / "mains.parquet").attrs["verdicts"]),
        proved=lambda table: [verdict_for(row.mae, row.mae_of_zero, row.energy_error) for row in table.itertuples()],
        fidelity=pd.Series({name: check.fidelity for name, check in checks.items()}, dtype=float),
    )
    summary = scores.loc["mean"].to_dict() | {
        "train_s": training.seconds,
        "split_s": splitting.seconds,
        "peak_mb": max(training.megabytes, splitting.megabytes),
    }
    return summary, appliances


def main():
    """Measure the tasks named on the command line, or else the main ones, and print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=[*MAIN_TASKS, "redd1", "emporia1", "ampds"])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    results = {(task, seed): measure(task, seed) for task in options.tasks for seed in range(options.seeds)}
    appliances = pd.concat({key: table for key, (_, table) in results.items()}, names=["task", "seed", "appliance"])
    over_seeds = {name: "/".join if name in ("verdict", "proved") else "mean" for name in appliances}
    print(appliances.groupby(["task", "appliance"], sort=False).agg(over_seeds).round(3).to_string(), end="\n\n")
    by_task = pd.DataFrame({key: row for key, (row, _) in results.items()}).T.groupby(level=0, sort=False)
    print(
        by_task.mean().assign(least_mae=by_task.mae.min(), most_mae=by_task.mae.max()).round(3).to_string(), end="\n\n"
    )
    peers = pd.read_csv(DATA.parent / "peers.csv")
    print(peers[peers.task.isin(options.tasks)].to_string(index=False, na_rep=""), end="\n\n")
    print(f"Verdicts that proved right: {(appliances.verdict == appliances.proved).sum()} of {len(appliances)}")
    print(
        f"Good that proved unreliable: {((appliances.verdict == 'good') & (appliances.proved == 'unreliable')).sum()}"
    )


if __name__ == "__main__":
    main()
