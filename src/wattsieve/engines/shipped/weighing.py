"""From the trees' chances and a home's profiles to watts."""

from collections.abc import Sequence

import numpy as np

from wattsieve.engines.context import windows
from wattsieve.engines.context.deciding import settle_contests
from wattsieve.engines.context.evidence import thousandths
from wattsieve.engines.context.windows import LARGEST, Shorts, rows_in
from wattsieve.engines.shipped.profiles import Kind, Profile
from wattsieve.engines.shipped.readout import Readout
from wattsieve.runtime.arrays import Doubles, Floats

_HEATING_WATTS = 500
_ON_THOUSANDTHS = 450
# In log odds, for an appliance whose presence is barely above 0.
_MOST_CAUTION = 2.0
# Tables, because a vectorised log or exp may round a row differently by its place in the block.
_WHOLE_NUMBERS = np.log(np.arange(LARGEST + 1).clip(1))
_LOG_ODDS = np.log(np.arange(5, 1006) / np.arange(1005, 4, -1))
P = dict(pool=0.5, wide=1.5, own=0.0)


def _nearness(values: Doubles, usual: float, spread: float) -> Doubles:
    table = np.exp(-0.5 * ((_WHOLE_NUMBERS - np.log(usual)) / spread) ** 2)
    return np.asarray(table[np.clip(values, 0, LARGEST).astype(np.intp)])


def _reweighed(kind: Kind, profile: Profile, number: int, readout: Readout) -> tuple[Shorts, Shorts]:
    """The chance and the watts, raised in pulses like the home's usual one and lowered elsewhere."""
    chance, watts, pulses = readout.chances[number], readout.watts[number], kind.pulses(readout)
    fits = _nearness(pulses.watts, profile.watts, P["wide"] * kind.watts_spread)
    fits *= _nearness(pulses.seconds, profile.seconds, P["wide"] * kind.seconds_spread)
    fit = pulses.spread(fits, fits, len(chance))
    # One pulse is one load, so its rows vote together.
    pooled = pulses.spread(pulses.means(chance), fits, len(chance))
    odds = _LOG_ODDS[np.maximum(chance, chance + fit * (pooled - chance)).astype(np.intp)]
    if kind.cycle_s:
        reach = rows_in(kind.cycle_s, readout.period_s)
        nearby = windows.highest((fit * pooled).astype(np.int16), reach, reach) / 1000
        fit = np.where(watts > _HEATING_WATTS, np.maximum(fit, nearby * P["own"]), nearby)
    odds += profile.trust * (fit * (kind.reward + kind.penalty) - kind.penalty)
    return thousandths((odds - _MOST_CAUTION * (1 - profile.presence)).astype(np.float32)), watts


def weigh(kinds: Sequence[Kind], profiles: Sequence[Profile], readout: Readout) -> Floats:
    """Watts, as appliances × rows."""
    pairs = [_reweighed(*one, number, readout) for number, one in enumerate(zip(kinds, profiles, strict=True))]
    chance, watts = np.stack(pairs, axis=1)
    is_on = (chance >= _ON_THOUSANDTHS) & np.array([[profile.presence > 0] for profile in profiles])
    return np.where(settle_contests(is_on, chance, watts, readout.excess), watts, np.float32(0))
