"""Keeps each home that is linked to Home Assistant up to date: every hour it pulls, splits, and sends statistics."""

import logging
import math
import os
import re
import threading
import time
import unicodedata
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.services.app.results import Inputs
from wattsieve.services.app.service import Service
from wattsieve.services.app.store import Home

# A home's private documents. Only the first has the token. FOUND lists the sensors, and STATUS is a sync's.
SERVER, CHOSEN, FOUND, STATUS = (f"home_assistant_{name}" for name in ("server", "chosen", "found", "status"))
_EVERY_S, _RETRY_S, _TICK_S = 3600, 300, 30
# Plugs are learnt again each time that their history has doubled, within these bounds.
_LEAST_RETRAINING_S, _MOST_RETRAINING_S = 86_400, 30 * 86_400
_TAG = "home_assistant"
_log = logging.getLogger(__name__)


def supervisor() -> dict[str, str] | None:
    """The address and the token that an add-on is given, or None. The add-on's configuration sets the address."""
    address, token = os.environ.get("WATTSIEVE_SUPERVISOR"), os.environ.get("SUPERVISOR_TOKEN")
    return {"address": f"{address}/core", "token": token} if address and token else None


def server_of(home: Home) -> dict[str, str] | None:
    """The address and token of a home's Home Assistant. The Supervisor's token changes, so it is never stored."""
    stored: dict[str, str] | None = home.private.get(SERVER)
    return supervisor() if stored and "token" not in stored else stored


def is_linked(home: Home) -> bool:
    """Whether a home is connected, and its sensors were chosen at that address. Another's could have the same ids."""
    server, chosen = server_of(home), home.private.get(CHOSEN)
    return bool(server and chosen and chosen["address"] == server["address"])


def _in_worker(name: str, *arguments: Any) -> Any:
    # Imported in the worker alone, so that the server stays small and quick.
    from wattsieve.services.app import sync_jobs

    return getattr(sync_jobs, name)(*arguments)


