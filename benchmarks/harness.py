"""What the accuracy and speed benchmarks share: the tasks, their independent scorer, and timed commands."""

import os
import runpy
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("WATTSIEVE_DATA") or sys.exit("Set WATTSIEVE_DATA to the folder of recordings.")).resolve()
TASKS = runpy.run_path(str(DATA.parent / "tasks.py"))
MAIN_TASKS = ("ukdale1", "ukdale2", "refit2", "refit2-fast")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def timed(*command):
    """Wall time and peak memory of a whole process. A small parent starts it, so that ours is not counted."""
    watcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)"
    )
    result = subprocess.run([sys.executable, "-c", watcher, *map(str, command)], capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return Cost(*map(float, result.stdout.split()))


def wattsieve(*arguments):
    return timed(sys.executable, "-m", "wattsieve", *arguments)


def seconds_for(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
