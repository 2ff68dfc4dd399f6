"""What the papers' engines look at: the watts alone, as published, or some of the context features."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from wattsieve.core.arrays import Bools, Floats, Ints
from wattsieve.core.recording import Recording
from wattsieve.engines.context.rulebook import rule_inputs
from wattsieve.engines.explaining import Firing, blended_firing
from wattsieve.engines.state import State, restore
from wattsieve.features.context import CONTEXT, REACH_S, context_table
from wattsieve.features.mains import Mains
from wattsieve.features.registry import Feature, in_words
from wattsieve.fuzzy.rules import RuleBase

_FEATURES = [Feature("mains", "the mains is {}"), *CONTEXT.features().values()]
_IDS = [feature.id for feature in _FEATURES]
_BLOCK_ROWS = 65_536
_CONDITIONS_SHOWN = 3


def candidates(block: Recording, context: bool) -> Floats:
    """Everything that a view can choose from, as candidates × rows: the watts, then any context features."""
    watts = np.nan_to_num(block.consumption, posinf=0)[None]
    return np.vstack([watts, context_table(Mains(block), _IDS[1:])]) if context else watts


def candidates_at(homes: Sequence[Recording], rows: Ints, context: bool) -> Floats:
    """`candidates` at some rising rows of the homes laid end to end. Works by blocks, so long homes cost no memory."""
    parts, offset = [], 0
    for home in homes:
        reach = REACH_S // home.period_s + 1
        for first in range(0, len(home), _BLOCK_ROWS):
            end = min(first + _BLOCK_ROWS, len(home))
            wanted = rows[slice(*rows.searchsorted([offset + first, offset + end]))] - offset
            parts.append(candidates(home.rows(first - reach, end + reach), context)[:, wanted - max(first - reach, 0)])
        offset += len(home)
    return np.hstack(parts)


@dataclass(frozen=True)
class View:
    """A choice of features: the places in `candidates` of those that a rule base reads."""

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
            texts.append(" AND ".join(_FEATURES[self.columns[i]].describe(typical[i] * abs(typical[i])) for i in shown))
        return texts

    def firing(self, rules: RuleBase, table: Floats, row: int, says_on: bool) -> Firing:
        """The strongest of `rules` in one row of `candidates`."""
        features = [_FEATURES[column] for column in self.columns]
        return blended_firing(rules, features, self.inputs(table)[:, row], says_on)

    def state(self, rules: RuleBase) -> State:
        """For the model file: the rules, and the ids of the features that they read."""
        return {"reads": [_IDS[column] for column in self.columns], **asdict(rules)}

    @classmethod
    def from_state(cls, state: State, context: bool) -> tuple[Self, RuleBase]:
        """The inverse of `state`."""
        rules, names = restore(RuleBase, state), _IDS if context else _IDS[:1]
        if len(state["reads"]) != rules.centres.shape[1] or not set(state["reads"]) <= set(names):
            raise ValueError("its rules read features that do not exist")
        return cls(tuple(names.index(name) for name in state["reads"])), rules
