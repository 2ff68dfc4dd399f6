"""A trained engine, with what is known about it, and the one function that splits readings with it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from wattsieve.engines import model_file
from wattsieve.engines.interface import Engine
from wattsieve.engines.sharing import onto_finer_rows, within_mains
from wattsieve.engines.verdicts import Check
from wattsieve.readings.recording import Recording
from wattsieve.readings.sources import FilePath, Source, read_recording
from wattsieve.runtime.errors import InputError
from wattsieve.runtime.progress import track
from wattsieve.runtime.threads import parallel_stream

# Rows at the engine's period. Enough that the margins cost little, and few enough to keep memory small.
_BLOCK_ROWS = 65_536


@dataclass(frozen=True)
class Model:
    """What `train` returns and `load` opens. `span` is the training data's start and end, in ISO 8601."""

    engine: Engine
    span: tuple[str, str]
    seed: int
    checks: Mapping[str, Check] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def appliances(self) -> list[str]:
        return list(self.engine.appliances_)

    @property
    def period_s(self) -> int:
        """The finest period that the model works at. Finer readings are averaged to about this."""
        return self.engine.period_s_

    @property
    def inputs(self) -> list[str]:
        return list(self.engine.inputs_)

    @property
    def look_back_s(self) -> int:
        """How far back a row's result can depend on the readings, averaging included."""
        return self.engine.look_back_s + 4 * self.period_s

    @property
    def look_ahead_s(self) -> int:
        return self.engine.look_ahead_s + 4 * self.period_s

    @property
    def verdicts(self) -> dict[str, str]:
        return {name: self.checks.get(name, Check()).verdict for name in self.appliances}

    def rules(self) -> dict[str, list[str]]:
        """The fuzzy rules in words and units."""
        return self.engine.rules()

    def disaggregate(self, source: Source) -> pd.DataFrame:
        """Split files or a table into `mains`, watts per appliance, and `other`. `attrs` holds the verdicts."""
        frame = self.split(read_recording(source)).to_frame()
        frame.attrs["verdicts"] = self.verdicts
        return frame

    def split(self, recording: Recording) -> Recording:
        """All of `split_blocks` as one recording."""
        channels = {name: np.full(len(recording), np.nan, np.float32) for name in ("mains", *self.appliances, "other")}
        for block in self.split_blocks(recording):
            first = int(recording.row_at(block.start_s))
            for name, watts in block.channels.items():
                channels[name][first : first + len(block)] = watts
        return recording.with_channels(channels)

    def split_blocks(self, recording: Recording) -> Iterator[Recording]:
        """The split as consecutive blocks, so that a long one can be written without holding it."""
        self.require_inputs(recording)
        size = _BLOCK_ROWS * min(self._factor(recording), 6)
        jobs = [(part, first, first + size) for part in recording.segments() for first in range(0, len(part), size)]
        return track(parallel_stream(lambda job: self.split_rows(*job), jobs), "Splitting", len(jobs))

    def split_rows(self, recording: Recording, first: int, end: int) -> Recording:
        """Split rows `first` to `end - 1`, with the rows around them as context. Any cut gives the same result."""
        wanted = recording.rows(first, end)
        block = self._inputs_between(recording, wanted.start_s - self.look_back_s, wanted.end_s + self.look_ahead_s)
        coarse = block.coarsened(self._factor(recording))
        estimates = onto_finer_rows(self.engine.estimate(coarse), coarse, block)
        offset = (wanted.start_s - block.start_s) // block.period_s
        consumption = block.consumption[offset : offset + len(wanted)]
        parts, other = within_mains(estimates[:, offset : offset + len(wanted)], consumption)
        # Where a net meter exports, or only hourly means are known, the reading stands and the parts stay empty.
        mains = wanted.consumption if "solar" in wanted.channels else wanted.channels["mains"]
        return wanted.with_channels({"mains": mains, **dict(zip(self.appliances, parts, strict=True)), "other": other})

    def provisional(self, recording: Recording) -> dict[str, float]:
        """Watts per appliance, and `other`, in the recording's last row, without looking ahead."""
        block = self._inputs_between(recording, recording.end_s - self.look_back_s, recording.end_s)
        estimates = self.engine.estimate_latest(block.coarsened(self._factor(recording)))
        parts, other = within_mains(estimates[:, None], block.consumption[-1:])
        return {**dict(zip(self.appliances, parts[:, 0].tolist(), strict=True)), "other": float(other[0])}

    def require_inputs(self, recording: Recording) -> None:
        """Stop unless this model can split `recording`."""
        recording.require_splittable()
        if missing := [name for name in self.inputs if name not in recording.channels]:
            raise InputError(
                f"{recording.source}: the model was trained with {', '.join(missing)}, which these readings lack. "
                "Add that column, or train again with --mains-only."
            )

    def save(self, path: FilePath) -> None:
        model_file.write(path, self.engine, self.span, self.seed, self.checks, self.notes)

    @classmethod
    def load(cls, path: FilePath) -> "Model":
        return cls(*model_file.read(path))

    def _factor(self, recording: Recording) -> int:
        return max(1, round(self.period_s / recording.period_s))

    def _inputs_between(self, recording: Recording, start_s: int, end_s: int) -> Recording:
        block = recording.between(start_s, end_s)
        channels = {name: watts for name, watts in block.channels.items() if name in self.inputs or name == "solar"}
        if block.coarse_spans:
            channels["mains"] = block.without_coarse_rows(block.mains)
        return block.with_channels(channels)
