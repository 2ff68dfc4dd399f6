"""What survives a restart: settled energy, and the readings still needed to settle the rest. One SQLite file."""

import json
import secrets
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.core.errors import InputError
from wattsieve.services.live.intake import TimedWatts

FORMAT_VERSION = 1
FILE_NAME = "live.sqlite"
_SCHEMA = (
    "CREATE TABLE readings (time_s REAL PRIMARY KEY, watts REAL) WITHOUT ROWID",
    "CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class State:
    """The live state: an SQLite file, mirrored in memory. Each change is one transaction, so a kill cannot corrupt it.

    `times_s` and `watts` are the readings still needed. `settled_kwh` is each part's energy up to Unix time
    `settled_until_s`. Nothing here depends on the model. `started_s` is when the totals began at zero, if the state
    recorded it. `gaps_until_s` is the time up to which gaps are in `counts`. `held` are readings whose unit is not
    known yet, and `unit` is that of the last reading counted.
    """

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        facts = {name: json.loads(text) for name, text in database.execute("SELECT name, json FROM facts")}
        self.identity = str(facts["identity"])
        self.settled_until_s = float(facts["settled_until_s"])
        self.settled_kwh = {str(name): float(kwh) for name, kwh in facts["settled_kwh"].items()}
        self.counts = Counter({str(name): int(count) for name, count in facts["counts"].items()})
        self.started_s = int(facts["started_s"]) if "started_s" in facts else None
        self.gaps_until_s = float(facts.get("gaps_until_s", self.settled_until_s))
        self.held = [(float(time_s), float(value)) for time_s, value in facts.get("held", [])]
        self.unit: str | None = facts.get("unit")
        self.times_s, self.watts = _columns(database.execute("SELECT * FROM readings ORDER BY time_s").fetchall())

    @property
    def latest_s(self) -> float | None:
        """Unix time of the last stored reading, or None if there is none."""
        return float(self.times_s[-1]) if len(self.times_s) else None

    def append(self, readings: Sequence[TimedWatts]) -> None:
        """Store `readings`, and `counts`, `held` and `unit` as they now stand."""
        with self._database:
            self._database.executemany("INSERT INTO readings VALUES (?, ?)", readings)
            _store(self._database, counts=self.counts, held=self.held, unit=self.unit)
        times_s, watts = _columns(readings)
        self.times_s, self.watts = np.append(self.times_s, times_s), np.append(self.watts, watts)

    def settle(self, kwh: Mapping[str, float], until_s: float, keep_from_s: float) -> None:
        """Add `kwh` to the totals, which then reach `until_s`, and forget the readings before `keep_from_s`."""
        totals = self.settled_kwh | {name: self.settled_kwh.get(name, 0.0) + added for name, added in kwh.items()}
        with self._database:
            _store(self._database, settled_kwh=totals, settled_until_s=until_s)
            _store(self._database, counts=self.counts, gaps_until_s=self.gaps_until_s)
            self._database.execute("DELETE FROM readings WHERE time_s < ?", (keep_from_s,))
        first = np.searchsorted(self.times_s, keep_from_s)
        self.times_s, self.watts = self.times_s[first:], self.watts[first:]
        self.settled_kwh, self.settled_until_s = totals, until_s


def _columns(readings: Sequence[TimedWatts]) -> tuple[Doubles, Doubles]:
    times_s, watts = np.array(readings, np.float64).reshape(-1, 2).T.copy()
    return times_s, watts


def _store(database: sqlite3.Connection, **facts: Any) -> None:
    rows = [(name, json.dumps(value)) for name, value in facts.items()]
    database.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)


@contextmanager
def open_state(folder: Path) -> Iterator[State]:
    """Open the state in `folder`, or start one. No other process can open it until the block ends."""
    path = folder / FILE_NAME
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Readings show when people are at home.
        path.touch(mode=0o600)
    except OSError as error:
        raise InputError("state_folder_unusable", folder, error=error.strerror) from error
    try:
        with closing(sqlite3.connect(path, timeout=1)) as database:
            yield _read(database, path)
    except sqlite3.Error as error:
        raise InputError(_error_code(error), path, error=str(error)) from error


def _read(database: sqlite3.Connection, path: Path) -> State:
    for setting in ("locking_mode = EXCLUSIVE", "journal_mode = WAL", "synchronous = NORMAL"):
        database.execute(f"PRAGMA {setting}")
    with database:
        database.execute("BEGIN EXCLUSIVE")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise InputError("state_too_new", path, version=version, newest=FORMAT_VERSION)
        if version == 0:
            for statement in _SCHEMA:
                database.execute(statement)
            _store(database, identity=secrets.token_hex(8), settled_until_s=0, settled_kwh={}, counts={})
            _store(database, started_s=int(time.time()))
    try:
        return State(database)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise sqlite3.DatabaseError(repr(error)) from error


def _error_code(error: sqlite3.Error) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN")):
        return "state_unwritable"
    return "state_in_use" if name.startswith("SQLITE_BUSY") else "state_damaged"
