"""Home Assistant's SQLite database: its sensors' states, and before those their hourly statistics."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from wattsieve.core.arrays import Doubles
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.containers.base import MemoryTable, Table
from wattsieve.readings.containers.intervals import HOUR_S
from wattsieve.readings.limits import check_size

# Each of Home Assistant's units, as the unit that it is read in and the factor to that.
UNITS = {
    "mW": ("W", 1e-3), "W": ("W", 1), "kW": ("W", 1e3), "MW": ("W", 1e6),
    "mWh": ("kWh", 1e-6), "Wh": ("kWh", 1e-3), "kWh": ("kWh", 1), "MWh": ("kWh", 1e3),
}  # fmt: skip
_ATTRIBUTES = """
    SELECT attributes_id, json_extract(shared_attrs, '$.unit_of_measurement'),
        json_extract(shared_attrs, '$.device_class')
    FROM state_attributes WHERE shared_attrs LIKE '%unit_of_measurement%' AND json_valid(shared_attrs)"""
_SENSORS = """
    SELECT DISTINCT metadata_id, states_meta.entity_id, attributes_id FROM states JOIN states_meta USING (metadata_id)
    WHERE states_meta.entity_id LIKE 'sensor.%'"""
_STATES = """
    SELECT last_updated_ts, CASE WHEN state GLOB '[0-9]*' OR state GLOB '-[0-9]*' THEN CAST(state AS REAL) END,
        attributes_id
    FROM states WHERE metadata_id = ? AND last_updated_ts > 0 ORDER BY last_updated_ts"""
_STATISTICS = "SELECT start_ts, mean, state, sum FROM statistics WHERE metadata_id = ? AND start_ts > 0 ORDER BY 1"

# Rows of Unix seconds and a value, for each entity and unit.
History = dict[tuple[str, str], Doubles]


def is_database(path: Path) -> bool:
    """Whether a file is an SQLite database."""
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


@contextmanager
def _connection(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection that writes nothing in or beside the database.

    Even a reader makes files beside it, unless it is opened as immutable. That would miss the newest rows, which are in
    the write-ahead log, so a database that has one is read from a copy.
    """
    log = Path(f"{path.resolve()}-wal")
    with tempfile.TemporaryDirectory(prefix="wattsieve-") as folder:
        address = f"{path.resolve().as_uri()}?immutable=1"
        if log.is_file() and log.stat().st_size:
            address = shutil.copyfile(path, Path(folder, "copy.db")).as_uri()
            shutil.copyfile(log, Path(folder, "copy.db-wal"))
        with closing(sqlite3.connect(address, uri=True)) as connection:
            yield connection


def _numbers(cursor: sqlite3.Cursor) -> Doubles:
    batches = [np.array(rows, np.float64) for rows in iter(lambda: cursor.fetchmany(1 << 16), [])]
    return np.concatenate([np.empty((0, len(cursor.description))), *batches])


def _states(database: sqlite3.Connection, source: str) -> tuple[History, set[str]]:
    """The states of the sensors of power and energy, and the names of those that meter something else in such units."""
    described = [row for row in database.execute(_ATTRIBUTES) if row[1] in UNITS]
    units = {key: UNITS[unit] for key, unit, kind in described if kind in (None, "power", "energy")}
    foreign = {key for key, _, _ in described} - units.keys()
    sensors: dict[tuple[int, str, str], dict[float, float]] = {}
    others = set()
    for key, entity, attributes in database.execute(_SENSORS).fetchall():
        if attributes in units:
            unit, scale = units[attributes]
            sensors.setdefault((key, entity, unit), {})[attributes] = scale
        elif attributes in foreign:
            others.add(entity)
    history, count = {}, 0
    for (key, entity, unit), scales in sensors.items():
        seconds, values, attributes = _numbers(database.execute(_STATES, (key,))).T
        different, places = np.unique(attributes, return_inverse=True)
        factors = np.array([scales.get(each, np.nan) for each in different])
        history[entity, unit] = np.column_stack([seconds, values * factors[places]])
        count += len(seconds)
        check_size(source, count, 4)
    return history, others


def _add_statistics(database: sqlite3.Connection, history: History, others: set[str]) -> None:
    """Put each sensor's hourly statistics before its states, which are kept for only some days."""
    described = database.execute("SELECT id, statistic_id, unit_of_measurement FROM statistics_meta").fetchall()
    for key, entity, spelt in described:
        if spelt not in UNITS or entity in others:
            continue
        unit = UNITS[spelt][0]
        recent = history.get((entity, unit), np.empty((0, 2)))
        hours = _numbers(database.execute(_STATISTICS, (key,)))
        history[entity, unit] = after_statistics(hours, spelt, recent, has_states=len(recent) > 0)


def after_statistics(hours: Doubles, spelt: str, recent: Doubles, has_states: bool) -> Doubles:
    """A sensor's `recent` rows, after the earlier of its `hours`: start, mean, state and sum, in unit `spelt`."""
    unit, scale = UNITS[spelt]
    starts, means, states, sums = hours.T
    if unit == "W":
        seconds, values = starts, means
    else:
        # A register's value is that at the hour's end. Only `state` carries on into the sensor's own states.
        seconds, values = starts + HOUR_S, states if has_states else sums
    is_earlier = seconds < (recent[0, 0] if len(recent) else np.inf)
    return np.concatenate([np.column_stack([seconds, values * scale])[is_earlier], recent])


def history_columns(history: History) -> dict[str, pa.Array]:
    """The columns of Home Assistant's history download, and one of units."""
    rows = np.concatenate(list(history.values()))
    places = np.repeat(np.arange(len(history)), [len(each) for each in history.values()])
    names, units = (pa.array(texts, pa.large_string()).take(places) for texts in zip(*history, strict=True))
    times = pa.array(np.rint(rows[:, 0] * 1000).astype(np.int64), pa.timestamp("ms", "UTC"))
    return {"entity_id": names, "state": pa.array(rows[:, 1]), "last_changed": times, "unit": units}


def recorder_table(path: Path, source: str) -> Table:
    """The history of every sensor of power or energy, laid out as Home Assistant's history download, with units."""
    try:
        with _connection(path) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            if not {"states", "states_meta", "state_attributes"} <= tables:
                raise InputError("not_recorder_database", source)
            history, others = _states(database, source)
            if {"statistics", "statistics_meta"} <= tables:
                _add_statistics(database, history, others)
            entities = {name for (name,) in database.execute("SELECT entity_id FROM states_meta")}
    except sqlite3.Error as error:
        raise InputError("unreadable_file", source, error=str(error)) from error
    # What wattsieve itself sent to Home Assistant is an estimate, not a measurement.
    history = {key: rows for key, rows in history.items() if len(rows) and "wattsieve" not in key[0]}
    if not history:
        raise InputError("database_without_power", source)
    left_out = len(entities - {entity for entity, _ in history})
    notes = [Message("entities_left_out", count=left_out)] if left_out else []
    columns = history_columns(history)
    table = MemoryTable(source, list(columns), list(columns.values()), notes)
    table.stamp = "start"
    return table
