"""One appliance's rules that a person can check. They describe what the trees say, and take no part in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wattsieve.core.arrays import Bools, Doubles
from wattsieve.core.recording import Recording
from wattsieve.engines.explaining import Condition, Firing, amount_words
from wattsieve.features.context import CONTEXT, context_table
from wattsieve.features.mains import Mains
from wattsieve.features.packing import unpack
from wattsieve.features.registry import Feature
from wattsieve.fuzzy.sparse import ABOVE, BELOW, SparseRules
from wattsieve.signal.levels import LONGEST_PULSE_S


@dataclass(frozen=True)
class RuleSet:
    """`rules` over the context `features` with these ids, for a meter with these `inputs`.

    They say where the split gives the appliance `on_watts` or more.
    """

    inputs: list[str]
    features: list[str]
    rules: SparseRules
    on_watts: int

    def __post_init__(self) -> None:
        is_known = set(self.features) <= CONTEXT.features(self.inputs).keys() and len(set(self.features)) == len(
            self.features
        )
        if not is_known or not np.isin(self.rules.inputs, range(len(self.features))).all():
            raise ValueError("its rules read features that do not exist")

    @cached_property
    def _features(self) -> list[Feature]:
        known = CONTEXT.features(self.inputs)
        return [known[name] for name in self.features]

    def conditions(self, rule: int) -> list[tuple[int, Feature, str]]:
        """Each condition that a rule uses: its place in the rule, its feature, and its words."""
        rules, (lows, highs), found = self.rules, self.rules.bounds, []
        for place in np.flatnonzero(rules.sides[rule]).tolist():
            at, feature = (rule, place), self._features[rules.inputs[rule, place]]
            if rules.sides[at] == BELOW:
                held = f"at least {amount_words(feature.unit, lows[at])}"
            elif rules.sides[at] == ABOVE:
                held = f"at most {amount_words(feature.unit, highs[at])}"
            else:
                held = amount_words(feature.unit, *dict.fromkeys([lows[at], highs[at]]))
            shape = amount_words(feature.unit, rules.centres[at], rules.widths[at], joiner=" ± ")
            found.append((place, feature, f"{feature.words.format(held)} ({shape})"))
        return found

    def sentences(self, name: str) -> list[str]:
        """The whole of each rule, and then what holds where none fires."""
        parts = [" AND ".join(words for *_, words in self.conditions(rule)) for rule in range(len(self.rules))]
        rules = [f"IF {part or 'there is a reading'} THEN {name} is on (rule {n})" for n, part in enumerate(parts, 1)]
        return [*rules, f"OTHERWISE {name} is off, which is under {self.on_watts} W"]

    def says_on(self, table: Doubles) -> Bools:
        """For each row of its features."""
        return np.asarray(self.rules.fired(table).any(axis=0))

    def firing(self, values: Doubles) -> Firing:
        """For one row of its features: the strongest rule that fires, or else the one that comes nearest."""
        if not len(self.rules):
            return Firing(False, 0, 0.0, [])
        memberships, (lows, highs) = self.rules.memberships(values[:, None])[..., 0], self.rules.bounds
        read = values[self.rules.inputs]
        holds = (read >= lows) & (read <= highs)
        rule = int(np.lexsort([-memberships.min(axis=1), -holds.sum(axis=1)])[0])
        conditions = []
        for place, feature, words in self.conditions(rule):
            low, high = (float(one[rule, place]) if np.isfinite(one[rule, place]) else None for one in (lows, highs))
            value = float(read[rule, place])
            found = value, _value_words(feature, value), float(memberships[rule, place]), bool(holds[rule, place])
            conditions.append(Condition(feature.id, words, low, high, feature.unit, *found))
        return Firing(bool(holds[rule].all()), rule + 1, float(memberships[rule].min()), conditions)

    def fire(self, block: Recording, row: int) -> Firing:
        """`firing` in one row of a block."""
        return self.firing(rule_tables([self], block)[0][:, row])


def rule_tables(sets: Sequence[RuleSet], block: Recording) -> list[Doubles]:
    """Each set's features × rows. They are all for one meter."""
    ids = list(dict.fromkeys(name for one in sets for name in one.features))
    table = context_table(Mains(block, sets[0].inputs), ids)
    return [unpack(table[[ids.index(name) for name in one.features]]) for one in sets]


def _value_words(feature: Feature, value: float) -> str:
    # The search for a step or a heating stops at this distance.
    is_capped = feature.id.endswith("_distance") and value >= LONGEST_PULSE_S
    is_absent = feature.least > 0 and value == 0
    return amount_words(feature.unit, value) + " or more" * is_capped + " (there was none)" * is_absent
