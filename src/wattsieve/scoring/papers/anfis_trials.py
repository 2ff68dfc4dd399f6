"""The ANFIS experiment: the labelled rows, and one cross-validation of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.appliances.thresholds import learn_threshold
from wattsieve.core.arrays import Bools, Doubles, Floats, Ints
from wattsieve.core.errors import InputError
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.papers.anfis_stages import Extractor, extract, fit_extractors, grow_tree
from wattsieve.engines.papers.views import candidates_at
from wattsieve.scoring.papers.proxies import PROXIES, proxy_labels
from wattsieve.scoring.papers.semi_synthetic import HABITS
from wattsieve.scoring.papers.splits import TEST_SHARE, positions

_UKDALE_NAMES = {"hoover": "vacuum_cleaner", "gas_oven": "oven"}
_MOST_DAYS, _LEAST_ROWS = 28, 50
_HIGH_WATTS, _LEAST_HIGH_S, _WORKING_WATTS = 1000, 300, 500


def on_watts(watts: Floats) -> float:
    """Half of what it draws at work: the paper is about loads over 1 kW, not a washing machine's motor."""
    working = watts[watts > _WORKING_WATTS]
    return float(np.median(working)) / 2 if working.size else learn_threshold(watts)


def _studied(recording: Recording) -> dict[str, Floats]:
    """The paper's seven if all are there, or else every appliance that draws over 1 kW for some minutes."""
    channels = {_UKDALE_NAMES.get(name, name): recording.channels[name] for name in recording.appliances}
    if HABITS.keys() <= channels.keys():
        return {name: channels[name] for name in HABITS}
    least = max(_LEAST_HIGH_S // recording.period_s, 2)
    return {name: watts for name, watts in channels.items() if np.count_nonzero(watts > _HIGH_WATTS) >= least}


@dataclass(frozen=True)
class Labelled:
    """`watts` has a line for each appliance, and `is_on` for each of `classes`. `table` is candidates × rows."""

    appliances: list[str]
    classes: list[str]
    seconds: Ints
    table: Floats
    watts: Floats
    is_on: Bools
    notes: list[str]

    @classmethod
    def of(cls, whole: Recording) -> Self:
        recording = whole.rows(0, _MOST_DAYS * DAY_S // whole.period_s)
        notes = [f"Used the first {_MOST_DAYS} days. --start picks others."] if len(recording) < len(whole) else []
        if not (channels := _studied(recording)):
            raise InputError(f"{whole.source}: no appliance draws over 1 kW. Give a stretch in which a large one runs.")
        rows = np.flatnonzero(~np.isnan([recording.consumption, *channels.values()]).any(axis=0))
        if len(rows) < _LEAST_ROWS:
            raise InputError(
                f"{whole.source}: only {len(rows)} rows hold the mains and all of {', '.join(channels)}. Choose a "
                "stretch that they share with --start and --end, or fewer of them with --appliances."
            )
        thresholds = {name: on_watts(watts) for name, watts in channels.items()}
        notes.append("On means at least: " + ", ".join(f"{name} {on:.0f} W" for name, on in thresholds.items()) + ".")
        is_on = {name: watts >= thresholds[name] for name, watts in channels.items()}
        labels = np.vstack([*is_on.values(), proxy_labels(recording, is_on)])[:, rows]
        # A class with no rows has no score, and counting it as zero would pull the means down.
        classes = {name: own for name, own in zip([*channels, *PROXIES], labels, strict=True) if own.any()}
        notes += [
            f"No row counts as {name}, so it is left out." for name in (*channels, *PROXIES) if name not in classes
        ]
        if not (appliances := [name for name in channels if name in classes]):
            raise InputError(
                f"{whole.source}: no large appliance runs while the mains has readings. Try another --start."
            )
        watts = np.array([channels[name] for name in appliances])[:, rows]
        table, labels = candidates_at([recording], rows, True), np.array(list(classes.values()))
        return cls(appliances, list(classes), recording.seconds[rows], table, watts, labels, notes)

    def candidates(self, context: bool) -> Floats:
        return self.table if context else self.table[:1]

    def extractors(self, seen: Bools, nodes: int, context: bool, seed: int) -> list[Extractor]:
        return fit_extractors(self.candidates(context)[:, seen], self.watts[:, seen], self.is_on[:, seen], nodes, seed)


def scores(is_on: Bools, said_on: Bools) -> Doubles:
    """Classes × (precision, recall, F1)."""
    hits, true, said = (is_on & said_on).sum(axis=1), is_on.sum(axis=1), said_on.sum(axis=1)
    return np.column_stack([hits / said.clip(1), hits / true.clip(1), 2 * hits / (true + said).clip(1)])


def cross_validate(labelled: Labelled, nodes: int, folds: int, context: bool, split: str, seed: int) -> Doubles:
    """`scores` over all rows, each judged by a fold that never saw it, in either stage."""
    table, count = labelled.candidates(context), len(labelled.appliances)
    fold_of = (positions(table.shape[1], split, seed) * folds).astype(int)
    said_on = np.zeros_like(labelled.is_on)
    for held in (fold_of == fold for fold in range(folds)):
        extractors = labelled.extractors(~held, nodes, context, seed)
        outputs, seen = extract(extractors, table[:, held]), table[:, ~held]
        # The proxies cover most rows, and in the appliances' tree they would use up its splits.
        for lines in (slice(count), slice(count, None))[: 1 + (len(labelled.classes) > count)]:
            tree = grow_tree(extractors, seen, labelled.is_on[lines, ~held], seed)
            said_on[lines, held] = tree.predict(outputs) > 0.5
    return scores(labelled.is_on, said_on)


def extraction_errors(labelled: Labelled, nodes: int, split: str, seed: int) -> Doubles:
    """Appliances × (RMSE, MAE) × (the ANFIS on watts alone, always zero), in watts, on the 30% held back."""
    held = positions(len(labelled.seconds), split, seed) < TEST_SHARE
    outputs = extract(labelled.extractors(~held, nodes, False, seed), labelled.table[:1, held])
    misses = np.stack([outputs - labelled.watts[:, held], labelled.watts[:, held]], axis=1).astype(np.float64)
    return np.stack([np.sqrt(np.square(misses).mean(axis=2)), np.abs(misses).mean(axis=2)], axis=1)
