"""Read a home's files into a pandas table."""

from typing import Any

import pandas as pd

from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import Source, read_recording


def read(source: Source, **options: Any) -> pd.DataFrame:
    """Watts on a regular UTC grid, with NaN in gaps. One empty row stands for a gap of many months or of years.

    The options are the command line's: `zone`, `unit` and so on.
    """
    return read_recording(source, ReadOptions(**options), whole_span=True).to_frame()
