"""The sensors that can be read, and the plan that reads those that the user chose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from wattsieve.appliances.names import canonical_name
from wattsieve.core.errors import InputError
from wattsieve.core.recording import REMAINDER, is_input
from wattsieve.readings.containers.recorder import UNITS
from wattsieve.services.home_assistant.client import Client

POWER, REGISTER, SWITCH = "power", "register", "switch"
APPLIANCE = "submeter"
# A plan's roles, of which one of the first three is needed.
ROLES = ("grid", "import", "use", "export", "solar", "battery", "charge", "discharge", APPLIANCE)
_SWITCH_DOMAINS = ("switch", "binary_sensor", "input_boolean", "light", "fan")
# Binary sensors of other classes are doors, motion and the like.
_RUNNING_CLASSES = (None, "power", "running", "plug", "heat", "cold", "battery_charging", "vibration")


@dataclass(frozen=True)
class Sensor:
    """An entity, or a statistic that an integration imports. `kind` is a plan's, and `unit` is Home Assistant's."""

    id: str
    name: str
    kind: str
    unit: str = ""
    state: str = ""

    @property
    def has_states(self) -> bool:
        """Whether it is an entity. An imported statistic has only its hours."""
        return ":" not in self.id


@dataclass(frozen=True)
class Choice:
    """What a sensor measures: one of `ROLES`, and for an appliance its `name`."""

    sensor: Sensor
    role: str
    name: str = ""


@dataclass(frozen=True)
class Inventory:
    """What Home Assistant has now. `latest_s` is the Unix time of its latest state, by its own clock."""

    sensors: Mapping[str, Sensor]
    zone: str
    latest_s: float


def _kind(unit: str) -> str:
    return POWER if UNITS[unit][0] == "W" else REGISTER


def _entity(state: Mapping[str, Any]) -> Sensor | None:
    entity, attributes = state["entity_id"], state["attributes"]
    domain, device_class = entity.partition(".")[0], attributes.get("device_class")
    name, unit = str(attributes.get("friendly_name") or entity), str(attributes.get("unit_of_measurement"))
    if domain == "sensor" and unit in UNITS and device_class in (None, "power", "energy"):
        return Sensor(entity, name, _kind(unit), unit, state["state"])
    if domain in _SWITCH_DOMAINS and (domain != "binary_sensor" or device_class in _RUNNING_CLASSES):
        return Sensor(entity, name, SWITCH, state=state["state"])
    return None


def take_inventory(client: Client) -> Inventory:
    """List the sensors of power, of energy, and of on and off. wattsieve's own estimates are left out."""
    states = client.call("get_states")
    sensors = list(filter(None, map(_entity, states)))
    for one in client.call("recorder/list_statistic_ids", statistic_type="sum"):
        unit, key = one["statistics_unit_of_measurement"], one["statistic_id"]
        if ":" in key and unit in UNITS and _kind(unit) == REGISTER:
            sensors.append(Sensor(key, one["name"] or key, REGISTER, unit))
    sensors.sort(key=lambda one: (one.kind, one.name.casefold()))
    latest_s = max((datetime.fromisoformat(one["last_updated"]).timestamp() for one in states), default=0)
    measured = {one.id: one for one in sensors if "wattsieve" not in one.id}
    return Inventory(measured, client.call("get_config")["time_zone"], latest_s)


def check_choices(choices: Sequence[Choice]) -> None:
    """Raise `InputError` unless the choices describe a home."""
    for choice in choices:
        if sum(other.sensor.id == choice.sensor.id for other in choices) > 1:
            raise InputError("sensor_chosen_twice", choice.sensor.id)
        if choice.role not in ROLES or (choice.sensor.kind == SWITCH and choice.role != APPLIANCE):
            raise InputError("sensor_role_wrong", choice.sensor.id)
        if choice.role == APPLIANCE and (is_input(name := _appliance(choice)) or name == REMAINDER):
            raise InputError("sensor_name_reserved", choice.sensor.id, name=name)
    if not any(choice.role in ROLES[:3] for choice in choices):
        raise InputError("no_mains_chosen")


def _appliance(choice: Choice) -> str:
    return canonical_name(choice.name.strip() or choice.sensor.name)


def plan_for(choices: Sequence[Choice], zone: str) -> dict[str, Any]:
    """The plan that reads the pulled history.

    Sensors of one kind and role are added up, as phases or tariffs are. Energy only fills the gaps in power.
    """
    series: list[dict[str, Any]] = []
    meters = [(one.role, one.sensor.kind, _appliance(one) if one.role == APPLIANCE else None) for one in choices]
    for at, (role, kind, name) in enumerate(meters):
        entry = {"column": choices[at].sensor.id, "role": role, "kind": kind} | ({"name": name} if name else {})
        # Both are stated, so that no word in an entity's id passes for one.
        parts = {"phase": "", "tariff": ""}
        if meters.count(meters[at]) > 1:
            parts["tariff" if kind == REGISTER else "phase"] = str(meters[: at + 1].count(meters[at]))
        series.append({**entry, **parts, "priority": 1 + (POWER, REGISTER, SWITCH).index(kind)})
    series.append({"match": ".*", "role": "ignored", "reason": "It was not chosen."})
    return {"time": {"zone": zone, "stamp": "start", "logging": "history"}, "series": series}
