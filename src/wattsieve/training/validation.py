"""Each appliance's expected error, from engines that never saw the rows that they are scored on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wattsieve.appliances.thresholds import learn_threshold, on_threshold
from wattsieve.core.arrays import Doubles, Ints
from wattsieve.core.progress import track
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.interface import Engine
from wattsieve.models.checks import GOOD, ROUGH, Check, verdict_for
from wattsieve.models.diagnostics import DailyDiagnostics, Diagnostics
from wattsieve.models.route import Route
from wattsieve.models.split import Split
from wattsieve.scoring.metrics import f1_score, score_watts
from wattsieve.signal.runs import find_runs
from wattsieve.signal.windows import rows_in
from wattsieve.training.days import is_ever_on

FOLDS = 3
# Fewer runs than this cannot show that an appliance is reliably found.
_RUNS_FOR_GOOD = 2

Fit = Callable[[Sequence[Recording], Sequence[str]], Engine]


@dataclass(frozen=True)
class Fold:
    """The rows `held` back from each home, and the `engine` learnt from the rest: None if nothing ran there."""

    held: Sequence[Recording]
    engine: Engine | None


@dataclass(frozen=True)
class HeldBack:
    """One appliance in every held-back row: its `true` watts, their `estimate`, on `by_rules` alone, and the `day`."""

    diagnostics: Diagnostics
    period_s: int
    true: Doubles
    estimate: Doubles
    by_rules: Doubles
    day: Doubles


def fit_folds(homes: Sequence[Recording], appliances: Sequence[str], fit: Fit) -> list[Fold]:
    """Hold back each third of every home's time in turn, and `fit` an engine to the rest."""
    folds = []
    for fold in track(range(FOLDS), "Checking on held-back days", FOLDS):
        spans = [(home, _bounds(home)[fold : fold + 2]) for home in homes]
        seen = [_without(home, *span) for home, span in spans]
        learnable = [name for name in appliances if is_ever_on(seen, name)]
        held = [home.rows(*span) for home, span in spans]
        folds.append(Fold(held, fit(seen, learnable) if learnable else None))
    return folds


def held_back_rows(folds: Sequence[Fold], appliances: Sequence[str], period_s: int) -> dict[str, HeldBack]:
    """Split each fold's held-back rows with its engine, averaged to about `period_s` where they are finer."""
    tables: dict[str, list[Doubles]] = {name: [] for name in appliances}
    totals = {name: np.zeros(len(Diagnostics())) for name in appliances}
    jobs = [(fold.engine, number, rows) for fold in folds for number, rows in enumerate(fold.held) if len(rows)]
    for engine, number, rows in jobs:
        held = rows.coarsened(rows_in(period_s, rows.period_s))
        split = engine and Split(Route(engine), held)
        estimates, seen = (split.watts.channels, split.diagnostics) if split else ({}, DailyDiagnostics())
        by_rules = dict(zip(engine.appliances_, engine.rules_say_on(held), strict=True)) if engine else {}
        days, nothing = held.seconds // DAY_S + 100_000 * number, np.zeros(len(held))
        for name in tables.keys() & held.channels.keys():
            # An appliance that ran only in this fold was not learnt, and counts as missed.
            table = np.array([held.channels[name], estimates.get(name, nothing), by_rules.get(name, nothing), days])
            tables[name].append(table[:, ~np.isnan(held.channels[name] + held.without_coarse_rows(held.consumption))])
            totals[name] += seen.total(name)
    return {
        name: HeldBack(Diagnostics(*totals[name].tolist()), period_s, *np.hstack(own)) for name, own in tables.items()
    }


def check_of(name: str, rows: HeldBack, has_rules: bool = True) -> Check:
    """An appliance's expected error and verdict. Only an engine that `has_rules` has a fidelity."""
    watts, days = rows.true.astype(np.float32), np.unique(rows.day, return_inverse=True)[1]
    scores, on_watts = score_watts(rows.true, rows.estimate, days, on_threshold(name, watts)), learn_threshold(watts)
    verdict = verdict_for(scores.mae, scores.mae_of_zero, scores.energy_error)
    is_on, said_on = watts >= on_watts, rows.estimate >= on_watts
    if verdict == GOOD:
        # Good is a promise, so it must not rest on a lucky few days.
        likely_mae = scores.mae + _error_share_spread(rows.true, rows.estimate, days) * scores.mae_of_zero
        # A fridge's pauses are short, so its runs merge, but it is on every day.
        runs = max(len(find_runs(is_on, longest_pause=30)), len(np.unique(days[is_on])) - 1)
        verdict = verdict_for(likely_mae, scores.mae_of_zero, scores.energy_error) if runs >= _RUNS_FOR_GOOD else ROUGH
    fidelity, seen = f1_score(said_on, rows.by_rules > 0) if has_rules and said_on.any() else None, rows.diagnostics
    errors = scores.mae, scores.mae_of_zero, scores.energy_error, scores.f1
    return Check(verdict, *errors, fidelity, seen.doubt, seen.mismatch, scores.mae_of_zero, rows.period_s)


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


def _error_share_spread(true: Doubles, estimate: Doubles, days: Ints) -> float:
    """The standard error, between days, of the MAE as a share of always-zero's."""
    errors, totals = np.bincount(days, np.abs(estimate - true)), np.bincount(days, true)
    return float(np.sqrt(np.square(errors - errors.sum() / totals.sum() * totals).sum()) / totals.sum())
