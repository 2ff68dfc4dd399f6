"""Score a model against submeters."""

from datetime import datetime
from typing import Unpack

import numpy as np
import pandas as pd

from wattsieve.appliances.catalogue import shipped_columns
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.models.checks import MARKS, SUBMETERS
from wattsieve.models.model import Model
from wattsieve.models.verdicts import worst
from wattsieve.readings.keywords import Listed, Options, read_options, takes_options
from wattsieve.readings.own_outputs import require_measured
from wattsieve.readings.sources import FilePath, Source, read_recording
from wattsieve.scoring.metrics import score_blocks
from wattsieve.solar.sun import Place
from wattsieve.workflows.models import load


@takes_options
def evaluate(
    source: Source,
    model: Model | FilePath | None = None,
    appliances: Listed = None,
    location: Place = None,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Split the mains of a home that has submeters, and score the split against them.

    - `source`, `options`: the readings, as for `read`.
    - `model`, `location`: as for `disaggregate`.
    - `appliances`: the only submeters to score. The shipped model then reports only these.

    Returns `score`'s table, for the appliances that the model has, with two more columns. `trained_share` is the share
    of the scored rows that lie in the model's training span, where scores flatter. `verdict` is the split's own, made
    without the submeters. `attrs` holds `reasons` and `notes`.
    """
    model, reading = load(model), read_options(options, appliances)
    truth = require_measured(read_recording(source, reading))
    split = model.split(truth, reading.appliances, location=location)
    machines = {
        name: parts
        for name in truth.appliances
        if name not in split.appliances
        and (parts := [part for part in shipped_columns(name) if part in split.appliances])
    }
    table = score_blocks(truth, (_with_sums(block, machines) for block in split.blocks()))
    if table.empty:
        raise InputError("no_submeter_to_score", truth.source, appliances=", ".join(split.appliances))
    judged = dict(split.judgements)
    for name, parts in machines.items():
        judged[name] = worst(judged[part] for part in [part for part in parts if part in split.shown] or parts)
    verdicts = {name: one.verdict for name, one in judged.items()}
    reasons = {name: str(one.reason) for name, one in judged.items() if one.reason and name in table.index}
    table["trained_share"] = [_trained_share(truth, model, name) for name in table.index]
    notes = [*split.readings.notes, *split.notes]
    if table["trained_share"].any():
        notes.append(Message("scored_on_training_span", start=model.span[0], end=model.span[1]))
    mean = table.mean().to_frame("mean").T
    table = pd.concat([table.assign(verdict=pd.Series(verdicts)), mean.assign(verdict="")])
    table.attrs = {"reasons": reasons, "notes": notes}
    return table.rename_axis("appliance")


def _with_sums(block: Recording, sums: dict[str, list[str]]) -> Recording:
    added = {name: np.sum([block.channels[part] for part in parts], axis=0) for name, parts in sums.items()}
    return block.with_channels({**block.channels, **added})


def _trained_share(truth: Recording, model: Model, name: str) -> float:
    if name not in model.checks or model.checks[name].learnt_from not in (SUBMETERS, MARKS):
        return 0.0
    inside = truth.between(*(int(datetime.fromisoformat(time).timestamp()) for time in model.span))
    trained, scored = (np.count_nonzero(~np.isnan(one.channels[name])) for one in (inside, truth))
    return float(trained / scored)
