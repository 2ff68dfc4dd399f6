import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from wattsieve.core.errors import InputError
from wattsieve.services.fleet import claim as claims
from wattsieve.services.fleet.claim import LEASE_S, claimed
from wattsieve.services.fleet.locations import Location

HOLDER = """
import sys
from wattsieve.services.fleet.claim import claimed
from wattsieve.services.fleet.locations import Location
with claimed(Location.parse(sys.argv[1])):
    print(flush=True)
    input()
"""


@pytest.fixture(params=["", "memory://", "simplecache::file://"])
def folder(request, tmp_path):
    return Location.parse(f"{request.param}{tmp_path}")


def test_of_runs_that_start_together_one_holds_the_folder(folder):
    together = threading.Barrier(2, timeout=30)

    def holds(_):
        together.wait()
        try:
            with claimed(folder):
                together.wait()
                return True
        except InputError:
            together.wait()
            return False

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(holds, range(2))) == [False, True]
    assert folder.entries() == []


def test_a_run_that_was_killed_here_frees_the_folder_at_once(tmp_path):
    folder = Location.parse(str(tmp_path))
    with subprocess.Popen([sys.executable, "-c", HOLDER, tmp_path], stdin=-1, stdout=-1) as holder:
        holder.stdout.readline()
        with pytest.raises(InputError, match="another `wattsieve fleet`"), claimed(folder):
            pass
        holder.kill()
    with claimed(folder):
        assert len(folder.entries()) == 1


def test_a_silent_run_loses_the_folder_and_is_told(folder, monkeypatch):
    with claimed(folder) as silent:
        later = time.time() + LEASE_S
        monkeypatch.setattr(time, "time", lambda: later)
        with claimed(folder) as successor:
            successor.require()
            with pytest.raises(InputError, match="took over"):
                silent.require()


def test_a_long_run_keeps_the_folder(tmp_path, monkeypatch):
    folder = Location.parse(str(tmp_path))
    monkeypatch.setattr(claims, "_RENEW_S", 0.01)
    with claimed(folder) as claim:
        (first,), later = folder.entries(), time.time() + 10 * LEASE_S
        monkeypatch.setattr(time, "time", lambda: later)
        deadline = time.monotonic() + 30
        while first in folder.entries() and time.monotonic() < deadline:
            time.sleep(0.01)
        with pytest.raises(InputError, match="another `wattsieve fleet`"), claimed(folder):
            pass
        claim.require()
