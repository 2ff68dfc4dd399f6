"""The `anfis` engine: an ANFIS per appliance gives its watts, and a fine tree over them all says which are on."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import numpy as np

from wattsieve.appliances.thresholds import learn_threshold, standby_watts
from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.engines.explaining import Explainer, Firing
from wattsieve.engines.interface import Estimate
from wattsieve.engines.papers.anfis_stages import CONTEXT_NODES, NODES, Extractor, extract, fit_extractors, grow_tree
from wattsieve.engines.papers.engine import PaperEngine
from wattsieve.engines.papers.fine_tree import FineTree
from wattsieve.engines.papers.thinning import thin_by_load
from wattsieve.engines.papers.views import View, candidates, candidates_at
from wattsieve.engines.state import State, restore
from wattsieve.features.registry import in_words
from wattsieve.fuzzy.rules import as_floats

_CONTEXT_ROWS = 60_000
_WORDING_ROWS = 5000
_RULES_SHOWN = 8


class AnfisEngine(PaperEngine):
    """The second paper's ANFIS and fine tree.

    `levels_` holds three lines of watts: at rest, from which it is on, and from which its ANFIS alone says so.
    """

    name = "anfis"

    def _learn(self, homes: Sequence[Recording], mains: Floats, watts: Floats, seed: int) -> None:
        rest, thresholds = (as_floats([learn(own) for own in watts]) for learn in (standby_watts, learn_threshold))
        rows = np.flatnonzero(~np.isnan(watts).all(axis=0))
        weights = np.ones(len(rows), np.float32)
        if self.context:
            drawn, weights = thin_by_load(mains[rows], watts[:, rows] >= thresholds[:, None], _CONTEXT_ROWS, seed)
            rows = rows[drawn]
        table, watts = candidates_at(homes, rows, self.context), watts[:, rows]
        is_on, known = watts >= thresholds[:, None], ~np.isnan(watts)
        self.extractors_ = fit_extractors(table, watts, is_on, CONTEXT_NODES if self.context else NODES, seed)

        outputs = extract(self.extractors_, table)
        cuts = as_floats([_matching_cut(*each) for each in zip(outputs, is_on, weights * known, strict=True)])
        self.levels_ = as_floats([rest, thresholds, np.maximum(cuts, rest + (thresholds - rest) / 2)])
        # The tree needs every label in every row, so where one is unknown that appliance's ANFIS stands in.
        labels = np.where(known, is_on, outputs >= self.levels_[2, :, None])
        self.tree_ = grow_tree(self.extractors_, table, labels, seed, weights)
        self.sentences_ = {
            name: _put_in_words(name, extractor, table[:, on], own[on] * weights[on], table)
            for name, extractor, on, own in zip(self.appliances_, self.extractors_, is_on, watts, strict=True)
        }

    def estimate(self, block: Recording) -> Estimate:
        outputs = extract(self.extractors_, candidates(block, self.context))
        shares, (rest, thresholds, _) = self.tree_.predict(outputs), self.levels_[:, :, None]
        # An ANFIS averages over on and off alike. Dividing by the share that was on leaves the watts when on.
        watts = np.where(shares > 0.5, np.maximum(outputs / shares.clip(0.5), thresholds), rest)
        return Estimate.of_watts(as_floats(watts))

    def rules_say_on(self, block: Recording) -> Bools:
        return extract(self.extractors_, candidates(block, self.context)) >= self.levels_[2, :, None]

    def explainers(self) -> dict[str, Explainer]:
        def fire(number: int, block: Recording, row: int) -> Firing:
            view, rules = self.extractors_[number]
            return view.firing(rules, candidates(block, self.context), row, bool(self.rules_say_on(block)[number, row]))

        words = Message("by_anfis_rules")
        return {name: Explainer(words, partial(fire, number)) for number, name in enumerate(self.appliances_)}

    def state(self) -> State:
        extractors = [extractor.view.state(extractor.rules) for extractor in self.extractors_]
        return super().state() | {"extractors": extractors, "tree": asdict(self.tree_), "levels": self.levels_}

    def _restore(self, state: State) -> None:
        count = len(self.appliances_)
        self.extractors_ = [Extractor(*View.from_state(each, self.context)) for each in state["extractors"]]
        self.tree_, self.levels_ = restore(FineTree, state["tree"]), as_floats(state["levels"])
        outputs = [extractor.rules.consequents.shape[1] for extractor in self.extractors_]
        if outputs != [1] * count or self.levels_.shape != (3, count) or not np.isfinite(self.levels_).all():
            raise ValueError("its rules do not match its appliances")
        if self.tree_.shares.shape[1] != count or self.tree_.features.max() >= count:
            raise ValueError("its tree does not match its appliances")


def _matching_cut(outputs: Floats, is_on: Bools, weights: Floats) -> float:
    """The output that is exceeded as often as the appliance is on."""
    off_share = 1 - np.average(is_on, weights=weights)
    return float(np.quantile(outputs, off_share, weights=weights.astype(np.float64), method="inverted_cdf"))


def _put_in_words(name: str, extractor: Extractor, on_table: Floats, energy: Floats, table: Floats) -> list[str]:
    """The rules that fire on the most of the appliance's energy, each with the watts that result where it fires."""
    view, rules = extractor
    if not energy.size:
        return [f"{name} was never on"]
    on_inputs, inputs = (view.inputs(each[:, :: -(-each.shape[1] // _WORDING_ROWS)]) for each in (on_table, table))
    strengths, energy = rules.strengths(on_inputs), energy[:: -(-len(energy) // _WORDING_ROWS)]
    shares = (strengths * energy).sum(axis=1) / energy.sum()
    watts = (strengths * rules.predict(on_inputs).clip(0)).sum(axis=1) / strengths.sum(axis=1)
    conditions = view.conditions(rules, on_inputs, strengths, inputs)
    shown = [rule for rule in np.argsort(-shares, kind="stable")[:_RULES_SHOWN] if shares[rule] >= 0.005]
    return [
        *(
            f"IF {conditions[rule]} THEN {name} draws about {in_words(watts[rule], 'W')} "
            f"({shares[rule]:.0%} of its energy)"
            for rule in shown
        ),
        f"... and {len(rules) - len(shown)} rules that cover less of it",
    ]
