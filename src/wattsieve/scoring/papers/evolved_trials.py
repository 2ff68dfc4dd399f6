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
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.engines.papers import evolved
from wattsieve.engines.papers.power_states import learn_levels, load_classes, nearest_states
from wattsieve.engines.papers.views import View, candidates_at
from wattsieve.fuzzy.balance import rebalance
from wattsieve.fuzzy.classifier import EvolvedFuzzyClassifier
from wattsieve.fuzzy.native_threads import one_native_thread
from wattsieve.scoring.papers import published
from wattsieve.scoring.papers.splits import TEST_SHARE, positions, shared_rows

LEAKING = "leaking"
CONTEXT, NETWORK = "GA then descent, with context", "feed-forward network"
TREE, COMMONEST = "decision tree", "always the commonest class"
# Methods that we add, for which the paper gives no figure.
UNPUBLISHED = (TREE, COMMONEST, CONTEXT)

_MOST_ROWS = 5000
_REST = "other_submeters"


@dataclass(frozen=True)
class LabelledRows:
    """The rows that the evolved classifier's experiment uses. A class is one combination of appliances' states.

    `watts` are the submeters and `levels` each one's power states, in watts. `combinations` is appliances × classes, as
    indexes into `levels`. `table` is candidate features × rows, with the mains first, and `classes` labels those rows.
    """

    watts: dict[str, Floats]
    levels: dict[str, Floats]
    combinations: Ints
    table: Floats
    classes: Ints
    notes: list[Message]

    @classmethod
    def of(cls, recording: Recording) -> Self:
        """Label up to 5,000 evenly spaced rows, and keep those in the commonest combinations."""
        watts, notes = _paper_channels(recording), []
        if watts:
            levels = {name: np.array([0, *published.STATES[name]], np.float32) for name in watts}
        else:
            watts = {name: recording.channels[name] for name in recording.appliances}
            levels = {name: learn_levels(own, seed=0) for name, own in watts.items()}
            notes.append(Message("power_states_learnt"))
        rows = shared_rows(recording, watts)
        if len(rows) > _MOST_ROWS:
            notes.append(Message("rows_subsampled", used=_MOST_ROWS, rows=len(rows)))
            rows = rows[np.linspace(0, len(rows) - 1, _MOST_ROWS).astype(int)]
        states = np.array([nearest_states(watts[name][rows], levels[name]) for name in watts])
        combinations, classes = load_classes(states, list(levels.values()), evolved.CLASSES, every_state=False)
        if combinations.shape[1] < 2:
            raise InputError("no_appliance_switches", recording.source)
        kept = classes >= 0
        notes.append(
            Message("combinations_kept", combinations=combinations.shape[1], kept=int(kept.sum()), rows=len(rows))
        )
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
    """The results of all methods on one split of the rows.

    `truth` and each method's `predictions` are the classes of the held-back rows. `curves` are each run's training
    error. The counts are training rows by class, before and after SMOTE.
    """

    truth: Ints
    predictions: dict[str, Ints]
    curves: dict[str, Doubles]
    classifier: EvolvedFuzzyClassifier
    training_counts: Ints
    balanced_counts: Ints

    def accuracy(self, method: str) -> float:
        """The percentage of held-back rows that `method` classed correctly, or NaN if it was not run."""
        return 100 * float(np.mean(self.predictions[method] == self.truth)) if method in self.predictions else np.nan

    def macro_f1(self, method: str) -> float:
        """The mean F1 of `method` over the classes in the held-back rows, or NaN if it was not run."""
        if method not in self.predictions:
            return np.nan
        return float(f1_score(self.truth, self.predictions[method], labels=np.unique(self.truth), average="macro"))


def run_trial(labelled: LabelledRows, split: str, seed: int, **settings: Any) -> Trial:
    """Train every method on 70% of the rows, and predict the rest. `settings` are as for `reproduce_evolved`."""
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
        predictions = {NETWORK: network.fit(balanced.T, balanced_labels).predict(watts[:, held].T)}
    models = {
        **dict(zip(published.RUNS, (descended, searched, both), strict=True)),
        TREE: DecisionTreeClassifier(min_samples_leaf=10, random_state=seed).fit(seen.T, labels),
        COMMONEST: DummyClassifier().fit(seen.T, labels),
    }
    predictions |= {method: model.predict(watts[:, held].T) for method, model in models.items()}
    if split != LEAKING:
        view = View.chosen(labelled.table[:, ~held], labels, evolved.CONTEXT_FEATURES, seed)
        inputs = view.inputs(labelled.table).T
        model = EvolvedFuzzyClassifier(**evolved.WITH_CONTEXT, random_state=seed).fit(inputs[~held], labels)
        predictions[CONTEXT] = model.predict(inputs[held])
    curves = descended.descent_.curve, both.search_.curve, both.descent_.curve
    counts = np.bincount(labels, minlength=count), np.bincount(balanced_labels, minlength=count)
    return Trial(classes[held], predictions, dict(zip(published.RUNS, curves, strict=True)), both, *counts)
