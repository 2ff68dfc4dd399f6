"""A lease on an output folder, so that only one run writes there at a time.

A claim is an empty file whose name says who holds it and when it was renewed. A run writes its own and then looks for
others', so of two runs at least one sees the other. That needs no locks, which object stores lack.
"""

import hashlib
import os
import random
import re
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil  # type: ignore[import-untyped]

from wattsieve.core.errors import InputError
from wattsieve.services.fleet.locations import Location, storage_errors

LEASE_S = 120
_RENEW_S = 10.0
_TRIES = 4
_NAME = re.compile(r"\.running-(?P<run>(?P<machine>[0-9a-f]+)-(?P<pid>\d+)-[0-9a-f]+)-(?P<renewed_s>\d+)")


@dataclass(frozen=True)
class Claim:
    """The lease that the run with the id `run` holds on the output `folder`."""

    folder: Location
    run: str

    def require(self) -> None:
        """Stop if another run has taken the folder, as it may once this one has been silent for `LEASE_S`."""
        with storage_errors(str(self.folder)):
            if not self._own():
                raise InputError("output_taken_over", self.folder)

    def _own(self) -> list[str]:
        return [found.string for found in _claims(self.folder) if found["run"] == self.run]

    def _write(self) -> str:
        name = f".running-{self.run}-{int(time.time())}"
        self.folder.filesystem.pipe_file((self.folder / name).path, b"")
        return name

    def _release(self, keep: str = "") -> None:
        for name in set(self._own()) - {keep}:
            (self.folder / name).remove()

    def _take(self) -> None:
        for _ in range(_TRIES):
            self._write()
            others = [found for found in _claims(self.folder) if found["run"] != self.run]
            if not any(map(_is_alive, others)):
                for found in others:
                    (self.folder / found.string).remove()
                return
            # Two runs that start together both release, and a random wait lets one of them win.
            self._release()
            time.sleep(random.SystemRandom().uniform(0, 0.5))
        raise InputError("output_in_use", self.folder, minutes=LEASE_S // 60)

    def _renew_until(self, stop: threading.Event) -> None:
        while not stop.wait(_RENEW_S):
            # Storage may fail for a moment. If it lasts and another run takes over, `require` says so.
            with suppress(Exception):
                if earlier := set(self._own()):
                    name = self._write()
                    self._release(keep=name if earlier & set(self._own()) else "")


@contextmanager
def claimed(folder: Location) -> Iterator[Claim]:
    """Hold `folder` for the length of the block, or refuse if a run that is still alive holds it."""
    claim = Claim(folder, f"{_machine()}-{os.getpid()}-{secrets.token_hex(6)}")
    stop = threading.Event()
    renewing = threading.Thread(target=claim._renew_until, args=[stop], daemon=True)
    renewing.start()
    try:
        with storage_errors(str(folder)):
            folder.make_folder()
            claim._take()
        yield claim
    finally:
        stop.set()
        renewing.join()
        # A claim that cannot be removed expires.
        with suppress(Exception):
            claim._release()


def _claims(folder: Location) -> list[re.Match[str]]:
    return [found for name in folder.entries() if (found := _NAME.fullmatch(name))]


def _machine() -> str:
    """An id for the scope of process ids. Containers may share a host name, but not a PID namespace."""
    namespace = os.path.realpath("/proc/self/ns/pid").rpartition("/")[2]
    return hashlib.sha256(repr((socket.gethostname(), psutil.boot_time(), namespace)).encode()).hexdigest()[:12]


def _is_alive(claim: re.Match[str]) -> bool:
    if claim["machine"] == _machine() and not psutil.pid_exists(int(claim["pid"])):
        return False
    return abs(time.time() - int(claim["renewed_s"])) < LEASE_S
