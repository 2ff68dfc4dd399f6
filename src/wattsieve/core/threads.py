"""Thread pools for kernels that release the GIL. Work comes in fixed pieces, so any thread count gives one result."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from wattsieve.core.progress import track

Item = TypeVar("Item")
Result = TypeVar("Result")

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)
_blas_lock, _blas_limits = threading.Lock(), list[Any]()


def thread_count() -> int:
    """How many threads to use: the `limit_threads` in force, else `NUMBA_NUM_THREADS`, else the usable cores."""
    from numba import config

    return _limit.get() or int(config.NUMBA_NUM_THREADS)


@contextmanager
def limit_threads(count: int | None) -> Iterator[None]:
    """Use `count` threads inside the block. None or a negative count leaves the limit as it is."""
    token = _limit.set(count if count and count > 0 else _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep matrix products on the calling thread. The limit is the whole process's, so the last to leave lifts it."""
    with _blas_lock:
        _blas_limits.append(_blas().limit(limits=1))
    try:
        yield
    finally:
        with _blas_lock:
            _blas_limits.pop().restore_original_limits()


@cache
def _pool(count: int, process_id: int) -> ThreadPoolExecutor:
    # Keyed by process, because threads do not survive a fork. Work nested in a worker stays on that worker.
    return ThreadPoolExecutor(count, "wattsieve", initializer=_limit.set, initargs=(1,))


def parallel_stream(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield results in order, with only a few under way at once, so memory stays flat."""
    count = thread_count()
    if count == 1:
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(_pool(count, os.getpid()).submit(function, item))
            if len(pending) > 2 * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def tracked_stream(function: Callable[[Item], Result], items: Sequence[Item], label: str) -> Iterator[Result]:
    """`parallel_stream`, with each result reported as a step of `label`."""
    return track(parallel_stream(function, items), label, len(items))


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order, computed on `thread_count()` threads."""
    return list(parallel_stream(function, items))
