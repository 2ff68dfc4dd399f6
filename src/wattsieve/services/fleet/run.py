"""Split a folder of homes, and write the fleet's tables."""

import itertools
import logging
from contextlib import closing
from dataclasses import dataclass, field

from wattsieve.engines.model import Model
from wattsieve.readings.options import ReadOptions
from wattsieve.runtime.errors import InputError
from wattsieve.runtime.progress import track
from wattsieve.runtime.threads import thread_count
from wattsieve.services.fleet.cluster import local_client, remote_client
from wattsieve.services.fleet.dispatch import outcomes
from wattsieve.services.fleet.homes import home_name, list_entries
from wattsieve.services.fleet.job import RECEIPTS, SPLITS, Job, model_bytes
from wattsieve.services.fleet.locations import Location, storage_errors
from wattsieve.services.fleet.outcomes import Outcome
from wattsieve.services.fleet.tables import LOAD_COLUMNS, FleetLoad, summary_columns, summary_row, table_writer
from wattsieve.workflows.models import load

SUMMARY, LOAD_BY_HOUR = "summary.csv", "load_by_hour.csv"
_CAUSES_KEPT = 20
_log = logging.getLogger(__name__)


@dataclass
class FleetResult:
    """Counts of homes, and the first few failures' causes by home. The summary has them all."""

    split: int = 0
    skipped: int = 0
    failed: int = 0
    causes: dict[str, str] = field(default_factory=dict)
    load: FleetLoad = field(default_factory=FleetLoad)

    def add(self, outcome: Outcome) -> None:
        self.load.add(outcome)
        self.skipped += outcome.was_finished
        self.split += not (outcome.was_finished or outcome.cause)
        if outcome.cause:
            self.failed += 1
            if self.failed <= _CAUSES_KEPT:
                self.causes[outcome.home] = outcome.cause


def run_fleet(
    folder: str,
    output: str,
    model: str | None = None,
    options: ReadOptions | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
) -> FleetResult:
    """Split each file or folder in `folder` as a home of its own. Paths may be URLs that fsspec opens."""
    if scheduler and workers:
        raise InputError("--workers sizes a local cluster, and --scheduler names another one. Give only one of them.")
    source, target = Location.parse(folder), Location.parse(output)
    entries = list_entries(source)
    loaded = _load(model)
    _prepare(target, source)
    job = Job(source, target, options or ReadOptions(), model_bytes(loaded))
    homes = (list(namesakes) for _, namesakes in itertools.groupby(entries, home_name))
    result = FleetResult()
    with (
        table_writer(target / SUMMARY, summary_columns(loaded.appliances)) as write_row,
        remote_client(scheduler) if scheduler else local_client(min(workers or thread_count(), len(entries))) as client,
        closing(outcomes(client, job, homes)) as finished,
    ):
        if not client.nthreads():
            _log.warning("The scheduler has no workers yet. Waiting for one to join.")
        for outcome in track(finished, "Splitting homes", len(entries)):
            write_row(summary_row(outcome))
            result.add(outcome)
    with table_writer(target / LOAD_BY_HOUR, LOAD_COLUMNS) as write_row:
        for row in result.load.rows():
            write_row(row)
    with storage_errors(str(target)):
        for place in (target, target / SPLITS, target / RECEIPTS):
            if place.filesystem.isdir(place.path):
                place.remove_scratch()
    return result


def _load(model: str | None) -> Model:
    if model is None:
        return load()
    place = Location.parse(model)
    with storage_errors(str(place)), place.reading() as path:
        return load(path)


def _prepare(target: Location, source: Location) -> None:
    folders = [target / SPLITS, target / RECEIPTS]
    resolved = [Location.parse(folder.path) if folder.is_local else folder for folder in folders]
    if source.holds(target) or any(folder.holds(source) for folder in resolved):
        raise InputError(f"{target}: results here would mix with the homes in {source}. Choose a separate folder.")
    with storage_errors(str(target)):
        for folder in folders:
            folder.make_folder()
