"""Library calls whose result must not depend on the thread count."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import sklearn  # noqa: F401  (loads the BLAS and OpenMP libraries that the controller has to find)
from threadpoolctl import ThreadpoolController

_POOLS = ThreadpoolController()
_LOCK = threading.RLock()


@contextmanager
def one_native_thread() -> Iterator[None]:
    """Limit BLAS and OpenMP to one thread in the block, because their sums depend on the thread count.

    The limit is one setting for the whole process, so blocks on different threads take turns.
    """
    with _LOCK, _POOLS.limit(limits=1):
        yield
