"""Turns MQTT messages into timed readings, and skips those that are garbled, late, repeated, stale or future."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.services.live.payloads import PayloadFormat, Reading

SKIP_REASONS = ("garbled", "late", "repeated", "stale", "future")
_CLOCK_TOLERANCE_S = 300
# Queued readings may be spaced up to this many times wider than usual, so that they fill an outage.
_MOST_STRETCH, _MOST_ERRATIC_STRETCH = 1.05, 1.5
_log = logging.getLogger(__name__)

TimedWatts = tuple[float, float]
"""Unix time and watts."""


@dataclass(frozen=True)
class ReceivedMessage:
    """A message from the meter's topic, and its Unix time of arrival.

    `is_retained` is MQTT's retain flag. `was_queued` means that the broker held it while this program was disconnected.
    """

    payload: bytes
    arrived_s: float
    is_retained: bool = False
    was_queued: bool = False


@dataclass(frozen=True)
class Cadence:
    """How often a meter reports: the mean seconds between its messages, outages aside, and whether they vary much."""

    spacing_s: float
    is_erratic: bool

    def queued_step_s(self, outage_s: float, count: int) -> float:
        """The spacing of `count` messages that were queued through an outage.

        If they are too few to fill it, the broker's queue was full. It keeps the earliest, so the rest is a gap.
        """
        most = _MOST_ERRATIC_STRETCH if self.is_erratic else _MOST_STRETCH
        return outage_s / count if outage_s / count <= most * self.spacing_s else self.spacing_s


class Intake:
    """A filter that passes readings in time order, and adds those that it skips to `counts` by reason.

    `latest_s` is the Unix time of the last stored reading. Times may go backwards only if this machine's clock was set
    back.
    """

    def __init__(self, payloads: PayloadFormat, latest_s: float | None, counts: Counter[str]) -> None:
        self._payloads = payloads
        self._latest_s = -math.inf if latest_s is None else latest_s
        self._skipped: Counter[str] = Counter()
        self.counts = counts

    def take(self, messages: Sequence[ReceivedMessage], cadence: Cadence | None) -> list[TimedWatts]:
        """The readings in `messages`. `cadence` is the meter's so far, if that is known."""
        parsed = [(message, reading) for message in messages if (reading := self._parse(message))]
        still_queued = sum(message.was_queued for message, _ in parsed)
        taken = []
        for message, reading in parsed:
            time_s = message.arrived_s if reading.time_s is None else reading.time_s
            if abs(time_s - message.arrived_s) <= _CLOCK_TOLERANCE_S < (self._latest_s - message.arrived_s) / 2:
                _log.warning(Message("clock_set_back"))
                self._latest_s = -math.inf
            elif message.was_queued and reading.time_s is None and cadence and math.isfinite(self._latest_s):
                # These arrive all at once, so they are laid out over the outage in which they were sent.
                time_s = self._latest_s + cadence.queued_step_s(time_s - self._latest_s, still_queued)
            still_queued -= message.was_queued
            if time_s == self._latest_s:
                self._skip("repeated", Message("message_repeated"))
            elif time_s < self._latest_s:
                self._skip("late", Message("message_late"))
            elif time_s > max(message.arrived_s, self._latest_s) + _CLOCK_TOLERANCE_S:
                self._skip("future", Message("message_in_future"))
            else:
                self._latest_s = time_s
                taken.append((time_s, reading.watts))
        self.counts["readings"] += len(taken)
        return taken

    def _parse(self, message: ReceivedMessage) -> Reading | None:
        try:
            reading = self._payloads.parse(message.payload)
        except InputError as error:
            self._skip("garbled", error.message)
            return None
        # A new state skips retained messages, which an earlier state may have counted.
        is_first = not self.counts["readings"]
        if message.is_retained and (is_first or (reading.time_s or 0) < message.arrived_s - _CLOCK_TOLERANCE_S):
            self._skip("stale", Message("message_stale"))
            return None
        return reading

    def _skip(self, reason: str, why: Message) -> None:
        self.counts[reason] += 1
        self._skipped[reason] += 1
        # The 1st, 10th, 100th and so on, so that a broken meter cannot fill the log.
        if math.log10(self._skipped[reason]).is_integer():
            _log.warning(Message("message_skipped", reason=reason, count=self._skipped[reason], why=why))
