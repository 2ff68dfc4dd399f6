"""The `context` engine: trees read the context features, more trees read those, and decoders decide."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Floats, Int32s
from wattsieve.core.kernels import exact_kernel
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.core.threads import parallel_map
from wattsieve.engines.context.appliance import LONGEST_SMOOTHING_S, LearntAppliance
from wattsieve.engines.context.prior import Prior
from wattsieve.engines.context.rule_set import RuleSet, rule_tables
from wattsieve.engines.context.rulebook import Rulebook
from wattsieve.engines.decoders.contests import Contests
from wattsieve.engines.decoders.interface import Decoder
from wattsieve.engines.decoders.probabilities import Probabilities
from wattsieve.engines.decoders.pulse import PulseDecoder
from wattsieve.engines.decoders.rhythm import RhythmDecoder
from wattsieve.engines.decoders.threshold import ThresholdDecoder
from wattsieve.engines.explaining import Explainer, Firing
from wattsieve.engines.interface import Engine, Estimate, Profile
from wattsieve.engines.periods import PeriodRange
from wattsieve.engines.state import State, restore
from wattsieve.features import context, second_pass
from wattsieve.features.live import LIVE, Past
from wattsieve.features.mains import Mains
from wattsieve.features.matrix import FeatureIds, FeatureMatrix
from wattsieve.features.shortcuts import Shortcuts

_DECODERS: dict[str, type[Decoder]] = {kind.name: kind for kind in (ThresholdDecoder, PulseDecoder, RhythmDecoder)}
_MOST_INPUTS = 64


@dataclass
class ContextEngine(Engine):
    """The default engine, and with other `decoders_` the pretrained one. `fit_context_engine` makes it.

    The trees read each other's estimates, so all of `learnt_` run even where `appliances_` lists only some.
    Both passes also read the `prior_`, if there is one. Where a stored model has no `live_features_`, its live trees
    read the context features.
    """

    name = "context"
    appliances_: list[str]
    periods_: PeriodRange
    features_: FeatureIds
    learnt_: Mapping[str, LearntAppliance]
    decoders_: Sequence[Decoder]
    inputs_: Sequence[str] = ("mains",)
    contests_: Contests = field(default_factory=Contests)
    rules_: Mapping[str, RuleSet] = field(default_factory=dict)
    shortcuts_: Shortcuts = field(default_factory=Shortcuts)
    live_features_: Sequence[str] = ()
    prior_: Prior | None = None

    @property
    def reach_s(self) -> int:
        deciding_s = max(decoder.reach_s for decoder in self.decoders_) + self.contests_.lasting_s
        deciding_s += max(one.heater.reach_s if one.heater else 0 for one in self.learnt_.values())
        first_s = max(context.REACH_S, self.prior_.reach_s if self.prior_ else 0)
        return first_s + second_pass.REACH_S + self.shortcuts_.reach_s + 2 * LONGEST_SMOOTHING_S + deciding_s

    @property
    def block_rows(self) -> int:
        # The features take much memory, unless only key rows have them. Format 1's trees also read the most.
        if not self.shortcuts_.hold_s:
            return 32_768
        return 81_920 if self.shortcuts_.hold_s > 8 * self.periods_.finest_s else 49_152

    @property
    def _reported(self) -> list[int]:
        return [list(self.learnt_).index(name) for name in self.appliances_]

    def probabilities(self, block: Recording) -> Probabilities:
        """Run both passes of trees over a block."""
        prior = partial(self.prior_.table, block) if self.prior_ else None
        matrix = FeatureMatrix(Mains(block, self.inputs_), self.features_, self.shortcuts_, prior)
        matrix.add_first_pass([one.estimate(matrix) for one in self.learnt_.values()])
        outputs = [
            one.second_pass(matrix, number, decoder.least_probability)
            for number, (one, decoder) in enumerate(zip(self.learnt_.values(), self.decoders_, strict=True))
        ]
        on, watts = map(np.stack, zip(*outputs, strict=True))
        return Probabilities(on, watts, matrix.mains, matrix.first_estimates)

    def estimate(self, block: Recording) -> Estimate:
        found = self.probabilities(block)
        decisions = [decoder.decode(number, found) for number, decoder in enumerate(self.decoders_)]
        watts, is_on = self.contests_.settle(decisions, found.mains.excess, found.mains.floor, block.period_s)
        rows = zip(watts, is_on, found.on, found.first, strict=True)
        doubt = np.stack([_doubt(own, on, chance, one.watts, one.expected_watts) for own, on, chance, one in rows])
        return Estimate(watts, is_on, doubt).only(self._reported)

    def estimate_latest(self, block: Recording) -> Floats:
        past = Past.of(block, self.inputs_)
        level = past.watts[-1:]
        if self.live_features_:
            table = past.table(self.live_features_)
        else:
            table = context.context_table(Mains(block, self.inputs_), self.features_.context, past.rows)
        decisions = [
            decoder.decode_rows(one.live.probability(table), one.live.watts_if_on(table))
            for one, decoder in zip(self.learnt_.values(), self.decoders_, strict=True)
        ]
        # The floor is not known until later, so all of the mains is on offer.
        return self.contests_.settle(decisions, level, 0 * level, block.period_s)[0][self._reported, 0]

    def calibrate_thresholds(self, held_back: Mapping[str, tuple[Doubles, Doubles]]) -> None:
        self.decoders_ = [
            decoder.calibrated(*held_back[name], one.stats.on_watts)
            for (name, one), decoder in zip(self.learnt_.items(), self.decoders_, strict=True)
        ]

    @property
    def can_adapt(self) -> bool:
        return any(decoder.can_adapt for decoder in self.decoders_)

    def adapted(self, samples: Sequence[Recording], owned: Sequence[str] = ()) -> Self:
        found, names = parallel_map(self.probabilities, samples), list(owned or self.appliances_)
        decoders = [
            decoder.adapted(number, found, name in owned) if name in names else decoder.ruled_out()
            for number, (name, decoder) in enumerate(zip(self.learnt_, self.decoders_, strict=True))
        ]
        return replace(self, appliances_=names, decoders_=decoders)

    @property
    def profiles(self) -> Mapping[str, Profile]:
        pairs = zip(self.learnt_, self.decoders_, strict=True)
        return {name: decoder.profile for name, decoder in pairs if decoder.profile and name in self.appliances_}

    def rules(self) -> dict[str, list[str]]:
        books = {name: book.sentences for name in self.appliances_ if (book := self.learnt_[name].rulebook)}
        return books | {name: self.rules_[name].sentences(name) for name in self.appliances_ if name in self.rules_}

    def rules_say_on(self, block: Recording) -> Bools:
        said = np.zeros((len(self.appliances_), len(block)), bool)
        for number, name in enumerate(self.appliances_):
            if rules := self.rules_.get(name):
                said[number] = rules.says_on(rule_tables([rules], block)[0])
            elif book := self.learnt_[name].rulebook:
                said[number] = (
                    book.logits(context.context_table(Mains(block, self.inputs_), self.features_.context)) > 0
                )
        return said

    def explainers(self) -> dict[str, Explainer]:
        def fire(book: Rulebook, block: Recording, row: int) -> Firing:
            ids, features = self.features_.context, context.CONTEXT.features(self.inputs_)
            return book.firing(
                context.context_table(Mains(block, self.inputs_), ids), [features[one] for one in ids], row
            )

        known = super().explainers()
        for name in self.appliances_:
            if rules := self.rules_.get(name):
                known[name] = Explainer(Message("by_trees_with_rules"), rules.fire, rules)
            elif book := self.learnt_[name].rulebook:
                words = Message("by_trees_with_rulebook", rules=len(book.base), conditions=len(book.columns))
                known[name] = Explainer(words, partial(fire, book))
        return known

    def state(self) -> State:
        return {
            "appliances": self.appliances_,
            "periods": asdict(self.periods_),
            "inputs": list(self.inputs_),
            "features": asdict(self.features_),
            "live_features": list(self.live_features_),
            "prior": self.prior_ and self.prior_.state(),
            "contests": asdict(self.contests_),
            "shortcuts": asdict(self.shortcuts_),
            "learnt": {name: asdict(one) for name, one in self.learnt_.items()},
            "rules": {name: asdict(one) for name, one in self.rules_.items()},
            "decoders": [{"name": one.name, **asdict(one)} for one in self.decoders_],
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        names, inputs, count = list(state["appliances"]), list(state["inputs"]), len(state["learnt"])
        if not names or not set(names) <= state["learnt"].keys() or len(state["decoders"]) != count:
            raise ValueError("its trees and decoders do not match its appliances")
        if inputs[0] != "mains" or len(inputs) > _MOST_INPUTS:
            raise ValueError("its inputs are out of range")
        prior = Prior.from_state(state["prior"]) if state.get("prior") else None
        ids = FeatureIds.from_state(state["features"], inputs, prior.ids if prior else ())
        live = list(state.get("live_features", ()))
        if len(set(live) & set(LIVE.features(inputs) if live else ())) < len(live):
            raise ValueError("it reads features that this wattsieve does not have")
        learnt = {name: restore(LearntAppliance, {"heater": None} | one) for name, one in state["learnt"].items()}
        for one in learnt.values():
            one.require_features(ids.first_count, ids.count(count), len(live or ids.context))
        decoders = [restore(_DECODERS[one["name"]], one) for one in state["decoders"]]
        periods, contests = restore(PeriodRange, state["periods"]), restore(Contests, state["contests"])
        rules = {name: restore(RuleSet, one) for name, one in state.get("rules", {}).items()}
        if any(one.inputs != inputs for one in rules.values()):
            raise ValueError("its rules and its trees read different inputs")
        shortcuts = restore(Shortcuts, state["shortcuts"]) if "shortcuts" in state else Shortcuts()
        return cls(names, periods, ids, learnt, decoders, inputs, contests, rules, shortcuts, live, prior)


@exact_kernel
def _doubt(watts: Floats, is_on: Bools, probability: Int32s, first_watts: Int32s, first_expected: Int32s) -> Floats:
    """The error to expect, in watts: the mean of what the probabilities imply, and of how far the passes disagree."""
    doubt = np.empty_like(watts)
    for row in range(len(watts)):
        on_watts, chance = watts[row] * np.float32(is_on[row]), np.float32(probability[row]) / np.float32(1000)
        if_on, if_off = on_watts * (np.float32(1) - chance), np.float32(first_watts[row]) * chance
        implied = if_on if is_on[row] else if_off
        doubt[row] = (implied + abs(np.float32(first_expected[row]) - on_watts)) / np.float32(2)
    return doubt
