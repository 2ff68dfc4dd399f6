"""What survives a restart: the energy totals, and the readings to split and to adapt to. One SQLite file."""

import json
import math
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
from wattsieve.services.live.totals import Totals, plus

FORMAT_VERSION = 2
FILE_NAME = "live.sqlite"
# What takes each format to the next, starting from an empty file.
_MIGRATIONS = (
    (
        "CREATE TABLE readings (time_s REAL PRIMARY KEY, watts REAL) WITHOUT ROWID",
        "CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID",
    ),
    ("CREATE TABLE history (last_s REAL NOT NULL, readings BLOB NOT NULL)",),
)
_HISTORY_TYPE = "<f8"
_CHANGING_FACTS = (
    "settled_kwh", "settled_until_s", "counts", "gaps_until_s", "started_s", "open_kwh", "open_from_s", "kwh",
    "kwh_until_s", "withheld_kwh", "loads",
)  # fmt: skip


class State:
    """The live state: an SQLite file, mirrored in memory. Each change is one transaction, so a kill cannot corrupt it.

    `times_s` and `watts` are the readings still needed. `settled_kwh` is each part's energy up to Unix time
    `settled_until_s`. Nothing here depends on the model. `started_s` is when the totals began at zero, if the state
    recorded it. `gaps_until_s` is the time up to which gaps are in `counts`. `held` are readings whose unit is not
    known yet, and `unit` is that of the last reading counted. `first_arrival_s` is when the first one came.

    Unless `open_from_s` is None, older readings are kept on disk as the history, and `open_kwh` is the settled energy
    since that time, which adapting may share out anew. `kwh` are the totals, settled or not, as last revised with the
    readings up to `kwh_until_s`. `withheld_kwh` is the part of them that Home Assistant is not given. `loads` has the
    usual watts and seconds of each numbered load.
    """

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        facts = {name: json.loads(text) for name, text in database.execute("SELECT name, json FROM facts")}
        self.identity = str(facts["identity"])
        self.settled_until_s = float(facts["settled_until_s"])
        self.settled_kwh = _totals(facts["settled_kwh"])
        self.counts = Counter({str(name): int(count) for name, count in facts["counts"].items()})
        self.started_s = None if facts.get("started_s") is None else int(facts["started_s"])
        self.gaps_until_s = float(facts.get("gaps_until_s", self.settled_until_s))
        self.held = [(float(time_s), float(value)) for time_s, value in facts.get("held", [])]
        self.unit: str | None = facts.get("unit")
        self.first_arrival_s = _time(facts.get("first_arrival_s"))
        self.open_kwh, self.open_from_s = _totals(facts.get("open_kwh", {})), _time(facts.get("open_from_s"))
        self.kwh, self.kwh_until_s = _totals(facts.get("kwh", {})), _time(facts.get("kwh_until_s"))
        self.withheld_kwh = _totals(facts.get("withheld_kwh", {}))
        self.loads = {name: [float(watts), float(seconds)] for name, (watts, seconds) in facts.get("loads", {}).items()}
        self.times_s, self.watts = _columns(database.execute("SELECT * FROM readings ORDER BY time_s").fetchall())

    @property
    def latest_s(self) -> float | None:
        """Unix time of the last stored reading, or None if there is none."""
        return float(self.times_s[-1]) if len(self.times_s) else None

    def append(self, readings: Sequence[TimedWatts]) -> None:
        """Store `readings`, and `counts`, `held` and `unit` as they now stand."""
        if readings and not len(self.times_s) and not self.settled_until_s and self.first_arrival_s is None:
            self.first_arrival_s = time.time()
        with self._database:
            self._database.executemany("INSERT INTO readings VALUES (?, ?)", readings)
            _store(self._database, counts=self.counts, held=self.held, unit=self.unit)
            _store(self._database, first_arrival_s=self.first_arrival_s)
        times_s, watts = _columns(readings)
        self.times_s, self.watts = np.append(self.times_s, times_s), np.append(self.watts, watts)

    def settle(self, kwh: Mapping[str, float], until_s: float, keep_from_s: float) -> None:
        """Add `kwh` to the totals, which then reach `until_s`. Readings before `keep_from_s` go to any history."""
        self.settled_kwh, self.settled_until_s = plus(self.settled_kwh, kwh), until_s
        first = np.searchsorted(self.times_s, keep_from_s)
        with self._database:
            if self.open_from_s is not None:
                self.open_kwh = plus(self.open_kwh, kwh)
                if first:
                    pairs = np.column_stack([self.times_s[:first], self.watts[:first]]).astype(_HISTORY_TYPE)
                    self._database.execute("INSERT INTO history VALUES (?, ?)", (pairs[-1, 0], pairs.tobytes()))
            self._database.execute("DELETE FROM readings WHERE time_s < ?", (keep_from_s,))
            self._store_facts()
        self.times_s, self.watts = self.times_s[first:], self.watts[first:]

    def start_again(self, kwh: Mapping[str, float]) -> None:
        """Add `kwh` to the totals, make them final and forget every reading, so that earlier times can follow."""
        self.settled_kwh, self.settled_until_s, self.gaps_until_s = plus(self.settled_kwh, kwh), 0, 0
        self.open_kwh, self.kwh_until_s = {}, None
        self.open_from_s = None if self.open_from_s is None else 0
        with self._database:
            self._database.execute("DELETE FROM readings")
            self._database.execute("DELETE FROM history")
            self._store_facts()
        self.times_s, self.watts = _columns([])

    def close_history(self, stays_open: bool) -> None:
        """Make the settled energy final, and forget the history. With `stays_open`, a new one starts."""
        self.open_kwh, self.open_from_s = {}, self.settled_until_s if stays_open else None
        self.save(history_from_s=math.inf)

    def save(self, history_from_s: float | None = None) -> None:
        """Store the facts as they now stand, and forget any history that ends before `history_from_s`."""
        with self._database:
            if history_from_s is not None:
                self._database.execute("DELETE FROM history WHERE last_s < ?", (history_from_s,))
            self._store_facts()

    def kept_readings(self) -> tuple[Doubles, Doubles]:
        """The times and watts of the history, followed by the readings still needed."""
        content = b"".join(piece for (piece,) in self._database.execute("SELECT readings FROM history ORDER BY rowid"))
        times_s, watts = np.frombuffer(content, _HISTORY_TYPE).reshape(-1, 2).T
        return np.append(times_s, self.times_s), np.append(watts, self.watts)

    def _store_facts(self) -> None:
        _store(self._database, **{name: getattr(self, name) for name in _CHANGING_FACTS})


def _totals(stored: Any) -> Totals:
    return {str(name): float(kwh) for name, kwh in stored.items()}


def _time(stored: Any) -> float | None:
    return None if stored is None else float(stored)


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
        for number, statements in enumerate(_MIGRATIONS[version:], version + 1):
            for statement in (*statements, f"PRAGMA user_version = {number}"):
                database.execute(statement)
        if version == 0:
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
