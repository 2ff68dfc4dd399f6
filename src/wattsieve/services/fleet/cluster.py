# mypy: allow-untyped-calls
"""A Dask client, for a local cluster made for this run or for the user's own scheduler."""

import logging
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory

import dask.config
from distributed import Client, LocalCluster, Worker
from distributed.comm.addressing import get_address_host_port

from wattsieve.core.errors import InputError, import_extra

_CONNECT_TIMEOUT_S = 10
_LOCAL_SETTINGS = {
    # Dask opens an HTTP port even with no dashboard. With no routes it serves nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # There is no dashboard, and monitoring takes CPU time from the workers.
    "distributed.worker.profile.enabled": False,
    "distributed.worker.memory.monitor-interval": "1s",
    "distributed.admin.low-level-log-length": 10,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.gil.enabled": False,
    # A worker holds no results that it could spill, so one that paused for memory would never resume.
    "distributed.worker.memory.target": False,
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.pause": False,
    # Dask's default hands every freed array back to the system, and each home then pays to fault it in again.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 256 * 2**20,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 32 * 2**20,
}


@contextmanager
def local_client(workers: int) -> Iterator[Client]:
    """Yield the client of a new cluster of `workers` single-threaded processes, which listen on loopback only.

    Whoever reaches a Dask port can run code, so each port demands a TLS certificate that is made for this run.
    """
    import_extra("cryptography", "fleet")
    with ExitStack() as stack:
        # Dask imports from its scratch folders, which by default lie where other users can write.
        private = stack.enter_context(TemporaryDirectory(prefix="wattsieve-"))
        stack.enter_context(dask.config.set({**_LOCAL_SETTINGS, "temporary-directory": private}))
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            security=True,
            preload=[__name__],
            silence_logs=logging.CRITICAL,
        )
        yield stack.enter_context(Client(stack.enter_context(cluster), set_as_default=False))


def dask_setup(worker: Worker) -> None:
    """Dask calls this in each local worker. A terminal sends Ctrl-C to them too, but it is the client's to handle."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def remote_client(address: str) -> Client:
    """A client connected to the Dask scheduler at `address`, such as `tcp://host:8786`."""
    try:
        # A client that is given a malformed address hangs as it closes.
        get_address_host_port(address)
        return Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError("scheduler_unreachable", address, error=str(error)) from error
