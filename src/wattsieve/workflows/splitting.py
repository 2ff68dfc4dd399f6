"""Split a home's readings into a table or a file."""

from typing import Unpack

import numpy as np
import pandas as pd

from wattsieve.core.recording import REMAINDER, Recording
from wattsieve.models.model import Model
from wattsieve.models.naming import Names
from wattsieve.models.split import Split
from wattsieve.readings.keywords import Listed, Options, takes_options
from wattsieve.readings.sources import FilePath, Source
from wattsieve.readings.writing import write_blocks
from wattsieve.solar.sun import Place
from wattsieve.workflows.models import load

# No appliance's name has a space.
UNSPLIT = "could not be split"


@takes_options
def disaggregate(
    source: Source,
    model: Model | FilePath | None = None,
    appliances: Listed = None,
    names: Names = None,
    location: Place = None,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Split a home's mains into what each appliance used.

    - `source`, `options`: the readings, as for `read`.
    - `model`: a `Model` or its file. By default the shipped model is adapted to this home.
    - `appliances`: those that the home owns. The shipped model then reports only these.
    - `names`: new names for columns, as in `{"load_1": "pool_pump"}`. See `Model.named`.
    - `location`: the latitude and longitude in degrees, for estimating solar. By default they are inferred.

    Returns watts on `read`'s rows: `mains`, then each appliance and `other`, which add up to it. Behind a net meter
    there is also the estimated `solar`, which is no part. `attrs` holds `read`'s, the `verdicts` for these readings and
    their `reasons`, the found `loads` in words, and the figures of any estimated `solar`.
    """
    return load(model).disaggregate(source, appliances, names, location, **options)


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
