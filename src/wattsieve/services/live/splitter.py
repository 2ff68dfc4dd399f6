"""The model over the stored readings: provisional power, and energy that settles once its look-ahead has passed."""

import logging
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.appliances.usage_words import in_owners_words
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, FINE_PERIOD_S, REMAINDER, Recording
from wattsieve.models.checks import Check
from wattsieve.models.diagnostics import DailyDiagnostics
from wattsieve.models.model import Model
from wattsieve.models.verdicts import judge_all
from wattsieve.readings.sources import read_recording
from wattsieve.readings.time.spacing import sampled_spacings
from wattsieve.services.live.adaptation import Adaptation, History
from wattsieve.services.live.gaps import count_gaps
from wattsieve.services.live.grid import kwh_between, milliseconds, on_grid
from wattsieve.services.live.intake import Cadence, TimedWatts
from wattsieve.services.live.loads import lasting_names, load_pulses
from wattsieve.services.live.published import Published
from wattsieve.services.live.state import State
from wattsieve.services.live.totals import Totals, minus, plus

# Extra readings at both ends of a window, whose outermost rows may be only partly filled.
_MARGIN_S = 2 * FINE_PERIOD_S
# Readings on either side of a gap this long are split independently.
_BREAK_S = DAY_S
# History kept so that the reader infers a stable period, which a few hours of an erratic meter would not give.
_HISTORY_S, _HISTORY_READINGS = 2 * DAY_S, 50_000
_ERRATIC_SPREAD = 1.25
# A wait this many times longer than most is an outage, and says nothing of the meter's cadence.
_OUTAGE_SPACINGS = 20
# Home Assistant books each change of a total in the hour in which it arrives.
_BOOKING_S = 3600
_log = logging.getLogger(__name__)


