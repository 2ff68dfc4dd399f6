"""Pulls sensors' history into one Parquet file, laid out as a history download, which carries the plan that reads it.

Home Assistant forgets states after ten days. The file does not.
"""

import json
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wattsieve.core.arrays import Doubles
from wattsieve.core.clock import HOUR_S, iso_time
from wattsieve.core.errors import InputError
from wattsieve.core.outputs import atomic_output
from wattsieve.core.progress import track
from wattsieve.core.recording import DAY_S
from wattsieve.readings.containers.recorder import UNITS, History, after_statistics, history_columns
from wattsieve.readings.containers.tables import reading_errors
from wattsieve.readings.limits import check_size
from wattsieve.readings.plans.carried import PLAN_KEY
from wattsieve.services.home_assistant.client import Client
from wattsieve.services.home_assistant.resets import is_per_reading, joined_by_sums, running_total
from wattsieve.services.home_assistant.sensors import (
    POWER,
    REGISTER,
    SWITCH,
    Choice,
    Inventory,
    Sensor,
    check_choices,
    plan_for,
)

_READ_IN = {POWER: "W", REGISTER: "kWh", SWITCH: ""}
_SWITCH_STATES = {"on": 1.0, "off": 0.0}
# With their attributes, states a second apart come to about 10 MB in this time.
_WINDOW_S = 12 * HOUR_S
# The recorder may be behind its states, and suppliers' statistics come days late and are revised.
_OVERLAP_S, _STATISTICS_OVERLAP_S = HOUR_S, 35 * DAY_S
# The shortest time for which Home Assistant can be set to keep states.
_ALWAYS_KEPT_S = DAY_S
_PULLED_KEY, _COUNTED_KEY = b"wattsieve.pulled_until_s", b"wattsieve.last_counted"
_GROUP_ROWS = 1 << 19
_NO_ROWS = np.empty((0, 2))


def pull_history(client: Client, inventory: Inventory, choices: Sequence[Choice], path: Path) -> None:
    """Add what is new of the chosen sensors to the file at `path`. If nothing is, the file is left untouched.

    No row is ever dropped: those of a sensor that is no longer chosen are only not read.
    """
    check_choices(choices)
    history, metadata = _load(path)
    pulled, plan = json.loads(metadata.get(_PULLED_KEY, "{}")), json.dumps(plan_for(choices, inventory.zone)).encode()
    counted = json.loads(metadata.get(_COUNTED_KEY, "{}"))
    until_s, has_news = int(min(inventory.latest_s or time.time(), time.time())), plan != metadata.get(PLAN_KEY)
    for sensor in track([choice.sensor for choice in choices], "Reading Home Assistant", len(choices)):
        key = sensor.id, _READ_IN[sensor.kind]
        old = history.get(key, _NO_ROWS)
        new = _new_rows(client, sensor, old, pulled.get(sensor.id, 0), until_s, counted)
        history[key], pulled[sensor.id] = _merged(old, new), until_s
        if not len(history[key]):
            raise InputError("sensor_without_history", sensor.id)
        if sensor.kind == REGISTER and sensor.id not in counted and is_per_reading(history[key][:, 1]):
            raise InputError("sensor_not_a_total", sensor.id)
        has_news = has_news or not np.array_equal(history[key], old, equal_nan=True)
    if has_news:
        progress = {_PULLED_KEY: json.dumps(pulled).encode(), _COUNTED_KEY: json.dumps(counted).encode()}
        _save(path, history, {PLAN_KEY: plan, **progress})


def _merged(old: Doubles, new: Doubles) -> Doubles:
    """Both in order of time, to the millisecond. Of rows that share a time, the newest is kept."""
    new[:, 0] = np.rint(new[:, 0] * 1000) / 1000
    first = np.searchsorted(old[:, 0], new[:, 0].min(initial=np.inf))
    rows = np.concatenate([new[::-1], old[first:]])
    return np.concatenate([old[:first], rows[np.unique(rows[:, 0], return_index=True)[1]]])


def _new_rows(
    client: Client, sensor: Sensor, old: Doubles, pulled_s: int, until_s: int, counted: dict[str, list[float]]
) -> Doubles:
    """A sensor's states since it was last pulled, and hourly statistics where Home Assistant no longer has those.

    A sensor that states its resets gives a running total, and `counted` has the last of its states that is in that.
    """
    if not sensor.has_states:
        return _with_statistics(client, sensor, max(pulled_s - _STATISTICS_OVERLAP_S, 0), _NO_ROWS)
    states, is_whole = _states(client, sensor, max(pulled_s - _OVERLAP_S, 0), until_s)
    is_whole = is_whole or until_s - pulled_s < _ALWAYS_KEPT_S or bool(len(states) and states[0, 0] <= pulled_s)
    if sensor.id in counted or states[:, 2].any():
        rows, counted[sensor.id] = running_total(states, old, counted.get(sensor.id))
        if not is_whole:
            rows = joined_by_sums(old, _hours(client, sensor, max(pulled_s - 2 * HOUR_S, 0)), rows)
        return rows
    rows = states[:, :2]
    if is_whole:
        return rows
    rows = rows if sensor.kind == SWITCH else _with_statistics(client, sensor, pulled_s, rows)
    # The last state that was pulled must not be held across the time that is lost.
    return np.concatenate([[[pulled_s + 1.5, np.nan]], rows]) if pulled_s else rows


