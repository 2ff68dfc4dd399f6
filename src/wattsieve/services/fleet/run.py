# mypy: allow-untyped-calls
"""Split a folder of homes, and write the fleet's tables and its page."""

import itertools
import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from tempfile import TemporaryFile
from typing import IO

from distributed import Client

from wattsieve.appliances.names import found_name
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.progress import track
from wattsieve.core.threads import thread_count
from wattsieve.engines.found.engine import MOST_LOADS
from wattsieve.models.model import Model
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.plans.loading import load_plans
from wattsieve.readings.sources import FilePath
from wattsieve.services.fleet.claim import claimed
from wattsieve.services.fleet.cluster import local_client, remote_client
from wattsieve.services.fleet.dispatch import in_order, outcomes
from wattsieve.services.fleet.homes import home_name, list_entries, own_output
from wattsieve.services.fleet.hours import HourlyLoad, rows_at, summed
from wattsieve.services.fleet.job import Job, model_bytes
from wattsieve.services.fleet.layout import LOAD_BY_HOUR, PAGE, RECEIPTS, SPLITS, SUMMARY, refuse_mixing
from wattsieve.services.fleet.locations import Location, storage_errors
from wattsieve.services.fleet.outcomes import Row
from wattsieve.services.fleet.page import render_page
from wattsieve.services.fleet.peaks import Peak
from wattsieve.services.fleet.tables import LOAD_COLUMNS, PEAK_COLUMNS, summary_columns, summary_row, table_writer
from wattsieve.services.fleet.tariffs import FleetTariffs
from wattsieve.services.fleet.totals import FleetCosts, FleetResult
from wattsieve.services.fleet.weather import FleetWeather
from wattsieve.solar.sun import Place, read_location
from wattsieve.workflows.models import load

_HOMES_A_BATCH = 100
_log = logging.getLogger(__name__)


def run_fleet(
    folder: str,
    output: str,
    model: str | None = None,
    options: ReadOptions | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    location: Place = None,
    tariffs: Sequence[FilePath] = (),
) -> FleetResult:
    """Split each file or folder in `folder` as a home of its own, and write the results in `output`.

    Paths may be URLs that fsspec opens. `model` defaults to the shipped model. The work runs on the Dask `scheduler` at
    that address, or else on `workers` local processes, by default one a core. `location` is a latitude and longitude
    for all the homes, for estimating solar. The first of `tariffs` is the one in use.
    """
    if scheduler and workers:
        raise InputError("workers_with_scheduler")
    place_on_earth = read_location(location)
    source, target = Location.parse(folder), Location.parse(output)
    entries = list_entries(source)
    loaded = _load(None if model is None else Location.parse(model))
    options = options or ReadOptions()
    weather = FleetWeather.at(Location.parse(str(options.weather)), options.date_order) if options.weather else None
    charges = FleetTariffs.read(tariffs, options)
    given = (model, options.weather, options.plan, *charges.files)
    refuse_mixing(target, source, [Location.parse(str(one)) for one in given if isinstance(one, str | os.PathLike)])
    # Workers may not see the plan's file, and an edit to it must make the homes be split again.
    options = replace(options, plan=load_plans(options.plan) or None, weather=None)
    # The summary's rows wait on disk until the fleet's peak is known.
    with claimed(target) as claim, TemporaryFile("w+") as rows:
        with storage_errors(str(target)):
            for name in (SPLITS, RECEIPTS):
                (target / name).make_folder()
        job = Job(
            source, claim, options, model_bytes(loaded), location=place_on_earth, weather=weather, tariffs=charges
        )
        local_workers = min(workers or thread_count(), len(entries))
        with remote_client(scheduler) if scheduler else local_client(local_workers) as client:
            result = _split_homes(client, job, entries, rows)
            result.peaks = _find_peaks(client, target, rows)
            with table_writer(target / SUMMARY, summary_columns(_part_names(loaded), len(charges.paths))) as write_row:
                for row in _with_peaks(client, target, rows, result.peaks):
                    write_row(row)
                page = render_page(result.figures)
                claim.require()
        with table_writer(target / LOAD_BY_HOUR, LOAD_COLUMNS) as write_row:
            for row in result.load.rows():
                write_row(row)
        with (target / PAGE).writing() as path:
            path.write_text(page, encoding="utf-8", errors="replace")
        with storage_errors(str(target)):
            for place in filter(Location.is_folder, (target, target / SPLITS, target / RECEIPTS)):
                place.remove_scratch()
    return result


def _part_names(model: Model) -> list[str]:
    can_find = any(route.engine.can_adapt for route in model.for_single_runs.routes)
    found = map(found_name, range(1, MOST_LOADS + 1)) if can_find else ()
    return list(dict.fromkeys([*(name for route in model.routes for name in route.engine.appliances_), *found]))


def _split_homes(client: Client, job: Job, entries: list[str], rows: IO[str]) -> FleetResult:
    """Run the job on the cluster, and write each home's row of the summary to `rows` as a line of JSON."""
    result = FleetResult(costs=FleetCosts(job.tariffs.currency) if job.tariffs.paths else None)
    with closing(outcomes(client, job, _homes(job.source, entries))) as finished:
        if not client.nthreads():
            _log.warning(Message("no_workers_yet"))
        for outcome in track(finished, "Splitting homes", len(entries)):
            if outcome.cause:
                job.claim.require()
            if not outcome.passed_over:
                print(json.dumps(summary_row(outcome)), file=rows)
            result.add(outcome)
    if not result.split + result.skipped + result.failed:
        raise InputError("no_homes_in_folder", job.source)
    job.claim.require()
    return result


def _batches(rows: IO[str]) -> Iterator[list[Row]]:
    rows.seek(0)
    while batch := [json.loads(line) for line in itertools.islice(rows, _HOMES_A_BATCH)]:
        yield batch


def _finished(batch: list[Row]) -> list[str]:
    return [str(row["home"]) for row in batch if row["status"] == "ok"]


def _find_peaks(client: Client, output: Location, rows: IO[str]) -> dict[str, Peak]:
    """The fleet's peak on each basis. Workers add up the homes, so that no home's hours reach the client."""
    total = sum(in_order(client, partial(summed, output), map(_finished, _batches(rows))), HourlyLoad())
    return {basis: Peak(basis, table) for basis in PEAK_COLUMNS if len(table := total.table(basis))}


def _with_peaks(client: Client, output: Location, rows: IO[str], peaks: dict[str, Peak]) -> Iterator[Row]:
    """The summary's rows, with each home's draw in the `peaks`, which count it too."""
    sent, kept = itertools.tee(_batches(rows))
    at_peaks = partial(rows_at, output, {basis: peak.hour for basis, peak in peaks.items()})
    for found, batch in zip(in_order(client, at_peaks, map(_finished, sent)), kept, strict=True):
        by_home = dict(zip(_finished(batch), found, strict=True))
        for row in batch:
            for basis, own in by_home.get(str(row["home"]), {}).items():
                peaks[basis].add(str(row["home"]), own)
                row[PEAK_COLUMNS[basis]] = own["draw"]
            yield row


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
