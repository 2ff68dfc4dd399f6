"""Reproduces the tables of the paper that pairs an ANFIS for each appliance with a decision tree."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.core.threads import parallel_map, tracked_stream
from wattsieve.engines.papers.anfis_stages import CONTEXT_FEATURES, CONTEXT_NODES, NODES
from wattsieve.scoring.papers import anfis_plots, published
from wattsieve.scoring.papers.anfis_trials import LabelledRows, cross_validate, extraction_errors, scores
from wattsieve.scoring.papers.proxies import PROXIES
from wattsieve.scoring.papers.results import Cell, Reproduction, Spread, Table
from wattsieve.scoring.papers.semi_synthetic import add_activations, read_activations
from wattsieve.scoring.papers.splits import SPLITS


class Case(NamedTuple):
    """One setting to cross-validate: rules in each ANFIS, folds, and whether context features join the watts."""

    nodes: int
    folds: int
    context: bool = False

    def __str__(self) -> str:
        return f"{self.nodes} nodes, {self.folds} folds{', with context' if self.context else ''}"


CASES = (*(Case(*each) for each in product((100, 200, 300), (3, 5, 7))), Case(CONTEXT_NODES, 5, context=True))

_MEASURES = ("P", "R", "F1")
_SCORE_HEADER = [f"{source} {measure}" for source in ("paper", *SPLITS) for measure in _MEASURES]
_APPLIANCES, _ALL = "mean of appliances", "mean with proxies"
_NOTES = [
    Message("proxy_definition"),
    Message("anfis_context_explained", features=CONTEXT_FEATURES),
    Message("paper_classes_differ"),
    Message("always_off_scores_zero"),
]


def reproduce_anfis(
    recording: Recording, seeds: int = 5, signatures: Path | None = None, cases: Sequence[Case] = CASES
) -> Reproduction:
    """Every table and plot, over `seeds` seeds. `signatures` adds a semi-synthetic run with the paper's appliances."""
    activations = read_activations(signatures) if signatures else None
    real = _reproduce(LabelledRows.of(recording), seeds, cases)
    if activations is None:
        return replace(real, notes=[*real.notes, *_NOTES])
    made = _reproduce(LabelledRows.of(add_activations(recording, activations, seed=0)), seeds, cases)
    tables = {f"semi_synthetic_{key}": replace(t, title=f"Semi-synthetic. {t.title}") for key, t in made.tables.items()}
    for figure in made.plots.values():
        figure.suptitle(f"Semi-synthetic. {figure.get_suptitle()}")
    plots = {f"semi_synthetic_{key}": figure for key, figure in made.plots.items()}
    notes = [Message("semi_synthetic_note", note=note) for note in made.notes]
    notes.append(Message("semi_synthetic_runs_repeat"))
    return Reproduction(real.tables | tables, real.plots | plots, [*real.notes, *notes, *_NOTES])


def _reproduce(labelled: LabelledRows, seeds: int, cases: Sequence[Case]) -> Reproduction:
    jobs = list(product(cases, SPLITS, range(seeds)))
    stream = tracked_stream(lambda job: cross_validate(labelled, *job[0], job[1], job[2]), jobs, "Cross-validating")
    results = np.reshape(list(stream), (len(cases), len(SPLITS), seeds, -1, 3))
    by_case = {case: _per_class(labelled, case, result) for case, result in zip(cases, results, strict=True)}
    tables = {"extraction": _extraction(labelled, seeds)}
    tables |= {f"{'context' if case.context else 'watts'}_{case.nodes}_{case.folds}": by_case[case] for case in cases}
    tables |= {"summary": _summary(by_case), "gains": _gains(dict(zip(cases, results, strict=True)))}
    return Reproduction(tables, anfis_plots.draw(labelled), labelled.notes)


def _extraction(labelled: LabelledRows, seeds: int) -> Table:
    errors = parallel_map(lambda job: extraction_errors(labelled, NODES, *job), list(product(SPLITS, range(seeds))))
    by_appliance = np.reshape(errors, (len(SPLITS), seeds, -1, 4)).transpose(2, 0, 3, 1).reshape(-1, 8, seeds)
    rows = {name: list(map(Spread.of, own)) for name, own in zip(labelled.appliances, by_appliance, strict=True)}
    header = [f"{split} {error}{whose}" for split in SPLITS for error in ("RMSE", "MAE") for whose in ("", " of zero")]
    title = f"Each ANFIS's error on the 30% held back, {NODES} nodes, W (the paper prints none)"
    return Table(title, ["appliance", *header], rows, digits=1)


def _per_class(labelled: LabelledRows, case: Case, result: Doubles) -> Table:
    """`result` is splits × seeds × classes × measures. The paper's means are over its own classes."""
    classes = {} if case.context else published.CLASS_SCORES.get(case.nodes, {})
    paper = {name: np.array(by_folds[case.folds]) for name, by_folds in classes.items() if case.folds in by_folds}
    if paper:
        appliances = [own for name, own in paper.items() if name not in PROXIES]
        paper |= {_APPLIANCES: np.mean(appliances, axis=0), _ALL: np.mean(list(paper.values()), axis=0)}
    always_on = scores(labelled.is_on, np.ones_like(labelled.is_on))[:, 2]
    groups = {name: slice(line, line + 1) for line, name in enumerate(labelled.classes)}
    groups |= {_APPLIANCES: slice(len(labelled.appliances)), _ALL: slice(None)}
    rows: dict[str, list[Cell]] = {
        name: [
            *(paper[name].tolist() if name in paper else [None] * 3),
            *(Spread.of(values) for by_seed in result[:, :, lines].mean(axis=2) for values in by_seed.T),
            float(always_on[lines].mean()),
        ]
        for name, lines in groups.items()
    }
    title = f"{'Beyond the paper' if case.context else 'Tables 5 to 7'}: {case}"
    return Table(title, ["class", *_SCORE_HEADER, "always on F1"], rows)


def _summary(by_case: Mapping[Case, Table]) -> Table:
    rows = {f"{case}: {mean}": table.rows[mean] for mean in (_ALL, _APPLIANCES) for case, table in by_case.items()}
    rows |= {f"{name} (quoted, not run)": [*quoted, *[None] * 7] for name, quoted in published.QUOTED_SCORES.items()}
    return Table("Table 8: averages", ["case", *_SCORE_HEADER, "always on F1"], rows, digits=3)


def _gains(results: Mapping[Case, Doubles]) -> Table:
    """The gains as the paper computes them: (its score - the quoted one) / its score, averaged over fold counts."""
    rows: dict[str, list[Cell]] = {}
    for nodes, gains in published.GAINS.items():
        own = [result for case, result in results.items() if case.nodes == nodes and not case.context]
        for (name, quoted), gain in zip(published.QUOTED_SCORES.items(), gains if own else (), strict=False):
            ours = np.mean(own, axis=(0, 3))[:, :, ::2].clip(1e-9)
            percent = 100 * (ours - quoted[::2]) / ours
            rows[f"{nodes} nodes over {name}"] = [*gain, *(Spread.of(each) for split in percent for each in split.T)]
    header = [f"{source} {measure}" for source in ("paper", *SPLITS) for measure in _MEASURES[::2]]
    return Table("Tables 9 to 11: gain over scores quoted from other data, %", ["case", *header], rows, digits=1)
