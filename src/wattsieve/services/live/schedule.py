"""When to adapt: soon after the start, then less and less often, and when the readings end."""

import math

from wattsieve.core.recording import DAY_S

_SHORTEST_WAIT_S, _LONGEST_WAIT_S = 900, 7 * DAY_S
# Readings that have gained this much on the clock are a replay or a backlog, which has ended as soon as it pauses.
_LEAST_LEAD_S, _PAUSE_S = 60, 3
_SILENCE_S = 3600


class Schedule:
    """Times that end in `_s` are the readings' Unix times. `now` is the machine's monotonic clock."""

    def __init__(self) -> None:
        self._lead_s = 0.0
        self._latest_s, self._arrived_at = -math.inf, -math.inf

    def note_arrival(self, first_s: float, last_s: float, now: float) -> None:
        """Readings from `first_s` to `last_s` have just come."""
        gained_s = first_s - self._latest_s - (now - self._arrived_at) if math.isfinite(self._latest_s) else 0
        self._lead_s = max(self._lead_s + gained_s, 0) + last_s - first_s
        self._latest_s, self._arrived_at = last_s, now

    def take_turn(self, began_s: float, adapted_until_s: float | None, now: float) -> bool:
        """Whether to adapt now, to readings that began at `began_s` and were last adapted to at `adapted_until_s`."""
        since_s = began_s if adapted_until_s is None else adapted_until_s
        if self._latest_s <= since_s:
            return False
        if now - self._arrived_at >= (_PAUSE_S if self._lead_s >= _LEAST_LEAD_S else _SILENCE_S):
            self._lead_s = 0
            return True
        return self._latest_s - since_s >= min(max((since_s - began_s) / 2, _SHORTEST_WAIT_S), _LONGEST_WAIT_S)
