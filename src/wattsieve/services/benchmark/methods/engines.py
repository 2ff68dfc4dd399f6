"""wattsieve's own engines, its shipped model and saved models, as methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from wattsieve.appliances.catalogue import shipped_columns
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.engines.periods import INTERVALS, SINGLE_RUNS
from wattsieve.models.checks import MARKS, SUBMETERS
from wattsieve.models.model import Model
from wattsieve.models.verdicts import worst
from wattsieve.services.benchmark.methods.interface import Estimate, Method, Splitter, filled_in
from wattsieve.workflows.models import load
from wattsieve.workflows.training import network_of, train


def _estimate(model: Model, appliances: Sequence[str], readings: Recording, notes: Sequence[str] = ()) -> Estimate:
    """The split that `disaggregate` gives. A heat pump is `heating` and `cooling`, with the worse of their verdicts."""
    split, watts, verdicts = model.split(readings), {}, {}
    for name in appliances:
        parts = (
            [name] if name in split.appliances else [one for one in shipped_columns(name) if one in split.appliances]
        )
        if parts:
            watts[name] = np.sum([split.watts.channels[part] for part in parts], axis=0)
            shown = [part for part in parts if part in split.shown] or parts
            verdicts[name] = worst(split.judgements[part] for part in shown).verdict
    return Estimate(watts, verdicts, notes)


@dataclass(frozen=True)
class Context(Method):
    """The default engine, trained as `train` does."""

    is_seeded = True

    effort: float = field(default=1.0, metadata={"range": (0.01, 10)})
    mains_only: bool = False
    prior: bool | None = None
    pretrained: Path | None = field(default=None, metadata={"is_file": True})

    def for_cell(self, words: Mapping[str, str]) -> Self:
        return replace(self, pretrained=filled_in(self.pretrained, words)) if self.pretrained else self

    def files(self) -> list[Path]:
        return [self.pretrained] if self.pretrained else []

    def check(self, readings: Recording, appliances: Sequence[str]) -> None:
        INTERVALS.require(readings)
        if self.pretrained:
            network_of(self.pretrained)

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Splitter:
        model = train(
            homes,
            homes=True,
            seed=seed,
            effort=self.effort,
            mains_only=self.mains_only,
            prior=self.prior,
            pretrained=self.pretrained,
        )
        return partial(_estimate, model, appliances)


@dataclass(frozen=True)
class Evolved(Method):
    """The evolved neuro-fuzzy classifier."""

    is_seeded = True
    engine = "evolved"

    features: str = field(default="watts", metadata={"choices": ("watts", "context")})

    def check(self, readings: Recording, appliances: Sequence[str]) -> None:
        SINGLE_RUNS.require(readings)

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Splitter:
        model = train(homes, homes=True, engine=self.engine, seed=seed, features=self.features)
        return partial(_estimate, model, appliances)


@dataclass(frozen=True)
class Anfis(Evolved):
    """ANFIS with a fine tree."""

    engine = "anfis"


@dataclass(frozen=True)
class Shipped(Method):
    """The shipped model, which adapts to the test span's mains and sees no labels."""

    learns = False

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Splitter:
        return partial(_estimate, load(), appliances)


@dataclass(frozen=True)
class SavedModel(Method):
    """A wattsieve model file."""

    learns = False
    stays_local = True

    model: Path

    @property
    def uses_seed(self) -> bool:
        return "{seed}" in str(self.model)

    def for_cell(self, words: Mapping[str, str]) -> Self:
        return replace(self, model=filled_in(self.model, words))

    def files(self) -> list[Path]:
        return [self.model]

    def check(self, readings: Recording, appliances: Sequence[str]) -> None:
        load(self.model)

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Splitter:
        model = load(self.model)

        def split(readings: Recording) -> Estimate:
            notes = []
            if any(check.learnt_from in (SUBMETERS, MARKS) for check in model.checks.values()):
                start_s, end_s = (datetime.fromisoformat(time).timestamp() for time in model.span)
                if start_s < readings.end_s and readings.start_s < end_s:
                    notes.append(Message("scored_on_training_span", start=model.span[0], end=model.span[1]))
            return _estimate(model, appliances, readings, notes)

        return split
