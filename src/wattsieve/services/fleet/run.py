"""Split a folder of homes, and write the fleet's tables."""

import itertools
import logging
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace

from wattsieve.appliances.names import found_name
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.progress import track
from wattsieve.core.threads import thread_count
from wattsieve.engines.found.engine import MOST_LOADS
from wattsieve.models.model import Model
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.plans.loading import load_plans
from wattsieve.services.fleet.claim import claimed
from wattsieve.services.fleet.cluster import local_client, remote_client
from wattsieve.services.fleet.dispatch import outcomes
from wattsieve.services.fleet.homes import home_name, list_entries, own_output
from wattsieve.services.fleet.job import Job, model_bytes
from wattsieve.services.fleet.layout import LOAD_BY_HOUR, RECEIPTS, SPLITS, SUMMARY, refuse_mixing
from wattsieve.services.fleet.locations import Location, storage_errors
from wattsieve.services.fleet.outcomes import Outcome
from wattsieve.services.fleet.tables import LOAD_COLUMNS, FleetLoad, summary_columns, summary_row, table_writer
from wattsieve.services.fleet.weather import FleetWeather
from wattsieve.solar.sun import Place, read_location
from wattsieve.workflows.models import load

_CAUSES_KEPT = 20
_log = logging.getLogger(__name__)


@dataclass
class FleetResult:
    """A run's totals: how many homes were split, skipped as already finished, or failed, and their summed `load`.

    `causes` has the first few failures by home; the summary file has them all. `passed_over` has the first few entries
    that were wattsieve's own outputs and no homes, each with its kind.
    """

    split: int = 0
    skipped: int = 0
    failed: int = 0
    causes: dict[str, str] = field(default_factory=dict)
    passed_over: dict[str, str] = field(default_factory=dict)
    load: FleetLoad = field(default_factory=FleetLoad)

    def add(self, outcome: Outcome) -> None:
        """Count one home's outcome."""
        if outcome.passed_over:
            if len(self.passed_over) < _CAUSES_KEPT:
                self.passed_over[outcome.home] = outcome.passed_over
            return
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
    location: Place = None,
) -> FleetResult:
    """Split each file or folder in `folder` as a home of its own, and write the results in `output`.

    Paths may be URLs that fsspec opens. `model` defaults to the shipped model. The work runs on the Dask `scheduler` at
    that address, or else on `workers` local processes, by default one a core. `location` is a latitude and longitude
    for all the homes, for estimating solar.
    """
    if scheduler and workers:
        raise InputError("workers_with_scheduler")
    place_on_earth = read_location(location)
    source, target = Location.parse(folder), Location.parse(output)
    entries = list_entries(source)
    model_place = None if model is None else Location.parse(model)
    loaded = _load(model_place)
    options = options or ReadOptions()
    weather = FleetWeather.at(Location.parse(str(options.weather)), options.date_order) if options.weather else None
    # Workers may not see the plan's file, and an edit to it must make the homes be split again.
    options = replace(options, plan=load_plans(options.plan) or None, weather=None)
    refuse_mixing(target, source, model_place)
    with claimed(target) as claim:
        with storage_errors(str(target)):
            for name in (SPLITS, RECEIPTS):
                (target / name).make_folder()
        job = Job(source, claim, options, model_bytes(loaded), location=place_on_earth, weather=weather)
        found = map(found_name, range(1, MOST_LOADS + 1)) if loaded.routes[0].engine.can_adapt else ()
        named = dict.fromkeys(name for route in loaded.routes for name in route.engine.appliances_)
        result = _split_homes(job, entries, [*named, *found], scheduler, workers or thread_count())
        with table_writer(target / LOAD_BY_HOUR, LOAD_COLUMNS) as write_row:
            for row in result.load.rows():
                write_row(row)
        with storage_errors(str(target)):
            for place in filter(Location.is_folder, (target, target / SPLITS, target / RECEIPTS)):
                place.remove_scratch()
    return result


def _split_homes(
    job: Job, entries: list[str], appliances: list[str], scheduler: str | None, workers: int
) -> FleetResult:
    """Run the job on a cluster, and write the summary."""
    result = FleetResult()
    with (
        table_writer(job.claim.folder / SUMMARY, summary_columns(appliances)) as write_row,
        remote_client(scheduler) if scheduler else local_client(min(workers, len(entries))) as client,
        closing(outcomes(client, job, _homes(job.source, entries))) as finished,
    ):
        if not client.nthreads():
            _log.warning(Message("no_workers_yet"))
        for outcome in track(finished, "Splitting homes", len(entries)):
            if outcome.cause:
                job.claim.require()
            if not outcome.passed_over:
                write_row(summary_row(outcome))
            result.add(outcome)
        if not result.split + result.skipped + result.failed:
            raise InputError("no_homes_in_folder", job.source)
        job.claim.require()
    return result


def _homes(source: Location, entries: list[str]) -> Iterator[list[str]]:
    """Group `entries` by home name. Where names clash, wattsieve's own outputs, such as a report, are dropped."""

    def is_readings(entry: str) -> bool:
        # An entry that cannot be fetched fails later, as a home.
        with suppress(Exception), (source / entry).reading() as path:
            return not own_output(path)
        return True

    for _, group in itertools.groupby(entries, home_name):
        same_name = list(group)
        yield same_name if len(same_name) == 1 else list(filter(is_readings, same_name)) or same_name[:1]


def _load(place: Location | None) -> Model:
    if place is None:
        return load()
    with storage_errors(str(place)), place.reading() as path:
        return load(path)