class Splitter:
    """Runs `model` on the readings in `state`, for power now and for energy totals.

    A model that can adapt names nothing until it is given an adaptation, and then only the parts that it has found.
    """

    def __init__(self, model: Model, state: State) -> None:
        if extra := [name for name in model.inputs if name != "mains"]:
            raise InputError("live_needs_mains_only", inputs=", ".join(extra))
        if model.engine.periods_.is_coarse:
            raise InputError("live_needs_fine_model")
        self.model, self._state = model.for_single_runs, state
        self.adapts = model.engine.can_adapt
        self._given_appliances = model.appliances
        self.period_s = model.period_s
        self._warnings: set[str] = set()
        self._settled_seen = self._seen = DailyDiagnostics()
        self._name_loads()
        if self.adapts != (state.open_from_s is not None):
            state.close_history(stays_open=self.adapts)

    @property
    def parts(self) -> list[str]:
        """Those that have sensors for both power and energy. One that has been found keeps them."""
        if not self.adapts:
            return [*self._names.values(), REMAINDER]
        possible = dict.fromkeys([*self._given_appliances, *self._names.values(), *self._state.loads])
        return [*(name for name in possible if name in self._state.settled_kwh), REMAINDER]

    @property
    def attributes(self) -> dict[str, dict[str, Any]]:
        """Each part's verdict with its reason, its expected errors at the meter's period, and what a load is like."""
        route = self.model.route_for(self.period_s)
        facts = {REMAINDER: dict[str, Any]()}
        for column, judgement in judge_all(route, self._seen, self.period_s).items():
            facts[name := self._names[column]] = _attributes(route.checks[column], *judgement)
            if description := route.engine.descriptions.get(column):
                facts[name]["description"] = in_owners_words(description)
            if name in self._state.loads:
                watts, seconds = self._state.loads[name]
                facts[name] |= {"column": column, "usual_w": round(watts), "usual_s": round(seconds)}
        return {name: facts.get(name, {"retired": True}) for name in self.parts}

    @property
    def booked_kwh(self) -> Totals:
        """The totals for Home Assistant: those of the last revision, without corrections to hours long booked."""
        return {name: max(kwh, 0.0) for name, kwh in minus(self._state.kwh, self._state.withheld_kwh).items()}

    @property
    def cadence(self) -> Cadence | None:
        """How often the meter reports, or None before two readings."""
        times_s = self._state.times_s
        if len(times_s) < 2:
            return None
        short_s, long_s = np.quantile(sampled_spacings(milliseconds(times_s))[0], [0.25, 0.75], method="lower") / 1000
        waits_s = np.diff(times_s)
        waits_s = waits_s[waits_s <= max(_OUTAGE_SPACINGS * long_s, waits_s.min())]
        return Cadence(float(waits_s.mean()), bool(long_s > _ERRATIC_SPREAD * short_s))

    def add(self, readings: Sequence[TimedWatts]) -> None:
        """Store `readings`. Where their times fall, the clock was set back, and all before that is settled."""
        falls = np.diff([self._state.latest_s or 0, *(time_s for time_s, _ in readings)]) <= 0
        first = 0
        for fall in np.flatnonzero(falls).tolist():
            self._state.append(readings[first:fall])
            self._state.start_again(self._settle())
            first = fall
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
        if recording is None or not self.model.can_split(recording) or self.model.engine.can_adapt:
            return dict.fromkeys(self.parts, math.nan) | {REMAINDER: watts if watts >= 0 else math.nan}
        self.period_s = recording.period_s
        # The row in progress is the latest reading itself, not a mean with the one before.
        earlier = recording.mains[: max(int(recording.row_at(times_s[-1])), 0)]
        latest = recording.with_channels({"mains": np.append(earlier, np.float32(watts))})
        found = self._by_part(self.model.provisional(latest))
        return {name: found.get(name, 0 * found[REMAINDER]) for name in self.parts}

    def revise(self) -> Totals:
        """Settle what can no longer change, and return each part's kWh so far, settled or not."""
        state, unsettled = self._state, self._settle()
        state.kwh = plus(dict.fromkeys(self.parts, 0.0), plus(state.settled_kwh, unsettled))
        state.kwh_until_s = state.latest_s
        state.save()
        return state.kwh

    def history(self) -> History | None:
        """The kept readings up to the last revision, or None if there are too few to adapt to."""
        state, (times_s, watts) = self._state, self._state.kept_readings()
        # After a kill, the totals can be settled further than they were last revised.
        if (state.kwh_until_s or 0) < state.settled_until_s:
            state.kwh_until_s = None
        end = int(np.searchsorted(times_s, state.kwh_until_s or math.inf, "right"))
        return History(times_s[:end], watts[:end], state.open_from_s or 0, state.settled_until_s) if end > 1 else None

    def adopt(self, adaptation: Adaptation, history: History) -> None:
        """Use the adapted model from now on, and its split of `history`. No revision may have come in between."""
        state, self.model = self._state, adaptation.model
        self._name_loads()
        self._settled_seen = self._seen = adaptation.seen
        final, settled, unsettled = map(self._by_part, (adaptation.final, adaptation.settled, adaptation.unsettled))
        closed = {name: max(kwh, 0.0) for name, kwh in minus(state.settled_kwh, state.open_kwh).items()}
        state.settled_kwh = plus(plus(closed, final), settled)
        state.open_kwh, state.open_from_s = settled, history.stays_open_from_s
        kwh = plus(state.settled_kwh, unsettled)
        # Passed on, a correction to earlier hours would be booked as energy used, or given back, in this one.
        if state.kwh_until_s and time.time() - (state.first_arrival_s or 0) >= _BOOKING_S:
            state.withheld_kwh = minus(kwh, self.booked_kwh)
        state.kwh, state.kwh_until_s = kwh, float(history.times_s[-1])
        state.save(history_from_s=state.open_from_s - self.model.look_back_s - _MARGIN_S)

    def catch_up(self, published: Published) -> bool:
        """If this state is an older copy, carry on from the totals that were `published`. Returns whether it is."""
        state = self._state
        is_own = published.started_s == state.started_s
        if not (is_own or state.counts["readings"]) or published.until_s <= (state.latest_s or 0) + 0.001:
            return False
        # The readings that the copy lacks are a gap. Their energy is in the published totals.
        gap_from_s = (state.latest_s or math.inf) + self.period_s
        state.append([(time_s, math.nan) for time_s in [gap_from_s] if time_s < published.until_s])
        state.append([(published.until_s, math.nan)])
        if is_own:
            missing = minus(published.kwh, self.revise())
            # No part can give up more than its final energy, so only what is missing in all is shared out.
            gains = {name: max(kwh, 0.0) for name, kwh in missing.items()}
            share = max(sum(missing.values()), 0) / (sum(gains.values()) or 1)
            state.settled_kwh = plus(state.settled_kwh, {name: kwh * share for name, kwh in gains.items()})
        state.settled_kwh = plus(state.settled_kwh, dict.fromkeys(published.booked, 0.0))
        state.withheld_kwh, state.started_s = minus(self.revise(), published.booked), published.started_s
        state.save()
        return True

    def _name_loads(self) -> None:
        state, pulses = self._state, load_pulses(self.model.engine.profiles)
        # A model that was adapted beforehand keeps its own names, unless they already mean other loads here.
        names = lasting_names(pulses, state.loads, state.settled_kwh if self.adapts else ())
        state.loads |= {names[column]: pulse for column, pulse in pulses.items()}
        self._names = {column: names.get(column, column) for column in self.model.appliances}

    def _by_part(self, by_column: Mapping[str, float]) -> dict[str, float]:
        """The values under their lasting names. A part is found, and enters the totals, once it is above zero."""
        values = {self._names.get(column, column): value for column, value in by_column.items()}
        if not self.adapts:
            return values
        for name in [REMAINDER, *(name for name, value in values.items() if value > 0)]:
            self._state.settled_kwh.setdefault(name, 0.0)
        return {name: value for name, value in values.items() if name in self._state.settled_kwh}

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
        self._state.settle(self._by_part(kwh_between(split, from_s, until_s)), until_s, keep_from_s)
        return end == len(times_s), self._by_part(kwh_between(split, until_s, math.inf))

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
        if not self.model.can_split(recording):
            self._warn_once(Message("live_too_coarse"))
        elif self.model.engine.can_adapt:
            self.period_s = recording.period_s
        else:
            first, self.period_s = max(int(recording.row_at(from_s)), 0), recording.period_s
            rows = self.model.route_for(recording.period_s).split_rows(recording, first, len(recording))
            self._settled_seen += rows.diagnostics(from_s, until_s)
            self._seen = self._settled_seen + rows.diagnostics(until_s)
            return rows.watts
        return replace(recording, channels={REMAINDER: recording.consumption})

    def _on_grid(self, first: int, end: int) -> Recording | None:
        """Stored readings `first` to `end - 1` as a recording, or None if they fill no row."""
        times_s = self._state.times_s[first:end]
        period_s = None if np.ptp(milliseconds(times_s[[0, -1]])) else self.period_s
        try:
            return on_grid(times_s, self._state.watts[first:end], period_s)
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
