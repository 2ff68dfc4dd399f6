"""The model over the stored readings: provisional power, and energy that settles once its look-ahead has passed."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Doubles, Ints
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, FINE_PERIOD_S, REMAINDER, Recording
from wattsieve.models.checks import Check
from wattsieve.models.diagnostics import DailyDiagnostics
from wattsieve.models.model import Model
from wattsieve.models.verdicts import judge_all
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.readings.time.spacing import sampled_spacings
from wattsieve.services.live.gaps import count_gaps
from wattsieve.services.live.intake import Cadence, TimedWatts
from wattsieve.services.live.state import State

# Extra readings at both ends of a window, whose outermost rows may be only partly filled.
_MARGIN_S = 2 * FINE_PERIOD_S
# Readings on either side of a gap this long are split independently.
_BREAK_S = DAY_S
# History kept so that the reader infers a stable period, which a few hours of an erratic meter would not give.
_HISTORY_S, _HISTORY_READINGS = 2 * DAY_S, 50_000
_ERRATIC_SPREAD = 1.25
# A wait this many times longer than most is an outage, and says nothing of the meter's cadence.
_OUTAGE_SPACINGS = 20
_log = logging.getLogger(__name__)


class Splitter:
    """Runs `model` on the readings in `state`, for power now and for energy totals.

    Readings go through the same reader as files do, so both have the same grid and the same gaps.
    """

    def __init__(self, model: Model, state: State) -> None:
        if extra := [name for name in model.inputs if name != "mains"]:
            raise InputError("live_needs_mains_only", inputs=", ".join(extra))
        self.model, self._state = model, state
        self._parts = [*model.appliances, REMAINDER]
        self.period_s = model.period_s
        self._warnings: set[str] = set()
        self._settled_seen = self._seen = DailyDiagnostics()

    @property
    def attributes(self) -> dict[str, dict[str, Any]]:
        """Each part's verdict and reason since the service started, and its expected errors at the meter's period."""
        route = self.model.route_for(self.period_s)
        judged = judge_all(route, self._seen, self.period_s)
        return {name: _attributes(route.checks[name], *judged[name]) for name in judged} | {REMAINDER: {}}

    @property
    def cadence(self) -> Cadence | None:
        """How often the meter reports, or None before two readings."""
        times_s = self._state.times_s
        if len(times_s) < 2:
            return None
        short_s, long_s = np.quantile(sampled_spacings(_milliseconds(times_s))[0], [0.25, 0.75], method="lower") / 1000
        waits_s = np.diff(times_s)
        waits_s = waits_s[waits_s <= max(_OUTAGE_SPACINGS * long_s, waits_s.min())]
        return Cadence(float(waits_s.mean()), bool(long_s > _ERRATIC_SPREAD * short_s))

    def add(self, readings: Sequence[TimedWatts]) -> None:
        """Store `readings`. Where their times fall, the clock was set back, and all before that is settled."""
        falls = np.diff([self._state.latest_s or 0, *(time_s for time_s, _ in readings)]) <= 0
        first = 0
        for fall in np.flatnonzero(falls).tolist():
            self._state.append(readings[first:fall])
            unsettled = self._settle()
            self._state.gaps_until_s, first = 0, fall
            self._state.settle(unsettled, until_s=0, keep_from_s=math.inf)
        self._state.append(readings[first:])

    def warm_up(self) -> None:
        """Load or compile the kernels, so that no reading waits for that."""
        times = pd.date_range("2024-01-01", periods=10, freq=f"{self.model.period_s}s", tz="UTC")
        recording = read_recording(pd.Series(100.0, times))
        self.model.split_rows(recording, 0, len(recording))
        self.model.provisional(recording)

    def provisional(self) -> dict[str, float]:
        """Watts for each part, adding up to the latest reading. NaN means unknown."""
        times_s, watts = self._state.times_s, float(self._state.watts[-1])
        first = int(np.searchsorted(times_s, times_s[-1] - self.model.look_back_s - _MARGIN_S))
        recording = self._on_grid(first, len(times_s))
        if recording is None or not self.model.can_split(recording):
            return dict.fromkeys(self._parts, math.nan) | {REMAINDER: watts if watts >= 0 else math.nan}
        self.period_s = recording.period_s
        # The row in progress is the latest reading itself, not a mean with the one before.
        earlier = recording.mains[: max(int(recording.row_at(times_s[-1])), 0)]
        return self.model.provisional(recording.with_channels({"mains": np.append(earlier, np.float32(watts))}))

    def revise(self) -> dict[str, float]:
        """Settle what can no longer change, and return each part's kWh so far, settled or not."""
        unsettled = self._settle()
        settled = self._state.settled_kwh
        return {name: settled.get(name, 0.0) + unsettled.get(name, 0.0) for name in [*self._parts, *settled]}

    def _settle(self) -> dict[str, float]:
        """Settle all energy that later readings cannot change, and return each part's kWh that stay unsettled."""
        while len(self._state.times_s):
            is_last, unsettled = self._settle_next()
            if is_last:
                return unsettled
        return {}

    def _settle_next(self) -> tuple[bool, dict[str, float]]:
        """Settle a few days at most. Returns whether they were the last, and their kWh that stay unsettled."""
        times_s, from_s = self._state.times_s, self._state.settled_until_s
        ahead_s = self.model.look_ahead_s + _MARGIN_S
        end = int(np.searchsorted(times_s, max(from_s, times_s[0]) + 2 * _BREAK_S + ahead_s))
        if len(breaks := np.flatnonzero(np.diff(times_s[: end + 1]) > _BREAK_S)):
            end = int(breaks[0]) + 1
            until_s = keep_from_s = float(times_s[end])
        elif end == len(times_s) and self._is_period_uncertain():
            until_s, keep_from_s = from_s, float(times_s[0])
        else:
            until_s = max(from_s, float(times_s[end - 1]) - ahead_s)
            keep_from_s = self._oldest_needed_s(end, until_s)
        recording = self._on_grid(0, end)
        split = self._split(recording, from_s, until_s)
        if recording is not None:
            count_gaps(recording, self._state)
        self._state.settle(_kwh_between(split, from_s, until_s), until_s, keep_from_s)
        return end == len(times_s), _kwh_between(split, until_s, math.inf)

    def _is_period_uncertain(self) -> bool:
        """Whether the meter is erratic, and too little of it has been seen to settle anything on its grid."""
        times_s = self._state.times_s
        if len(times_s) >= _HISTORY_READINGS or times_s[-1] - times_s[0] >= _HISTORY_S:
            return False
        return (cadence := self.cadence) is not None and cadence.is_erratic

    def _oldest_needed_s(self, end: int, settled_until_s: float) -> float:
        times_s = self._state.times_s
        # The reading before the look-back still holds its value into it.
        for_model = int(np.searchsorted(times_s, settled_until_s - self.model.look_back_s - _MARGIN_S)) - 1
        for_grid = max(int(np.searchsorted(times_s, times_s[end - 1] - _HISTORY_S)) - 1, end - _HISTORY_READINGS)
        return float(times_s[max(min(for_model, for_grid), 0)])

    def _split(self, recording: Recording | None, from_s: float, until_s: float) -> Recording | None:
        if recording is None or recording.end_s <= from_s:
            return None
        if self.model.can_split(recording):
            first, self.period_s = max(int(recording.row_at(from_s)), 0), recording.period_s
            rows = self.model.route_for(recording.period_s).split_rows(recording, first, len(recording))
            self._settled_seen += rows.diagnostics(from_s, until_s)
            self._seen = self._settled_seen + rows.diagnostics(until_s)
            return rows.watts
        self._warn_once(Message("live_too_coarse"))
        return replace(recording, channels={REMAINDER: recording.consumption})

    def _on_grid(self, first: int, end: int) -> Recording | None:
        """Stored readings `first` to `end - 1` as a recording, or None if they fill no row."""
        milliseconds = _milliseconds(self._state.times_s[first:end])
        times = pd.DatetimeIndex(milliseconds.view("datetime64[ms]"), tz="UTC")
        period = self.period_s if milliseconds[0] == milliseconds[-1] else None
        try:
            # Stated, so that no window is reversed or questioned on its own evidence.
            options = ReadOptions(unit="W", period=period, plan={"series": [{"column": "mains", "sign": 1}]})
            return read_recording(pd.Series(self._state.watts[first:end], times), options)
        except InputError as error:
            if not np.isnan(self._state.watts[first:end]).all():
                self._warn_once(Message("live_readings_unreadable", why=error.message))
            return None

    def _warn_once(self, warning: Message) -> None:
        if warning not in self._warnings:
            self._warnings.add(warning)
            _log.warning(warning)


def _attributes(check: Check, verdict: str, reason: str | None) -> dict[str, Any]:
    errors = {"mae_w": check.mae, "mae_of_zero_w": check.mae_of_zero, "daily_energy_error": check.energy_error}
    measured = {name: round(error, 2) for name, error in errors.items() if error is not None and math.isfinite(error)}
    return {"verdict": verdict, "reason": reason or "", **measured}


def _milliseconds(times_s: Doubles) -> Ints:
    return np.asarray(np.rint(times_s * 1000), np.int64)


def _kwh_between(split: Recording | None, start_s: float, end_s: float) -> dict[str, float]:
    """Each part's kWh between two Unix times. Rows are prorated, so none counts twice if the grid changes."""
    if split is None:
        return {}
    seconds = np.clip(split.seconds + split.period_s, start_s, end_s) - np.clip(split.seconds, start_s, end_s)
    parts = {name: watts for name, watts in split.channels.items() if name != "mains"}
    return {name: float(np.nansum(watts * seconds)) / 3.6e6 for name, watts in parts.items()}
