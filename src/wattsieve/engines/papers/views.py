"""What the papers' engines look at: the watts alone, as published, or some of the context features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.core.arrays import Bools, Floats, Ints
from wattsieve.core.recording import Recording
from wattsieve.engines.context.rulebook import rule_inputs
from wattsieve.engines.interface import State
from wattsieve.features.context import FEATURES, LOOK_AHEAD_S, LOOK_BACK_S, context_features, in_words
from wattsieve.fuzzy.rules import RuleBase

_NAMES = ("mains", *(feature.name for feature in FEATURES))
_BLOCK_ROWS = 65_536
_CONDITIONS_SHOWN = 3


def candidates(block: Recording, context: bool) -> Floats:
    """Everything that a view can choose from, as candidates × rows: the watts, then any context features."""
    watts = np.nan_to_num(block.consumption, posinf=0)[None]
    return np.vstack([watts, context_features(block)]) if context else watts


def candidates_at(homes: Sequence[Recording], rows: Ints, context: bool) -> Floats:
    """`candidates` at some rising rows of the homes laid end to end. Works by blocks, so long homes cost no memory."""
    parts, offset = [], 0
    for home in homes:
        back, ahead = LOOK_BACK_S // home.period_s + 1, LOOK_AHEAD_S // home.period_s + 1
        for first in range(0, len(home), _BLOCK_ROWS):
            end = min(first + _BLOCK_ROWS, len(home))
            wanted = rows[slice(*rows.searchsorted([offset + first, offset + end]))] - offset
            parts.append(candidates(home.rows(first - back, end + ahead), context)[:, wanted - max(first - back, 0)])
        offset += len(home)
    return np.hstack(parts)


@dataclass(frozen=True)
class View:
    """The `candidates` that a rule base reads."""

    columns: tuple[int, ...] = (0,)

    @classmethod
    def chosen(cls, table: Floats, labels: Ints | Bools, count: int, seed: int) -> Self:
        """The `count` candidates that random trees find most use for in telling `labels` apart."""
        from sklearn.ensemble import ExtraTreesClassifier

        if len(table) == 1:
            return cls()
        trees = ExtraTreesClassifier(20, max_features=0.2, random_state=seed).fit(table.T, labels)
        return cls(tuple(np.argsort(-trees.feature_importances_, kind="stable")[:count].tolist()))

    def inputs(self, table: Floats) -> Floats:
        """Plain watts, or the features on the default engine's scale."""
        values = table[list(self.columns)]
        return values if len(values) == 1 else rule_inputs(values)

    def conditions(self, rules: RuleBase, inputs: Floats, strengths: Floats, others: Floats) -> list[str]:
        """Each rule's IF part, given its `strengths` on `inputs`.

        Of several inputs it names those that exclude the most rows of `others`, at their mean where it fires.
        """
        if len(inputs) == 1:
            return [
                f"the mains is about {centre:.0f} W (give or take {in_words(width, 'W')})"
                for centre, width in zip(rules.centres[:, 0], rules.widths[:, 0], strict=True)
            ]
        texts = []
        for centre, width, strength in zip(rules.centres, rules.widths, strengths, strict=True):
            excluded = np.minimum(np.square((others.T - centre) / width), 4).sum(axis=0)
            typical = (inputs * strength).sum(axis=1) / strength.sum()
            shown = np.argsort(-excluded, kind="stable")[:_CONDITIONS_SHOWN]
            texts.append(" AND ".join(_describe(self.columns[i], typical[i] * abs(typical[i])) for i in shown))
        return texts

    def state(self, rules: RuleBase) -> State:
        return {"reads": [_NAMES[column] for column in self.columns], **rules.state()}

    @classmethod
    def from_state(cls, state: State, context: bool) -> tuple[Self, RuleBase]:
        rules, names = RuleBase.from_state(state), _NAMES if context else _NAMES[:1]
        if len(state["reads"]) != rules.centres.shape[1] or not set(state["reads"]) <= set(names):
            raise ValueError("its rules read features that do not exist")
        return cls(tuple(names.index(name) for name in state["reads"])), rules


def _describe(column: int, value: float) -> str:
    return FEATURES[column - 1].describe(value) if column else f"the mains is about {in_words(value, 'W')}"
