"""Score a model against submeters."""

from datetime import datetime

import numpy as np
import pandas as pd

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.models.checks import OTHER_HOMES
from wattsieve.models.model import Model
from wattsieve.readings.own_outputs import require_measured
from wattsieve.readings.sources import FilePath, Source, read_recording
from wattsieve.scoring.metrics import score_blocks
from wattsieve.solar.sun import Place
from wattsieve.workflows.models import load


def evaluate(
    source: Source, model: Model | FilePath | None = None, appliances: str | None = None, location: Place = None
) -> pd.DataFrame:
    """Split the mains of a labelled home as `disaggregate` does, and score each appliance beside always-zero.

    The last row is the mean. `trained_share` is the share of an appliance's scored rows that lie in the model's
    training span. `verdict` is the split's own, made without the submeters. `attrs` holds `reasons` and `notes`.
    """
    model, truth = load(model), require_measured(read_recording(source))
    split = model.split(truth, appliances, location=location)
    table = score_blocks(truth, split.blocks())
    if table.empty:
        raise InputError("no_submeter_to_score", truth.source, appliances=", ".join(split.appliances))
    table["trained_share"] = [_trained_share(truth, model, name) for name in table.index]
    notes = [*split.readings.notes, *split.notes]
    if table["trained_share"].any():
        notes.append(Message("scored_on_training_span", start=model.span[0], end=model.span[1]))
    mean = table.mean().to_frame("mean").T
    table = pd.concat([table.assign(verdict=pd.Series(split.verdicts)), mean.assign(verdict="")])
    table.attrs = {"reasons": {name: why for name, why in split.reasons.items() if name in table.index}, "notes": notes}
    return table.rename_axis("appliance")


def _trained_share(truth: Recording, model: Model, name: str) -> float:
    if model.checks[name].learnt_from == OTHER_HOMES:
        return 0.0
    inside = truth.between(*(int(datetime.fromisoformat(time).timestamp()) for time in model.span))
    trained, scored = (np.count_nonzero(~np.isnan(one.channels[name])) for one in (inside, truth))
    return float(trained / scored)
