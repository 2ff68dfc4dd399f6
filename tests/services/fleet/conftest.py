import pytest
from distributed import LocalCluster

from wattsieve.readings.writing import write_blocks


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A real scheduler and two worker processes on loopback."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    folder = tmp_path_factory.mktemp("dask")
    with LocalCluster(n_workers=2, threads_per_worker=1, local_directory=folder, **options) as cluster:
        yield cluster


@pytest.fixture
def write_home(home):
    """Write some days of the simulated home's mains."""

    def write_home(path, first_day, days=1):
        rows = home.rows(first_day * 2880, (first_day + days) * 2880)
        write_blocks([rows.with_channels({"mains": rows.channels["mains"]})], path)
        return path

    return write_home
