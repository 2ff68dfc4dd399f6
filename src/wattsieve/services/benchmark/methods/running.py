"""One cell of a benchmark: a method, a seed, and the readings. Its key is a digest of all that its result rests on."""

import hashlib
import threading
import time
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

import wattsieve
from wattsieve.core.errors import InputError
from wattsieve.core.recording import Recording
from wattsieve.services.benchmark.methods.interface import Method
from wattsieve.services.benchmark.methods.networks import Network

_LIBRARIES = ("imbalanced-learn", "lightgbm", "numba", "numpy", "pandas", "scikit-learn", "scipy")
# The methods import nothing from these packages, other than their own folder.
_LATER_LAYERS = ("cli", "services", "report", "insights")
# Seeds and the CPU clock belong to the whole process, so a worker's threads take turns.
_ONE_AT_A_TIME = threading.Lock()


def _digest(parts: Iterable[object]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest())
    return total.hexdigest()[:24]


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError as error:
        raise InputError("benchmark_file_unreadable", path, error=error.strerror) from error


@cache
def code_digest() -> str:
    """Of the code and models that methods can use, and of the libraries' versions."""
    package = Path(wattsieve.__file__).parent
    folders = [folder for folder in package.iterdir() if folder.is_dir() and folder.name not in _LATER_LAYERS]
    files = [file for folder in (*folders, Path(__file__).parent) for file in folder.rglob("*")]
    kept = sorted(file for file in files if file.suffix in (".py", ".model", ".npz", ".json"))
    return _digest([*map(_content, kept), *map(version, _LIBRARIES)])


@dataclass(frozen=True)
class Task:
    """What a method is given: the homes to learn `appliances` from, and the `readings` to split, with no submeters."""

    train: tuple[Recording, ...]
    readings: Recording
    appliances: tuple[str, ...]

    @cached_property
    def digest(self) -> str:
        """Of the values themselves, so that no change to a file or to how it is read can be missed."""

        def of(one: Recording) -> str:
            grid = one.start_s, one.period_s, one.skips, one.coarse_spans, one.zone, one.sun_latitude
            arrays = [*one.channels.values(), one.temperature]
            return _digest([grid, list(one.channels), *(array.tobytes() for array in arrays)])

        return _digest([self.appliances, *map(of, (*self.train, self.readings))])


def cell_key(task_digest: str, method: Method, seed: int) -> str:
    """The name under which a cell's result is kept."""
    torch = version("torch") if isinstance(method, Network) else None
    return _digest([code_digest(), task_digest, seed, torch, method, *map(_content, method.files() or ())])


def run_cell(task: Task, method: Method, seed: int, key: str | None = None) -> pd.DataFrame | str:
    """The predicted watts, with `verdicts`, `notes` and CPU seconds in `attrs`; or else why it failed.

    A worker is given the `key` that the client found, to check that it has the same code and files.
    """
    try:
        if key and key != cell_key(task.digest, method, seed):
            raise InputError("worker_differs")
        with _ONE_AT_A_TIME:
            started = time.process_time()
            split = method.fit(task.train, task.appliances, seed)
            fitted = time.process_time()
            estimate = split(task.readings)
            seconds = {"train_cpu_s": fitted - started, "split_cpu_s": time.process_time() - fitted}
        # Only rows that could have been predicted count as missing.
        is_gap = np.isnan(task.readings.consumption)
        watts = {name: np.where(is_gap & np.isnan(one), np.float32(0), one) for name, one in estimate.watts.items()}
        table = pd.DataFrame(watts, task.readings.index)
        table.attrs = {"verdicts": dict(estimate.verdicts), "notes": list(map(str, estimate.notes)), "cpu": seconds}
    except InputError as error:
        return str(error)
    # A user's class can raise anything, and one method's failure must not cost the others their run.
    except (Exception, SystemExit) as error:
        return _failure(error, method)
    return table


def _failure(error: BaseException, method: Method) -> str:
    """The error, with the last line of the user's own files that led to it."""
    own = set(method.files() or ())
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename) in own]
    where = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{where}"
