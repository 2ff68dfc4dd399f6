"""Train a model from a user's files or tables."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack, cast

import pandas as pd

from wattsieve.appliances.names import appliance_list
from wattsieve.core.errors import InputError
from wattsieve.core.recording import USE_CHANNELS, is_input
from wattsieve.engines.context.settings import Settings
from wattsieve.engines.found.engine import DiscoveringEngine
from wattsieve.engines.network.engine import Network, NetworkEngine
from wattsieve.models.model import Model
from wattsieve.readings.keywords import Listed, Options, read_options, takes_options, with_commas
from wattsieve.readings.own_outputs import require_measured
from wattsieve.readings.sources import FilePath, Source, read_recording
from wattsieve.training.labels.intervals import read_intervals
from wattsieve.workflows.fitting import Recipe, reads_prior
from wattsieve.workflows.models import load
from wattsieve.workflows.teaching import fit_switches_and_submeters, teach


def network_of(pretrained: Model | FilePath | None = None) -> Network:
    """The network in a build of the shipped model: by default, the one that ships."""
    if pretrained and not isinstance(pretrained, Model) and not Path(pretrained).exists():
        raise InputError("no_pretrained_model", pretrained)
    engine = load(pretrained).routes[0].engine
    inner = engine.pretrained if isinstance(engine, DiscoveringEngine) else engine
    if not isinstance(inner, NetworkEngine):
        raise InputError("not_a_pretrained_model", "the model" if isinstance(pretrained, Model) else pretrained)
    return inner.network


@takes_options
def train(
    source: Source | Sequence[Source],
    *,
    labels: FilePath | pd.DataFrame | None = None,
    appliances: Listed = None,
    homes: bool = False,
    engine: str = "context",
    features: str | None = None,
    mains_only: bool = False,
    seed: int = 0,
    effort: float = 1.0,
    prior: bool | None = None,
    pretrained: Model | FilePath | None = None,
    **options: Unpack[Options],
) -> Model:
    """Learn a home's appliances from submeters, on/off sensors or marked intervals.

    - `source`, `options`: the readings, as for `read`. With `homes`, `source` is a list of several homes.
    - `labels`: a file or table of `appliance`, `start` and `end`, for intervals in which appliances ran.
    - `appliances`: the only ones that the model is to have: metered, marked or the shipped model's.
    - `engine`: `context`, or the papers' `evolved` or `anfis`.
    - `features`: what the papers' engines read: `watts`, their default, or `context`.
    - `mains_only`: ignore reactive power and phases.
    - `seed`: the same seed gives the same model.
    - `effort`: scales the default engine's training time, from above 0 to 10.
    - `prior`: whether the default engine's trees also read what the shipped model's network says, which is slower. By
      default they do, unless readings are under 20 s apart, `effort` is under 1, or there are `labels`.
    - `pretrained`: another build of the shipped model to take that network from, such as one that never saw this home.

    Returns a `Model`, with each appliance's errors on days that were held back.
    """
    if features not in (None, "watts", "context") or (engine, features) == ("context", "watts"):
        raise InputError("features_unsupported")
    if not 0 < effort <= 10:
        raise InputError("effort_out_of_range", effort=effort)
    recipe = Recipe(engine, features == "context", seed, Settings(effort=effort))
    # As in the command, reading chooses among the submeters, unless the list may name marked appliances.
    reading = read_options(options, appliances if labels is None else None)
    sources = cast(Sequence[Source], source if homes else [source])
    recordings = [require_measured(read_recording(home, reading)) for home in sources]
    listed = [] if labels is None else appliance_list(with_commas(appliances) or "")
    if listed:
        recordings = [home.only({*filter(is_input, home.channels), *listed}) for home in recordings]
    if mains_only:
        recordings = [home.only({*USE_CHANNELS, *home.appliances}) for home in recordings]
    wanted = prior if labels is None else bool(prior)
    if engine == "context" and reads_prior(min((home.period_s for home in recordings), default=0), effort, wanted):
        recipe = replace(recipe, prior=network_of(pretrained))
    if labels is None:
        return fit_switches_and_submeters(recordings, recipe)
    if len(recordings) != 1:
        raise InputError("labels_need_one_home")
    return teach(recordings[0], read_intervals(labels, recordings[0], reading.date_order), recipe, listed=listed)
