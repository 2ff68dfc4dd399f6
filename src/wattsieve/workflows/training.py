"""Train a model."""

from collections.abc import Sequence
from typing import Any

from wattsieve.engines.context.settings import Settings
from wattsieve.engines.model import Model
from wattsieve.engines.registry import engine_class
from wattsieve.engines.verdicts import Check, verdict_for
from wattsieve.learning.remix import training_homes
from wattsieve.readings.sources import read_recording
from wattsieve.scoring.metrics import score_split


def train(
    source: Any, *, homes: bool = False, engine: str = "context", features: str | None = None, mains_only: bool = False, seed: int = 0, effort: float = 1.0
) -> Model:
    recordings = [read_recording(home) for home in (source if homes else [source])]
    appliances = recordings[0].appliances
    span = (recordings[0].index[0].isoformat(), recordings[0].index[-1].isoformat())

    def fit(parts: Sequence[Any]) -> Any:
        if engine == "context":
            return engine_class(engine)(Settings(effort=effort)).fit(training_homes(list(parts), appliances, seed, effort), appliances, seed)
        return engine_class(engine)(context=features == "context").fit(parts, appliances, seed)

    cut = len(recordings[0]) * 3 // 4
    held = recordings[0].rows(cut, len(recordings[0]))
    trial = Model(fit([recordings[0].rows(0, cut)]), span, seed)
    checks = {
        name: Check(verdict_for(s.mae, s.mae_of_zero, s.energy_error), s.mae, s.mae_of_zero, s.energy_error, s.f1)
        for name, s in score_split(held, trial.split(held)).iterrows()
    }
    return Model(fit(recordings), span, seed, checks)
