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
    """BLAS and OpenMP sum in an order that depends on their thread count, which is one setting for the process."""
    with _LOCK, _POOLS.limit(limits=1):
        yield
