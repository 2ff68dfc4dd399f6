"""Whether an estimate shows enough of an appliance to advise on it. A submeter always does."""

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.core.messages import Message
from wattsieve.insights.advice.timers import working_level
from wattsieve.signal.runs import find_runs, rows_in_runs

# One or two runs may be some other load, and are no habit.
_LEAST_RUNS = 3
# A charger draws one power. A charge rises above the first share of it, and reaches the second.
_ON, _FULL = 0.1, 0.8
# Runs that fall short may be the car too. With less than this share in charges, they could add over a quarter.
_LEAST_IN_CHARGES = 0.8
# About 2,000 km a year.
_LEAST_DAILY_CAR_KWH = 1.0
# A smaller saving rests on a few runs, which a rough estimate may have wrong.
_LEAST_SHARE_OF_BILL = 0.01


def full_charges(kwh: Doubles) -> Doubles:
    """A car's estimated `kwh` by slot, without the runs that never reach the charger's power."""
    level = working_level(kwh)
    runs = find_runs(kwh > _ON * level)
    is_full = np.array([kwh[first:end].max() >= _FULL * level for first, end in runs], np.bool_)
    return np.where(rows_in_runs(runs[is_full], len(kwh)), kwh, 0)


def doubt_of_car(kwh: float, charges_kwh: float, days: float) -> Message | None:
    """Why a car with an estimated `kwh`, of which `charges_kwh` are in `full_charges`, may be some other load."""
    if charges_kwh < _LEAST_IN_CHARGES * kwh:
        return Message("advice_not_one_power")
    return Message("advice_too_little_for_car") if charges_kwh < _LEAST_DAILY_CAR_KWH * days else None


def doubt_of_saving(runs: int, share_of_bill: float, is_rough: bool) -> Message | None:
    """Why an estimated appliance's saving, which is that share of what the home bought, is too unsure to give."""
    if runs < _LEAST_RUNS:
        return Message("advice_too_few_runs")
    return Message("advice_within_error") if is_rough and share_of_bill < _LEAST_SHARE_OF_BILL else None
