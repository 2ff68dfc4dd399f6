"""From an MQTT message to a reading."""

import json
import math
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from wattsieve.core.errors import InputError
from wattsieve.readings.limits import MOST_WATTS
from wattsieve.readings.units import KILOWATT, WATT, Unit

MOST_PAYLOAD_BYTES = 65_536
_UNITS = {"w": WATT, "kw": KILOWATT}
# What Home Assistant publishes for a sensor that has no value.
_NO_VALUE = ("unavailable", "unknown")


class GarbledError(ValueError):
    """The message holds no reading. The text says why, and never quotes the message."""


@dataclass(frozen=True)
class Reading:
    """`watts` is NaN where the meter says that it has no value. `time_s` is Unix time, if the message gives one."""

    watts: float
    time_s: float | None = None


@dataclass(frozen=True)
class PayloadFormat:
    """Where JSON holds the power and the time: keys and list positions, joined by dots. Several powers add up."""

    watts_paths: tuple[str, ...] = ("watts",)
    time_path: str = "time"
    unit: str | None = None

    def __post_init__(self) -> None:
        if self.unit is not None and self.given_unit is None:
            raise InputError(f"--unit {self.unit}: live readings are power, so the unit is W or kW.")

    @property
    def given_unit(self) -> Unit | None:
        return _UNITS.get((self.unit or "").lower())

    def parse(self, payload: bytes) -> Reading:
        if len(payload) > MOST_PAYLOAD_BYTES:
            raise GarbledError(f"it is over the limit of {MOST_PAYLOAD_BYTES:,} bytes")
        if payload.decode(errors="replace") in _NO_VALUE:
            return Reading(math.nan)
        try:
            content = json.loads(payload)
        except (ValueError, RecursionError) as error:
            raise GarbledError("it is neither a number nor JSON") from error
        is_nested = isinstance(content, dict | list)
        values = [_at(content, path) for path in self.watts_paths] if is_nested else [content]
        watts = sum(map(_power, values)) * (self.given_unit or WATT).scale
        if abs(watts) > MOST_WATTS:
            raise GarbledError(f"its power is over {MOST_WATTS / 1000:g} kW; check --unit")
        # Only the default is optional: a time that the user pointed to must be there.
        is_timed = is_nested and self.time_path and (self.time_path != "time" or "time" in content)
        return Reading(watts, _unix_time(_at(content, self.time_path)) if is_timed else None)


def _at(content: Any, path: str) -> Any:
    try:
        for key in path.split("."):
            content = content[int(key)] if isinstance(content, list) else content[key]
    except (LookupError, TypeError, ValueError) as error:
        raise GarbledError(f"it has nothing at '{path}'; check --watts-path and --time-path") from error
    return content


def _power(value: Any) -> float:
    if value is None or value in _NO_VALUE:
        return math.nan
    # Tasmota lists the phases.
    phases = value if isinstance(value, list) and value else [value]
    try:
        return sum(float(str(phase)) for phase in phases)
    except (ValueError, RecursionError) as error:
        raise GarbledError("its power is not a number; check --watts-path") from error


def _unix_time(value: Any) -> float:
    try:
        moment = datetime.fromisoformat(value) if isinstance(value, str) else datetime.fromtimestamp(value, UTC)
        time_s = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, TypeError, OverflowError, OSError) as error:
        raise GarbledError("its time is neither ISO 8601 nor Unix seconds; --time-path '' ignores it") from error
    if moment.year < 2000:
        raise GarbledError("its time is before 2000, so the meter's clock is not set; --time-path '' ignores it")
    return time_s
