"""A home's readings as a pandas table."""

from typing import Unpack

import pandas as pd

from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.errors import InputError
from wattsieve.core.recording import DAY_S
from wattsieve.readings.keywords import Listed, Options, read_options, takes_options
from wattsieve.readings.sources import Source, read_recording

# The simulator works second by second, and needs about 5 MB for each day.
_MOST_SIMULATED_DAYS = 366


@takes_options
def read(source: Source, *, appliances: Listed = None, **options: Unpack[Options]) -> pd.DataFrame:
    """Read one home's files or table.

    - `source`: a path, a list of one home's paths, a folder, or a pandas table or series with a time index.
    - `appliances`: the only submeters to read, as a list or separated by commas.
    - `options`: the reading options, which `wattsieve inspect --help` explains: `zone`, `unit`, `mains`, `solar`,
      `date_order`, `stamp`, `start`, `end`, `period`, `rename`, `plan`, `house` and `weather`. Each takes the command
      line's text, or Python's own type: a list for `mains`, a dict for `unit`, `rename` or `plan`, a datetime for
      `start`, a timedelta for `period`, a table for `weather`.

    Returns mean watts on a regular UTC grid, with NaN in gaps. One empty row stands for a gap of many months or of
    years. `attrs` holds the home's `zone`, the `period_s`, and `notes` on what was repaired or assumed. The table has
    no temperatures, so give `weather` to the function that splits or trains.
    """
    return read_recording(source, read_options(options, appliances), whole_span=True).to_frame()


def simulate(days: int = 14, period_s: int = 30, seed: int = 0) -> pd.DataFrame:
    """A simulated home, to try things on. It is far easier to split than a real one.

    - `days`: its length, up to 366.
    - `period_s`: the seconds between rows.
    - `seed`: the same seed gives the same home.

    Returns a table like `read`'s: the `mains` and five submeters, in watts.
    """
    if days not in range(1, _MOST_SIMULATED_DAYS + 1) or period_s not in range(1, DAY_S + 1):
        raise InputError("simulation_out_of_range", most_days=_MOST_SIMULATED_DAYS)
    return simulate_home(int(days), int(period_s), seed).to_frame()
