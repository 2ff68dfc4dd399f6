"""The result of splitting one home's readings."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from wattsieve.core.progress import track
from wattsieve.core.recording import Recording
from wattsieve.core.threads import parallel_stream
from wattsieve.engines.interface import Engine
from wattsieve.models import blocks
from wattsieve.models.diagnostics import Diagnostics
from wattsieve.models.verdicts import Check, judge_all

# Rows at the engine's period. Enough that the margins cost little, and few enough to keep memory small.
_BLOCK_ROWS = 65_536


class Split:
    """One home's watts by appliance, with verdicts for these readings and the model's `notes`.

    The work is done on first use. Read `blocks` or `watts` before `verdicts`, and it is done only once.
    """

    def __init__(self, engine: Engine, checks: Mapping[str, Check], notes: Sequence[str], readings: Recording) -> None:
        self.engine, self.checks, self.notes, self.readings = engine, checks, notes, readings
        self.appliances = list(engine.appliances_)
        self._diagnostics: dict[str, Diagnostics] | None = None

    def blocks(self) -> Iterator[Recording]:
        """`watts` as consecutive blocks, so that a long split can be written without holding it."""
        size = _BLOCK_ROWS * min(blocks.averaging_factor(self.engine, self.readings), 6)
        jobs = [(part, first, first + size) for part in self.readings.segments() for first in range(0, len(part), size)]
        totals = [Diagnostics()] * len(self.appliances)

        def run(job: tuple[Recording, int, int]) -> tuple[Recording, list[Diagnostics]]:
            rows = blocks.split_rows(self.engine, *job)
            return rows.watts, rows.diagnostics()

        for block, seen in track(parallel_stream(run, jobs), "Splitting", len(jobs)):
            totals = [total + more for total, more in zip(totals, seen, strict=True)]
            yield block
        self._diagnostics = dict(zip(self.appliances, totals, strict=True))

    @cached_property
    def watts(self) -> Recording:
        """`mains`, each appliance and `other`, on the rows of the readings."""
        names, readings = ("mains", *self.appliances, "other"), self.readings
        channels = {name: np.full(len(readings), np.nan, np.float32) for name in names}
        for block in self.blocks():
            first = int(readings.row_at(block.start_s))
            for name, watts in block.channels.items():
                channels[name][first : first + len(block)] = watts
        return readings.with_channels(channels)

    @property
    def diagnostics(self) -> dict[str, Diagnostics]:
        """What the verdicts rest on, for each appliance."""
        if self._diagnostics is None:
            for _ in self.blocks():
                pass
        return self._diagnostics or {}

    @property
    def verdicts(self) -> dict[str, str]:
        """`good`, `rough` or `unreliable`, for each appliance."""
        return {name: verdict for name, (verdict, _) in self._judged.items()}

    @property
    def reasons(self) -> dict[str, str]:
        """For each appliance that is not good: why, and what would raise its verdict."""
        return {name: reason for name, (_, reason) in self._judged.items() if reason}

    @cached_property
    def _judged(self) -> dict[str, tuple[str, str]]:
        return judge_all(self.engine, self.checks, self.diagnostics, self.readings.period_s)

    def to_frame(self) -> pd.DataFrame:
        """`watts` as a table, with `verdicts`, `reasons` and all `notes` in its `attrs`."""
        frame = self.watts.to_frame()
        frame.attrs |= {
            "verdicts": self.verdicts,
            "reasons": self.reasons,
            "notes": [*self.readings.notes, *self.notes],
        }
        return frame
