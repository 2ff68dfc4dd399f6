"""Train a model from a user's files or tables."""

from collections.abc import Sequence
from typing import cast

import pandas as pd

from wattsieve.appliances.names import appliance_list
from wattsieve.core.errors import InputError
from wattsieve.core.recording import USE_CHANNELS, is_input
from wattsieve.engines.context.settings import Settings
from wattsieve.models.model import Model
from wattsieve.readings.options import GivenWeather, ReadOptions
from wattsieve.readings.own_outputs import require_measured
from wattsieve.readings.sources import FilePath, Source, read_recording
from wattsieve.training.labels.intervals import read_intervals
from wattsieve.workflows.fitting import Recipe
from wattsieve.workflows.teaching import fit_switches_and_submeters, teach


def train(
    source: Source | Sequence[Source],
    *,
    labels: FilePath | pd.DataFrame | None = None,
    appliances: str | None = None,
    date_order: str | None = None,
    homes: bool = False,
    engine: str = "context",
    features: str | None = None,
    mains_only: bool = False,
    seed: int = 0,
    effort: float = 1.0,
    weather: GivenWeather | None = None,
) -> Model:
    """Learn the appliances in one home's files or table. With `homes`, `source` lists several homes.

    `labels` holds intervals in which appliances ran; `date_order` says how to read its dates, where they leave doubt.
    `appliances` lists, with commas, the only ones that the model is to have: metered, marked or the shipped model's.
    `features` is "watts" or "context", for the papers' engines. `mains_only` ignores reactive power and phases.
    `effort` scales the default engine's training time. `weather` has outdoor temperatures, for smart-meter readings.
    """
    if features not in (None, "watts", "context") or (engine, features) == ("context", "watts"):
        raise InputError("features_unsupported")
    if not 0 < effort <= 10:
        raise InputError("effort_out_of_range", effort=effort)
    recipe = Recipe(engine, features == "context", seed, Settings(effort=effort))
    recordings = [
        require_measured(read_recording(home, ReadOptions(weather=weather)))
        for home in cast(Sequence[Source], source if homes else [source])
    ]
    if listed := appliance_list(appliances or ""):
        recordings = [home.only({*filter(is_input, home.channels), *listed}) for home in recordings]
    if mains_only:
        recordings = [home.only({*USE_CHANNELS, *home.appliances}) for home in recordings]
    if labels is None:
        return fit_switches_and_submeters(recordings, recipe)
    if len(recordings) != 1:
        raise InputError("labels_need_one_home")
    return teach(recordings[0], read_intervals(labels, recordings[0], date_order), recipe, listed=listed)
