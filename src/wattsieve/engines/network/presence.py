"""Whether a home has each appliance, from how much of it the network found and how sure it was."""

from collections.abc import Sequence

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Floats
from wattsieve.core.clock import DAY_MINUTES
from wattsieve.engines.interface import Profile
from wattsieve.engines.network.outputs import Outputs, days_read
from wattsieve.signal.runs import find_runs

SIGNS = 5
# In fewer hours a long run may be cut short, and has no other to be compared with.
LEAST_HOURS = 6
# Fewer hours can still hold whole runs of these.
_BRIEF = ("kettle", "microwave", "shower", "fridge")
_FAINT = 0.25
# The mains' floor is this quantile of its minutes. An appliance that really switches has little of its energy below it.
_FLOOR_QUANTILE, _MOST_IN_FLOOR = 0.02, 0.5


def _totals(outputs: Outputs) -> Doubles:
    """Sums over the minutes of the watts found, those likely right, those expected, and the time on."""
    found = outputs.weights * outputs.watts
    terms = found, found * outputs.chances, outputs.watts * outputs.chances, outputs.weights
    return np.array([term.sum(axis=1, dtype=float) for term in terms])


def signs(samples: Sequence[Outputs]) -> Doubles:
    """Appliances × `SIGNS` of presence in some stretches of one home. The first is constant."""
    found, right, expected, on = np.sum([_totals(one) for one in samples], axis=0)
    days = max(days_read(samples), 1)
    precision, recall, mean_watts = right / (found + 1), right / (expected + 1), found / (days * DAY_MINUTES)
    return np.column_stack(
        [np.ones_like(on), 5 * precision - 4, 3 * recall - 2, np.log1p(mean_watts), np.log1p(on / days)]
    )


def _is_in_the_floor(samples: Sequence[Outputs]) -> Bools:
    """Which appliances were found mostly in watts that the mains never stops drawing."""
    known = np.concatenate([one.minutes.watts[one.minutes.is_known] for one in samples])
    floor = np.quantile(known, _FLOOR_QUANTILE) if len(known) else 0
    total, below = np.zeros((2, len(samples[0].watts)))
    for one in samples:
        found = one.weights * one.watts
        total += found.sum(axis=1)
        below += np.maximum(found - np.maximum(one.minutes.watts - floor, 0).astype(np.float32), 0).sum(axis=1)
    return np.asarray(below > _MOST_IN_FLOOR * total)


def ceilings(samples: Sequence[Outputs], names: Sequence[str]) -> Doubles:
    """The most presence that these readings can show of each appliance, however sure the network is.

    It learnt from whole days, and from homes that seldom keep a kilowatt on, so it takes a large floor for a heat pump.
    """
    is_short = 24 * days_read(samples) < LEAST_HOURS
    return np.where(_is_in_the_floor(samples), 0.0, _FAINT * np.isin(names, _BRIEF) if is_short else 1.0)


def profile(samples: Sequence[Outputs], number: int, presence: float, is_owned: bool) -> Profile:
    """One appliance's `presence`, with the watts and length of its usual pulse."""
    weights: Floats = np.concatenate([one.weights[number] * one.watts[number] for one in samples])
    if not weights.any():
        return Profile(0.0, is_owned=is_owned)
    levels = np.concatenate([one.levels[number] for one in samples])[weights > 0]
    watts = max(float(np.quantile(levels, 0.5, weights=weights[weights > 0], method="inverted_cdf")), 1)
    pulses = find_runs(weights >= min(watts, weights.max()) / 2)
    return Profile(presence, presence, watts, 60 * float(np.median(pulses[:, 1] - pulses[:, 0])), is_owned=is_owned)
