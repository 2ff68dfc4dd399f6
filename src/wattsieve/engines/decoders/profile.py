"""Adapting to a home from its mains alone: whether each appliance is there, and the pulse that it makes."""

from collections.abc import Sequence

import numpy as np

from wattsieve.appliances.pulse_prior import PulsePrior
from wattsieve.core.arrays import Doubles
from wattsieve.core.recording import DAY_S
from wattsieve.engines.decoders.probabilities import Probabilities
from wattsieve.engines.interface import Profile
from wattsieve.signal import windows

_MOST_PULSES = 600
# Two appliances whose probabilities are this close have an equal claim to a pulse.
_TIE = 0.05
# A cold wash has no heater's pulse. Its sign is the highest mean probability over `_WASH_S` in each four hours.
# At the first of these probabilities the machine counts as absent, and at the second as certain.
_WASH_S, _PART_OF_A_DAY_S, _COLD_WASH_PROBABILITIES = 2400, 14_400, (0.83, 0.91)


def _candidates(prior: PulsePrior, appliance: int, sample: Probabilities) -> Doubles:
    """The watts, seconds and mean probability of each pulse that could be the appliance's own."""
    pulses = sample.pulses(prior.is_compressor)
    share = pulses.means(sample.watts[appliance]) / pulses.watts
    could_be = (pulses.seconds >= max(prior.shortest_s, 2 * pulses.period_s)) & (share > 0.6) & (share < 1.65)
    means = np.array([pulses.means(probability) / 1000 for probability in sample.on_where_read])
    if not prior.is_compressor:
        # A heater that another appliance has a better claim to is no evidence of this one.
        is_rival = np.array([pulses.means(watts) > 0.6 * pulses.watts for watts in sample.watts])
        could_be &= means[appliance] >= (means * is_rival).max(axis=0) - _TIE
    return np.array([pulses.watts, pulses.seconds, means[appliance]])[:, could_be]


def _presence_without_heating(appliance: int, samples: Sequence[Probabilities], count: int) -> float:
    best = []
    for sample in samples:
        means = windows.mean(sample.on_where_read[appliance], sample.mains.rows(_WASH_S), 0)
        starts = np.arange(0, len(means), _PART_OF_A_DAY_S // sample.mains.period_s)
        best += np.maximum.reduceat(means, starts).tolist()
    return float(np.interp(np.mean(sorted(best)[-count:]) / 1000, _COLD_WASH_PROBABILITIES, (0, 1)))


def learn_profile(prior: PulsePrior, appliance: int, samples: Sequence[Probabilities]) -> Profile:
    """The profile of the appliance with this number: the densest cluster of its likely pulses, by watts and length."""
    days = sum(int(one.mains.has_reading.sum()) * one.mains.period_s for one in samples) / DAY_S
    count = max(round(days * prior.pulses_a_day), 1)
    found = np.hstack([_candidates(prior, appliance, sample) for sample in samples])
    watts, seconds, probabilities = found[:, np.argsort(-found[2], kind="stable")[:_MOST_PULSES]]
    cold = _presence_without_heating(appliance, samples, count) if prior.may_run_cold else 0.0
    if not len(probabilities):
        return Profile(presence=cold)
    places = np.log([watts, seconds]) / np.array([[prior.watts_spread], [prior.seconds_spread]])
    nearness = np.exp(-0.5 * np.square(places[:, :, None] - places[:, None]).sum(axis=0))
    # Cubed, so that a few sure pulses outweigh many doubtful ones.
    votes = nearness * probabilities**3
    best = int(votes.sum(axis=1).argmax())
    weights = votes[best] + 1e-12
    alike = probabilities[nearness[best] > 0.1][:count]
    sureness = float(alike.sum()) / max(len(alike), count * 0.6)
    usual_watts, usual_seconds = np.exp(np.average(np.log([watts, seconds]), axis=1, weights=weights)).tolist()
    presence = max(float(np.interp(sureness, (prior.absent_below, prior.present_above), (0, 1))), cold)
    return Profile(presence, float(weights.sum() / (weights.sum() + 1)), usual_watts, usual_seconds)
