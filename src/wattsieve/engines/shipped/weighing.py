"""From the trees' chances and a home's profiles to watts."""

from collections.abc import Sequence

import numpy as np

from wattsieve.core.arrays import Int32s
from wattsieve.engines.context.deciding import HEATING_WATTS, settle_contests, with_doubt
from wattsieve.engines.interface import Estimate
from wattsieve.engines.shipped.profiles import Kind, Profile
from wattsieve.engines.shipped.readout import LOG_ODDS, Readout, nearness
from wattsieve.features.evidence import thousandths
from wattsieve.signal import windows
from wattsieve.signal.windows import rows_in

_ON_THOUSANDTHS = 450
_ROWS_FOR_A_CLEAR_PULSE = 3
# A wash lasts, so a row shares its odds with the phase beside it. The trees are shy of machines that they never met.
_PHASE_S, _LEANING_TO_A_CYCLE = 900, 0.5
# In log odds, for an appliance whose presence is barely above 0.
_MOST_CAUTION = 2.0


def _reweighed(kind: Kind, profile: Profile, number: int, readout: Readout) -> tuple[Int32s, Int32s]:
    """The chance and the watts, raised in pulses like the home's usual one and lowered elsewhere."""
    if profile.rhythm:
        is_on = profile.rhythm.decode(number, readout)
        return is_on * np.int32(1000), np.full(len(is_on), min(profile.rhythm.watts, HEATING_WATTS), np.int32)
    chance, watts, pulses = readout.chances[number], readout.watts[number], kind.pulses(readout)
    fits = nearness(pulses.watts, profile.watts, kind.watts_spread)
    fits *= nearness(pulses.seconds, profile.seconds, kind.seconds_spread)
    fit = pulses.spread(fits, fits, len(chance))
    # One pulse is one load, so its rows vote together.
    pooled = pulses.spread(pulses.means(chance), fits, len(chance))
    odds = LOG_ODDS[np.maximum(chance, chance + fit * (pooled - chance)).astype(np.intp)]
    if kind.cycle_s:
        side = rows_in(_PHASE_S, readout.period_s)
        sustained = LOG_ODDS[np.maximum(windows.mean(chance, side, 0), windows.mean(chance, 0, side))]
        odds = (odds + sustained) / 2 + _LEANING_TO_A_CYCLE
        reach = rows_in(kind.cycle_s, readout.period_s)
        nearby = windows.highest((fit * pooled).astype(np.int32), reach, reach) / 1000
        fit = np.where(watts > HEATING_WATTS, fit, nearby)
    # A run of a row or two never shows its full watts, so it cannot be expected to fit.
    penalty = kind.penalty if kind.cycle_s or profile.seconds > _ROWS_FOR_A_CLEAR_PULSE * readout.period_s else 0
    odds += profile.trust * (fit * (kind.reward + penalty) - penalty)
    return thousandths((odds - _MOST_CAUTION * (1 - profile.belief)).astype(np.float32)), watts


def weigh(kinds: Sequence[Kind], profiles: Sequence[Profile], readout: Readout) -> Estimate:
    """The estimate of every appliance that the trees know."""
    pairs = [_reweighed(*one, number, readout) for number, one in enumerate(zip(kinds, profiles, strict=True))]
    chance, watts = np.stack(pairs, axis=1)
    is_on = (chance >= _ON_THOUSANDTHS) & np.array([[profile.belief > 0] for profile in profiles])
    is_on = settle_contests(is_on, chance, watts, readout.excess, readout.floor, readout.period_s)
    return with_doubt(np.where(is_on, watts, 0).astype(np.float32), is_on, readout.chances, readout.guesses)
