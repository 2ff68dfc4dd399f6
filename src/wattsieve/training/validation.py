"""Each appliance's expected error, from engines that never saw the rows that they are scored on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wattsieve.appliances.thresholds import learn_threshold, on_threshold
from wattsieve.core.arrays import Doubles, Ints
from wattsieve.core.progress import track
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.interface import Engine
from wattsieve.models.diagnostics import Diagnostics
from wattsieve.models.split import Split
from wattsieve.models.verdicts import GOOD, ROUGH, Check, verdict_for
from wattsieve.scoring.metrics import f1_score, score_watts
from wattsieve.signal.runs import find_runs
from wattsieve.training.days import is_ever_on

FOLDS = 3
# Fewer runs than this cannot show that an appliance is reliably found.
_RUNS_FOR_GOOD = 2

Fit = Callable[[Sequence[Recording], Sequence[str]], Engine]


@dataclass(frozen=True)
class HeldBack:
    """One appliance on held-back rows. `table` holds its true watts, its estimate, on by the rules, and the day."""

    table: Doubles
    diagnostics: Diagnostics


def _bounds(home: Recording) -> list[int]:
    """Rows that cut the home into folds with equal amounts of labelled time, at midnight UTC where it is long."""
    is_labelled = np.any([~np.isnan(home.channels[name]) for name in home.appliances], axis=0)
    labelled = np.flatnonzero(is_labelled & ~np.isnan(home.consumption))
    cuts = [int(labelled[len(labelled) * fold // FOLDS]) if len(labelled) else 0 for fold in range(1, FOLDS)]
    if len(labelled) * home.period_s >= FOLDS * DAY_S:
        cuts = home.row_at(np.rint(home.time_of(cuts) / DAY_S) * DAY_S).tolist()
    return [0, *(min(max(cut, 0), len(home)) for cut in cuts), len(home)]


def _without(home: Recording, first: int, end: int) -> Recording:
    """The home with the time of rows `first` to `end - 1` skipped."""
    segments = [*home.rows(0, first).segments(), *home.rows(end, len(home)).segments()]
    return Recording.joined(segments) if first < end and segments else home


def _fold(homes: Sequence[Recording], appliances: Sequence[str], fit: Fit, fold: int) -> Iterator[tuple[str, HeldBack]]:
    spans = [_bounds(home)[fold : fold + 2] for home in homes]
    seen = [_without(home, *span) for home, span in zip(homes, spans, strict=True)]
    learnable = [name for name in appliances if is_ever_on(seen, name)]
    engine = fit(seen, learnable) if learnable else None
    for number, (home, span) in enumerate(zip(homes, spans, strict=True)):
        held = home.rows(*span)
        if not len(held):
            continue
        split = engine and Split(engine, {}, (), held)
        guessed, diagnostics = (split.watts.channels, split.diagnostics) if split else ({}, {})
        ruled = dict(zip(learnable, engine.rules_say_on(held), strict=True)) if engine else {}
        days, nothing = held.seconds // DAY_S - home.start_s // DAY_S + 100_000 * number, np.zeros(len(held))
        for name in set(appliances) & held.channels.keys():
            # An appliance that ran only in this fold was not learnt, and counts as missed.
            table = np.array([held.channels[name], guessed.get(name, nothing), ruled.get(name, nothing), days])
            is_known = ~np.isnan(held.channels[name]) & ~np.isnan(held.consumption)
            yield name, HeldBack(table[:, is_known], diagnostics.get(name, Diagnostics()))


def _error_share_spread(true: Doubles, guess: Doubles, days: Ints) -> float:
    """The standard error, between days, of the MAE as a share of always-zero's."""
    errors, totals = np.bincount(days, np.abs(guess - true)), np.bincount(days, true)
    return float(np.sqrt(np.square(errors - errors.sum() / totals.sum() * totals).sum()) / totals.sum())


def check_of(name: str, held_back: HeldBack) -> Check:
    """An appliance's expected error and verdict, from its `held_back_rows`."""
    true, guess, ruled, day_numbers = held_back.table
    watts, days = true.astype(np.float32), np.unique(day_numbers, return_inverse=True)[1]
    scores, threshold = score_watts(true, guess, days, on_threshold(name, watts)), learn_threshold(watts)
    verdict = verdict_for(scores.mae, scores.mae_of_zero, scores.energy_error)
    if verdict == GOOD:
        # Good is a promise, so it must not rest on a lucky few days.
        likely_mae = scores.mae + _error_share_spread(true, guess, days) * scores.mae_of_zero
        # A fridge's pauses are short, so its runs merge, but it is on every day.
        runs = max(len(find_runs(watts >= threshold, longest_pause=30)), len(np.unique(days[watts >= threshold])) - 1)
        has_runs = runs >= _RUNS_FOR_GOOD
        verdict = verdict_for(likely_mae, scores.mae_of_zero, scores.energy_error) if has_runs else ROUGH
    fidelity = f1_score(guess >= threshold, ruled > 0) if (guess >= threshold).any() else None
    seen = held_back.diagnostics
    errors = scores.mae, scores.mae_of_zero, scores.energy_error, scores.f1
    return Check(verdict, *errors, fidelity, seen.doubt, seen.mismatch, mean_watts=scores.mae_of_zero)


def held_back_rows(homes: Sequence[Recording], appliances: Sequence[str], fit: Fit) -> dict[str, HeldBack]:
    """Hold back each third of every home's time in turn, and split it with an engine that `fit` made of the rest."""
    steps = track(range(FOLDS), "Checking on held-back days", FOLDS)
    pieces: dict[str, list[HeldBack]] = {name: [] for name in appliances}
    for fold in steps:
        for name, piece in _fold(homes, appliances, fit, fold):
            pieces[name].append(piece)
    return {
        name: HeldBack(np.hstack([one.table for one in own]), sum((one.diagnostics for one in own), Diagnostics()))
        for name, own in pieces.items()
    }
