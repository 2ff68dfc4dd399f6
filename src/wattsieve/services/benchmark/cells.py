"""Running the cells that have no stored result, here or on a Dask cluster."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from wattsieve.core.errors import InputError
from wattsieve.core.outputs import atomic_output
from wattsieve.services.benchmark.cases import Case
from wattsieve.services.benchmark.methods.interface import Method
from wattsieve.services.benchmark.methods.running import Task, cell_key, run_cell

# The predictions, or why there are none.
Outcome = pd.DataFrame | str
_REGULAR_TIMES = {"time": "DELTA_BINARY_PACKED"}


@dataclass(frozen=True)
class Cell:
    """One method, under its `name` in the spec, on one case.

    `seed` is None for a method that takes none. `key` is a digest of all that its predictions depend on.
    """

    case: Case
    name: str
    method: Method
    seed: int | None
    task: Task
    key: str

    @property
    def label(self) -> str:
        """The cell in words."""
        seed = "" if self.seed is None else f", seed {self.seed}"
        return f"{self.name} on {self.case.home.name} at {self.case.truth.period_s} s{seed}"

    @property
    def is_current(self) -> bool:
        """False if one of the user's files was edited during the run, so that `key` may not describe the result."""
        with suppress(InputError):
            return self.key == cell_key(self.task.digest, self.method, self.seed or 0)
        return False

    @property
    def file(self) -> str:
        """Where its predictions are kept, within the results' folder."""
        return f"cells/{self.key}.parquet"


def cells_of(case: Case, methods: dict[str, Method], seeds: Sequence[int]) -> Iterator[Cell]:
    """Each method with each seed that it uses. Stops at a method that could not run."""
    untrained, count = replace(case.task, train=()), len(case.task.appliances)
    known_as = re.sub(r"[\W_]", "", case.home.known_as.lower()) if case.home.known_as else case.home.name
    words = {"home": case.home.name, "known_as": known_as, "period": f"{case.truth.period_s}s"}
    for name, method in methods.items():
        checked = None
        for seed in seeds if method.uses_seed else [None]:
            filled = method.for_cell(words | {"seed": str(seed or 0)})
            cell = Cell(case, name, filled, seed, case.task if method.learns else untrained, key="")
            if count > method.most_appliances:
                raise InputError("too_many_for_method", cell.label, count=count, most=method.most_appliances)
            try:
                if filled is not checked:
                    (checked := filled).check(case.task.readings, case.task.appliances)
            except InputError as error:
                raise InputError("method_cannot_run", cell.label, error=error.message) from error
            yield replace(cell, key=cell_key(cell.task.digest, filled, seed or 0))


def stored(cell: Cell, folder: Path) -> pd.DataFrame | None:
    """The predictions of an earlier run, unless they are missing or damaged, or what they depend on is not known."""
    if cell.method.files() is not None:
        with suppress(OSError, ValueError):
            table = pd.read_parquet(folder / cell.file)
            return table if table.attrs.get("key") == cell.key else None
    return None


def store(cell: Cell, table: pd.DataFrame, folder: Path) -> None:
    """Keep a cell's predictions."""
    table.attrs["key"] = cell.key
    with atomic_output(folder / cell.file) as scratch:
        table.to_parquet(scratch, compression="zstd", use_dictionary=False, column_encoding=_REGULAR_TIMES)


def outcomes(cells: Sequence[Cell], client: Any = None) -> Iterator[tuple[Cell, Outcome]]:
    """Run the cells, on the cluster of a Dask `client` if there is one, and yield each as it finishes."""
    sent = {}
    if client:
        tasks: dict[str, Any] = {}
        for cell in (cell for cell in cells if not cell.method.stays_local):
            # A task's readings travel once. As a task's result, and not scattered, they outlive a worker.
            if cell.task.digest not in tasks:
                tasks[cell.task.digest] = client.submit(replace, cell.task, pure=False)
            # The digest of a class that was given as an object differs from process to process.
            key = None if cell.method.files() is None else cell.key
            sent[client.submit(run_cell, tasks[cell.task.digest], cell.method, cell.seed or 0, key, pure=False)] = cell
    for cell in cells:
        if not client or cell.method.stays_local:
            yield cell, run_cell(cell.task, cell.method, cell.seed or 0)
    if sent:
        from distributed import as_completed

        for future in as_completed(list(sent), loop=client.loop):  # type: ignore[no-untyped-call]
            cell = sent.pop(future)
            try:
                outcome = future.result()
            # Such as a worker that ran out of memory.
            except Exception as error:
                outcome = f"{type(error).__name__}: {error}"
            future.release()
            yield cell, outcome