class Syncer:
    """A thread that syncs each linked home on starting, every hour, and when asked."""

    def __init__(self, service: Service) -> None:
        self._service, self._lock, self._wake = service, threading.RLock(), threading.Event()
        self._due: dict[str, float] = {}
        self._asked: set[str] = set()
        self._in_step: set[str] = set()
        self._running: str | None = None
        self._is_dropped = self._is_closed = False
        self._thread = threading.Thread(target=self._loop, daemon=True)
        self._thread.start()

    def is_syncing(self, home: Home) -> bool:
        """Whether a sync is under way, or was asked for."""
        with self._lock:
            return home.id == self._running or home.id in self._asked

    def ask(self, home: Home) -> None:
        """Sync at once, and revise every hour."""
        with self._lock:
            self._asked |= {home.id} if is_linked(home) else set()
        self._wake.set()

    def change(self, home: Home, **documents: Any) -> None:
        """Store a home's private documents. A sync that is under way goes no further, and a new one starts."""
        with self._lock:
            self._drop(home.id)
            for name, content in documents.items():
                home.private.set(name, content)
            self.ask(home)

    def statistics_name(self, home: Home) -> str:
        """What a home's statistics' ids begin with. It is fixed once chosen, and no other home here has it."""
        taken = {one.id: chosen["name"] for one in self._service.store.homes if (chosen := one.private.get(CHOSEN))}
        name = re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", home.state.name).lower())[:32] or "home"
        names = (name, *(f"{name}{number}" for number in range(2, len(taken) + 2)))
        return str(taken.get(home.id) or next(one for one in names if one not in taken.values()))

    def close(self) -> None:
        """Stop, and submit no more jobs."""
        with self._lock:
            self._is_closed = True
            self._drop(self._running or "")
        self._wake.set()

    def _drop(self, home_id: str) -> None:
        self._asked.discard(home_id)
        self._is_dropped |= home_id == self._running
        for job in self._service.jobs.of(home_id):
            if job.tag == _TAG:
                self._service.jobs.cancel(job)

    def _loop(self) -> None:
        while not self._is_closed:
            self._wake.clear()
            try:
                for home in self._service.store.homes:
                    self._sync_if_due(home)
            except Exception:
                # A home that is deleted meanwhile, or a full disk, must not end all later syncs.
                _log.exception(Message("sync_interrupted"))
            self._wake.wait(_TICK_S)

    def _sync_if_due(self, home: Home) -> None:
        with self._lock:
            is_asked = home.id in self._asked
            self._asked.discard(home.id)
            if self._is_closed or not (is_asked or time.monotonic() >= self._due.get(home.id, 0)):
                return
            self._due[home.id] = time.monotonic() + _RETRY_S
            if not is_linked(home):
                return
            self._running, self._is_dropped = home.id, False
        # After a start or a failure, anything may have happened on either side.
        revises_all = is_asked or home.id not in self._in_step
        self._in_step.discard(home.id)
        try:
            self._sync(home, revises_all)
            self._in_step.add(home.id)
            self._note(home, problem=None, synced_s=time.time())
            self._due[home.id] = time.monotonic() + _EVERY_S
        except InputError as error:
            self._note(home, problem=str(error))
            _log.warning("%s", error)
            # Home Assistant bans an address that keeps trying a wrong token.
            if error.message.code == "home_assistant_token_refused" and not supervisor():
                self._due[home.id] = math.inf
        except CancelledError:
            self._due[home.id] = 0
        finally:
            self._running = None

    def _sync(self, home: Home, revises_all: bool) -> None:
        chosen, server, status = home.private.get(CHOSEN), server_of(home), home.private.get(STATUS) or {}
        self._wait(lambda: self._submit(home, "pull", server, chosen["choices"], home))
        self._retrain_if_due(home, chosen["choices"], status.get("trained"))
        self._wait(lambda: self._service.refresh(home, again=True))
        if not chosen["writes"]:
            return
        inputs = Inputs.of(home)
        if not inputs.result.is_done:
            # The home was changed meanwhile, and its new result is on its way.
            raise CancelledError
        if not inputs.result.model.exists():
            raise InputError("no_hours_to_send")
        taught = [inputs.training_key, repr(inputs.state.names)]
        last = None if revises_all or status.get("taught") != taught else status.get("sent")
        sent = self._wait(lambda: self._submit(home, "send", server, chosen["name"], inputs, last))
        self._note(home, sent=sent, taught=taught)

    def _retrain_if_due(self, home: Home, choices: list[Any], trained: dict[str, Any] | None) -> None:
        now, meters = time.time(), [[one["sensor"]["id"], one["role"], one["name"]] for one in choices]
        has_plugs = any(name for _, _, name in meters)
        is_needed = has_plugs or bool(trained)
        if trained and trained["meters"] == meters:
            wait_s = min(max(trained["last_s"] - trained["first_s"], _LEAST_RETRAINING_S), _MOST_RETRAINING_S)
            if now < trained["last_s"] + wait_s or not has_plugs:
                return
            trained = trained | {"last_s": now}
        else:
            trained = {"meters": meters, "first_s": now, "last_s": now}
        if is_needed:
            home.change("Learnt from Home Assistant", lambda state: replace(state, retrainings=state.retrainings + 1))
        self._note(home, trained=trained)

    def _submit(self, home: Home, *call: Any) -> Any:
        return self._service.jobs.submit(home.id, _in_worker, *call, tag=_TAG)

    def _wait(self, start: Callable[[], Any]) -> Any:
        with self._lock:
            if self._is_dropped:
                raise CancelledError
            job = start()
        return job and job.future.result()

    def _note(self, home: Home, **facts: Any) -> None:
        with self._lock:
            if home.exists and not self._is_dropped:
                home.private.set(STATUS, (home.private.get(STATUS) or {}) | facts)
