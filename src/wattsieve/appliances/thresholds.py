"""When an appliance counts as on."""

import numpy as np

from wattsieve.appliances.catalogue import kind_of
from wattsieve.core.arrays import Floats

# The published threshold of a circuit in AMPds, which is no kind of appliance.
_CIRCUIT_WATTS = {"basement": 50.0}

# Plug meters resolve about a watt, and standby circuits wander by a few.
_LEAST_RISE_WATTS = 5.0
_NEGLIGIBLE_ENERGY_SHARE = 0.01


def standby_watts(watts: Floats) -> float:
    """What the appliance draws at rest: the commonest level among the lowest readings."""
    known = watts[~np.isnan(watts)]
    if not known.size:
        return 0.0
    lowest, peak = np.quantile(known, [0.05, 0.999])
    return max(float(np.median(known[known <= lowest + max(_LEAST_RISE_WATTS, 0.01 * peak)])), 0.0)


def learn_threshold(watts: Floats) -> float:
    """Watts from which the appliance is on: just above standby, leaving out 1% of its working energy at most."""
    standby = standby_watts(watts)
    rises = np.sort(watts[watts >= standby + _LEAST_RISE_WATTS] - standby).astype(np.float64)
    if not rises.size:
        return standby + _LEAST_RISE_WATTS
    energy = np.cumsum(rises)
    negligible = rises[np.searchsorted(energy, _NEGLIGIBLE_ENERGY_SHARE * energy[-1])]
    return standby + max(_LEAST_RISE_WATTS, float(negligible) / 4)


def on_threshold(name: str, watts: Floats) -> float:
    """The threshold to score by: the published one where there is one, or else one learnt from `watts`."""
    return kind_of(name).scoring_watts or _CIRCUIT_WATTS.get(name) or learn_threshold(watts)
