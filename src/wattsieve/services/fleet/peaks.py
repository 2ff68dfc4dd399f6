"""The fleet's peak, the homes that drive it, and how far shifting could lower it."""

import heapq
from array import array
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Doubles
from wattsieve.core.clock import HOUR_S, iso_time
from wattsieve.core.recording import REMAINDER
from wattsieve.services.fleet.hours import COINCIDENT, TRUSTED_PART, UNRELIABLE_PART
from wattsieve.services.fleet.outcomes import HOURS

_DRIVERS = 10
_HALVINGS = 40
# Well over the longest wait.
_DAYS_IN_A_ROW = 7
_CHARTED = ["draw", "shifted", "flexible", "flexible_unreliable"]


def lowest_peak(draw: Doubles, flexible: Doubles, wait: int) -> float:
    """The lowest that the highest of `draw` could be, if each hour's `flexible` part of it could wait `wait` hours.

    Whatever exceeds a level joins a queue, which drains into any room under that level. The level is high enough if
    the queue never holds more than the flexible energy of the last `wait` hours.
    """
    arrived = np.cumsum(flexible)
    may_wait = arrived - np.r_[np.zeros(wait), arrived][: len(arrived)]
    low, high = float((draw - flexible).max()), float(draw.max())
    for _ in range(_HALVINGS):
        level = (low + high) / 2
        excess = np.cumsum(draw - level)
        queue = excess - np.minimum(np.minimum.accumulate(excess), 0)
        low, high = (low, level) if (queue <= may_wait + 1e-9).all() else (level, high)
    return high


def _parts(row: Mapping[Any, float]) -> dict[str, dict[str, float]]:
    """Each part's `kw` and the `unreliable_kw` within that, the largest first."""
    parts: dict[str, dict[str, float]] = {}
    for column, kw in row.items():
        if column.startswith((TRUSTED_PART, UNRELIABLE_PART)) and kw > 1e-6:
            part = parts.setdefault(column.partition(":")[2], {"kw": 0.0, "unreliable_kw": 0.0})
            part["kw"] += kw
            part["unreliable_kw"] += kw * column.startswith(UNRELIABLE_PART)
    return dict(sorted(parts.items(), key=lambda item: (item[0] == REMAINDER, -item[1]["kw"])))


@dataclass
class Peak:
    """The highest hour of the fleet's `load`, which is the table of an `HourlyLoad` for this `basis`."""

    basis: str
    load: pd.DataFrame
    _imports_kw: "array[float]" = field(default_factory=lambda: array("f"))
    _drivers: list[tuple[float, str, Mapping[str, float]]] = field(default_factory=list)

    @property
    def hour(self) -> int:
        """The peak's row in `load`. Of equal hours, it is the first."""
        return self._highest("draw")

    def _highest(self, column: str) -> int:
        return int(self.load.index[int(self.load[column].argmax())])

    def add(self, home: str, row: Mapping[str, float]) -> None:
        """Count one home's own row at that hour."""
        self._imports_kw.append(max(row["draw"], 0))
        if row["draw"] > 0:
            candidates = [*self._drivers, (row["draw"], home, row)]
            self._drivers = heapq.nlargest(_DRIVERS, candidates, key=lambda driver: driver[0])

    def figures(self, zone: str, wait_hours: float, is_priced: bool) -> dict[str, Any]:
        """What `--json` prints of it, with times in `zone`. Flexible loads may wait `wait_hours`."""
        row, shifted_hour = self.load.loc[self.hour].to_dict(), self._highest("shifted")
        imports_kw = np.sort(np.array(self._imports_kw, np.float64))[::-1]
        top_homes = -(-len(imports_kw) // 10)
        shifted = {"kw": float(self.load["shifted"].max()), "kw_at_peak": row["shifted"]}
        return {
            **self._when(self.hour, zone),
            "kw": row["draw"],
            "parts": _parts(row),
            "supply_kw": row["supply"],
            "unreliable_supply_kw": row["unreliable_supply"],
            "drivers": [{"home": home, "kw": kw, "parts": _parts(own)} for kw, home, own in self._drivers],
            "top_tenth_homes": top_homes,
            "top_tenth_share": float(imports_kw[:top_homes].sum() / imports_kw.sum()) if imports_kw.any() else None,
            "flexible_kw": row["flexible"],
            "flexible_unreliable_kw": row["flexible_unreliable"],
            "wait_hours": wait_hours,
            "lowest_kw": self._lowest_kw(int(wait_hours)),
            "shifted": {**self._when(shifted_hour, zone), **shifted} if is_priced else None,
            "hours": self._around(self.hour, zone, is_priced),
        }

    def _when(self, hour: int, zone: str) -> dict[str, Any]:
        when = {"start": iso_time(hour * HOUR_S, zone)} if self.basis == COINCIDENT else {"hour": hour}
        return {**when, "homes": round(self.load["homes"].get(hour, 0))}

    def _lowest_kw(self, wait: int) -> float:
        # An hour with no readings may have had room, and a gap that outlasts the wait is as good as any longer one.
        hours = self.load.index.to_numpy()
        places = np.diff(hours, prepend=hours[0]).clip(max=wait + 1).cumsum() if self.basis == COINCIDENT else hours
        both = np.zeros((2, places[-1] + 1 if self.basis == COINCIDENT else HOURS))
        both[:, places] = self.load[["draw", "flexible"]].to_numpy().T
        highest = float(self.load["draw"].max())
        if self.basis == COINCIDENT:
            return min(lowest_peak(both[0], both[1], wait), highest)
        # An average day follows itself, so what waits past midnight meets the next day's load, and no level under
        # the day's mean can last.
        draw, flexible = np.tile(both, _DAYS_IN_A_ROW)
        return min(max(lowest_peak(draw, flexible, wait), float(draw.mean())), highest)

    def _around(self, hour: int, zone: str, is_priced: bool) -> list[dict[str, Any]]:
        """24 hours around the peak. One with no readings has no figures."""
        first = hour - HOURS // 2 if self.basis == COINCIDENT else 0
        names = [name for name in _CHARTED if is_priced or name != "shifted"]
        return [
            self._when(one, zone) | {f"{name}_kw": self.load[name][one] for name in names if one in self.load.index}
            for one in range(first, first + HOURS)
        ]
