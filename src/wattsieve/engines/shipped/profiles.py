"""What one home's mains says about each appliance: whether it is there, and the pulse that it makes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wattsieve.engines.shipped.readout import Pulses, Readout
from wattsieve.runtime.arrays import Doubles

_MOST_PULSES = 600


@dataclass(frozen=True)
class Kind:
    """How an appliance shows in the mains. The figures were chosen on homes left out of training.

    Its pulse is a compressor's if `is_small`, or else a heater's, lasts `shortest_s` or more, and varies by the two
    spreads, which are of logarithms. `cycle_s` is how far the rest of a run reaches from that pulse. A home that uses
    it has `pulses_a_day` or more; over the range `doubt`, their mean chance goes from absent to certain. A row gains
    `reward` in log odds where it fits the home's pulse, and loses `penalty` where it does not.
    """

    is_small: bool
    shortest_s: int
    watts_spread: float
    seconds_spread: float
    cycle_s: int
    pulses_a_day: float
    doubt: tuple[float, float]
    reward: float
    penalty: float

    def pulses(self, readout: Readout) -> Pulses:
        return readout.small if self.is_small else readout.large


KINDS = {
    "fridge": Kind(True, 300, 0.14, 0.45, 0, 8, (0.55, 0.75), 1.0, 0.5),
    "kettle": Kind(False, 40, 0.05, 1.0, 0, 0.8, (0.7, 0.88), 1.5, 1.5),
    "microwave": Kind(False, 20, 0.08, 1.5, 0, 0.5, (0.35, 0.55), 1.5, 1.0),
    "dishwasher": Kind(False, 240, 0.05, 0.7, 2400, 0.4, (0.7, 0.92), 1.0, 1.5),
    "washing_machine": Kind(False, 120, 0.08, 1.0, 2400, 0.25, (0.3, 0.6), 0.5, 0.5),
}


@dataclass(frozen=True)
class Profile:
    """`presence` runs from 0, for absent, to 1. `trust`, also 0 to 1, is in the usual pulse's `watts` and `seconds`."""

    presence: float = 1.0
    trust: float = 0.0
    watts: float = 1.0
    seconds: float = 1.0


def _candidates(kind: Kind, number: int, readout: Readout) -> Doubles:
    """The watts, seconds and mean chance of each pulse that could be the appliance's own."""
    pulses = kind.pulses(readout)
    share = pulses.means(readout.watts[number]) / pulses.watts
    could_be = (pulses.seconds >= max(kind.shortest_s, 2 * readout.period_s)) & (share > 0.6) & (share < 1.65)
    return np.array([pulses.watts, pulses.seconds, pulses.means(readout.chances[number]) / 1000])[:, could_be]


def learn_profile(kind: Kind, number: int, readouts: Sequence[Readout], days: float) -> Profile:
    """The profile of the appliance in row `number` of `readouts`, which hold `days` of readings in all."""
    found = np.hstack([_candidates(kind, number, readout) for readout in readouts])
    watts, seconds, chances = found[:, np.argsort(-found[2], kind="stable")[:_MOST_PULSES]]
    if not len(chances):
        return Profile(presence=0.0)
    places = np.log([watts, seconds]) / np.array([[kind.watts_spread], [kind.seconds_spread]])
    nearness = np.exp(-0.5 * np.square(places[:, :, None] - places[:, None]).sum(axis=0))
    # Cubed, so that a few sure pulses outweigh many doubtful ones.
    votes = nearness * chances**3
    best = int(votes.sum(axis=1).argmax())
    weights = votes[best] + 1e-12
    alike = chances[nearness[best] > 0.1][: (count := max(round(days * kind.pulses_a_day), 1))]
    sureness = float(alike.sum()) / max(len(alike), count * 0.6)
    return Profile(
        presence=float(np.interp(sureness, kind.doubt, (0, 1))),
        trust=float(weights.sum() / (weights.sum() + 1)),
        watts=float(np.exp(np.average(np.log(watts), weights=weights))),
        seconds=float(np.exp(np.average(np.log(seconds), weights=weights))),
    )
