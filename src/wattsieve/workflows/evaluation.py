"""Score a model against submeters."""

import pandas as pd

from wattsieve.engines.model import Model
from wattsieve.readings.sources import FilePath, Source, read_recording
from wattsieve.runtime.errors import InputError
from wattsieve.scoring.metrics import score_blocks
from wattsieve.workflows.models import fit_to_home, load


def evaluate(source: Source, model: Model | FilePath | None = None) -> pd.DataFrame:
    """Split the mains of a labelled home, and score each appliance beside always-zero. The last row is the mean."""
    model = model if isinstance(model, Model) else load(model)
    truth = read_recording(source)
    model = fit_to_home(model, truth)
    table = score_blocks(truth, model.split_blocks(truth))
    if table.empty:
        raise InputError(
            f"{truth.source}: there is nothing to score against. Add a column of watts for at least one of the "
            f"model's appliances: {', '.join(model.appliances)}."
        )
    mean = table.mean().to_frame("mean").T
    return pd.concat([table.assign(verdict=pd.Series(model.verdicts)), mean.assign(verdict="")]).rename_axis(
        "appliance"
    )
