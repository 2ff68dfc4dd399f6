"""Keeps readings out of the totals until their unit is known."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Doubles
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.readings.columns.units import WATT, Unit
from wattsieve.readings.containers.tables import frame_table
from wattsieve.readings.context import ReadContext
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.pipeline import read_tables
from wattsieve.services.live.intake import TimedWatts
from wattsieve.services.live.state import State

# A meter in watts may start in a quiet minute, so the refusal waits for this many readings.
_MOST_HELD_READINGS = 30
_log = logging.getLogger(__name__)


class UnitCheck:
    """Holds readings back in the state, unscaled, until their unit is `given` or can be inferred from their size."""

    def __init__(self, state: State, topic: str, given: Unit | None) -> None:
        self._state, self._topic = state, topic
        self._unit_error: Message | None = None
        # After kW, a missing --unit may mean a new meter or a forgotten option, so new readings must show which.
        self._unit = given or (WATT if state.unit == WATT.name else None)
        if self._unit is None and state.unit is None:
            self._unit = self._inferred_unit(state.watts)

    def release(self, readings: Sequence[TimedWatts]) -> list[TimedWatts]:
        """The held and new readings that can be counted now, in watts. The state's next `append` stores the rest.

        `readings` are already in watts if the unit was given.
        """
        state = self._state
        if self._unit:
            held = [(time_s, value * self._unit.scale) for time_s, value in state.held]
            state.held, state.unit = [], self._unit.name
            return [*held, *readings]
        waiting = [*state.held, *readings]
        values = np.array([value for _, value in waiting])
        if not np.nan_to_num(values).any():
            return waiting
        is_first, state.held = not state.held, waiting
        self._unit = self._inferred_unit(values)
        if self._unit_error and is_first:
            _log.warning(Message("readings_held_for_unit", why=self._unit_error))
        return self.release([]) if self._unit else []

    def require_unit(self) -> None:
        """Raise `InputError` if the unit is still unknown after many readings, zeros and gaps aside."""
        if self._unit_error and sum(abs(value) > 0 for _, value in self._state.held) >= _MOST_HELD_READINGS:
            raise InputError("live_unit_unknown", why=self._unit_error)

    def _inferred_unit(self, values: Doubles) -> Unit | None:
        """Watts, if the file reader accepts these values in a power column that states no unit."""
        if not np.nan_to_num(values).any():
            return None
        times = pd.date_range("2024-01-01", periods=len(values), freq="s", tz="UTC")
        table = frame_table(pd.DataFrame({"power": values}, times))
        table.source = self._topic
        try:
            read_tables([table], ReadContext(ReadOptions(period=1), self._topic))
        except InputError as error:
            self._unit_error = error.message
            return None
        self._unit_error = None
        return WATT
