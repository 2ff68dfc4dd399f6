"""Reproduce the evolved neuro-fuzzy classifier's tables."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.core.threads import tracked_stream
from wattsieve.engines.papers.power_states import learn_levels
from wattsieve.fuzzy.rules import as_floats
from wattsieve.fuzzy.start import shared_width
from wattsieve.scoring.papers import evolved_plots, published
from wattsieve.scoring.papers.evolved_trials import LEAKING, NETWORK, UNPUBLISHED, LabelledRows, Trial, run_trial
from wattsieve.scoring.papers.results import Cell, Reproduction, Spread, Table
from wattsieve.scoring.papers.splits import SPLITS

Trials = Mapping[str, Sequence[Trial]]

_NOTES = [
    Message("leaking_explained"),
    Message("classes_matched_by_rank"),
    Message("evolved_context_explained"),
]


def reproduce_evolved(recording: Recording, seeds: int = 5, **settings: Any) -> Reproduction:
    """Every table and plot, over `seeds` seeds. `settings` override the paper's `EvolvedFuzzyClassifier` parameters."""
    labelled, splits = LabelledRows.of(recording), (*SPLITS, LEAKING)
    jobs = list(product(splits, range(seeds)))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        done = list(tracked_stream(lambda job: run_trial(labelled, *job, **settings), jobs, "Trials"))
    trials = {split: done[index * seeds : (index + 1) * seeds] for index, split in enumerate(splits)}
    tables = {
        "states": _states(labelled),
        "classes": _classes(labelled, trials["shuffled"]),
        "centres": _centres(trials["shuffled"]),
        "errors": _errors(trials),
        "accuracy": _accuracy(trials),
    }
    return Reproduction(tables, evolved_plots.draw(trials["shuffled"]), [*labelled.notes, *_NOTES])


def _states(labelled: LabelledRows) -> Table:
    def listed(levels: Any) -> str:
        return ", ".join(f"{watts:.1f}" for watts in levels) or "-"

    rows = {
        name: [listed(published.STATES.get(name, ())), listed(learn_levels(watts, seed=0)[1:])]
        for name, watts in labelled.watts.items()
    }
    return Table("Table 1: power states, W", ["appliance", "paper", "learnt from these readings"], rows)


def _classes(labelled: LabelledRows, trials: Sequence[Trial]) -> Table:
    before = np.array([100 * trial.training_counts / trial.training_counts.sum() for trial in trials])
    after = np.array([100 * trial.balanced_counts / trial.balanced_counts.sum() for trial in trials])
    paper = sorted(zip(published.SHARES, published.SHARES_AFTER_SMOTE, strict=True), reverse=True)
    ranks = np.argsort(-before.mean(axis=0), kind="stable").argsort()
    rows: dict[str, list[Cell]] = {}
    for label, states in enumerate(labelled.combinations.T):
        parts = zip(labelled.levels.items(), states, strict=True)
        running = " + ".join(f"{name} {levels[state]:.0f}" for (name, levels), state in parts if state) or "all off"
        ours = Spread.of(before[:, label]), Spread.of(after[:, label])
        theirs = paper[ranks[label]]
        rows[f"{label + 1}: {running}"] = [theirs[0], ours[0], theirs[1], ours[1]]
    header = ["class: watts", "paper", "ours", "paper, SMOTE", "ours, SMOTE"]
    return Table("Table 2: share of the training rows, %", header, rows)


def _centres(trials: Sequence[Trial]) -> Table:
    starts = [trial.classifier.start_ for trial in trials]
    centres = [np.sort(start.centres[:, 0]) for start in starts]
    rows: dict[str, list[Cell]] = {
        str(rule + 1): [theirs, Spread.of([own[rule] for own in centres if rule < len(own)])]
        for rule, theirs in enumerate(published.CENTRES)
    }
    width = shared_width(as_floats(published.CENTRES)[:, None])
    rows["width (Eq. 3)"] = [width, Spread.of([start.widths[0, 0] for start in starts])]
    return Table("Table 3: k-means centres, W", ["rule", "paper", "ours"], rows, digits=1)


def _errors(trials: Trials) -> Table:
    rows: dict[str, list[Cell]] = {
        run: [error, *(Spread.of([trial.curves[run].min() for trial in each]) for each in trials.values())]
        for run, (error, _) in published.RUNS.items()
    }
    title = "Table 4: mean squared error of the class number, on the training rows"
    return Table(title, ["run", "paper", *trials], rows)


def _accuracy(trials: Trials) -> Table:
    paper: dict[str, float | None] = {run: accuracy for run, (_, accuracy) in published.RUNS.items()}
    paper |= {NETWORK: published.NETWORK} | dict.fromkeys(UNPUBLISHED)
    paper |= {f"{method} (quoted, not run)": accuracy for method, accuracy in published.QUOTED_ACCURACIES.items()}
    rows: dict[str, list[Cell]] = {method: [accuracy] for method, accuracy in paper.items()}
    for (method, cells), each, score in product(rows.items(), trials.values(), (Trial.accuracy, Trial.macro_f1)):
        cells.append(Spread.of([score(trial, method) for trial in each]))
    header = ["method", "paper %", *(f"{split} {score}" for split in trials for score in ("%", "macro-F1"))]
    return Table("Tables 4 and 5: held-back rows classed correctly", header, rows)
