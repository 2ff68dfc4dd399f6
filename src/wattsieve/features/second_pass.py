"""Features for the second pass of trees: what the first pass made of every appliance, around each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wattsieve.core.arrays import Int32s
from wattsieve.features.mains import Mains
from wattsieve.features.registry import Columns, Feature, Registry
from wattsieve.signal import windows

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


@dataclass(frozen=True)
class Evidence:
    """One appliance's `first` estimate, the `mains`, and the excess that all first estimates leave `unexplained`."""

    first: FirstEstimate
    mains: Mains
    unexplained: Int32s

    @classmethod
    def blank(cls, inputs: Sequence[str]) -> "Evidence":
        """One row of zeros."""
        zero = np.zeros(1, np.int32)
        return cls(FirstEstimate(zero, zero, zero, zero), Mains.blank(inputs), zero)

    def around(self, values: Int32s, seconds: int) -> Int32s:
        """The mean of `values` over a window centred on each row."""
        half = self.mains.rows(seconds / 2)
        return windows.mean(values, half, half)


# Every appliance's trees read the SHARED features of all appliances, and the OWN features of that appliance alone.
SHARED, OWN = Registry(Evidence.blank), Registry(Evidence.blank)


@SHARED.register
def _summary(evidence: Evidence) -> Columns:
    first = evidence.first
    yield Feature("expected_watts"), first.expected_watts
    yield Feature("probability"), first.probability
    yield Feature("rules_around_300s", retired=True), evidence.around(first.rule_probability, 300)
    for seconds in (1800, _LONGEST_S):
        yield Feature(f"probability_around_{seconds}s"), evidence.around(first.probability, seconds)


@OWN.register
def _nearby(evidence: Evidence) -> Columns:
    first, rows = evidence.first, evidence.mains.rows
    yield Feature("watts_if_on"), first.watts
    yield Feature("rules", retired=True), first.rule_probability
    yield Feature("expected_last_row"), windows.shifted(first.expected_watts, -1)
    yield Feature("expected_next_row"), windows.shifted(first.expected_watts, 1)
    for seconds in (1800, _LONGEST_S):
        yield Feature(f"rules_around_{seconds}s", retired=True), evidence.around(first.rule_probability, seconds)
    for name, values, spans in (
        ("probability", first.probability, (120, 600, 1800, _LONGEST_S)),
        ("expected", first.expected_watts, (900, 2700, _LONGEST_S)),
    ):
        for seconds in spans:
            yield Feature(f"{name}_last_{seconds}s"), windows.mean(values, rows(seconds), 0)
            yield Feature(f"{name}_next_{seconds}s"), windows.mean(values, 0, rows(seconds))


@OWN.register
def _place_in_run(evidence: Evidence) -> Columns:
    first, mains = evidence.first, evidence.mains
    limit, smooth = mains.rows(_LONGEST_S), evidence.around(first.probability, 120)
    states = {"off": smooth < 400, "on": smooth > 800, "heating": (first.probability > 500) & (first.watts > 1000)}
    for state, flags in states.items():
        since, until = windows.rows_since(flags, limit), windows.rows_until(flags, limit)
        for name, rows in (("since", since), ("until", until), ("between", since + until)):
            yield Feature(f"{name}_{state}"), mains.seconds(rows)
    # Nothing switches between two steps of the mains, so the rows there can be averaged.
    for least in (1, 300):
        for name, values in (("probability", first.probability), ("expected", first.expected_watts)):
            mean = windows.mean_between(values, np.abs(mains.steps.sizes) >= least, mains.rows(1800))
            yield Feature(f"{name}_between_steps_{least}w"), mean


@OWN.register
def _room_in_the_mains(evidence: Evidence) -> Columns:
    """The room is the excess that the other appliances leave to this one."""
    unexplained, rows = evidence.unexplained, evidence.mains.rows
    room = unexplained + evidence.first.expected_watts
    yield Feature("room"), room
    yield Feature("unexplained"), unexplained
    for seconds in (200, 1500, 4500):
        yield Feature(f"room_pulse_under_{seconds}s"), room - windows.opening(room, rows(seconds) + 1)
    for seconds in (60, 600):
        yield Feature(f"unexplained_detail_{seconds}s"), unexplained - evidence.around(unexplained, 2 * seconds)
        yield Feature(f"least_room_{seconds}s"), windows.lowest(room, rows(seconds), rows(seconds))


@OWN.register
def _own_steps(evidence: Evidence) -> Columns:
    """The appliance's own rises and falls. Between a rise and a fall it is on, whatever else the mains does."""
    mains, probability, steps = evidence.mains, evidence.first.step_probability, evidence.mains.steps.sizes
    rises, falls = probability * (steps > 0), probability * (steps < 0)
    for kind, likelihood in (("rise", rises), ("fall", falls)):
        for side, later in (("last", False), ("next", True)):
            distance, size = windows.nearest(likelihood > 400, steps, mains.rows(_LONGEST_S), later)
            yield Feature(f"own_{kind}_{side}_distance"), mains.seconds(distance)
            yield Feature(f"own_{kind}_{side}_size"), np.abs(size)
    for seconds in (600, 1800, 4500):
        rows = mains.rows(seconds)
        for order, before, after in (("rise_then_fall", rises, falls), ("fall_then_rise", falls, rises)):
            both = np.minimum(windows.highest(before, rows, 0), windows.highest(after, 0, rows))
            yield Feature(f"{order}_{seconds}s"), both
    own = probability * steps // 1000
    yield Feature("own_step"), own
    for seconds in (300, 1500, 4500):
        rows = mains.rows(seconds)
        risen, to_fall = windows.level_since(own, rows), windows.level_since(-own[::-1], rows)[::-1]
        for name, level in (("risen", risen), ("to_fall", to_fall), ("level", np.minimum(risen, to_fall))):
            yield Feature(f"own_{name}_{seconds}s"), level
