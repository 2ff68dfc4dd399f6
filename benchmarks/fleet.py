"""Time `wattsieve fleet` against a plain loop, on simulated homes.

    python benchmarks/fleet.py [--homes 1000] [--days 30] [--period 60] [--sample 50] [--model MODEL] [--tariff FILE]

With `--days 365 --period 1800` the homes are smart meters, half of them with a car, and the shipped model splits them.

The fleet of two workers splits every home, and its time includes starting the command and the cluster. The plain
loop and the single worker are there for their rates, so they split `--sample` homes and are scaled to all of them.
The loop only splits. The fleet also sums each home by hour, and prices it on any tariffs.
"""

import argparse
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.recording import Recording
from wattsieve.core.threads import limit_threads
from wattsieve.readings.sources import read_recording
from wattsieve.readings.writing import write_blocks
from wattsieve.workflows.models import load
from wattsieve.workflows.splitting import write_split
from wattsieve.workflows.training import train

DISTINCT_HOMES = 8
CAR_WATTS = 7000


@dataclass
class Run:
    """One fleet run: its whole time, its steady rate, and the client's memory at three points."""

    seconds: float
    seconds_per_home: float
    client_mb: list[float]


def simulated_mains(days: int, period_s: int, seed: int) -> Recording:
    """A home's mains. At a smart meter's periods, every other one charges a car on three evenings a week."""
    home = simulate_home(days, period_s, seed)
    mains = home.mains.copy()
    if home.is_coarse and seed % 2:
        random = np.random.default_rng(seed)
        for day in np.flatnonzero(random.random(days) < 3 / 7):
            first, end = (24 * day + np.cumsum(random.uniform([17, 1.5], [22, 5]))) * 3600 // period_s
            mains[int(first) : int(end)] += CAR_WATTS
    return home.with_channels({"mains": mains})


def write_homes(folder: Path, count: int, days: int, period_s: int) -> None:
    """A few distinct homes, linked many times over. Nothing is cached between homes, so repeats cost the same."""
    folder.mkdir()
    paths = [folder / f"{number:07}.parquet" for number in range(count)]
    for number, path in enumerate(paths):
        if number < DISTINCT_HOMES:
            write_blocks([simulated_mains(days, period_s, seed=100 + number)], path)
        else:
            os.link(paths[number % DISTINCT_HOMES], path)


def loop_seconds_per_home(homes: Path, output: Path, model_path: Path | None) -> float:
    """What `disaggregate` does, home after home on one core, after one home to warm up."""
    model, ends = load(model_path), []
    with limit_threads(1):
        for path in sorted(homes.iterdir()):
            recording = read_recording([path])
            write_split(model.split(recording), output / path.name)
            ends.append(time.perf_counter())
    return (ends[-1] - ends[0]) / (len(ends) - 1)


def run_fleet(homes: Path, output: Path, options: list[str], workers: int) -> Run:
    """Run the real command on the folder `homes`, sampling its memory."""
    command = [sys.executable, "-m", "wattsieve", "fleet", homes, "-o", output, *options]
    started, samples = time.time(), []
    process = psutil.Popen([*command, "--workers", str(workers)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        samples.append((time.time(), process.memory_info().rss / 1e6))
        time.sleep(0.1)
    seconds = time.time() - started
    if process.returncode:
        sys.exit("The fleet failed.")
    # Each worker's first home pays for loading the kernels.
    ends = sorted(receipt.stat().st_mtime for receipt in (output / "receipts").glob("*.json"))[workers - 1 :]
    marks = [ends[len(ends) // 10], ends[len(ends) // 2], ends[-workers - 1]]
    return Run(seconds, (ends[-1] - ends[0]) / (len(ends) - 1), list(np.interp(marks, *np.transpose(samples))))


def main() -> None:
    """Time the loop, one worker and two, and print them beside the targets."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--homes", type=int, default=1000)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--period", type=int, default=60, help="Seconds between readings.")
    parser.add_argument("--tariff", action="append", default=[], help="May be repeated.")
    parser.add_argument("--sample", type=int, default=50)
    parser.add_argument("--model", type=Path, help="Default: two simulated weeks, with no prior; over 300 s, shipped.")
    args = parser.parse_args()
    sample = min(args.sample, args.homes)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model = args.model
        if not model and args.period <= 300:
            train(simulate_home(14, args.period), prior=False).save(model := folder / "model")
        options = [f"--tariff={path}" for path in args.tariff] + ([f"--model={model}"] if model else [])
        write_homes(folder / "all", args.homes, args.days, args.period)
        (folder / "some").mkdir()
        for path in sorted((folder / "all").iterdir())[:sample]:
            os.link(path, folder / "some" / path.name)
        per_home = loop_seconds_per_home(folder / "some", folder / "loop", model)
        one = run_fleet(folder / "some", folder / "one", options, workers=1)
        two = run_fleet(folder / "all", folder / "two", options, workers=2)
    loop_s = per_home * args.homes
    one_s = one.seconds + one.seconds_per_home * (args.homes - sample)
    print(f"{args.homes} simulated homes of {args.days} days at {args.period} s, on {os.cpu_count()} cores")
    print(f"plain loop   {loop_s:7.1f} s  {1000 * per_home:5.0f} ms a home (from {sample} homes)")
    print(f"one worker   {one_s:7.1f} s  {1000 * one.seconds_per_home:5.0f} ms a home (from {sample} homes)")
    print(f"two workers  {two.seconds:7.1f} s  {1000 * two.seconds_per_home:5.0f} ms a home")
    print(f"start and stop of two workers: {two.seconds - two.seconds_per_home * args.homes:.1f} s")
    print(f"two workers against one: {one_s / two.seconds:.2f}× (target: at least 1.7)")
    print(f"two workers against half the loop: {two.seconds / (loop_s / 2):.2f}× (target: at most 1.2)")
    print("client's memory at 10%, 50% and 100% of the homes:", ", ".join(f"{mb:.0f} MB" for mb in two.client_mb))
    print(f"estimate for a million such homes a day: {1e6 * 2 * two.seconds_per_home / 86_400:.1f} cores")


if __name__ == "__main__":
    main()
