"""From an MQTT message to a reading."""

import json
import math
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from wattsieve.core.errors import InputError
from wattsieve.readings.columns.units import KILOWATT, WATT, Unit
from wattsieve.readings.limits import MOST_WATTS

MOST_PAYLOAD_BYTES = 65_536
_UNITS = {"w": WATT, "kw": KILOWATT}
# What Home Assistant publishes for a sensor that has no value.
_NO_VALUE = ("unavailable", "unknown")


@dataclass(frozen=True)
class Reading:
    """`watts` is NaN where the meter says that it has no value. `time_s` is Unix time, if the message gives one."""

    watts: float
    time_s: float | None = None


@dataclass(frozen=True)
class PayloadFormat:
    """How to read a meter's messages, which are a bare number or JSON.

    A path is JSON keys and list positions joined by dots. The powers at all `watts_paths` are added up. `unit` is W or
    kW.
    """

    watts_paths: tuple[str, ...] = ("watts",)
    time_path: str = "time"
    unit: str | None = None

    def __post_init__(self) -> None:
        if self.unit is not None and self.given_unit is None:
            raise InputError("live_unit_not_power", unit=self.unit)

    @property
    def given_unit(self) -> Unit | None:
        """The `Unit` that `unit` names, or None if the user gave none."""
        return _UNITS.get((self.unit or "").lower())

    def parse(self, payload: bytes) -> Reading:
        """The reading in `payload`. Raises `InputError` if it holds none, and never quotes the payload."""
        if len(payload) > MOST_PAYLOAD_BYTES:
            raise InputError("payload_too_large", most_bytes=MOST_PAYLOAD_BYTES)
        if payload.decode(errors="replace") in _NO_VALUE:
            return Reading(math.nan)
        try:
            content = json.loads(payload)
        except (ValueError, RecursionError) as error:
            raise InputError("payload_not_json") from error
        is_nested = isinstance(content, dict | list)
        values = [_at(content, path) for path in self.watts_paths] if is_nested else [content]
        watts = sum(map(_power, values)) * (self.given_unit or WATT).scale
        if abs(watts) > MOST_WATTS:
            raise InputError("payload_power_too_high", most_kw=MOST_WATTS / 1000)
        # Only the default is optional: a time that the user pointed to must be there.
        is_timed = is_nested and self.time_path and (self.time_path != "time" or "time" in content)
        return Reading(watts, _unix_time(_at(content, self.time_path)) if is_timed else None)


def _at(content: Any, path: str) -> Any:
    try:
        for key in path.split("."):
            content = content[int(key)] if isinstance(content, list) else content[key]
    except (LookupError, TypeError, ValueError) as error:
        raise InputError("payload_lacks_path", path=path) from error
    return content


def _power(value: Any) -> float:
    if value is None or value in _NO_VALUE:
        return math.nan
    # Tasmota lists the phases.
    phases = value if isinstance(value, list) and value else [value]
    try:
        return sum(float(str(phase)) for phase in phases)
    except (ValueError, RecursionError) as error:
        raise InputError("payload_power_not_number") from error


def _unix_time(value: Any) -> float:
    try:
        moment = datetime.fromisoformat(value) if isinstance(value, str) else datetime.fromtimestamp(value, UTC)
        time_s = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, TypeError, OverflowError, OSError) as error:
        raise InputError("payload_time_unreadable") from error
    if moment.year < 2000:
        raise InputError("payload_time_unset")
    return time_s
