"""Split a home's readings into a table or a file."""

import numpy as np
import pandas as pd

from wattsieve.core.recording import REMAINDER, Recording
from wattsieve.models.model import Model
from wattsieve.models.naming import Names
from wattsieve.models.split import Split
from wattsieve.readings.options import GivenWeather
from wattsieve.readings.sources import FilePath, Source
from wattsieve.readings.writing import write_blocks
from wattsieve.solar.sun import Place
from wattsieve.workflows.models import load

# No appliance's name has a space.
UNSPLIT = "could not be split"


def disaggregate(
    source: Source,
    model: Model | FilePath | None = None,
    appliances: str | None = None,
    names: Names = None,
    location: Place = None,
    weather: GivenWeather | None = None,
) -> pd.DataFrame:
    """Split files or a table into `mains`, watts per appliance, and `other`, as the command does.

    Without `model`, the shipped model adapts to this home; `appliances` then lists, with commas, those that it owns.
    `names` renames columns, as in `{"load_1": "pool_pump"}`: see `Model.named`. Behind a net meter there is also the
    estimated `solar`; `location` is the latitude and longitude, which are otherwise inferred. `weather` is a file or
    table of outdoor temperatures, which helps with smart-meter readings.
    """
    return load(model).disaggregate(source, appliances, names, location, weather)


def write_split(split: Split, path: FilePath) -> dict[str, float]:
    """Write the split block by block, and return the kWh of each part that is `shown`, and of `other`.

    Any use in rows that have no parts is under `UNSPLIT`.
    """
    parts = [*split.shown, REMAINDER]
    kwh = dict.fromkeys(parts, 0.0)

    def counted(block: Recording) -> Recording:
        for name in parts:
            kwh[name] += block.kwh(block.channels[name])
        if unsplit := block.kwh(np.fmax(block.mains[np.isnan(block.channels[REMAINDER])], 0)):
            kwh[UNSPLIT] = kwh.get(UNSPLIT, 0.0) + unsplit
        return block

    write_blocks(map(counted, split.blocks()), path)
    return kwh
