# mypy: allow-untyped-calls
"""Homes to workers and outcomes back, with only a few under way, so that memory ignores the fleet's size."""

from __future__ import annotations

import itertools
import secrets
import time
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version

from distributed import Client, Future, KilledWorker, Worker, WorkerPlugin, as_completed, get_worker

from wattsieve.core.errors import InputError
from wattsieve.services.fleet.homes import home_name
from wattsieve.services.fleet.job import Job
from wattsieve.services.fleet.outcomes import Outcome

_HOMES_PER_THREAD = 3
# Outcomes that may wait for a slow home ahead of them, about 10 kB each.
_MOST_WAITING = 2000
_RECOUNT_S = 5


class _JobCarrier(WorkerPlugin):
    """The scheduler hands a plugin to each worker once, and to any that joins or restarts later."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.name = f"wattsieve-{secrets.token_hex(8)}"

    def setup(self, worker: Worker) -> None:
        if (installed := version("wattsieve")) != self.job.version:
            raise InputError(f"a worker has wattsieve {installed}")


def _run_on_worker(carrier: str, entry: str) -> Outcome:
    plugin = get_worker().plugins[carrier]
    assert isinstance(plugin, _JobCarrier)
    return plugin.job.run(entry)


@contextmanager
def _carried(client: Client, job: Job) -> Iterator[str]:
    carrier = _JobCarrier(job)
    try:
        client.register_plugin(carrier)
        yield carrier.name
    except (OSError, CancelledError) as error:
        raise InputError("The Dask cluster stopped answering. Run this again: finished homes are kept.") from error
    except Exception as error:
        raise InputError(
            f"The Dask cluster cannot run this ({type(error).__name__}: {error}). Install wattsieve {job.version} "
            "with its 'fleet' extra on the scheduler and on every worker."
        ) from error
    finally:
        # A cluster that has gone needs no tidying.
        with suppress(Exception):
            client.unregister_worker_plugin(carrier.name)


def outcomes(client: Client, job: Job, homes: Iterable[list[str]]) -> Generator[Outcome, None, None]:
    """Yield each home's outcome, in order. A home is given as the entries that bear its name."""
    with _carried(client, job) as carrier:
        yield from _Dispatch(client, carrier, homes)


class _Dispatch:
    def __init__(self, client: Client, carrier: str, homes: Iterable[list[str]]) -> None:
        self._client, self._carrier, self._homes = client, carrier, enumerate(homes)
        self._completions = as_completed(loop=client.loop)
        self._running: dict[Future[Outcome], tuple[int, str]] = {}
        self._suspects: list[tuple[int, str]] = []
        self._waiting: dict[int, Outcome] = {}
        self._threads, self._recount_at = 1, 0.0
        self._serials = itertools.count()

    def __iter__(self) -> Iterator[Outcome]:
        for position in itertools.count():
            while position not in self._waiting:
                self._start_more()
                if self._running:
                    self._collect(next(self._completions))
                elif self._suspects:
                    self._try_alone(*self._suspects.pop())
                elif position not in self._waiting:
                    return
            yield self._waiting.pop(position)

    def _submit(self, entry: str) -> Future[Outcome]:
        # Keys with the same first part form one group. The scheduler remembers every group until it falls idle.
        key = (self._carrier, next(self._serials))
        future: Future[Outcome] = self._client.submit(_run_on_worker, self._carrier, entry, key=key)
        return future

    def _start_more(self) -> None:
        if time.monotonic() >= self._recount_at:
            self._threads = max(sum(self._client.nthreads().values()), 1)
            self._recount_at = time.monotonic() + _RECOUNT_S
        most = _HOMES_PER_THREAD * self._threads
        while not self._suspects and len(self._running) < most and len(self._waiting) < _MOST_WAITING + most:
            position, entries = next(self._homes, (0, []))
            if not entries:
                return
            if len(entries) > 1:
                cause = f"{' and '.join(entries)} share a name. Rename one, or put one home's files in a folder."
                self._waiting[position] = Outcome(home_name(entries[0]), cause)
            else:
                future = self._submit(entries[0])
                self._running[future] = position, entries[0]
                self._completions.add(future)

    def _collect(self, future: Future[Outcome]) -> None:
        position, entry = self._running.pop(future)
        try:
            self._waiting[position] = future.result()
        except KilledWorker:
            # Dask blames every home that a dying worker held, so each gets a try with no other beside it.
            self._suspects.append((position, entry))

    def _try_alone(self, position: int, entry: str) -> None:
        try:
            self._waiting[position] = self._submit(entry).result()
        except KilledWorker:
            cause = f"{entry}: every worker that tried it died, most likely for lack of memory. Use fewer --workers."
            self._waiting[position] = Outcome(home_name(entry), cause)
