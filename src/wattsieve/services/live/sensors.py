"""The topics that are published, and how Home Assistant discovers them."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from wattsieve.core.clock import iso_time
from wattsieve.core.errors import InputError
from wattsieve.core.messages import as_flag
from wattsieve.services.live.broker import Publication

_KINDS = {
    "power": {"unit_of_measurement": "W", "state_class": "measurement", "suggested_display_precision": 0},
    "energy": {
        "unit_of_measurement": "kWh",
        # Under total_increasing, a downward revision would count as a meter's reset.
        "state_class": "total",
        "suggested_display_precision": 2,
        "value_template": "{{ value_json.kwh }}",
        # Home Assistant ignores an empty result.
        "last_reset_value_template": "{{ value_json.last_reset or '' }}",
    },
}
_MOST_TOPIC_BYTES = 1024


def slug(text: str) -> str:
    """`text` in the characters that ids, topic levels and file names all allow. Distinct texts stay distinct."""
    if re.fullmatch(r"[a-z0-9_]{1,64}", text):
        return text
    words = re.findall(r"[a-z0-9]+", text.lower())
    return f"{'_'.join(words)[:48] or 'x'}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:8]}"


def check_topic(topic: str, option: str) -> None:
    """Raise `InputError` about the option named `option` unless `topic` is one valid MQTT topic, with no wildcard."""
    if not topic or not topic.isprintable() or len(topic.encode()) > _MOST_TOPIC_BYTES or {"+", "#"} & set(topic):
        raise InputError("bad_topic", as_flag(option), most_bytes=_MOST_TOPIC_BYTES)


@dataclass(frozen=True)
class Sensors:
    """A power and an energy sensor for each part of the home called `name`, on one Home Assistant device."""

    name: str
    discovery_prefix: str = "homeassistant"

    def __post_init__(self) -> None:
        check_topic(self.discovery_prefix, "discovery_prefix")

    @property
    def root(self) -> str:
        """The prefix of this home's topics."""
        return f"wattsieve/{slug(self.name)}"

    @property
    def birth_topics(self) -> set[str]:
        """Where Home Assistant says that it has started. The discovery prefix does not move that, but its owner may."""
        return {"homeassistant/status", f"{self.discovery_prefix}/status"}

    @property
    def status_topic(self) -> str:
        """The topic that holds the service's facts."""
        return f"{self.root}/status"

    def availability(self, is_online: bool) -> Publication:
        """The message that marks all sensors as available or unavailable."""
        return Publication(f"{self.root}/availability", "online" if is_online else "offline")

    def discovery(self, attributes: Mapping[str, Mapping[str, Any]], retired: Iterable[str]) -> list[Publication]:
        """Announce each part in `attributes`. A `retired` part, from an earlier model, keeps only its energy."""
        parts = {**attributes, **{part: {"retired": True} for part in retired}}
        publications = self.attributes(parts)
        for part in parts:
            for kind in _KINDS:
                config = json.dumps(self._config(part, kind)) if part in attributes or kind == "energy" else ""
                topic = f"{self.discovery_prefix}/sensor/{self._id(part, kind)}/config"
                publications.append(Publication(topic, config))
        return publications

    def attributes(self, attributes: Mapping[str, Mapping[str, Any]]) -> list[Publication]:
        """A message for each part with its sensors' extra attributes, such as the verdict."""
        return [Publication(self._topic(part, "attributes"), json.dumps(facts)) for part, facts in attributes.items()]

    def power(self, watts: Mapping[str, float]) -> list[Publication]:
        """A message for each part with its watts. NaN is sent as "None", which Home Assistant reads as unknown."""
        texts = {part: "None" if math.isnan(value) else f"{value:.1f}" for part, value in watts.items()}
        return [Publication(self._topic(part, "power"), text, retain=False) for part, text in texts.items()]

    def energy(self, kwh: Mapping[str, float], booked: Mapping[str, float], started_s: int | None) -> list[Publication]:
        """Two messages for each part: its `kwh`, and for Home Assistant `booked` with `started_s`, when it was zero.

        When `last_reset` changes, Home Assistant adds the whole new total to what it has. So starting a new state
        records no negative energy, and a state that has published totals with no `last_reset` must never gain one.
        """
        last_reset = None if started_s is None else iso_time(started_s)
        publications = []
        for part, value in kwh.items():
            total = json.dumps({"kwh": round(booked[part], 4), "last_reset": last_reset})
            publications.append(Publication(self._topic(part, "total"), total))
            publications.append(Publication(self._topic(part, "energy"), f"{value:.4f}"))
        return publications

    def status(self, facts: Mapping[str, Any]) -> Publication:
        """The message that holds the service's `facts` as one JSON object."""
        return Publication(self.status_topic, json.dumps(facts))

    def _topic(self, part: str, kind: str) -> str:
        return f"{self.root}/{slug(part)}/{kind}"

    def _id(self, part: str, kind: str) -> str:
        return f"wattsieve-{slug(self.name)}-{slug(part)}-{kind}"

    def _config(self, part: str, kind: str) -> dict[str, Any]:
        return {
            "name": f"{part.replace('_', ' ').capitalize()} {kind}",
            "unique_id": self._id(part, kind),
            "device_class": kind,
            **_KINDS[kind],
            "state_topic": self._topic(part, "total" if kind == "energy" else kind),
            "json_attributes_topic": self._topic(part, "attributes"),
            "availability_topic": self.availability(True).topic,
            "device": {"identifiers": [self.root], "name": f"Wattsieve {self.name}"},
            "origin": {"name": "wattsieve", "sw_version": version("wattsieve")},
        }
