"""Time each command and Python call on inputs of many sizes and shapes, and print the scaling table.

python benchmarks/scaling.py [SHAPE ...] [--only WORD] [--cpu]

It keeps its inputs and models in build/scaling.
"""

import argparse
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from harness import DATA
from loose_intervals import loose_intervals
from timing import time_call, time_command, time_wattsieve

import wattsieve
from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.recording import DAY_S
from wattsieve.insights.tariffs.example_tariffs import example_tariff
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.readings.writing import write_blocks

FOLDER = Path("build/scaling")
TARIFF = FOLDER / "tariff.toml"


def simulated(days, period_s, oddity, place):
    """Write the labelled files, and the same with the mains alone."""
    home = simulate_home(min(days, 14), period_s, seed=days)
    channels = dict(home.channels)
    if oddity == "gaps":
        is_lost = np.repeat(np.random.default_rng(0).random(len(home) // 5) < 0.3, 5)
        channels = {name: np.where(is_lost, np.float32(np.nan), watts) for name, watts in channels.items()}
    for seed in range(4 if oddity == "wide" else 0):
        other = simulate_home(14, period_s, seed)
        more = {f"{name}_{seed}": np.nan_to_num(other.channels[name]) * (0.5 + seed / 3) for name in other.appliances}
        channels |= more | {"mains": channels["mains"] + sum(more.values())}
    for kind, kept in (("labelled", channels), ("mains", {"mains": channels["mains"]})):
        folder, whole = place / kind, home.with_channels(kept)
        blocks = (
            replace(whole.rows(first := day % 14 * DAY_S // period_s, first + DAY_S // period_s), start_s=start_s)
            for day, start_s in enumerate(range(home.start_s, home.start_s + days * DAY_S, DAY_S))
        )
        if oddity == "files":
            for block in blocks:
                write_blocks([block], folder / f"{block.start_s}.csv")
        else:
            write_blocks(blocks, folder / "all.parquet")


def recorded(file, place):
    """Write a real home as CSV, with and without its submeters."""
    home = read_recording(pd.read_parquet(DATA / file))
    write_blocks([home], place / "labelled/all.csv")
    write_blocks([home.only(["mains"])], place / "mains/all.csv")


SHAPES = {
    "two-days-60s": partial(simulated, 2, 60, ""),
    "real-4-years-hourly": partial(recorded, "meters/uci1_60min.parquet"),
    "real-10-months-30s": partial(recorded, "homes/refit2_30s.parquet"),
    "month-6s-gappy": partial(simulated, 28, 6, "gaps"),
    "month-60s-25-appliances": partial(simulated, 28, 60, "wide"),
    "year-60s-in-364-files": partial(simulated, 364, 60, "files"),
    "year-1s": partial(simulated, 364, 1, ""),
}


def commands(place, table):
    """Each command's arguments. Those that need fine readings are left out for a smart meter's."""
    labelled, mains, model = place / "labelled", place / "mains", ("--model", place / "home.model")
    middle, to = table.mains[len(table) // 2 :].first_valid_index(), partial(output, place)
    yield "inspect", ("inspect", labelled)
    yield "disaggregate", ("disaggregate", mains, *to("split.parquet"))
    yield "disaggregate, to CSV", ("disaggregate", mains, *to("split.csv"))
    yield "report --tariff", ("report", mains, "--tariff", TARIFF, *to("report.html"))
    yield "explain", ("explain", mains, "--at", middle.isoformat())
    yield "adapt", ("adapt", mains, *to("adapted.model"))
    if table.attrs["period_s"] <= 300:
        marked = read_recording(labelled, ReadOptions(appliances="kettle,dishwasher"))
        loose_intervals(marked, count=10, seed=0).to_csv(marks := place / "marks.csv", index=False)
        yield "discover", ("discover", mains, *to("found.csv"))
        yield "train --labels", ("train", mains, "--labels", marks, *to("taught.model"))
    yield "train --no-prior", ("train", labelled, "--no-prior", *to("home.model"))
    yield "rules", ("rules", model[1])
    yield "disaggregate --model", ("disaggregate", mains, *model, *to("split.parquet"))
    yield "report --model", ("report", mains, *model, "--tariff", TARIFF, *to("report.html"))
    yield "explain --model", ("explain", mains, *model, "--at", middle.isoformat())
    yield "evaluate --model", ("evaluate", labelled, *model)


def output(place, name):
    return "-o", place / name


def calls(place, table):
    """Each Python call, on a table in memory."""
    split, truth = wattsieve.disaggregate(table), wattsieve.read(place / "labelled")
    yield "read(files)", lambda: wattsieve.read(place / "mains")
    yield "disaggregate(table)", lambda: wattsieve.disaggregate(table)
    yield "disaggregate(table, model)", lambda: wattsieve.disaggregate(table, place / "home.model")
    yield "make_report(table)", lambda: wattsieve.make_report(table, tariff=TARIFF)
    yield "summarise(split)", lambda: wattsieve.summarise(split)
    yield "score(truth, split)", lambda: wattsieve.score(truth, split)
    yield "plot(split)", lambda: plt.close(drawn(wattsieve.plot(split)))


def drawn(axes):
    axes.figure.canvas.draw()
    return axes.figure


def measure(shape, only, cpu):
    """The seconds of each command and call on this shape, and the most memory that a command took."""
    if not (place := FOLDER / shape).exists():
        SHAPES[shape](place)
    table, cells, most = wattsieve.read(place / "mains"), {}, 0
    for label, arguments in commands(place, table):
        if only in label:
            cost = time_wattsieve(*arguments)
            cells[f"`{label}`"], most = cost.cpu_seconds if cpu else cost.seconds, max(most, cost.megabytes)
            print(f"{shape:26}{label:28}{cells[f'`{label}`']:7.1f} s{cost.megabytes:7.0f} MB", flush=True)
    for label, call in calls(place, table):
        if only in label:
            cells[f"`{label}`"] = seconds = time_call(call, clock=time.process_time if cpu else time.perf_counter)[0]
            print(f"{shape:26}{label:28}{seconds:7.2f} s", flush=True)
    return {label: f"{seconds:.2g}" if seconds < 100 else f"{seconds:.0f}" for label, seconds in cells.items()} | {
        "Most MB": f"{most:.0f}"
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SHAPES)
    parser.add_argument("--only", default="", help="time only what has this in its label")
    parser.add_argument("--cpu", action="store_true", help="count CPU seconds, for a busy machine")
    arguments = parser.parse_args()
    FOLDER.mkdir(parents=True, exist_ok=True)
    TARIFF.write_text(example_tariff("night"))
    table = pd.DataFrame({shape: measure(shape, arguments.only, arguments.cpu) for shape in arguments.shapes})
    for row in [["", *table.columns], *table.fillna("").itertuples()]:
        print("", *row, "", sep=" | ")
    with tempfile.TemporaryDirectory() as empty:
        first = ("disaggregate", FOLDER / table.columns[0] / "mains", "-o", FOLDER / "first.csv")
        cost = time_command("env", f"NUMBA_CACHE_DIR={empty}", sys.executable, "-m", "wattsieve", *first)
    print(f"The first split of {table.columns[0]}, which compiles its kernels: {cost.seconds:.1f} s")


if __name__ == "__main__":
    main()
