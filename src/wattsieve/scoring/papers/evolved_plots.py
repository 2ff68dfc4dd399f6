"""The evolved classifier's plots."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix

from wattsieve.scoring.papers.evolved_trials import CONTEXT, Trial
from wattsieve.scoring.papers.published import RUNS


def draw(trials: Sequence[Trial]) -> dict[str, Figure]:
    """The experiment's figures by name, from one trial for each seed."""
    return {"training": _training(trials), "memberships": _memberships(trials[0]), "confusion": _confusion(trials)}


def _training(trials: Sequence[Trial]) -> Figure:
    figure = Figure((12, 4), layout="constrained")
    figure.suptitle("Training on shuffled splits, a line for each seed")
    panels = dict(zip(RUNS, figure.subplots(1, 3, sharey=True), strict=True))
    for run, axes in panels.items():
        for number, trial in enumerate(trials):
            axes.plot(trial.curves[run], color="C0", linewidth=1, label=None if number else "ours")
        axes.axhline(RUNS[run][0], color="C3", linestyle="--", label="the paper's result")
        axes.set(title=run, xlabel="generation" if run == "GA alone" else "epoch", yscale="log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter("{x:g}")
    for number, search in enumerate(trial.classifier.search_ for trial in trials):
        assert search
        panels["GA alone"].plot(search.mean_curve, color="0.7", zorder=0, label=None if number else "population's mean")
    panels["GA alone"].legend()
    panels["descent alone"].set_ylabel("mean squared error of the class number")
    return figure


def _memberships(trial: Trial) -> Figure:
    figure = Figure((11, 6), layout="constrained")
    start = trial.classifier.start_
    watts = np.linspace(0, start.centres.max() + start.widths.max(), 3000)
    stages = {"From k-means": start, "After the GA and descent": trial.classifier.rules_}
    for axes, (stage, rules) in zip(figure.subplots(2, sharex=True), stages.items(), strict=True):
        axes.plot(watts, np.exp(-np.square((watts - rules.centres) / rules.widths)).T, linewidth=1)
        axes.set(title=stage, ylabel="membership")
    axes.set_xlabel("mains, W")
    return figure


def _confusion(trials: Sequence[Trial]) -> Figure:
    figure = Figure((12, 5.5), layout="constrained")
    figure.suptitle("Held-back rows of the shuffled splits")
    classes = np.arange(len(trials[0].training_counts))
    truth = np.concatenate([trial.truth for trial in trials])
    for axes, method in zip(figure.subplots(1, 2), ("GA then descent", CONTEXT), strict=True):
        predictions = np.concatenate([trial.predictions[method] for trial in trials])
        image = axes.imshow(
            confusion_matrix(truth, predictions, labels=classes, normalize="true"), "Blues", vmin=0, vmax=1
        )
        axes.set(title=method, xlabel="class given", ylabel="true class")
        axes.set(xticks=classes, xticklabels=classes + 1, yticks=classes, yticklabels=classes + 1)
    figure.colorbar(image, label="share of the true class")
    return figure
