"""The sampling periods that an engine can split."""

from dataclasses import dataclass

from wattsieve.core.errors import InputError
from wattsieve.core.recording import FINE_PERIOD_S, Recording


@dataclass(frozen=True)
class PeriodRange:
    """Seconds between rows, from `finest_s` to `slowest_s` inclusive. Finer readings are averaged to the finest."""

    finest_s: int
    slowest_s: int

    def __post_init__(self) -> None:
        if not 1 <= self.finest_s <= self.slowest_s <= FINE_PERIOD_S:
            raise ValueError("its periods are out of range")

    def averaging_factor(self, recording: Recording) -> int:
        """How many of the recording's rows make one of the engine's."""
        return max(1, round(self.finest_s / recording.period_s))

    def admits(self, recording: Recording) -> bool:
        """Whether the readings are fast enough."""
        return recording.period_s <= self.slowest_s

    def require(self, recording: Recording) -> None:
        """Stop unless the recording has a mains, and is fast enough."""
        if not self.admits(recording):
            minutes, needed = recording.period_s / 60, self.slowest_s / 60
            raise InputError("too_coarse", recording.source, minutes=minutes, needed_minutes=needed)
        # Raises if there is no mains.
        _ = recording.mains

    def prepared(self, recording: Recording) -> Recording:
        """The recording, checked and averaged into this range."""
        self.require(recording)
        return recording.coarsened(self.averaging_factor(recording))


# Readings in which single runs show. Plug meters and their clocks are no better than 6 s, so finer rows only cost time.
SINGLE_RUNS = PeriodRange(6, FINE_PERIOD_S)
