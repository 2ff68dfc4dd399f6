"""The ANFIS experiment: the labelled rows, and one cross-validation of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.appliances.thresholds import learn_threshold
from wattsieve.core.arrays import Bools, Doubles, Floats, Ints
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.papers.anfis_stages import Extractor, extract, fit_extractors, grow_tree
from wattsieve.engines.papers.views import candidates_at
from wattsieve.scoring.papers.proxies import PROXIES, proxy_labels
from wattsieve.scoring.papers.semi_synthetic import PAPER_APPLIANCES
from wattsieve.scoring.papers.splits import TEST_SHARE, positions, shared_rows

_UKDALE_NAMES = {"hoover": "vacuum_cleaner", "gas_oven": "oven"}
_MOST_DAYS = 28
_HIGH_WATTS, _LEAST_HIGH_S, _WORKING_WATTS = 1000, 300, 500


def on_watts(watts: Floats) -> float:
    """An appliance's on threshold: half its median above 500 W, as the paper is about heaters, not motors."""
    working = watts[watts > _WORKING_WATTS]
    return float(np.median(working)) / 2 if working.size else learn_threshold(watts)


def _studied(recording: Recording) -> dict[str, Floats]:
    """The paper's seven if all are there, or else every appliance that draws over 1 kW for some minutes."""
    channels = {_UKDALE_NAMES.get(name, name): recording.channels[name] for name in recording.appliances}
    if PAPER_APPLIANCES.keys() <= channels.keys():
        return {name: channels[name] for name in PAPER_APPLIANCES}
    least = max(_LEAST_HIGH_S // recording.period_s, 2)
    return {name: watts for name, watts in channels.items() if np.count_nonzero(watts > _HIGH_WATTS) >= least}


@dataclass(frozen=True)
class LabelledRows:
    """The rows that the ANFIS experiment uses, with their features and labels.

    `classes` are the appliances, then the proxies. `watts` is appliances × rows, `is_on` is classes × rows, and `table`
    is candidate features × rows, with the mains first. `seconds` are the rows' Unix times.
    """

    appliances: list[str]
    classes: list[str]
    seconds: Ints
    table: Floats
    watts: Floats
    is_on: Bools
    notes: list[Message]

    @classmethod
    def of(cls, whole: Recording) -> Self:
        """Label the rows of the first 28 days in which the mains and every large appliance have a reading."""
        recording = whole.rows(0, _MOST_DAYS * DAY_S // whole.period_s)
        notes = [Message("first_days_used", days=_MOST_DAYS)] if len(recording) < len(whole) else []
        if not (channels := _studied(recording)):
            raise InputError("no_large_appliance", whole.source)
        rows = shared_rows(recording, channels)
        thresholds = {name: on_watts(watts) for name, watts in channels.items()}
        listed = ", ".join(f"{name} {on:.0f} W" for name, on in thresholds.items())
        notes.append(Message("on_thresholds_used", thresholds=listed))
        is_on = {name: watts >= thresholds[name] for name, watts in channels.items()}
        labels = np.vstack([*is_on.values(), proxy_labels(recording, is_on)])[:, rows]
        # A class with no rows has no score, and counting it as zero would pull the means down.
        classes = {name: own for name, own in zip([*channels, *PROXIES], labels, strict=True) if own.any()}
        notes += [Message("class_never_occurs", name=name) for name in (*channels, *PROXIES) if name not in classes]
        if not (appliances := [name for name in channels if name in classes]):
            raise InputError("no_large_appliance_with_mains", whole.source)
        watts = np.array([channels[name] for name in appliances])[:, rows]
        table, labels = candidates_at([recording], rows, True), np.array(list(classes.values()))
        return cls(appliances, list(classes), recording.seconds[rows], table, watts, labels, notes)

    def candidates(self, context: bool) -> Floats:
        """The features to choose from: all of them with `context`, or else the mains alone."""
        return self.table if context else self.table[:1]

    def extractors(self, seen: Bools, nodes: int, context: bool, seed: int) -> list[Extractor]:
        """An ANFIS of `nodes` rules for each appliance, fitted to the `seen` rows."""
        return fit_extractors(self.candidates(context)[:, seen], self.watts[:, seen], self.is_on[:, seen], nodes, seed)


def scores(is_on: Bools, predicted_on: Bools) -> Doubles:
    """Precision, recall and F1 as classes × 3, from true and predicted on and off as classes × rows."""
    hits, true, said = (is_on & predicted_on).sum(axis=1), is_on.sum(axis=1), predicted_on.sum(axis=1)
    return np.column_stack([hits / said.clip(1), hits / true.clip(1), 2 * hits / (true + said).clip(1)])


def cross_validate(labelled: LabelledRows, nodes: int, folds: int, context: bool, split: str, seed: int) -> Doubles:
    """`scores` over all rows, each predicted by an ANFIS and a tree that were both fitted without its fold."""
    table, count = labelled.candidates(context), len(labelled.appliances)
    fold_of = (positions(table.shape[1], split, seed) * folds).astype(int)
    predicted_on = np.zeros_like(labelled.is_on)
    for held in (fold_of == fold for fold in range(folds)):
        extractors = labelled.extractors(~held, nodes, context, seed)
        outputs, seen = extract(extractors, table[:, held]), table[:, ~held]
        # The proxies cover most rows, and in the appliances' tree they would use up its splits.
        for lines in (slice(count), slice(count, None))[: 1 + (len(labelled.classes) > count)]:
            tree = grow_tree(extractors, seen, labelled.is_on[lines, ~held], seed)
            predicted_on[lines, held] = tree.predict(outputs) > 0.5
    return scores(labelled.is_on, predicted_on)


def extraction_errors(labelled: LabelledRows, nodes: int, split: str, seed: int) -> Doubles:
    """Appliances × (RMSE, MAE) × (the ANFIS on watts alone, always zero), in watts, on the 30% held back."""
    held = positions(len(labelled.seconds), split, seed) < TEST_SHARE
    outputs = extract(labelled.extractors(~held, nodes, False, seed), labelled.table[:1, held])
    misses = np.stack([outputs - labelled.watts[:, held], labelled.watts[:, held]], axis=1).astype(np.float64)
    return np.stack([np.sqrt(np.square(misses).mean(axis=2)), np.abs(misses).mean(axis=2)], axis=1)
