"""Which messages count as readings, and at what time."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from wattsieve.services.live.payloads import GarbledError, PayloadFormat, Reading

SKIP_REASONS = ("garbled", "late", "repeated", "stale", "future")
_CLOCK_TOLERANCE_S = 300
# How far queued readings are spread beyond their usual spacing, to meet the end of an outage.
_MOST_STRETCH = 1.5
_log = logging.getLogger(__name__)

Timed = tuple[float, float]
"""Unix time and watts."""


@dataclass(frozen=True)
class Message:
    """`was_queued` means that the broker held it while this program was away."""

    payload: bytes
    arrived_s: float
    is_retained: bool = False
    was_queued: bool = False


class Intake:
    """Passes on readings whose times only rise, and counts the rest by reason."""

    def __init__(self, payloads: PayloadFormat, latest_s: float | None, counts: Counter[str]) -> None:
        self._payloads = payloads
        self._latest_s = -math.inf if latest_s is None else latest_s
        self._skipped: Counter[str] = Counter()
        self.counts = counts

    def take(self, messages: Sequence[Message], spacing_s: float | None) -> list[Timed]:
        """The readings in `messages`. `spacing_s` is the mean time between readings so far, if that is known."""
        parsed = [(message, reading) for message in messages if (reading := self._parse(message))]
        still_queued = sum(message.was_queued for message, _ in parsed)
        taken = []
        for message, reading in parsed:
            time_s = message.arrived_s if reading.time_s is None else reading.time_s
            if message.was_queued and reading.time_s is None and spacing_s:
                # These arrive all at once, so they are laid out over the outage in which they were sent.
                step_s = min((time_s - self._latest_s) / still_queued, _MOST_STRETCH * spacing_s)
                time_s = self._latest_s + step_s
            still_queued -= message.was_queued
            if time_s == self._latest_s:
                self._skip("repeated", "it has the time of the last reading")
            elif time_s < self._latest_s:
                self._skip("late", "a later reading came before it; a replay needs a --state of its own")
            elif time_s > max(message.arrived_s, self._latest_s) + _CLOCK_TOLERANCE_S:
                self._skip("future", "its time is ahead of this clock; a time with no offset is read as UTC")
            else:
                self._latest_s = time_s
                taken.append((time_s, reading.watts))
        self.counts["readings"] += len(taken)
        return taken

    def _parse(self, message: Message) -> Reading | None:
        try:
            reading = self._payloads.parse(message.payload)
        except GarbledError as error:
            self._skip("garbled", str(error))
            return None
        if message.is_retained and (reading.time_s or 0) < message.arrived_s - _CLOCK_TOLERANCE_S:
            self._skip("stale", "the broker retained it, and it is old or of unknown age")
            return None
        return reading

    def _skip(self, reason: str, why: str) -> None:
        self.counts[reason] += 1
        self._skipped[reason] += 1
        # The 1st, 10th, 100th and so on, so that a broken meter cannot fill the log.
        if math.log10(self._skipped[reason]).is_integer():
            _log.warning("Skipped a %s message (%d since starting): %s.", reason, self._skipped[reason], why)
