"""Home Assistants for the tests, on loopback: a real one, and a quick stand-in with the same methods."""

import json
import socket
import subprocess
import threading
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
from websockets.sync.server import serve

from wattsieve.services.home_assistant.client import Server, connect

POWER = {"unit_of_measurement": "W", "device_class": "power", "state_class": "measurement"}


def states_of(entity, seconds, watts, attributes=POWER):
    """States to `record`, with only the changes, as Home Assistant keeps them."""
    texts = np.array([value if isinstance(value, str) else f"{value:.4f}" for value in watts])
    texts = np.where(texts == "nan", "unavailable", texts)
    changes = np.flatnonzero(np.append(True, texts[1:] != texts[:-1]))
    return [[entity, str(texts[at]), attributes, float(seconds[at])] for at in changes]


class _Base:
    path = ""

    @property
    def address(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def server(self):
        return Server(self.address + self.path, self.token)

    def call(self, command, **fields):
        with connect(self.server) as client:
            return client.call(command, **fields)

    def import_hours(self, key, unit, hours):
        """Give it hourly statistics, as {Unix time: {"mean": …}}, or with "state" and "sum"."""
        is_power = unit.endswith("W")
        metadata = {"statistic_id": key, "source": key.split(":")[0] if ":" in key else "recorder", "name": None}
        metadata |= {"has_sum": not is_power, "mean_type": int(is_power), "unit_of_measurement": unit}
        metadata["unit_class"] = "power" if is_power else "energy"
        rows = [{"start": datetime.fromtimestamp(at, UTC).isoformat(), **row} for at, row in hours.items()]
        self.call("recorder/import_statistics", metadata=metadata, stats=rows)
        self.record([])

    def hourly_kwh(self, home="home"):
        """What the Energy dashboard would show of a home's parts, by the Unix time of each hour."""
        prefix = f"wattsieve:{home}_"
        keys = [one["statistic_id"] for one in self.call("recorder/list_statistic_ids", statistic_type="sum")]
        if not (keys := [key for key in keys if key.startswith(prefix)]):
            return pd.DataFrame()
        asked = {"start_time": "2000-01-01T00:00:00Z", "period": "hour", "types": ["change"]}
        answer = self.call("recorder/statistics_during_period", statistic_ids=keys, **asked)
        hours = {key: {row["start"] // 1000: row["change"] for row in rows} for key, rows in answer.items()}
        return pd.DataFrame(hours).rename(columns=lambda key: key.removeprefix(prefix)).sort_index()


class Real(_Base):
    """Home Assistant Core, run by `python`. Its tokens and its database outlive a restart."""

    def __init__(self, python, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._command = [python, "-I", Path(__file__).with_name("home_assistant_host.py"), folder, str(self.port)]
        self.token = None

    def start(self):
        self._process = subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        tokens = json.loads(self._process.stdout.readline())
        self.token, self.users_token = self.token or tokens["admin"], tokens["users"]

    def stop(self):
        if self._process.poll() is None:
            self._process.communicate(timeout=120)

    def record(self, states):
        print(json.dumps(sorted(states, key=lambda state: state[3])), file=self._process.stdin, flush=True)
        assert self._process.stdout.readline() == "stored\n"
        # The recorder answers this only when it has done all that came before, imports too.
        self.call("recorder/clear_statistics", statistic_ids=[])


def _seconds(time):
    return datetime.fromisoformat(time).timestamp()


class StandIn(_Base):
    """Answers as Home Assistant does, or with `path="/core"` as the Supervisor does. `calls` are all that it got."""

    def __init__(self, token="stand-in-secret", path="", version="2026.2.3"):
        self.token, self.users_token, self.path, self.version, self.port = token, "users-secret", path, version, 0
        self.states, self.hours, self.metadata, self.calls = defaultdict(list), defaultdict(dict), {}, []

    def start(self):
        def only_api(link, request):
            return None if request.path == f"{self.path}/api/websocket" else link.respond(404, "")

        self._server = serve(self._talk, "127.0.0.1", self.port, process_request=only_api, max_size=4 * 2**20)
        self.port = self._server.socket.getsockname()[1]
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def stop(self):
        self._server.shutdown()

    def record(self, states):
        for entity, state, attributes, time_s in states:
            self.states[entity].append({"s": state, "a": attributes, "lu": time_s})

    def purge(self, before_s):
        for rows in self.states.values():
            rows[:] = [row for row in rows if row["lu"] >= before_s]

    def _talk(self, link):
        link.send(json.dumps({"type": "auth_required"}))
        self.calls.append(login := json.loads(link.recv()))
        if login["access_token"] not in (self.token, self.users_token):
            link.send(json.dumps({"type": "auth_invalid", "message": f"Invalid: {login['access_token']}"}))
            return
        link.send(json.dumps({"type": "auth_ok", "ha_version": self.version}))
        for text in link:
            self.calls.append(asked := json.loads(text))
            if "stats" in asked and login["access_token"] != self.token:
                answer = {"success": False, "error": {"code": "unauthorized"}}
            elif command := getattr(self, f"_{asked['type'].split('/')[-1]}", None):
                answer = {"success": True, "result": command(**asked)}
            else:
                answer = {"success": False, "error": {"message": f"Unknown command from {self.token}"}}
            link.send(json.dumps({"id": asked["id"], "type": "result", **answer}))

    def _get_config(self, **_):
        return {"time_zone": "Europe/London"}

    def _get_states(self, **_):
        latest = {entity: rows[-1] for entity, rows in self.states.items() if rows}
        times = {entity: datetime.fromtimestamp(row["lu"], UTC).isoformat() for entity, row in latest.items()}
        return [
            {"entity_id": entity, "state": row["s"], "attributes": row["a"], "last_updated": times[entity]}
            for entity, row in latest.items()
        ]

    def _history_during_period(self, entity_ids, start_time, end_time="2200-01-01T00:00:00Z", **asked):
        start, end, rows = _seconds(start_time), _seconds(end_time), self.states[entity_ids[0]]
        if asked.get("significant_changes_only", True):
            rows = [row for at, row in enumerate(rows) if not at or row["s"] != rows[at - 1]["s"]]
        held = [row | {"lu": start} for row in rows if row["lu"] < start][-1:]
        found = held + [row for row in rows if start < row["lu"] < end]
        return {entity_ids[0]: found} if found else {}

    def _list_statistic_ids(self, **_):
        return [
            one | {"statistics_unit_of_measurement": one["unit_of_measurement"]}
            for one in self.metadata.values()
            if one["has_sum"]
        ]

    def _import_statistics(self, metadata, stats, **_):
        self.metadata[metadata["statistic_id"]] = metadata
        self.hours[metadata["statistic_id"]] |= {int(_seconds(row["start"])): row for row in stats}

    def _statistics_during_period(self, statistic_ids, start_time, types, units=None, **_):
        answer = defaultdict(list)
        for key in set(statistic_ids) & self.metadata.keys():
            scale = {"kW": 1e3, "Wh": 1e-3}.get(self.metadata[key]["unit_of_measurement"], 1) if units else 1
            before = 0
            for at, row in sorted(self.hours[key].items()):
                row, before = row | {"change": row.get("sum", 0) - before}, row.get("sum", 0)
                if at >= _seconds(start_time):
                    answer[key].append(
                        {"start": at * 1000} | {name: row[name] * scale for name in types if name in row}
                    )
        return answer
