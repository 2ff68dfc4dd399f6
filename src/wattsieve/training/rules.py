"""Fit short fuzzy rules to a trained engine's own on and off, and measure their fidelity on other days."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Int16s, Ints
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.core.threads import parallel_map, tracked_stream
from wattsieve.engines.context.engine import ContextEngine
from wattsieve.engines.context.rule_fitting import condition_ids, fit_rule_set
from wattsieve.engines.context.rule_set import RuleSet
from wattsieve.engines.sharing import within_mains
from wattsieve.features.context import context_table
from wattsieve.features.mains import Mains
from wattsieve.features.packing import unpack
from wattsieve.fuzzy.covering import CoverSettings
from wattsieve.models.route import Route
from wattsieve.scoring.metrics import f1_score
from wattsieve.signal.runs import find_runs
from wattsieve.signal.windows import rows_in
from wattsieve.training.days import is_ever_on, subsample_days
from wattsieve.training.remix.mixing import Augmentation, remix
from wattsieve.training.remix.separation import separate_home

_REAL_ROWS, _REMIXES, _ROWS_IN_A_REMIX = 100_000, 12, 15_000
_REMIX_WEIGHT = 3
_HELD_SHARE, _DRAWS = 0.25, 200


@dataclass(frozen=True)
class _Rows:
    """The features × rows that have a reading, and appliances × those rows of what the engine called on."""

    table: Int16s
    is_on: Bools


def with_rules(route: Route, homes: Sequence[Recording], seed: int) -> Route:
    """The route with rules for each appliance, and their fidelity. Any engine but `context` is returned as it is.

    A quarter of the days are held back. The rules are fitted to the rest, and to remixes of the rest, which weigh
    more: a few days alone hold too few overlaps.
    """
    engine = route.engine
    if not isinstance(engine, ContextEngine):
        return route
    period_s = route.checks[engine.appliances_[0]].period_s or engine.periods_.finest_s
    homes = [home.coarsened(rows_in(period_s, home.period_s)) for home in homes]
    homes = [subsample_days(home, max(_REAL_ROWS // len(homes), 1)) for home in homes]
    ids, random = condition_ids(engine.inputs_), np.random.default_rng(seed)
    on_watts = [math.ceil(engine.learnt_[name].stats.on_watts) for name in engine.appliances_]

    def called(blocks: Sequence[Recording]) -> _Rows:
        def one(block: Recording) -> tuple[Int16s, Bools]:
            known, watts = (
                ~np.isnan(block.consumption),
                within_mains(engine.estimate(block).watts, block.consumption)[0],
            )
            table = context_table(Mains(block, engine.inputs_), ids)
            return table.compress(known, axis=1), watts[:, known] >= np.array(on_watts)[:, None]

        return _Rows(*map(np.hstack, zip(*parallel_map(one, blocks), strict=True)))

    real = called([segment for home in homes for segment in home.segments()])
    days = _day_numbers(homes)
    read_days = np.concatenate([own[~np.isnan(home.consumption)] for home, own in zip(homes, days, strict=True)])
    held_days = _held_back_days(read_days, real.is_on, random)
    is_held = np.isin(read_days, held_days)
    kept = [_only_rows(home, ~np.isin(own, held_days)) for home, own in zip(homes, days, strict=True)]
    parts = [_Rows(real.table.compress(~is_held, axis=1), real.is_on[:, ~is_held])]
    if remixes := _remixes([home for home in kept if home], engine, random):
        parts.append(called(remixes))
    table, is_on = np.hstack([part.table for part in parts]), np.hstack([part.is_on for part in parts])
    weights = np.concatenate([np.full(size := part.table.shape[1], 1 / max(size, 1), np.float32) for part in parts])
    weights[parts[0].table.shape[1] :] *= _REMIX_WEIGHT

    def fitted(number: int) -> tuple[RuleSet, float | None]:
        how = on_watts[number], CoverSettings(), seed
        rules, said = fit_rule_set(table, is_on[number], weights, engine.inputs_, *how), real.is_on[number, is_held]
        values = unpack(real.table[[ids.index(name) for name in rules.features]][:, is_held])
        return rules, f1_score(said, rules.says_on(values)) if said.any() else None

    found = dict(zip(engine.appliances_, tracked_stream(fitted, range(len(on_watts)), "Fitting rules"), strict=True))
    checks = {name: replace(route.checks[name], fidelity=fidelity) for name, (_, fidelity) in found.items()}
    return Route(replace(engine, rules_={name: rules for name, (rules, _) in found.items()}), checks)


def _day_numbers(homes: Sequence[Recording]) -> list[Ints]:
    """For each home's rows, a number for the UTC day. Under two days of readings are cut into shorter pieces."""
    days_read = sum(home.days_read for home in homes)
    length_s = DAY_S if days_read >= 2 else max(int(days_read * DAY_S * _HELD_SHARE), 1)
    return [home.seconds // length_s * len(homes) + number for number, home in enumerate(homes)]


def _held_back_days(days: Ints, is_on: Bools, random: np.random.Generator) -> Ints:
    """A quarter of the days, chosen to hold as near as may be a quarter of the rows and of each appliance's on time."""
    numbers, places = np.unique(days, return_inverse=True)
    counts = np.array([np.bincount(places, own, len(numbers)) for own in (None, *is_on)])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    draws = random.random((_DRAWS, len(numbers))).argsort(axis=1)[:, : max(round(len(numbers) * _HELD_SHARE), 1)]
    held: Doubles = shares[:, draws].sum(axis=2)
    # To have little to learn from is worse than to have nothing to measure on.
    misfit = np.abs(held - _HELD_SHARE) + (held == 0) + 10 * (held > 0.7)
    return np.asarray(numbers[draws[misfit.sum(axis=0).argmin()]])


def _only_rows(home: Recording, is_kept: Bools) -> Recording | None:
    segments = [segment for first, end in find_runs(is_kept).tolist() for segment in home.rows(first, end).segments()]
    return Recording.joined(segments) if segments else None


def _remixes(homes: Sequence[Recording], engine: ContextEngine, random: np.random.Generator) -> list[Recording]:
    running = [(home, [name for name in engine.appliances_ if is_ever_on([home], name)]) for home in homes]
    chosen = [running[number] for number in random.permutation(len(running)) if running[number][1]][:_REMIXES]
    separated = parallel_map(lambda job: separate_home(job[0], job[1], engine.inputs_), chosen)
    return [remix(home, _ROWS_IN_A_REMIX, Augmentation(), random) for home in islice(cycle(separated), _REMIXES)]
