"""The steps of a sync with Home Assistant, from a home's stored settings. They run in the worker."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from wattsieve.models.model import Model
from wattsieve.readings.sources import read_recording
from wattsieve.services.app.results import Inputs
from wattsieve.services.app.store import Home
from wattsieve.services.app.syncing import FOUND
from wattsieve.services.home_assistant.client import Server, connect
from wattsieve.services.home_assistant.history import pull_history
from wattsieve.services.home_assistant.revising import send_split
from wattsieve.services.home_assistant.sensors import Choice, Sensor, take_inventory


def pull(server: Mapping[str, str], chosen: Sequence[Mapping[str, Any]], home: Home) -> None:
    """Bring the home's readings, and its list of sensors, up to date."""
    choices = [Choice(Sensor(**one["sensor"]), one["role"], one["name"]) for one in chosen]
    with connect(Server(**server)) as client:
        inventory = take_inventory(client)
        if home.exists:
            home.private.set(FOUND, [asdict(one) for one in inventory.sensors.values()])
            pull_history(client, inventory, choices, home.feed("home_assistant") / "home_assistant.parquet")


def send(server: Mapping[str, str], name: str, inputs: Inputs, last: Mapping[str, Any] | None) -> dict[str, Any]:
    """Write the statistics of a home's result. `last` and the result are as for `send_split`."""
    recording = read_recording(inputs.files, inputs.reading)
    split = Model.load(inputs.result.model).split(recording, location=inputs.location)
    with connect(Server(**server)) as client:
        return send_split(client, name, inputs.state.name, split, last)
