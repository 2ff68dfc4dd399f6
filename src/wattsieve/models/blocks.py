"""Run an engine on some rows of a recording, with the readings around them as context."""

import math
from dataclasses import dataclass

import numpy as np

from wattsieve.core.recording import Recording
from wattsieve.engines.interface import Engine, Estimate
from wattsieve.engines.sharing import onto_finer_rows, within_mains
from wattsieve.models.diagnostics import Diagnostics, diagnose


@dataclass(frozen=True)
class SplitRows:
    """The `watts` of some rows, and the engine's `estimate` of the readings around them, its `context`."""

    watts: Recording
    estimate: Estimate
    context: Recording

    def diagnostics(self, start_s: float = -math.inf, end_s: float = math.inf) -> list[Diagnostics]:
        """Each appliance's, over those of the rows that start between two Unix times."""
        times = np.clip([start_s, end_s], self.watts.start_s, self.watts.end_s)
        return diagnose(self.estimate, self.context, slice(*(self.context.row_at(times - 1) + 1).tolist()))


def look_back_s(engine: Engine) -> int:
    """How far back a row's result can depend on the readings, in seconds, averaging included."""
    return engine.look_back_s + 4 * engine.period_s_


def look_ahead_s(engine: Engine) -> int:
    """As `look_back_s`, but ahead."""
    return engine.look_ahead_s + 4 * engine.period_s_


def averaging_factor(engine: Engine, recording: Recording) -> int:
    """How many of the recording's rows make one of the engine's."""
    return max(1, round(engine.period_s_ / recording.period_s))


def split_rows(engine: Engine, recording: Recording, first: int, end: int) -> SplitRows:
    """Split rows `first` to `end - 1` of an unbroken grid. Any cut gives the same watts."""
    wanted = recording.rows(first, end)
    block = _inputs(engine, recording, wanted.start_s - look_back_s(engine), wanted.end_s + look_ahead_s(engine))
    coarse = block.coarsened(averaging_factor(engine, recording))
    estimate = engine.estimate(coarse)
    rows = slice(*block.row_at([wanted.start_s, wanted.end_s]).tolist())
    parts, other = within_mains(onto_finer_rows(estimate.watts, coarse, block)[:, rows], block.consumption[rows])
    # Where a net meter exports, or only hourly means are known, the reading stands and the parts stay empty.
    mains = wanted.consumption if "solar" in wanted.channels else wanted.channels["mains"]
    watts = wanted.with_channels({"mains": mains, **dict(zip(engine.appliances_, parts, strict=True)), "other": other})
    return SplitRows(watts, estimate, coarse)


def split_latest(engine: Engine, recording: Recording) -> dict[str, float]:
    """Watts per appliance, and `other`, in the recording's last row, without looking ahead."""
    block = _inputs(engine, recording, recording.end_s - look_back_s(engine), recording.end_s)
    estimates = engine.estimate_latest(block.coarsened(averaging_factor(engine, recording)))
    parts, other = within_mains(estimates[:, None], block.consumption[-1:])
    return {**dict(zip(engine.appliances_, parts[:, 0].tolist(), strict=True)), "other": float(other[0])}


def _inputs(engine: Engine, recording: Recording, start_s: int, end_s: int) -> Recording:
    block = recording.between(start_s, end_s)
    channels = {name: watts for name, watts in block.channels.items() if name in engine.inputs_ or name == "solar"}
    if block.coarse_spans:
        channels["mains"] = block.without_coarse_rows(block.mains)
    return block.with_channels(channels)