def _states(client: Client, sensor: Sensor, since_s: int, until_s: int) -> tuple[Doubles, bool]:
    """The time, value and last reset of each state after `since_s`, and whether Home Assistant's go back that far."""
    windows: list[Doubles] = []
    end: dict[str, str] = {}
    start_s, has_earlier = until_s, True
    while has_earlier and (start_s > since_s or not windows):
        start_s = max(start_s - _WINDOW_S, since_s)
        # Attributes are asked for, because a sensor's unit can change.
        asked = {"entity_ids": [sensor.id], "start_time": iso_time(start_s), "no_attributes": sensor.kind == SWITCH}
        # An amount that repeats differs only in its last reset.
        asked["significant_changes_only"] = sensor.kind != REGISTER
        states = client.call("history/history_during_period", **asked, **end).get(sensor.id, [])
        rows = np.array([(state["lu"], _value(sensor, state), _reset_s(sensor, state)) for state in states]).reshape(
            -1, 3
        )
        # The state that held at the start is given that time. Both bounds are exclusive, so windows overlap.
        has_earlier = bool(len(rows) and rows[0, 0] <= start_s + 1)
        windows.append(rows[rows[:, 0] > start_s])
        end = {"end_time": iso_time(start_s + 1)}
        check_size(sensor.id, sum(map(len, windows)), 4)
    return np.concatenate(windows[::-1]), has_earlier


def _value(sensor: Sensor, state: Mapping[str, Any]) -> float:
    if sensor.kind == SWITCH:
        return _SWITCH_STATES.get(state["s"], np.nan)
    unit, scale = UNITS.get(str(state.get("a", {}).get("unit_of_measurement")), ("", np.nan))
    try:
        return float(state["s"]) * scale if unit == _READ_IN[sensor.kind] else np.nan
    except ValueError:
        return np.nan


def _reset_s(sensor: Sensor, state: Mapping[str, Any]) -> float:
    """The Unix time at which an energy sensor last started from zero, or 0 if it does not say."""
    if sensor.kind == REGISTER and (text := state.get("a", {}).get("last_reset")):
        with suppress(ValueError):
            return datetime.fromisoformat(str(text)).timestamp()
    return 0


def _hours(client: Client, sensor: Sensor, since_s: int) -> Doubles:
    """The start, mean, state and sum of each of a sensor's hourly statistics."""
    asked = {"statistic_ids": [sensor.id], "start_time": iso_time(since_s), "types": ["mean", "state", "sum"]}
    answer = client.call(
        "recorder/statistics_during_period", period="hour", units={"power": "W", "energy": "kWh"}, **asked
    )
    hours = [(one["start"] / 1000, *map(one.get, asked["types"])) for one in answer.get(sensor.id, [])]
    return np.array(hours, float).reshape(-1, 4)


def _with_statistics(client: Client, sensor: Sensor, since_s: int, states: Doubles) -> Doubles:
    return after_statistics(_hours(client, sensor, since_s), _READ_IN[sensor.kind], states, sensor.has_states)


def _load(path: Path) -> tuple[History, dict[bytes, bytes]]:
    if not path.exists():
        return {}, {}
    pieces = defaultdict(list)
    with reading_errors(path), pq.ParquetFile(path) as file:
        # Each group of rows is of one sensor.
        for group in map(file.read_row_group, range(file.num_row_groups)):
            seconds = group["last_changed"].cast(pa.int64()).to_numpy() / 1000
            key = group["entity_id"][0].as_py(), group["unit"][0].as_py()
            pieces[key].append(np.column_stack([seconds, group["state"].to_numpy()]))
        return {key: np.concatenate(rows) for key, rows in pieces.items()}, file.schema_arrow.metadata


def _save(path: Path, history: History, metadata: Mapping[bytes, bytes]) -> None:
    pieces = (
        pa.table(history_columns({key: rows[first : first + _GROUP_ROWS]}), metadata=metadata)
        for key, rows in history.items()
        for first in range(0, len(rows), _GROUP_ROWS)
    )
    head = next(pieces)
    # The file is written every hour, often to an SD card, so it is packed tightly.
    repeating, times = ["entity_id", "state", "unit"], {"last_changed": "DELTA_BINARY_PACKED"}
    packing = {"compression": "zstd", "use_dictionary": repeating, "column_encoding": times}
    with atomic_output(path) as scratch, pq.ParquetWriter(scratch, head.schema, **packing) as writer:
        for piece in chain([head], pieces):
            writer.write_table(piece)
