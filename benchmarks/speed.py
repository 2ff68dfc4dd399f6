"""Time the default engine beside Seq2Point, on the same threads in one run. Needs the `bench` extra.

WATTSIEVE_DATA=FOLDER python benchmarks/speed.py
"""

import sys
from pathlib import Path

import numpy as np
import seq2point
from harness import DATA, TASKS
from timing import time_command, time_wattsieve

from wattsieve.core.recording import DAY_S, Recording
from wattsieve.core.threads import thread_count
from wattsieve.readings.writing import write_blocks

FOLDER = Path("build/speed")


def long_mains(days):
    """A real week at 6 s that the model has not seen, repeated with fresh noise."""
    path = FOLDER / f"{days}-days.parquet"
    week = TASKS["load"]("unseen-ukdale2", "test", DATA).mains.to_numpy(np.float32)
    random, rows = np.random.default_rng(0), DAY_S // 6

    def day(number):
        watts = week.take(np.arange(rows) + number * rows, mode="wrap") + random.integers(0, 3, rows)
        return Recording(1_400_025_600 + number * DAY_S, 6, {"mains": watts.astype(np.float32)})

    write_blocks(map(day, range(days)), path)
    return path


def main():
    """Time training, splitting and start-up, and print them beside the peer's."""
    for task in ("ukdale1", "ukdale2", "refit2-fast"):
        TASKS["export"](task, FOLDER / task, DATA)
    model = FOLDER / "five.model"
    time_wattsieve("train", FOLDER / "ukdale1/train.parquet", "-o", model)

    def split(path):
        return time_wattsieve("disaggregate", path, "--model", model, "-o", FOLDER / "split.parquet")

    day = long_mains(1)
    split(day)
    to_train, to_predict = seq2point.seconds_per_window(thread_count())
    print(f"{thread_count()} threads. Seq2Point is timed on its quickest batch, and scaled up.")
    for task in ("ukdale2", "refit2-fast"):
        table = TASKS["load"](task, "train", DATA)
        peer = to_train * len(table) * (table.shape[1] - 1)
        ours = time_wattsieve("train", FOLDER / task / "train.parquet", "-o", FOLDER / "trained.model")
        print(f"{task}: {ours.seconds:.1f} s, {ours.megabytes:.0f} MB; peer {peer:.0f} s, {peer / ours.seconds:.0f}×")
    year, peer = split(long_mains(365)), to_predict * 5 * 365 * DAY_S / 6
    print(f"A year: {year.seconds:.1f} s, {year.megabytes:.0f} MB; peer {peer:.0f} s; {peer / year.seconds:.0f}×")
    decade = split(long_mains(3650))
    print(
        f"Ten years: {decade.seconds / year.seconds:.1f}× the time, {decade.megabytes / year.megabytes:.2f}× the memory"
    )
    imports = min(time_command(sys.executable, "-c", "import pandas, numba").seconds for _ in range(5))
    one_day = min(split(day).seconds for _ in range(5))
    print(f"One day: {one_day:.2f} s; importing pandas and numba {imports:.2f} s; {one_day / imports:.1f}×")
    print(f"--help: {min(time_wattsieve('--help').seconds for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main()
