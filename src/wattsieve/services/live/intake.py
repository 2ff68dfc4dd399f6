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
_MOST_STRETCH, _MOST_ERRATIC_STRETCH = 1.05, 1.5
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


@dataclass(frozen=True)
class Pace:
    """The mean seconds between a meter's messages while it is sending, and whether they vary much."""

    spacing_s: float
    is_erratic: bool

    def queued_step_s(self, outage_s: float, count: int) -> float:
        """The spacing of `count` messages that were queued through an outage.

        If they are too few to fill it, the broker's queue was full. It keeps the earliest, so the rest is a gap.
        """
        most = _MOST_ERRATIC_STRETCH if self.is_erratic else _MOST_STRETCH
        return outage_s / count if outage_s / count <= most * self.spacing_s else self.spacing_s


class Intake:
    """Passes on readings whose times rise, unless this clock was set back, and counts the rest by reason."""

    def __init__(self, payloads: PayloadFormat, latest_s: float | None, counts: Counter[str]) -> None:
        self._payloads = payloads
        self._latest_s = -math.inf if latest_s is None else latest_s
        self._skipped: Counter[str] = Counter()
        self.counts = counts

    def take(self, messages: Sequence[Message], pace: Pace | None) -> list[Timed]:
        """The readings in `messages`. `pace` is the meter's so far, if that is known."""
        parsed = [(message, reading) for message in messages if (reading := self._parse(message))]
        still_queued = sum(message.was_queued for message, _ in parsed)
        taken = []
        for message, reading in parsed:
            time_s = message.arrived_s if reading.time_s is None else reading.time_s
            if abs(time_s - message.arrived_s) <= _CLOCK_TOLERANCE_S < (self._latest_s - message.arrived_s) / 2:
                _log.warning("The clock was set back. The totals carry on from the new time.")
                self._latest_s = -math.inf
            elif message.was_queued and reading.time_s is None and pace and math.isfinite(self._latest_s):
                # These arrive all at once, so they are laid out over the outage in which they were sent.
                time_s = self._latest_s + pace.queued_step_s(time_s - self._latest_s, still_queued)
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
        # A state that was lost may have counted it already.
        is_first = not self.counts["readings"]
        if message.is_retained and (is_first or (reading.time_s or 0) < message.arrived_s - _CLOCK_TOLERANCE_S):
            self._skip("stale", "the broker retained it, and it is old, of unknown age, or older than this state")
            return None
        return reading

    def _skip(self, reason: str, why: str) -> None:
        self.counts[reason] += 1
        self._skipped[reason] += 1
        # The 1st, 10th, 100th and so on, so that a broken meter cannot fill the log.
        if math.log10(self._skipped[reason]).is_integer():
            _log.warning("Skipped a %s message (%d since starting): %s.", reason, self._skipped[reason], why)
