"""Time every command, and the Python calls, on simulated inputs of many sizes and shapes.

python benchmarks/scaling.py [SHAPE ...]
"""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from timing import time_call, time_command, time_wattsieve

import wattsieve
from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.recording import DAY_S
from wattsieve.readings.writing import write_blocks

FOLDER = Path("build/scaling")
# Days, period, and what is odd about it.
SHAPES = {
    "day-60s": (1, 60, ""),
    "month-6s": (28, 6, ""),
    "month-6s-gappy": (28, 6, "gaps"),
    "month-60s-25-appliances": (28, 60, "wide"),
    "year-60s-in-364-files": (364, 60, "files"),
    "year-1s": (364, 1, ""),
}


def write(name, days, period_s, oddity):
    """The labelled files, and the same with the mains alone."""
    home = simulate_home(min(days, 14), period_s, seed=days)
    channels = dict(home.channels)
    if oddity == "gaps":
        is_lost = np.repeat(np.random.default_rng(0).random(len(home) // 5) < 0.3, 5)
        channels = {name: np.where(is_lost, np.float32(np.nan), watts) for name, watts in channels.items()}
    for seed in range(4 if oddity == "wide" else 0):
        other = simulate_home(14, period_s, seed)
        more = {f"{name}_{seed}": np.nan_to_num(other.channels[name]) * (0.5 + seed / 3) for name in other.appliances}
        channels |= more | {"mains": channels["mains"] + sum(more.values())}
    paths = []
    for kind, kept in (("labelled", channels), ("mains", {"mains": channels["mains"]})):
        folder = FOLDER / name / kind
        shutil.rmtree(folder, ignore_errors=True)
        whole = home.with_channels(kept)
        blocks = (
            replace(whole.rows(first := day % 14 * DAY_S // period_s, first + DAY_S // period_s), start_s=start_s)
            for day, start_s in enumerate(range(home.start_s, home.start_s + days * DAY_S, DAY_S))
        )
        if oddity == "files":
            for block in blocks:
                write_blocks([block], folder / f"{block.start_s}.csv")
        else:
            write_blocks(blocks, folder / "all.parquet")
        paths.append(folder)
    return paths


def measure(name):
    """Print the time and memory of each command on the input of this shape."""
    labelled, mains = write(name, *SHAPES[name])
    out, model = FOLDER / name, FOLDER / name / "home.model"
    commands = {
        "inspect": ("inspect", labelled),
        "train": ("train", labelled, "-o", model, "--effort", "0.3"),
        "disaggregate": ("disaggregate", mains, "--model", model, "-o", out / "split.parquet"),
        "disaggregate, shipped": ("disaggregate", mains, "-o", out / "split.parquet"),
        "evaluate": ("evaluate", labelled, "--model", model),
        "discover": ("discover", mains, "-o", out / "found.csv"),
        "report": ("report", mains, "--model", model, "-o", out / "report.html"),
    }
    for label, arguments in commands.items():
        cost = time_wattsieve(*arguments)
        print(f"{name:26}{label:24}{cost.seconds:7.1f} s{cost.megabytes:7.0f} MB", flush=True)
    table = wattsieve.read(mains)
    calls = {
        "read()": lambda: wattsieve.read(mains),
        "disaggregate(table)": lambda: wattsieve.disaggregate(table, model),
    }
    for label, call in calls.items():
        print(f"{name:26}{label:24}{time_call(call)[0]:7.1f} s", flush=True)


if __name__ == "__main__":
    for shape in sys.argv[1:] or SHAPES:
        measure(shape)
    with tempfile.TemporaryDirectory() as empty:
        first = ("disaggregate", FOLDER / shape / "mains", "--end", "2024-03-05", "-o", FOLDER / "first.csv")
        cost = time_command("env", f"NUMBA_CACHE_DIR={empty}", sys.executable, "-m", "wattsieve", *first)
    print(f"The first split, which compiles its kernels: {cost.seconds:.1f} s")
