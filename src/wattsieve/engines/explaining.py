"""What an engine can say of why it called an appliance on or off."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.core.recording import Recording
from wattsieve.features.packing import unpacked
from wattsieve.features.registry import Feature
from wattsieve.fuzzy.rules import RuleBase

if TYPE_CHECKING:
    from wattsieve.engines.context.rule_set import RuleSet


@dataclass(frozen=True)
class Condition:
    """One condition of a rule in `words`, and the `value` that its `feature` had, which is in `unit`.

    It `holds` from `low` to `high`, where None is an open side. `membership` is its fuzzy degree, from 0 to 1.
    """

    feature: str
    words: str
    low: float | None
    high: float | None
    unit: str
    value: float
    value_words: str
    membership: float
    holds: bool


@dataclass(frozen=True)
class Firing:
    """Whether the rules alone say on in one row, and their strongest `rule` there, from 1, with all its conditions."""

    says_on: bool
    rule: int
    strength: float
    conditions: Sequence[Condition]


@dataclass(frozen=True)
class Explainer:
    """How one appliance is estimated, in `words`. If it has fuzzy rules, `fire` runs them on one row of a block.

    `rule_set` holds them if they are short enough to check by hand.
    """

    words: str
    fire: Callable[[Recording, int], Firing] | None = None
    rule_set: "RuleSet | None" = None


def outcome_of(is_on: bool, firing: Firing | None) -> str:
    """How the rules' answer in a row compares with the engine's."""
    if firing is None:
        return "no_rules"
    if firing.says_on:
        return "rule_fired" if is_on else "trees_say_off"
    return "trees_say_on" if is_on else "both_say_off"


def amount_words(unit: str, *values: float, joiner: str = " to ") -> str:
    """Values in one unit, with no rounding: minutes only where they are exact to a tenth."""
    if unit == "s" and max(map(abs, values)) >= 120 and not any(value % 6 for value in values):
        unit, values = "min", tuple(value / 60 for value in values)
    elif unit == "‰":
        unit, values = "%", tuple(value / 10 for value in values)
    return joiner.join(f"{value + 0.0:.10g}" for value in values) + ("%" if unit == "%" else f" {unit}")


def blended_firing(base: RuleBase, features: Sequence[Feature], inputs: Floats, says_on: bool) -> Firing:
    """For rules that all blend, as the papers' do. `strength` is then the strongest one's share of the blend.

    `inputs` are one row's: plain watts if there is one, and otherwise the signed roots of packed features.
    """

    def in_units(value: float) -> float:
        return round(value if len(features) == 1 else unpacked(value * abs(value)))

    shares, conditions = base.strengths(inputs[:, None])[:, 0], []
    rule = int(shares.argmax())
    for feature, *numbers in zip(features, inputs, base.centres[rule], base.widths[rule], strict=True):
        given, centre, width = map(float, numbers)
        low, high, value, unit = in_units(centre - width), in_units(centre + width), in_units(given), feature.unit
        words, degree = feature.words.format(amount_words(unit, low, high)), np.exp(-(((given - centre) / width) ** 2))
        found = value, amount_words(unit, value), float(degree), low <= value <= high
        conditions.append(Condition(feature.id, words, low, high, unit, *found))
    return Firing(says_on, rule + 1, float(shares[rule]), conditions)
