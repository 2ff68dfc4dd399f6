"""A few thousand rows of a home's planned series, which is all that the checks against physics need."""

from collections.abc import Sequence

import numpy as np

from wattsieve.core.arrays import Floats, Ints
from wattsieve.core.recording import USE_CHANNELS, Recording
from wattsieve.readings.context import ReadContext
from wattsieve.readings.series.channels import ChannelBuilder
from wattsieve.readings.series.grid import Grid
from wattsieve.readings.series.mains import add_whole_home
from wattsieve.readings.series.power_series import Meter, PowerSeries

_MOST_ROWS = 50_000


def thinned(watts: Floats) -> Floats:
    """Evenly spaced rows of `watts`, 50,000 at most."""
    return watts[:: len(watts) // _MOST_ROWS + 1]


class HomeSample:
    """The whole home's channels in `thinned` rows of `grid`, as the plan so far would give them.

    Only the channels of `home` are meaningful, and not its times.
    """

    def __init__(self, group: Sequence[PowerSeries], grid: Grid, context: ReadContext) -> None:
        self._builder = ChannelBuilder(grid, context.scratch())
        add_whole_home(self._builder, group)
        channels = {name: thinned(watts) for name, watts in self._builder.channels.items() if name in USE_CHANNELS}
        self.home: Recording = grid.blank.with_channels(channels)

    @property
    def seconds(self) -> Ints:
        """Unix time at which each of the rows starts."""
        grid = self._builder.grid
        return grid.blank.time_of(np.arange(0, len(grid), len(grid) // _MOST_ROWS + 1))

    def of(self, meter: Meter) -> Floats:
        """Another meter's watts in the same rows."""
        return thinned(self._builder.summed(meter, "")[0])
