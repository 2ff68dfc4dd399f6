"""Run a benchmark: check its spec, read its homes, run the cells that are not yet stored, and score them all."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from wattsieve.core.errors import InputError, import_extra
from wattsieve.core.messages import Message
from wattsieve.core.outputs import refuse_overwriting
from wattsieve.core.progress import track
from wattsieve.models.checks import verdict_for
from wattsieve.readings.containers.listing import files_read
from wattsieve.readings.sources import FilePath
from wattsieve.services.benchmark.cases import Cases
from wattsieve.services.benchmark.cells import Cell, Outcome, cells_of, outcomes, store, stored
from wattsieve.services.benchmark.entries import require_known
from wattsieve.services.benchmark.methods.engines import Context, SavedModel, Shipped
from wattsieve.services.benchmark.methods.own_class import OwnClass
from wattsieve.services.benchmark.methods.predictions import Predictions
from wattsieve.services.benchmark.methods.registry import ZERO
from wattsieve.services.benchmark.plots import BusiestDays
from wattsieve.services.benchmark.public_homes import seen_by_shipped_model
from wattsieve.services.benchmark.results import OUTPUTS, Benchmark
from wattsieve.services.benchmark.spec import Spec, read_spec
from wattsieve.workflows.fitting import reads_prior
from wattsieve.workflows.predictions import score


def benchmark(
    spec: FilePath | Mapping[str, Any],
    output: FilePath | None = None,
    *,
    data: FilePath | None = None,
    homes: str | Sequence[str] | None = None,
    methods: str | Sequence[str] | None = None,
    scheduler: Any = None,
    run_code: bool = False,
    fresh: bool = False,
) -> Benchmark:
    """Score methods on homes, periods and seeds, beside always-zero.

    - `spec`: a TOML file, or a dictionary of the same shape. docs/benchmarking.md describes it.
    - `output`: the folder for tables, plots and predictions. A later run reuses its finished cells, unless `fresh`.
      Without one, nothing is written.
    - `data`: the folder that `{data}` stands for in the spec. By default it is `WATTSIEVE_DATA`.
    - `homes`, `methods`: the only ones to score, by their names in the spec.
    - `scheduler`: a Dask scheduler's address, or a `Client`.
    - `run_code`: allow the spec to import the classes that it names, which runs their code.

    Returns a `Benchmark`, whose `scores` is the tidy table. A cell that fails is in its `failures`.
    """
    read, folder = read_spec(spec, data), None if output is None else Path(output)
    tested = [home.name for home in read.homes if home.test is not None]
    if not tested:
        raise InputError("no_home_to_score", read.source)
    names, scored = _chosen(methods, read.methods, read, "method"), _chosen(homes, tested, read, "home")
    chosen = {name: method for name, method in read.methods.items() if name in (ZERO, *names)}
    named = [one.target for one in chosen.values() if isinstance(one, OwnClass) and isinstance(one.target, str)]
    if named and not run_code:
        raise InputError("spec_names_code", read.source, classes=", ".join(named))

    with ExitStack() as stack:
        client = _client(scheduler, stack)
        reader = Cases(read)
        cases = reader.of([home for home in read.homes if home.name in scored], any(m.learns for m in chosen.values()))
        cells = [cell for case in cases for cell in cells_of(case, chosen, read.seeds)]
        if folder:
            _prepare(folder, read, cells)
        rows, notes, failures, reused, days = {}, reader.notes, {}, 0, BusiestDays()
        for cell, outcome, is_reused in track(_finished(cells, folder, fresh, client), "Cells", len(cells)):
            reused += is_reused
            if isinstance(outcome, str):
                failures[cell.label] = outcome
                rows[cell.label] = _labelled(cell, pd.DataFrame({"appliance": cell.task.appliances}), error=outcome)
                continue
            rows[cell.label], said = _scored(cell, outcome, read.on_watts, folder is not None)
            notes += [f"{cell.name} on {cell.case.home.name}: {note}" for note in said]
            if cell.name != ZERO and cell.seed in (None, read.seeds[0]):
                days.add(cell, outcome)

    scores = pd.concat([rows[cell.label] for cell in cells], ignore_index=True).assign(protocol=read.protocol)
    notes += [Message("cell_failed", label, why=why) for label, why in failures.items()]
    result = Benchmark.of(scores, list(dict.fromkeys(notes)), failures, len(cells) - reused - len(failures), reused)
    return result.written_to(folder, days.figures(list(chosen))) if folder else result


def _chosen(given: str | Sequence[str] | None, known: Collection[str], spec: Spec, what: str) -> list[str]:
    names = [name.strip() for name in (given.split(",") if isinstance(given, str) else given or known)]
    for name in names:
        require_known(name, known, spec.source, what)
    return names


def _client(scheduler: Any, stack: ExitStack) -> Any:
    if not isinstance(scheduler, str):
        return scheduler
    import_extra("distributed", "fleet")
    from wattsieve.services.fleet.cluster import remote_client

    return stack.enter_context(remote_client(scheduler))


def _prepare(folder: Path, spec: Spec, cells: Sequence[Cell]) -> None:
    """Make the folder, unless writing there would replace an input or add to a home's files."""
    inputs = [spec.file, *(file for cell in cells for file in cell.method.files() or ())]
    for home in spec.homes:
        if any(folder.resolve() == path.resolve() for path in home.paths):
            raise InputError("results_among_readings", folder, home=home.name)
        if all(path.exists() for path in home.paths):
            inputs += files_read(list(home.paths), home.reading)
    for name in OUTPUTS:
        refuse_overwriting(folder / name, set(inputs))
    try:
        (folder / "cells").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError("output_unwritable", folder, error=error.strerror) from error


