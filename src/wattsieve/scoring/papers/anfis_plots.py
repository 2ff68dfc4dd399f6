"""The ANFIS experiment's plots."""

import numpy as np
from matplotlib.figure import Figure

from wattsieve.engines.papers.anfis_stages import CONTEXT_NODES, NODES, Extractor, extract
from wattsieve.scoring.papers.anfis_trials import LabelledRows
from wattsieve.scoring.papers.splits import TEST_SHARE

_PROFILE_S = 4 * 3600


def draw(labelled: LabelledRows) -> dict[str, Figure]:
    """The experiment's figures by name, from ANFIS trained on the first 70% of the rows."""
    first_held = round(len(labelled.seconds) * (1 - TEST_SHARE))
    seen = np.arange(len(labelled.seconds)) < first_held
    plain, with_context = labelled.extractors(seen, NODES, False, 0), labelled.extractors(seen, CONTEXT_NODES, True, 0)
    return {"responses": _responses(labelled, plain), "profiles": _profiles(labelled, first_held, plain, with_context)}


def _responses(labelled: LabelledRows, extractors: list[Extractor]) -> Figure:
    figure = Figure((11, 1 + 1.6 * len(extractors)), layout="constrained")
    figure.suptitle(f"What each ANFIS makes of the mains, {NODES} nodes")
    mains = labelled.table[0]
    sweep = np.linspace(mains.min(), mains.max(), 2000, dtype=np.float32)
    panels = figure.subplots(len(extractors), sharex=True, squeeze=False)[:, 0]
    responses = extract(extractors, sweep[None])
    for axes, name, watts, response in zip(panels, labelled.appliances, labelled.watts, responses, strict=True):
        axes.plot(mains, watts, ".", color="0.75", markersize=2, label="readings")
        axes.plot(sweep, response, color="C0", linewidth=1, label="ANFIS")
        axes.set_ylabel(f"{name}, W", parse_math=False)
    panels[0].legend(loc="upper left")
    panels[-1].set_xlabel("mains, W")
    return figure


def _profiles(labelled: LabelledRows, first_held: int, plain: list[Extractor], with_context: list[Extractor]) -> Figure:
    figure = Figure((11, 2 + 1.5 * len(plain)), layout="constrained")
    figure.suptitle("Extracted profiles: the held-back hours in which most appliances run")
    seconds = labelled.seconds
    starts = np.unique(seconds.searchsorted(np.arange(seconds[first_held], seconds[-1], 1800)))
    windows = [slice(start, seconds.searchsorted(seconds[start] + _PROFILE_S)) for start in starts]
    rows = max(windows, key=lambda rows: np.log1p(labelled.is_on[: len(plain), rows].sum(axis=1)).sum())
    hours, table = (seconds[rows] - seconds[rows][0]) / 3600, labelled.table[:, rows]
    top, *panels = figure.subplots(len(plain) + 1, sharex=True)
    top.plot(hours, table[0], color="0.3", linewidth=1)
    top.set_ylabel("mains, W")
    outputs = extract(plain, table[:1]), extract(with_context, table)
    for line, axes in enumerate(panels):
        axes.fill_between(hours, labelled.watts[line, rows], color="0.8", label="submeter")
        axes.plot(hours, outputs[0][line], color="C1", linewidth=0.8, label="watts alone")
        axes.plot(hours, outputs[1][line], color="C0", linewidth=1, label="with context")
        axes.set_ylabel(f"{labelled.appliances[line]}, W", parse_math=False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    panels[-1].set_xlabel(f"hours from {np.datetime64(int(seconds[rows][0]), 's')} UTC")
    return figure
