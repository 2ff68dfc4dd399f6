"""A trained engine, with what is known about it, and the one function that splits readings with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from wattsieve.core.errors import InputError
from wattsieve.core.recording import Recording
from wattsieve.engines.interface import Engine
from wattsieve.engines.periods import SINGLE_RUNS
from wattsieve.models import blocks, model_file
from wattsieve.models.adaptation import adapt_engine
from wattsieve.models.split import Split
from wattsieve.models.verdicts import SURE_PRESENCE, UNRELIABLE, Check
from wattsieve.readings.sources import FilePath, Source, read_recording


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
        return blocks.look_back_s(self.engine)

    @property
    def look_ahead_s(self) -> int:
        return blocks.look_ahead_s(self.engine)

    @property
    def verdicts(self) -> dict[str, str]:
        """Each appliance's verdict on the days held back from training. A split gives its own."""
        return {name: self.checks.get(name, Check()).verdict for name in self.appliances}

    def rules(self) -> dict[str, list[str]]:
        """The fuzzy rules in words and units."""
        return self.engine.rules()

    def disaggregate(self, source: Source, appliances: str | None = None) -> pd.DataFrame:
        """Split files or a table into `mains`, watts per appliance, and `other`.

        `attrs` holds this split's `verdicts`, their `reasons`, and `notes`. `appliances` is as for `adapted`.
        """
        return self.split(read_recording(source), appliances).to_frame()

    def split(self, recording: Recording, appliances: str | None = None) -> Split:
        """Adapt to the home if the model can, and split its readings. Every command that splits a file calls this."""
        model = self.adapted(recording, appliances)
        return Split(model.engine, model.checks, model.notes, recording)

    def adapted(self, recording: Recording, appliances: str | None = None) -> "Model":
        """The model that splits this home: the shipped model adapts to its mains, and any other stays as it is.

        `appliances` lists, separated by commas, those that the home owns. The shipped model then reports only these.
        """
        self.require_inputs(recording)
        if not self.engine.can_adapt:
            return self
        engine, notes = adapt_engine(self.engine, recording, appliances)
        checks = {
            name: check if engine.presence[name] >= SURE_PRESENCE else replace(check, verdict=UNRELIABLE)
            for name, check in self.checks.items()
            if name in engine.appliances_
        }
        return replace(self, engine=engine, checks=checks, notes=(*self.notes, *notes))

    def split_rows(self, recording: Recording, first: int, end: int) -> Recording:
        """Split rows `first` to `end - 1`, with the rows around them as context. Any cut gives the same result."""
        return blocks.split_rows(self.engine, recording, first, end).watts

    def provisional(self, recording: Recording) -> dict[str, float]:
        """Watts per appliance, and `other`, in the recording's last row, without looking ahead."""
        return blocks.split_latest(self.engine, recording)

    def can_split(self, recording: Recording) -> bool:
        """Whether the readings are fast enough for this model."""
        return SINGLE_RUNS.admits(recording)

    def require_inputs(self, recording: Recording) -> None:
        """Stop unless this model can split `recording`."""
        SINGLE_RUNS.require(recording)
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
