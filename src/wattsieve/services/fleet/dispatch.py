# mypy: allow-untyped-calls
"""Submits homes to Dask workers and collects their outcomes, a few at a time, so that memory stays bounded."""

from __future__ import annotations

import itertools
import secrets
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import TypeVar

from distributed import Client, Future, KilledWorker, Worker, WorkerPlugin, as_completed, get_worker

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.services.fleet.homes import home_name
from wattsieve.services.fleet.job import Job
from wattsieve.services.fleet.outcomes import Outcome

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_HOMES_PER_THREAD = 3
# Outcomes that may wait for a slow home ahead of them, about 10 kB each.
_MOST_WAITING = 2000
_RECOUNT_S = 5


class _JobPlugin(WorkerPlugin):
    """Carries the job to the workers. Dask sends a plugin to each once, and to any that joins or restarts later."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.name = f"wattsieve-{secrets.token_hex(8)}"

    def setup(self, worker: Worker) -> None:
        if (installed := version("wattsieve")) != self.job.version:
            raise InputError("worker_version_differs", version=installed)


def _run_on_worker(plugin_name: str, entry: str) -> Outcome:
    plugin = get_worker().plugins[plugin_name]
    assert isinstance(plugin, _JobPlugin)
    return plugin.job.run(entry)


@contextmanager
def _registered(client: Client, job: Job) -> Iterator[str]:
    plugin = _JobPlugin(job)
    try:
        client.register_plugin(plugin)
        yield plugin.name
    except (OSError, CancelledError) as error:
        raise InputError("cluster_lost") from error
    except Exception as error:
        raise InputError(
            "cluster_cannot_run", kind=type(error).__name__, error=str(error), version=job.version
        ) from error
    finally:
        # A cluster that has gone needs no tidying.
        with suppress(Exception):
            client.unregister_worker_plugin(plugin.name)


def outcomes(client: Client, job: Job, homes: Iterable[list[str]]) -> Generator[Outcome, None, None]:
    """Yield each home's outcome, in order. Each of `homes` lists the files or folders that have that home's name."""
    with _registered(client, job) as plugin_name:
        yield from _Dispatch(client, plugin_name, homes)


def in_order(client: Client, function: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
    """Yield `function` of each batch, as the workers compute it a few batches ahead."""
    try:
        ahead = 2 * max(sum(client.nthreads().values()), 1)
        running: deque[Future[Result]] = deque()
        for batch in batches:
            running.append(client.submit(function, batch, pure=False))
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except (OSError, CancelledError, KilledWorker) as error:
        raise InputError("cluster_lost") from error


class _Dispatch:
    def __init__(self, client: Client, plugin_name: str, homes: Iterable[list[str]]) -> None:
        self._client, self._plugin_name, self._homes = client, plugin_name, enumerate(homes)
        self._completions = as_completed(loop=client.loop)
        self._running: dict[Future[Outcome], tuple[int, str]] = {}
        self._to_retry: list[tuple[int, str]] = []
        self._waiting: dict[int, Outcome] = {}
        self._threads, self._recount_at = 1, 0.0
        self._serials = itertools.count()

    def __iter__(self) -> Iterator[Outcome]:
        for position in itertools.count():
            while position not in self._waiting:
                self._start_more()
                if self._running:
                    self._collect(next(self._completions))
                elif self._to_retry:
                    self._try_alone(*self._to_retry.pop())
                elif position not in self._waiting:
                    return
            yield self._waiting.pop(position)

    def _submit(self, entry: str) -> Future[Outcome]:
        # Keys with the same first part form one group. The scheduler remembers every group until it falls idle.
        key = (self._plugin_name, next(self._serials))
        future: Future[Outcome] = self._client.submit(_run_on_worker, self._plugin_name, entry, key=key)
        return future

    def _start_more(self) -> None:
        if time.monotonic() >= self._recount_at:
            self._threads = max(sum(self._client.nthreads().values()), 1)
            self._recount_at = time.monotonic() + _RECOUNT_S
        most = _HOMES_PER_THREAD * self._threads
        while not self._to_retry and len(self._running) < most and len(self._waiting) < _MOST_WAITING + most:
            position, entries = next(self._homes, (0, []))
            if not entries:
                return
            if len(entries) > 1:
                cause = Message("homes_share_name", entries=" and ".join(entries))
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
            # Dask blames every home that a dying worker held, so each is retried alone.
            self._to_retry.append((position, entry))

    def _try_alone(self, position: int, entry: str) -> None:
        try:
            self._waiting[position] = self._submit(entry).result()
        except KilledWorker:
            cause = Message("workers_died", entry)
            self._waiting[position] = Outcome(home_name(entry), cause)
