"""What one home's mains says about each appliance: whether it is there, and the pulse that it makes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.engines.interface import State
from wattsieve.engines.shipped.readout import Pulses, Readout
from wattsieve.engines.shipped.rhythm import Rhythm
from wattsieve.signal import windows

_MOST_PULSES = 600
_CLOSE_CHANCES = 0.05
# For a cold wash: the mean chance over a wash's length, at best in each part of the day, from absent to certain.
_WASH_S, _PART_OF_A_DAY_S, _DOUBT_WITHOUT_HEATING = 2400, 14_400, (0.83, 0.91)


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
    may_run_cold: bool = False

    def pulses(self, readout: Readout) -> Pulses:
        return readout.small if self.is_small else readout.large


KINDS = {
    "fridge": Kind(True, 300, 0.14, 0.45, 0, 8, (0.55, 0.75), 1.2, 0.0),
    "kettle": Kind(False, 40, 0.05, 1.0, 0, 0.8, (0.62, 0.88), 0.7, 0.7),
    "microwave": Kind(False, 20, 0.1, 1.8, 0, 0.5, (0.45, 0.65), 2.0, 0.5),
    "dishwasher": Kind(False, 240, 0.05, 0.7, 2400, 0.3, (0.52, 0.8), 0.1, 1.5),
    "washing_machine": Kind(False, 120, 0.08, 1.0, 2400, 0.25, (0.3, 0.52), 0.0, 0.0, may_run_cold=True),
}


@dataclass(frozen=True)
class Profile:
    """`presence` runs from 0, for absent, to 1. `trust`, also 0 to 1, is in the usual pulse's `watts` and `seconds`."""

    presence: float = 1.0
    trust: float = 0.0
    watts: float = 1.0
    seconds: float = 1.0
    rhythm: Rhythm | None = None
    is_owned: bool = False

    @property
    def belief(self) -> float:
        """The presence that decoding assumes. Owning an appliance makes it worth looking for, but is no evidence."""
        return 1.0 if self.is_owned else self.presence

    def state(self) -> State:
        return vars(self) | {"rhythm": self.rhythm and vars(self.rhythm)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        presence, trust, watts, seconds = (float(state[name]) for name in ("presence", "trust", "watts", "seconds"))
        if not (0 <= presence <= 1 and 0 <= trust <= 1 and 0 < watts < np.inf and 0 < seconds < np.inf):
            raise ValueError("a profile is out of range")
        rhythm = Rhythm.from_state(state["rhythm"]) if state["rhythm"] else None
        return cls(presence, trust, watts, seconds, rhythm, bool(state["is_owned"]))


def _candidates(kind: Kind, number: int, readout: Readout) -> Doubles:
    """The watts, seconds and mean chance of each pulse that could be the appliance's own."""
    pulses = kind.pulses(readout)
    share = pulses.means(readout.watts[number]) / pulses.watts
    could_be = (pulses.seconds >= max(kind.shortest_s, 2 * readout.period_s)) & (share > 0.6) & (share < 1.65)
    chances = np.array([pulses.means(chance) / 1000 for chance in readout.chances])
    if not kind.is_small:
        # A heater that another appliance has a better claim to is no evidence of this one.
        is_rival = np.array([pulses.means(watts) > 0.6 * pulses.watts for watts in readout.watts])
        could_be &= chances[number] >= (chances * is_rival).max(axis=0) - _CLOSE_CHANCES
    return np.array([pulses.watts, pulses.seconds, chances[number]])[:, could_be]


def _presence_without_heating(number: int, readouts: Sequence[Readout], count: int) -> float:
    best = []
    for readout in readouts:
        means = windows.mean(readout.chances[number], windows.rows_in(_WASH_S, readout.period_s), 0)
        best += np.maximum.reduceat(means, np.arange(0, len(means), _PART_OF_A_DAY_S // readout.period_s)).tolist()
    return float(np.interp(np.mean(sorted(best)[-count:]) / 1000, _DOUBT_WITHOUT_HEATING, (0, 1)))


def learn_profile(kind: Kind, number: int, readouts: Sequence[Readout], days: float) -> Profile:
    """The profile of the appliance in row `number` of `readouts`, which hold `days` of readings in all."""
    found = np.hstack([_candidates(kind, number, readout) for readout in readouts])
    watts, seconds, chances = found[:, np.argsort(-found[2], kind="stable")[:_MOST_PULSES]]
    count = max(round(days * kind.pulses_a_day), 1)
    cold = _presence_without_heating(number, readouts, count) if kind.may_run_cold else 0.0
    if not len(chances):
        return Profile(presence=cold)
    places = np.log([watts, seconds]) / np.array([[kind.watts_spread], [kind.seconds_spread]])
    nearness = np.exp(-0.5 * np.square(places[:, :, None] - places[:, None]).sum(axis=0))
    # Cubed, so that a few sure pulses outweigh many doubtful ones.
    votes = nearness * chances**3
    best = int(votes.sum(axis=1).argmax())
    weights = votes[best] + 1e-12
    alike = chances[nearness[best] > 0.1][:count]
    sureness = float(alike.sum()) / max(len(alike), count * 0.6)
    usual_watts, usual_seconds = np.exp(np.average(np.log([watts, seconds]), axis=1, weights=weights)).tolist()
    return Profile(
        presence=max(float(np.interp(sureness, kind.doubt, (0, 1))), cold),
        trust=float(weights.sum() / (weights.sum() + 1)),
        watts=usual_watts,
        seconds=usual_seconds,
        rhythm=Rhythm.learn(number, readouts, usual_watts) if kind.is_small else None,
    )
