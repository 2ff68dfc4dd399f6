"""Stand-ins for the paper's "sleeping" and "unoccupied", which it never defines and which UK-DALE does not record."""

import numpy as np

from wattsieve.appliances.catalogue import kind_of
from wattsieve.core.arrays import Bools
from wattsieve.core.recording import Recording
from wattsieve.signal.runs import find_runs, rows_in_runs

PROXIES = ("sleeping", "unoccupied")
_QUIET_S = 3 * 3600


def proxy_labels(recording: Recording, is_on: dict[str, Bools]) -> Bools:
    """Whether the home counts as sleeping and as unoccupied, as 2 × rows, from each appliance's on and off."""
    is_busy = np.zeros(len(recording), np.bool_)
    for name, on in is_on.items():
        is_busy |= on & (kind_of(name).behaviour not in ("cycling", "programme"))
    is_quiet = rows_in_runs(find_runs(~is_busy, shortest_run=_QUIET_S // recording.period_s), len(recording))
    hours = recording.index.tz_convert(recording.zone).hour.to_numpy()
    is_night = (hours >= 23) | (hours < 7)
    return np.array([is_quiet & is_night, is_quiet & ~is_night])
