"""The totals that were last published, which the broker retains. They show that a state is an older copy."""

import json
import math
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from wattsieve.services.live.totals import Totals


@dataclass(frozen=True)
class Published:
    """Each part's `kwh` up to Unix time `until_s`, what Home Assistant has `booked`, and its `last_reset` as a time."""

    until_s: float
    kwh: Totals
    booked: Totals
    started_s: int | None


def read_status(payload: bytes) -> Published | None:
    """What a status message says, or None if it has no totals or is not a status."""
    try:
        status = json.loads(payload)
        started_s = int(_unix_time(status["last_reset"])) if status.get("last_reset") else None
        kwh, booked = _totals(status["kwh"]), _totals(status.get("booked_kwh", status["kwh"]))
        return Published(_unix_time(status["kwh_until"]), kwh, booked, started_s)
    except (LookupError, TypeError, ValueError, AttributeError):
        return None


def _unix_time(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def _totals(stated: Any) -> Totals:
    totals = {name: float(kwh) for name, kwh in stated.items()}
    if not math.isfinite(sum(totals.values())):
        raise ValueError("a total is not a number")
    return totals
