"""The sampling periods that an engine can split."""

from dataclasses import dataclass

from wattsieve.core.clock import HOUR_S
from wattsieve.core.errors import InputError
from wattsieve.core.recording import DAY_S, FINE_PERIOD_S, Recording

_LONGEST_S = 31 * DAY_S


@dataclass(frozen=True)
class PeriodRange:
    """Seconds between rows, from `finest_s` to `slowest_s` inclusive. Finer readings are averaged to the finest."""

    finest_s: int
    slowest_s: int

    def __post_init__(self) -> None:
        if not 1 <= self.finest_s <= self.slowest_s <= _LONGEST_S:
            raise ValueError("its periods are out of range")

    @property
    def is_coarse(self) -> bool:
        """Whether it is for means over more than 5 minutes."""
        return self.finest_s > FINE_PERIOD_S

    @property
    def needs_weather(self) -> bool:
        """Whether it is for means over more than an hour, which show nothing but how the use follows the weather."""
        return self.finest_s > HOUR_S

    def averaging_factor(self, recording: Recording) -> int:
        """How many of the recording's rows make one of the engine's."""
        return max(1, round(self.finest_s / recording.period_s))

    def admits(self, recording: Recording) -> bool:
        """Whether the readings are fast enough, and have any weather that they need."""
        return recording.period_s <= self.slowest_s and not (self.needs_weather and recording.weather is None)

    def require(self, recording: Recording) -> None:
        """Stop unless the recording has a mains, and is fast enough."""
        if self.needs_weather and recording.weather is None:
            code = "too_coarse_without_weather" if recording.period_s > HOUR_S else "model_needs_weather"
            raise InputError(code, recording.source)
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
# A supplier's meter. No training data is finer than a quarter of an hour.
INTERVALS = PeriodRange(900, HOUR_S)
# With fewer days of its readings, nothing is seen to recur.
LEAST_DAYS = 7
DAYS = PeriodRange(DAY_S, _LONGEST_S)
