"""The always-on load within the remainder, for homes whose parts have none of their own."""

import numpy as np

from wattsieve.appliances.names import ALWAYS_ON
from wattsieve.core.recording import REMAINDER
from wattsieve.insights.usage.energy import JOULES_PER_KWH
from wattsieve.insights.usage.ledger import Ledger
from wattsieve.insights.usage.parts import Parts
from wattsieve.readings.summary import always_on_watts


def always_on_in_remainder(parts: Parts, ledger: Ledger) -> dict[str, float | None] | None:
    """The `kwh` and `cost` of the always-on load that no appliance holds. None if it is a part already, or is nothing.

    A submeter's own standby stays in its part, so nothing counts twice.
    """
    if not parts.watts or ALWAYS_ON in parts.watts:
        return None
    left = np.maximum(parts.used - sum(np.nan_to_num(watts) for watts in parts.watts.values()), np.float32(0))
    grid, channels = parts.recording, {"mains": left}
    if not grid.shows_all_use:
        # Hidden solar empties the day, and an export says so to `always_on_watts`.
        channels = {"mains": left - grid.exported, "mains_export": grid.exported}
    watts = always_on_watts(grid.with_channels(channels)) or 0.0
    home = ledger.home
    rest = np.nan_to_num(ledger.kwh[REMAINDER].to_numpy())
    split = rest - home["unsplit"].to_numpy()
    by_slot = np.clip(split, 0, max(watts, 0) * (home["known_s"] - home["unsplit_s"]).to_numpy() / JOULES_PER_KWH)
    # Where plugs read above the mains, the remainder may hold less in all.
    if (kwh := float(min(by_slot.sum(), split.sum()))) <= 0 or watts < 1:
        return None
    if ledger.cost is None or ledger.has_only_cost_bounds:
        return {"kwh": kwh, "cost": None}
    shares = np.divide(by_slot, rest, out=np.zeros(len(rest)), where=rest > 0)
    return {"kwh": kwh, "cost": float((shares * ledger.cost[REMAINDER]).sum() * kwh / by_slot.sum())}
