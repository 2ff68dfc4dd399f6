"""An engine with its checks, and how it is run on some rows of a recording."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from wattsieve.appliances.names import ALWAYS_ON
from wattsieve.core.recording import REMAINDER, USE_CHANNELS, Recording
from wattsieve.engines.interface import Engine, Estimate
from wattsieve.engines.sharing import onto_finer_rows, within_mains
from wattsieve.models.checks import ROUGH, THE_MAINS, Check
from wattsieve.models.diagnostics import DailyDiagnostics, diagnose


@dataclass(frozen=True)
class SplitRows:
    """The `watts` of some rows, and the `estimate` of the `appliances` in the readings around them, its `context`."""

    watts: Recording
    appliances: list[str]
    estimate: Estimate
    context: Recording

    def diagnostics(self, start_s: float = -math.inf, end_s: float = math.inf) -> DailyDiagnostics:
        """Each appliance's, over those of the rows that start between two Unix times."""
        times = np.clip([start_s, end_s], self.watts.start_s, self.watts.end_s)
        rows = self.context.row_at(times - 1) + 1
        return diagnose(self.appliances, self.estimate, self.context, slice(*rows.tolist()))


@dataclass(frozen=True)
class Route:
    """The `engine` that a model uses for one range of periods, and each appliance's `checks` in that range.

    It keeps one check for each of the engine's appliances. One that is not given says that nothing was measured.
    """

    engine: Engine
    checks: Mapping[str, Check] = field(default_factory=dict)

    def __post_init__(self) -> None:
        found = dict.fromkeys([ALWAYS_ON, *self.engine.descriptions], Check(ROUGH, learnt_from=THE_MAINS))
        checks = {**found, **self.checks}
        object.__setattr__(self, "checks", {name: checks.get(name, Check()) for name in self.engine.appliances_})

    @property
    def reach_s(self) -> int:
        """How far before and after a row its result can depend on the readings, in seconds, averaging included."""
        return self.engine.reach_s + 4 * self.engine.periods_.finest_s

    def split_rows(self, recording: Recording, first: int, end: int) -> SplitRows:
        """Split rows `first` to `end - 1` of an unbroken grid. Any cut gives the same watts."""
        wanted = recording.rows(first, end)
        block = self._inputs(recording, wanted.start_s - self.reach_s, wanted.end_s + self.reach_s)
        averaged = self.engine.periods_.prepared(block)
        estimate = self.engine.estimate(averaged)
        rows = slice(*block.row_at([wanted.start_s, wanted.end_s]).tolist())
        parts, other = within_mains(onto_finer_rows(estimate.watts, averaged, block)[:, rows], block.consumption[rows])
        # Where a net meter exports, or only hourly means are known, the reading stands and the parts stay empty.
        channels = {"mains": wanted.net_use, **dict(zip(self.engine.appliances_, parts, strict=True)), REMAINDER: other}
        return SplitRows(wanted.with_channels(channels), self.engine.appliances_, estimate, averaged)

    def split_latest(self, recording: Recording) -> dict[str, float]:
        """Watts per appliance, and `other`, in the recording's last row, without looking ahead."""
        block = self._inputs(recording, recording.end_s - self.reach_s, recording.end_s)
        estimates = self.engine.estimate_latest(self.engine.periods_.prepared(block))
        parts, other = within_mains(estimates[:, None], block.consumption[-1:])
        return {**dict(zip(self.engine.appliances_, parts[:, 0].tolist(), strict=True)), REMAINDER: float(other[0])}

    def _inputs(self, recording: Recording, start_s: int, end_s: int) -> Recording:
        block = recording.between(start_s, end_s).only((*self.engine.inputs_, *USE_CHANNELS))
        return block.with_channels({**block.channels, "mains": block.without_coarse_rows(block.mains)})
