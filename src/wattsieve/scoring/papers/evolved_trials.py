"""The evolved classifier's experiment: the labelled rows, and one trial on one split of them."""

import copy
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.metrics import f1_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from wattsieve.core.arrays import Doubles, Floats, Ints
from wattsieve.core.errors import InputError
from wattsieve.core.recording import Recording
from wattsieve.engines.papers import evolved
from wattsieve.engines.papers.power_states import learn_levels, load_classes, nearest_states
from wattsieve.engines.papers.views import View, candidates_at
from wattsieve.fuzzy.balance import rebalance
from wattsieve.fuzzy.classifier import EvolvedFuzzyClassifier
from wattsieve.fuzzy.native_threads import one_native_thread
from wattsieve.scoring.papers import published
from wattsieve.scoring.papers.splits import TEST_SHARE, positions

LEAKING = "leaking"
CONTEXT, NETWORK = "GA then descent, with context", "feed-forward network"
TREE, COMMONEST = "decision tree", "always the commonest class"

_MOST_ROWS, _LEAST_ROWS = 5000, 50
_REST = "other_submeters"


@dataclass(frozen=True)
class Labelled:
    """`table` is candidates × rows, and `combinations` is appliances × classes, as indexes into `levels`."""

    watts: dict[str, Floats]
    levels: dict[str, Floats]
    combinations: Ints
    table: Floats
    classes: Ints
    notes: list[str]

    @classmethod
    def of(cls, recording: Recording) -> Self:
        watts, notes = _paper_channels(recording), []
        if watts:
            levels = {name: np.array([0, *published.STATES[name]], np.float32) for name in watts}
        else:
            watts = {name: recording.channels[name] for name in recording.appliances}
            levels = {name: learn_levels(own, seed=0) for name, own in watts.items()}
            notes.append("These are not the paper's six appliances, so their states were learnt from the readings.")
        rows = np.flatnonzero(~np.isnan([recording.consumption, *watts.values()]).any(axis=0))
        if len(rows) > _MOST_ROWS:
            notes.append(f"Used {_MOST_ROWS:,} evenly spaced rows of {len(rows):,}. The paper used 989.")
            rows = rows[np.linspace(0, len(rows) - 1, _MOST_ROWS).astype(int)]
        if len(rows) < _LEAST_ROWS:
            raise InputError(
                f"{recording.source}: only {len(rows)} rows hold the mains and every appliance, and this needs "
                f"{_LEAST_ROWS}. Give a longer stretch, or leave out sparse appliances with --appliances."
            )
        states = np.array([nearest_states(watts[name][rows], levels[name]) for name in watts])
        combinations, classes = load_classes(states, list(levels.values()), evolved.CLASSES, every_state=False)
        if combinations.shape[1] < 2:
            raise InputError(f"{recording.source}: no appliance ever switches. Give a stretch in which some are used.")
        kept = classes >= 0
        notes.append(f"The {combinations.shape[1]} commonest combinations hold {kept.sum():,} of {len(rows):,} rows.")
        return cls(watts, levels, combinations, candidates_at([recording], rows[kept], True), classes[kept], notes)


def _paper_channels(recording: Recording) -> dict[str, Floats]:
    """The paper's six, where the recording has its five appliances and any others to sum. Otherwise nothing."""
    named = {name: recording.channels[name] for name in published.STATES if name in recording.channels}
    named.pop(_REST, None)
    others = [recording.channels[name] for name in recording.appliances if name not in named]
    if len(named) < len(published.STATES) - 1 or not others:
        return {}
    return {**named, _REST: np.nansum(others, axis=0)}


@dataclass(frozen=True)
class Trial:
    """`guesses` are each method's classes for the held-back rows, and `curves` each run's training error."""

    truth: Ints
    guesses: dict[str, Ints]
    curves: dict[str, Doubles]
    classifier: EvolvedFuzzyClassifier
    training_counts: Ints
    balanced_counts: Ints

    def accuracy(self, method: str) -> float:
        return 100 * float(np.mean(self.guesses[method] == self.truth)) if method in self.guesses else np.nan

    def macro_f1(self, method: str) -> float:
        if method not in self.guesses:
            return np.nan
        return float(f1_score(self.truth, self.guesses[method], labels=np.unique(self.truth), average="macro"))


def run_trial(labelled: Labelled, split: str, seed: int, **settings: Any) -> Trial:
    """Train every method on 70% of the rows. `settings` change the published classifier's."""
    watts, classes, count = labelled.table[:1], labelled.classes, labelled.combinations.shape[1]
    smote = partial(rebalance, oversample=EvolvedFuzzyClassifier().oversample, undersample=1, seed=seed)
    if split == LEAKING:
        watts, classes = smote(watts, classes)
    held = positions(len(classes), "shuffled" if split == LEAKING else split, seed) < TEST_SHARE
    seen, labels = watts[:, ~held], classes[~held]
    balanced, balanced_labels = (seen, labels) if split == LEAKING else smote(seen, labels)

    def fitted(**changes: Any) -> EvolvedFuzzyClassifier:
        options = {**evolved.PUBLISHED, **settings, **changes, "oversample": 0, "random_state": seed}
        return EvolvedFuzzyClassifier(**options).fit(balanced.T, balanced_labels)

    descended, both = fitted(generations=0), fitted()
    assert descended.descent_ and both.search_ and both.descent_
    searched = copy.copy(both)
    searched.rules_ = both.search_.rules
    network = make_pipeline(StandardScaler(), MLPClassifier((30,), learning_rate_init=0.02, random_state=seed))
    with one_native_thread():
        guesses = {NETWORK: network.fit(balanced.T, balanced_labels).predict(watts[:, held].T)}
    models = {
        **dict(zip(published.RUNS, (descended, searched, both), strict=True)),
        TREE: DecisionTreeClassifier(min_samples_leaf=10, random_state=seed).fit(seen.T, labels),
        COMMONEST: DummyClassifier().fit(seen.T, labels),
    }
    guesses |= {method: model.predict(watts[:, held].T) for method, model in models.items()}
    if split != LEAKING:
        view = View.chosen(labelled.table[:, ~held], labels, evolved.CONTEXT_FEATURES, seed)
        inputs = view.inputs(labelled.table).T
        model = EvolvedFuzzyClassifier(**evolved.WITH_CONTEXT, random_state=seed).fit(inputs[~held], labels)
        guesses[CONTEXT] = model.predict(inputs[held])
    curves = descended.descent_.curve, both.search_.curve, both.descent_.curve
    counts = np.bincount(labels, minlength=count), np.bincount(balanced_labels, minlength=count)
    return Trial(classes[held], guesses, dict(zip(published.RUNS, curves, strict=True)), both, *counts)
