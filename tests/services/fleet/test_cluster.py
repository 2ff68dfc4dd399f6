import http.client
import os
from pathlib import Path

import dask.config
import psutil
import pytest
from distributed import Client, Security

from wattsieve.core.errors import InputError
from wattsieve.readings.options import ReadOptions
from wattsieve.services.fleet.claim import Claim
from wattsieve.services.fleet.cluster import local_client, remote_client
from wattsieve.services.fleet.dispatch import outcomes
from wattsieve.services.fleet.job import Job
from wattsieve.services.fleet.locations import Location
from wattsieve.services.fleet.outcomes import Outcome


@pytest.fixture(scope="module")
def client():
    with dask.config.set({"distributed.scheduler.allowed-failures": 0}), local_client(1) as client:
        yield client


def test_the_local_cluster_listens_on_loopback_alone(client):
    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    hosts = {link.laddr.ip for process in processes for link in process.net_connections() if link.status == "LISTEN"}
    assert hosts == {"127.0.0.1"}


@pytest.mark.parametrize("credentials", ["none", "another cluster's"])
def test_a_client_without_this_runs_credentials_is_turned_away(client, credentials):
    address, security = client.scheduler.address.replace("tls://", "tcp://"), None
    if credentials != "none":
        address, security = client.scheduler.address, Security.temporary()
        # It trusts this cluster, so only the cluster can be the one to refuse.
        security.tls_ca_file = client.security.tls_ca_file
    with pytest.raises(OSError):
        Client(address, security=security, timeout=1, set_as_default=False)
    assert client.submit(abs, -1).result() == 1


def test_workers_demand_tls_and_nothing_is_served_over_http(client):
    ((address, worker),) = client.scheduler_info()["workers"].items()
    assert address.startswith("tls://")
    assert worker["nanny"].startswith("tls://")
    for server in (worker, client.scheduler_info()):
        for page in ("/health", "/metrics", "/status"):
            link = http.client.HTTPConnection("127.0.0.1", server["services"]["dashboard"], timeout=30)
            link.request("GET", page)
            assert link.getresponse().status == 404
            link.close()


def test_the_folders_that_dask_imports_from_are_private(client):
    for node in (
        client.cluster.scheduler.local_directory,
        *client.run(lambda dask_worker: dask_worker.local_directory).values(),
    ):
        assert any(folder.stat().st_mode & 0o077 == 0 for folder in Path(node).parents)


def test_a_worker_has_one_thread_in_every_library(client):
    def threads():
        import pyarrow
        import threadpoolctl

        return {pyarrow.cpu_count(), *(pool["num_threads"] for pool in threadpoolctl.threadpool_info())}

    assert list(client.nthreads().values()) == [1]
    assert client.submit(threads).result() == {1}


def test_a_home_that_kills_its_worker_fails_alone(client, tmp_path):
    class Fatal(Job):
        def run(self, entry):
            return os._exit(1) if entry == "huge" else Outcome(entry)

    place = Location.parse(str(tmp_path))
    results = list(
        outcomes(client, Fatal(place, Claim(place, ""), ReadOptions(), b""), [["a"], ["huge"], ["b"], ["c"]])
    )
    assert [(outcome.home, "died" in outcome.cause) for outcome in results] == [
        ("a", False), ("huge", True), ("b", False), ("c", False),
    ]  # fmt: skip


def test_a_malformed_scheduler_address_is_bad_input():
    with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
        remote_client("nonesuch://127.0.0.1")
