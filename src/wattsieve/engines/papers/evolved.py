"""The `evolved` engine: one fuzzy classifier names the combination of power states, which gives the watts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wattsieve.core.arrays import Bools, Floats, Ints
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.engines.explaining import Explainer, Firing
from wattsieve.engines.interface import Estimate
from wattsieve.engines.papers.engine import PaperEngine
from wattsieve.engines.papers.thinning import thin
from wattsieve.engines.papers.views import View, candidates, candidates_at
from wattsieve.engines.state import State
from wattsieve.features.registry import in_words
from wattsieve.fuzzy.rules import as_floats, class_ranks

CLASSES, _CONTEXT_CLASSES = 15, 30
CONTEXT_FEATURES = 16
# The classifier's settings. Among thousands of genes a long search finds little that descent does not.
PUBLISHED: dict[str, Any] = {"min_width": 1.0}
WITH_CONTEXT: dict[str, Any] = {"n_rules": 60, "population": 30, "generations": 10, "consequents": "per_class"}

_PUBLISHED_ROWS, _CONTEXT_ROWS = 3000, 12_000


class EvolvedEngine(PaperEngine):
    """The first paper's evolved fuzzy classifier. `class_watts_` and `class_is_on_` are appliances × classes."""

    name = "evolved"

    def _learn(self, homes: Sequence[Recording], mains: Floats, watts: Floats, seed: int) -> None:
        from wattsieve.engines.papers import power_states
        from wattsieve.fuzzy import EvolvedFuzzyClassifier

        # A plug that reads a little ahead of the mains would otherwise make states that the mains never shows.
        watts = np.minimum(watts, mains)
        levels = [power_states.learn_levels(own, seed) for own in watts]
        states = np.array([power_states.nearest_states(*pair) for pair in zip(watts, levels, strict=True)])
        usable = power_states.usable_rows(states)
        count = _CONTEXT_CLASSES if self.context else CLASSES
        combinations, classes = power_states.load_classes(states[:, usable].clip(0), levels, count, every_state=True)
        usable, classes = usable[classes >= 0], classes[classes >= 0]
        drawn, _ = thin(classes, _CONTEXT_ROWS if self.context else _PUBLISHED_ROWS, seed)
        table = candidates_at(homes, usable[drawn], self.context)

        self.view_ = View.chosen(table, classes[drawn], CONTEXT_FEATURES, seed)
        inputs = self.view_.inputs(table)
        settings = WITH_CONTEXT if self.context else PUBLISHED
        classifier = EvolvedFuzzyClassifier(**settings, random_state=seed).fit(inputs.T, classes[drawn])
        self.base_, order = classifier.rules_, classifier.order_
        if self.base_.consequents.shape[1] > 1:
            # Thinning and SMOTE made rare classes common. Shifting their logits restores the true odds.
            shift = np.log(np.bincount(classes)[order] / classifier.class_counts_)
            self.base_ = replace(self.base_, consequents=as_floats(self.base_.consequents + shift))
        self.class_watts_ = power_states.combination_watts(combinations[:, order], levels)
        self.class_is_on_ = combinations[:, order] > 0
        self.sentences_ = {"load combinations": self._put_in_words(inputs)}

    def estimate(self, block: Recording) -> Estimate:
        return Estimate.of_watts(self.class_watts_[:, self._classes(block)])

    def rules_say_on(self, block: Recording) -> Bools:
        return np.asarray(self.class_is_on_[:, self._classes(block)])

    def _classes(self, block: Recording) -> Ints:
        outputs = self.base_.predict(self.view_.inputs(candidates(block, self.context)))
        return class_ranks(outputs, self.class_watts_.shape[1])

    def _put_in_words(self, inputs: Floats) -> list[str]:
        """Each rule that fires, with the class that it helps to choose most often."""
        strengths = self.base_.strengths(inputs)
        chosen = class_ranks(self.base_.predict(inputs), self.class_watts_.shape[1])
        conditions = self.view_.conditions(self.base_, inputs, strengths, inputs)
        said = np.array([np.bincount(chosen, strength).argmax() for strength in strengths])
        sentences = []
        for rule in np.lexsort([self.base_.centres[:, 0], said]):
            parts = zip(
                self.appliances_, self.class_watts_[:, said[rule]], self.class_is_on_[:, said[rule]], strict=True
            )
            running = [f"{name} draws {in_words(watts, 'W')}" for name, watts, is_on in parts if is_on]
            if strengths[rule].sum() >= 1:
                sentences.append(f"IF {conditions[rule]} THEN {' and '.join(running) or 'everything is off'}")
        return sentences

    def explainers(self) -> dict[str, Explainer]:
        def fire(number: int, block: Recording, row: int) -> Firing:
            view, rules = self.view_, self.base_
            return view.firing(rules, candidates(block, self.context), row, bool(self.rules_say_on(block)[number, row]))

        words = Message("by_evolved_rules")
        return {name: Explainer(words, partial(fire, number)) for number, name in enumerate(self.appliances_)}

    def state(self) -> State:
        classes = {"watts": self.class_watts_, "is_on": self.class_is_on_}
        return super().state() | {"rules": self.view_.state(self.base_), **classes}

    def _restore(self, state: State) -> None:
        self.view_, self.base_ = View.from_state(state["rules"], self.context)
        self.class_watts_, self.class_is_on_ = as_floats(state["watts"]), np.asarray(state["is_on"], np.bool_)
        appliances, classes = self.class_watts_.shape
        fits = self.class_is_on_.shape == (appliances, classes) and self.base_.consequents.shape[1] in (1, classes)
        if not (fits and classes and appliances == len(self.appliances_) and np.isfinite(self.class_watts_).all()):
            raise ValueError("its classes do not match its rules or its appliances")
