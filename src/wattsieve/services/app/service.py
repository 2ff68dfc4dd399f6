"""The running app: its store and jobs, and the rule that keeps each home's result up to date."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from wattsieve.core.errors import InputError
from wattsieve.services.app.guards import Access
from wattsieve.services.app.jobs import Job, Jobs
from wattsieve.services.app.results import Inputs
from wattsieve.services.app.state import State
from wattsieve.services.app.store import Home, Store


def _analyse(inputs: Inputs) -> None:
    # Imported in the worker alone, so that the server stays small and quick.
    from wattsieve.services.app.analysis import analyse

    analyse(inputs)


@dataclass
class Service:
    """What pages and sources share."""

    store: Store
    access: Access
    jobs: Jobs = field(default_factory=Jobs)
    _latest: dict[str, Job] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    def change(self, home: Home, words: str, edit: Callable[[State], State]) -> None:
        """Make a change that can be undone, and start on its result."""
        home.change(words, edit)
        self.refresh(home)

    def refresh(self, home: Home, *, again: bool = False) -> Job | None:
        """Start on the home's result unless it is there. Returns the job, whose `tag` is its `Inputs`.

        A job that failed is started anew only with `again`.
        """
        with self._lock:
            inputs, latest = Inputs.of(home), self._latest.get(home.id)
            is_same = latest and latest.tag == inputs and not latest.is_cancelled
            if latest and is_same and (not latest.future.done() or (latest.future.exception() and not again)):
                return latest
            for job in self.jobs.of(home.id)[::-1]:
                # A running job goes on if its training will be of use.
                if isinstance(job.tag, Inputs) and (not job.progress or job.tag.training_key != inputs.training_key):
                    self.jobs.cancel(job)
            if not inputs.files:
                return None
            if inputs.result.is_done:
                # So that it counts as the latest after an undo.
                os.utime(inputs.result.folder)
                return None
            self._latest[home.id] = self.jobs.submit(home.id, _analyse, inputs, tag=inputs)
            return self._latest[home.id]

    def status(self, home: Home) -> dict[str, Any]:
        """Whether the home's result is being worked out, how far that is, and why it failed if it did."""
        job = self.refresh(home)
        if job is None or job.future.done():
            error = job and job.future.exception()
            return {"working": False, "failure": home.plain(str(error)) if isinstance(error, InputError) else None}
        label, done, total = next((one.progress for one in self.jobs.of(home.id) if one.progress), ("Waiting", 0, 0))
        return {"working": True, "failure": None, "label": label, "done": done, "total": total}

    def delete(self, home: Home) -> None:
        """Stop a home's jobs, and remove it for good."""
        with self._lock:
            for job in self.jobs.of(home.id)[::-1]:
                self.jobs.cancel(job)
            self._latest.pop(home.id, None)
            self.store.delete(home)
