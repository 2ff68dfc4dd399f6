"""Features for the second pass of trees: what the first pass made of every appliance, around each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from wattsieve.core.arrays import Int32s
from wattsieve.features.mains import Mains
from wattsieve.features.registry import Columns, Feature, Registry
from wattsieve.signal import windows
from wattsieve.signal.sparse import Events, Lazy, Means, combined, distances, local

_LONGEST_S = 5400
# No feature here may look further from its row.
REACH_S = _LONGEST_S + 600


@dataclass(frozen=True)
class FirstEstimate:
    """The first pass's output for one appliance, at each row. Probabilities are in thousandths.

    `probability` is the trees' that it is on, `rule_probability` a format 1 rulebook's, and `watts` its draw if so.
    `step_probability` is that the mains' step in that row is this appliance's.
    """

    probability: Int32s
    rule_probability: Int32s
    watts: Int32s
    step_probability: Int32s

    @cached_property
    def expected_watts(self) -> Int32s:
        """The watts, weighted by the probability."""
        return self.probability * self.watts // 1000


class Evidence:
    """One appliance's `first` estimate, the `mains`, and the excess that all first estimates leave `unexplained`.

    `probability`, `expected` and `rules` give means of the first estimate.
    """

    def __init__(self, first: FirstEstimate, mains: Mains, unexplained: Int32s) -> None:
        self.first, self.mains, self.unexplained = first, mains, unexplained
        self.probability, self.expected = Means(first.probability), Means(first.expected_watts)
        self.rules = Means(first.rule_probability)

    @classmethod
    def blank(cls, inputs: Sequence[str]) -> "Evidence":
        """One row of zeros."""
        zero = np.zeros(1, np.int32)
        return cls(FirstEstimate(zero, zero, zero, zero), Mains.blank(inputs), zero)

    def around(self, means: Means, seconds: int) -> Lazy:
        """The mean over a window centred on each row."""
        half = self.mains.rows(seconds / 2)
        return means.over(half, half)


# Every appliance's trees read the SHARED features of all appliances, and the OWN features of that appliance alone.
SHARED, OWN = Registry(Evidence.blank), Registry(Evidence.blank)


@SHARED.register
def _summary(evidence: Evidence) -> Columns:
    yield Feature("expected_watts"), evidence.first.expected_watts
    yield Feature("probability"), evidence.first.probability
    yield Feature("rules_around_300s", retired=True), evidence.around(evidence.rules, 300)
    for seconds in (1800, _LONGEST_S):
        yield Feature(f"probability_around_{seconds}s"), evidence.around(evidence.probability, seconds)


@OWN.register
def _nearby(evidence: Evidence) -> Columns:
    first, rows = evidence.first, evidence.mains.rows
    yield Feature("watts_if_on"), first.watts
    yield Feature("rules", retired=True), first.rule_probability
    yield Feature("expected_last_row"), lambda at: first.expected_watts.take(at - 1, mode="clip")
    yield Feature("expected_next_row"), lambda at: first.expected_watts.take(at + 1, mode="clip")
    for seconds in (1800, _LONGEST_S):
        yield Feature(f"rules_around_{seconds}s", retired=True), evidence.around(evidence.rules, seconds)
    for name, means, spans in (
        ("probability", evidence.probability, (120, 600, 1800, _LONGEST_S)),
        ("expected", evidence.expected, (900, 2700, _LONGEST_S)),
    ):
        for seconds in spans:
            yield Feature(f"{name}_last_{seconds}s"), means.over(rows(seconds), 0)
            yield Feature(f"{name}_next_{seconds}s"), means.over(0, rows(seconds))


@OWN.register
def _place_in_run(evidence: Evidence) -> Columns:
    first, mains = evidence.first, evidence.mains
    smooth = windows.mean(first.probability, mains.rows(60), mains.rows(60))
    states = {"off": smooth < 400, "on": smooth > 800, "heating": (first.probability > 500) & (first.watts > 1000)}
    for state, flags in states.items():
        since, until = distances(flags, mains.rows(_LONGEST_S), mains.period_s)
        for name, seconds in (("since", since), ("until", until), ("between", combined(np.add, since, until))):
            yield Feature(f"{name}_{state}"), seconds
    # Nothing switches between two steps of the mains, so the rows there can be averaged.
    for least in (1, 300):
        steps = mains.rows_of_steps(least)
        for name, means in (("probability", evidence.probability), ("expected", evidence.expected)):
            yield Feature(f"{name}_between_steps_{least}w"), means.between(steps, mains.rows(1800))


@OWN.register
def _room_in_the_mains(evidence: Evidence) -> Columns:
    """The room is the excess that the other appliances leave to this one."""
    unexplained, means = evidence.unexplained, Means(evidence.unexplained)
    room = unexplained + evidence.first.expected_watts
    yield Feature("room"), room
    yield Feature("unexplained"), unexplained
    for seconds in (200, 1500, 4500):
        rows = evidence.mains.rows(seconds)
        rest = local(partial(windows.opening, width=rows + 1), room, rows)
        yield Feature(f"room_pulse_under_{seconds}s"), combined(np.subtract, room, rest)
    for seconds in (60, 600):
        rows = evidence.mains.rows(seconds)
        yield Feature(f"unexplained_detail_{seconds}s"), combined(np.subtract, unexplained, means.over(rows, rows))
        yield Feature(f"least_room_{seconds}s"), local(partial(windows.lowest, before=rows, after=rows), room, rows)


@OWN.register
def _own_steps(evidence: Evidence) -> Columns:
    """The appliance's own rises and falls. Between a rise and a fall it is on, whatever else the mains does."""
    mains, step_probability = evidence.mains, evidence.first.step_probability
    steps = mains.step_events.where(step_probability[mains.step_events.rows] > 0)
    likelihoods, sizes = Events(steps.rows, step_probability[steps.rows]), Events(steps.rows, np.abs(steps.values))
    is_rise, limit = steps.values > 0, mains.rows(_LONGEST_S)
    for kind, is_kind in (("rise", is_rise), ("fall", ~is_rise)):
        likely = sizes.where(is_kind & (likelihoods.values > 400))
        for side, later in (("last", False), ("next", True)):
            yield Feature(f"own_{kind}_{side}_distance"), likely.distance(limit, later, mains.period_s)
            yield Feature(f"own_{kind}_{side}_size"), likely.nearest(limit, later)
    rises, falls = likelihoods.where(is_rise), likelihoods.where(~is_rise)
    for seconds in (600, 1800, 4500):
        rows = mains.rows(seconds)
        for order, before, after in (("rise_then_fall", rises, falls), ("fall_then_rise", falls, rises)):
            both = combined(np.minimum, before.highest(rows, later=False), after.highest(rows, later=True))
            yield Feature(f"{order}_{seconds}s"), both
    own = Events(steps.rows, likelihoods.values * steps.values // 1000)
    own_falls = Events(own.rows, -own.values)
    yield Feature("own_step"), own.nearest(1, later=False)
    for seconds in (300, 1500, 4500):
        risen, to_fall = own.level(mains.rows(seconds), later=False), own_falls.level(mains.rows(seconds), later=True)
        for name, level in (("risen", risen), ("to_fall", to_fall), ("level", combined(np.minimum, risen, to_fall))):
            yield Feature(f"own_{name}_{seconds}s"), level
