"""Long work, one job at a time, in another process, so that pages keep answering."""

import logging
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.progress import listening

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class Job:
    """A call for one home. `progress` is its latest (label, done, total). `tag` is for whoever submitted it."""

    home_id: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    tag: object = None
    progress: tuple[str, int, int] | None = None
    is_cancelled: bool = False
    future: Future[Any] = field(default_factory=Future)


class Jobs:
    """A queue and its worker process. The worker stays between jobs, since it takes seconds to import its libraries."""

    def __init__(self) -> None:
        self._queue: list[Job] = []
        self._changed = threading.Condition()
        self._worker: tuple[BaseProcess, Connection] | None = None
        self._is_closed = False
        threading.Thread(target=self._dispatch, daemon=True).start()

    def submit(self, home_id: str, function: Callable[..., Any], *arguments: Any, tag: object = None) -> Job:
        """Queue a call of a module's function. Its `future` gives the result, or raises `InputError`."""
        job = Job(home_id, function, arguments, tag)
        with self._changed:
            self._queue.append(job)
            self._changed.notify_all()
        return job

    def of(self, home_id: str) -> list[Job]:
        """A home's unfinished jobs, in order."""
        with self._changed:
            return [job for job in self._queue if job.home_id == home_id]

    def cancel(self, job: Job) -> None:
        """Stop a job, and return once it can write nothing more. Its `future` raises `CancelledError`."""
        with self._changed:
            job.is_cancelled = True
            if job in self._queue[1:]:
                self._queue.remove(job)
                job.future.set_exception(CancelledError())
            elif job in self._queue and self._worker:
                self._worker[0].kill()
            self._changed.wait_for(lambda: job not in self._queue)

    def close(self) -> None:
        """Stop every job, and the worker."""
        with self._changed:
            self._is_closed = True
            for job in self._queue[::-1]:
                self.cancel(job)
            self._stop_worker()
            self._changed.notify_all()

    def _dispatch(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._is_closed)
                if not self._queue:
                    return
                job = self._queue[0]
                pipe = None if job.is_cancelled else self._pipe()
            kind, value = _follow(job, pipe) if pipe else ("lost", None)
            with self._changed:
                if kind == "lost" or job.is_cancelled:
                    self._stop_worker()
                _finish(job, kind, value)
                self._queue.remove(job)
                self._changed.notify_all()

    def _pipe(self) -> Connection:
        if self._worker is None or not self._worker[0].is_alive():
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_work, args=(theirs,), daemon=True)
            process.start()
            theirs.close()
            self._worker = process, ours
        return self._worker[1]

    def _stop_worker(self) -> None:
        if self._worker:
            process, pipe = self._worker
            process.kill()
            process.join()
            pipe.close()
            self._worker = None


def _follow(job: Job, pipe: Connection) -> tuple[str, Any]:
    """Send a job to the worker, and note its progress until it ends."""
    try:
        job.progress = ("Starting", 0, 0)
        pipe.send((job.function, job.arguments))
        while (reply := pipe.recv())[0] == "progress":
            job.progress = reply[1]
    except (EOFError, OSError):
        return "lost", None
    return reply[0], reply[1]


def _finish(job: Job, kind: str, value: Any) -> None:
    if job.is_cancelled:
        job.future.set_exception(CancelledError())
    elif kind == "result":
        job.future.set_result(value)
    elif kind == "refused":
        job.future.set_exception(InputError(value))
    elif kind == "crashed":
        _log.error("%s", value)
        job.future.set_exception(InputError("job_crashed", error=value.strip().splitlines()[-1]))
    else:
        job.future.set_exception(InputError("job_lost"))


def _work(pipe: Connection) -> None:
    # Ctrl-C reaches both processes, and the server stops this one.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_server, daemon=True).start()
    while True:
        try:
            function, arguments = pipe.recv()
        except EOFError:
            return
        try:
            with listening(lambda *progress: pipe.send(("progress", progress))):
                pipe.send(("result", function(*arguments)))
        except InputError as error:
            pipe.send(("refused", error.message))
        except MemoryError:
            pipe.send(("refused", Message("out_of_memory")))
        except Exception:
            pipe.send(("crashed", traceback.format_exc()))


def _end_with_server() -> None:
    """A server that was killed must leave no worker writing into its folder."""
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)
