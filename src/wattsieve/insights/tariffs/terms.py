"""The terms of a tariff that look at a whole month: tiers, demand charges, minimum bills and netting."""

import math
from dataclasses import dataclass

from wattsieve.core.arrays import Bools
from wattsieve.core.messages import Message

# Whose kWh fill the tiers: the whole month's, shared between bands in proportion or in order of time, or each band's.
TIER_COUNTS = ("month", "running", "band")
NETTINGS = ("hour", "month")
# These divide an hour, and are whole slots of the ledger.
DEMAND_MINUTES = (5, 10, 15, 20, 30, 60)
MOST_TIERS = 20


@dataclass(frozen=True)
class Tiers:
    """`prices[i]` holds for the kWh, or kW, of a month up to `limits[i]`. The last limit is infinite.

    With `is_daily`, the limits are for each day of the month.
    """

    prices: tuple[float, ...]
    limits: tuple[float, ...] = (math.inf,)
    is_daily: bool = False


@dataclass(frozen=True)
class DemandCharge:
    """A monthly price per kW, on the highest mean import in any window of `minutes` that starts in its hours.

    `schedule` has those hours, as seasons × weekdays × minutes. `dates` has each season's, as seasons × dates.
    """

    name: str
    tiers: Tiers
    minutes: int
    schedule: Bools
    dates: Bools


@dataclass(frozen=True)
class Terms:
    """What is settled by the month, which starts on its `billing_day`.

    `minimums` has the least bill for a `day`, a `month` or a `year`. Exports cancel imports within the `netting`, if
    it is one of `NETTINGS`. By the month, spare kWh carry over until the end of month `true_up`, from 1 to 12.
    `only` is `delivery` or `energy` if the other is billed apart.
    `export_refusal` says why a home with generation cannot be billed, and `export_note` what is assumed of it.
    """

    monthly_charge: float = 0.0
    minimums: tuple[tuple[str, float], ...] = ()
    demand: tuple[DemandCharge, ...] = ()
    tiers_count: str = "month"
    netting: str = ""
    true_up: int = 12
    billing_day: int = 1
    only: str = ""
    export_refusal: Message | None = None
    export_note: Message | None = None
