"""Whether marks on a machine's bursts leave out hours in which it runs steadily, as a heat pump's often do."""

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.core.recording import DAY_S
from wattsieve.signal import windows
from wattsieve.signal.runs import find_runs

_STEADY_S = 3600
# Only a thermostat switches this often.
_LEAST_RUNS_A_DAY = 15
# An inverter turns down to about a fifth of its full power.
_LEAST_SHARE_OF_LEVEL = 0.2


def hides_steady_running(watts: Floats, rest: Floats, period_s: int) -> bool:
    """Whether a steady load in `rest` takes turns with the bursts in `watts`, and holds over half their energy.

    `watts` is the appliance's estimate, and `rest` the mains less every estimate. One machine cannot do both at once,
    whereas a separate load would overlap the bursts as often as chance has it.
    """
    known = ~np.isnan(watts + rest)
    own = np.nan_to_num(watts)
    level = float(np.quantile(own, 0.5, weights=own + 1e-9, method="inverted_cdf"))
    if not level or len(find_runs(own > level / 2)) < _LEAST_RUNS_A_DAY * known.sum() * period_s / DAY_S:
        return False
    held = windows.opening(windows.gaps_filled(rest, period_s), windows.rows_in(_STEADY_S, period_s))[known]
    steady, own = np.minimum(held - np.quantile(held, 0.1), level), own[known]
    is_steady = steady > _LEAST_SHARE_OF_LEVEL * level
    if not is_steady.any():
        return False
    return bool(own[is_steady].mean() < own[~is_steady].mean() / 2 and steady[is_steady].sum() > own.sum() / 2)
