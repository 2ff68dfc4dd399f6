"""Keeps readings out of the totals until their unit is known."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Doubles
from wattsieve.core.errors import InputError
from wattsieve.readings.context import ReadContext
from wattsieve.readings.exports import read_tables
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.tables import frame_table
from wattsieve.readings.units import WATT, Unit
from wattsieve.services.live.intake import Timed
from wattsieve.services.live.state import State

# A meter in watts may start in a quiet minute, so the refusal waits for this many readings.
_PATIENCE_READINGS = 30
_log = logging.getLogger(__name__)


class UnitCheck:
    """Holds readings in the state, as they were sent, until `--unit` or the file reader settles their unit."""

    def __init__(self, state: State, topic: str, given: Unit | None) -> None:
        self._state, self._topic = state, topic
        self._doubt: InputError | None = None
        # After kW, a missing --unit may mean a new meter or a forgotten option, so new readings must show which.
        self._unit = given or (WATT if state.unit == WATT.name else None)
        if self._unit is None and state.unit is None:
            self._unit = self._evident(state.watts)

    def release(self, readings: Sequence[Timed]) -> list[Timed]:
        """Those of the held readings and `readings` that may count now, in watts. The state's next append stores this.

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
        self._unit = self._evident(values)
        if self._doubt and is_first:
            _log.warning("%s Readings are held, and not counted yet.", self._doubt)
        return self.release([]) if self._unit else []

    def refuse_lasting_doubt(self) -> None:
        """Stop once enough held readings, other than zeros and gaps, have left the unit open."""
        if self._doubt and sum(abs(value) > 0 for _, value in self._state.held) >= _PATIENCE_READINGS:
            raise InputError(f"{self._doubt} The readings so far are kept, and will count then.")

    def _evident(self, values: Doubles) -> Unit | None:
        """Watts, if the file reader accepts these values in a power column that states no unit."""
        if not np.nan_to_num(values).any():
            return None
        times = pd.date_range("2024-01-01", periods=len(values), freq="s", tz="UTC")
        table = frame_table(pd.DataFrame({"power": values}, times))
        table.source = self._topic
        try:
            read_tables([table], ReadContext(ReadOptions(period=1), self._topic))
        except InputError as error:
            self._doubt = error
            return None
        self._doubt = None
        return WATT
