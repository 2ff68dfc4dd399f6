"""Time the default engine beside Seq2Point and the U-Net, on the same threads in one run. Needs the `bench` extra.

WATTSIEVE_DATA=FOLDER python benchmarks/speed.py [decade]
"""

import sys
from pathlib import Path

import numpy as np
from harness import task_table
from peer_speed import seq2point_seconds, unet_seconds
from timing import time_call, time_command, time_wattsieve

import wattsieve
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.core.threads import thread_count
from wattsieve.readings.writing import write_blocks

FOLDER = Path("build/speed")
# By period: the task that a model learns from, and the one whose test span it then splits.
FAST_TASKS = {6: ("ukdale1", "unseen-ukdale2"), 8: ("refit2-fast", "refit2-fast")}


def days_of_mains(days, period_s):
    """A real week that the model has not seen, repeated with fresh noise."""
    week = task_table(FAST_TASKS[period_s][1], "test").mains.to_numpy(np.float32)
    random, rows = np.random.default_rng(0), DAY_S // period_s
    for day in range(days):
        watts = week.take(np.arange(rows) + day * rows, mode="wrap") + random.integers(0, 3, rows)
        yield Recording(1_400_025_600 + day * DAY_S, period_s, {"mains": watts.astype(np.float32)})


def train(task):
    """The `Cost` of the command that trains on a task."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    task_table(task, "train").to_parquet(path := FOLDER / f"{task}.parquet")
    return time_wattsieve("train", path, "-o", FOLDER / f"{task}.model")


def splitter(days):
    """A function that gives the `Cost` of the command that splits so many days at 6 s."""
    path, model = FOLDER / f"{days}-days.parquet", FOLDER / "ukdale1.model"
    write_blocks(days_of_mains(days, 6), path)
    return lambda: time_wattsieve("disaggregate", path, "--model", model, "-o", FOLDER / "split.parquet")


def year_in_memory(period_s):
    """Seconds for `disaggregate` on a table, and for the U-Net's forward pass over as many rows."""
    model, days = wattsieve.load(FOLDER / f"{FAST_TASKS[period_s][0]}.model"), list(days_of_mains(365, period_s))
    table = days[0].with_channels({"mains": np.concatenate([day.mains for day in days])}).to_frame()
    model.disaggregate(table[: len(days[0])])
    ours = time_call(lambda: model.disaggregate(table))[0]
    return ours, unet_seconds(len(model.appliances), period_s, thread_count()) * len(table)


def main():
    """Time training, splitting and start-up, and print them beside the peers'."""
    # These two also compile the kernels.
    train("ukdale1")
    (split_a_day := splitter(1))()
    to_train, to_predict = seq2point_seconds(thread_count())
    print(f"{thread_count()} threads. Each peer is timed on its quickest batch, and scaled up.")
    for task in ("ukdale2", "refit2-fast"):
        table, ours = task_table(task, "train"), train(task)
        peer = to_train * len(table) * (table.shape[1] - 1)
        print(
            f"{task}: {ours.seconds:.1f} s, {ours.megabytes:.0f} MB; Seq2Point {peer:.0f} s; {peer / ours.seconds:.0f}×"
        )
    year, peer = splitter(365)(), to_predict * 5 * 365 * DAY_S / 6
    print(f"A year: {year.seconds:.1f} s, {year.megabytes:.0f} MB; Seq2Point {peer:.0f} s; {peer / year.seconds:.0f}×")
    for period_s in FAST_TASKS:
        ours, peer = year_in_memory(period_s)
        print(f"A year at {period_s} s, in memory: {ours:.2f} s; U-Net {peer:.2f} s; {peer / ours:.2f}×")
    if "decade" in sys.argv[1:]:
        ten = splitter(3650)()
        print(
            f"Ten years: {ten.seconds / year.seconds:.1f}× the time, {ten.megabytes / year.megabytes:.2f}× the memory"
        )
    imports = min(time_command(sys.executable, "-c", "import pandas, numba").seconds for _ in range(3))
    one_day = min(split_a_day().seconds for _ in range(3))
    print(f"One day: {one_day:.2f} s; importing pandas and numba {imports:.2f} s; {one_day / imports:.1f}×")
    print(f"--help: {min(time_wattsieve('--help').seconds for _ in range(3)):.2f} s")


if __name__ == "__main__":
    main()
