"""A marked run, which stays on its readings when the home's time zone is set later."""

from typing import NamedTuple, Self

import numpy as np

from wattsieve.core.clock import wall_times


class Mark(NamedTuple):
    """A span of Unix time in which an appliance ran.

    Times that a file gives with no zone move when the zone is changed. `clock` is then the zone that they were read in.
    """

    appliance: str
    start_s: int
    end_s: int
    clock: str = ""

    def on(self, clock: str) -> Self:
        """The mark on the same readings, now that they are read in `clock`."""
        if not (self.clock and clock) or self.clock == clock:
            return self
        wall = wall_times(np.array([self.start_s]), self.clock)
        start_s = int(wall.tz_localize(clock, ambiguous=np.array([True]), nonexistent="shift_forward")[0].timestamp())
        return self._replace(start_s=start_s, end_s=start_s + self.end_s - self.start_s, clock=clock)