def _finished(
    cells: Sequence[Cell], folder: Path | None, fresh: bool, client: Any
) -> Iterator[tuple[Cell, Outcome, bool]]:
    """Each cell with its outcome, and whether that was stored by an earlier run."""
    waiting = []
    for cell in cells:
        if folder and not fresh and (table := stored(cell, folder)) is not None:
            yield cell, table, True
        else:
            waiting.append(cell)
    for cell, outcome in outcomes(waiting, client):
        if folder and not isinstance(outcome, str) and cell.is_current:
            store(cell, outcome, folder)
        yield cell, outcome, False


def _scored(
    cell: Cell, predicted: pd.DataFrame, on_watts: Mapping[str, float], is_stored: bool
) -> tuple[pd.DataFrame, list[str]]:
    """The cell's rows of the tidy table, and its notes."""
    truth, facts = cell.case.truth.to_frame(copy=False), predicted.attrs
    absent = [name for name in truth.columns if name not in predicted]
    thresholds = {name: watts for name, watts in on_watts.items() if name in truth}
    scores = score(truth, predicted.assign(**dict.fromkeys(absent, 0.0)), on_watts=thresholds)
    notes = [
        *facts["notes"],
        *scores.attrs["notes"],
        *[Message("not_predicted", names=", ".join(absent))] * bool(absent),
    ]
    table = scores.iloc[:-1].reset_index()
    table.attrs = {}
    table["verdict"] = table["appliance"].map(facts["verdicts"])
    table["proved"] = list(map(verdict_for, table["mae"], table["mae_of_zero"], table["energy_error"]))
    return _labelled(cell, table, predictions=cell.file if is_stored else None, **facts["cpu"]), notes


def _labelled(cell: Cell, table: pd.DataFrame, **facts: Any) -> pd.DataFrame:
    home, period_s, method, seen = cell.case.home, cell.case.truth.period_s, cell.method, "no"
    if isinstance(method, Shipped):
        seen = seen_by_shipped_model(home)
    elif isinstance(method, Context) and reads_prior(period_s, method.effort, method.prior):
        seen = "unknown" if method.pretrained else seen_by_shipped_model(home)
    elif isinstance(method, SavedModel | Predictions | OwnClass):
        seen = "unknown"
    return table.assign(
        home=home.name, period_s=period_s, method=cell.name, seed=cell.seed, pretrained_on=seen, **facts
    )
