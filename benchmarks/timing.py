"""How the benchmarks measure time and memory."""

import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    """What one process took: wall time, CPU time and peak memory. On a busy machine CPU time means more."""

    seconds: float
    cpu_seconds: float
    megabytes: float


def time_command(*command):
    """The `Cost` of a whole process. A small parent starts it, so that this process's memory is not counted."""
    watcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)"
    )
    result = subprocess.run([sys.executable, "-c", watcher, *map(str, command)], capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr)
    return Cost(*map(float, result.stdout.split()))


def time_wattsieve(*arguments):
    """The `Cost` of one wattsieve command."""
    return time_command(sys.executable, "-m", "wattsieve", *arguments)


def time_call(work, repeats=1, clock=time.perf_counter):
    """The shortest of `repeats` calls of `work` in seconds, and its last result."""
    times = []
    for _ in range(repeats):
        started = clock()
        result = work()
        times.append(clock() - started)
    return min(times), result


def peak_mb():
    """This process's peak memory so far."""
    status = Path("/proc/self/status")
    if status.exists():
        # Linux lets a child inherit its parent's ru_maxrss.
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2
