"""What the page shows when a run is clicked: the rule that fired in it, and on what values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Bools, Doubles
from wattsieve.core.recording import USE_CHANNELS, Recording
from wattsieve.core.threads import parallel_map
from wattsieve.engines.context.rule_set import RuleSet, rule_tables
from wattsieve.insights.usage.parts import Parts
from wattsieve.models.route import Route

# Only the latest runs are explained, which keeps the page quick to make and small. Rows are at the engine's period.
_MOST_ROWS, _MOST_RUNS, _BLOCK_ROWS = 600_000, 3000, 65_536


def pack_reasons(parts: Parts, names: Sequence[str], runs: pd.DataFrame) -> list[dict[str, Any]] | None:
    """For each of `names`: its `method`, each of its short `rules` as conditions in words, and `runs`.

    A run is its start and end, the time of one row in it, the percentage of its on rows in which some rule fired, the
    rule that fired or came nearest in that row, and each condition's value there and whether it held.
    """
    if not parts.model or not names:
        return None
    route, explainers = parts.model.routes[0], parts.model.engine.explainers()
    sets = {name: rules for name in names if name in explainers and (rules := explainers[name].rule_set)}
    explained = _explained_runs(parts, route, sets, runs) if sets and len(runs) else {}
    return [
        {
            "method": explainers[name].words if name in explainers else "",
            "rules": [[words for *_, words in own.conditions(rule)] for rule in range(len(own.rules))]
            if (own := sets.get(name))
            else [],
            "runs": explained.get(name, []),
        }
        for name in names
    ]


def _explained_runs(
    parts: Parts, route: Route, sets: Mapping[str, RuleSet], runs: pd.DataFrame
) -> dict[str, list[Any]]:
    periods, whole = route.engine.periods_, parts.recording.only((*route.engine.inputs_, *USE_CHANNELS))
    factor = periods.averaging_factor(whole)
    since_s = whole.time_of(max(len(whole) - _MOST_ROWS * factor, 0))
    runs = runs[runs["appliance"].isin(sets) & (runs["start_s"] >= since_s)].groupby("appliance").tail(_MOST_RUNS)
    first = max(int(whole.row_at(since_s - route.reach_s)), 0)
    whole = whole.rows(first, len(whole))
    whole = whole.with_channels({**whole.channels, "mains": whole.without_coarse_rows(whole.mains)})
    estimates = whole.with_channels({name: parts.watts[name][first:].copy() for name in sets})
    # Runs never cross a skip, so each group lies in one segment.
    starts = [segment.start_s for segment in whole.segments()]
    keys = [
        np.searchsorted(starts, runs["start_s"], side="right"),
        runs["start_s"] // (_BLOCK_ROWS * factor * whole.period_s),
    ]
    segments = list(zip(whole.segments(), estimates.segments(), strict=True))

    def explain_group(job: tuple[Any, pd.DataFrame]) -> list[tuple[str, list[Any]]]:
        (segment, _), group = job
        span_s = group["start_s"].min() - route.reach_s, group["end_s"].max() + route.reach_s
        block, watts = (one.between(*span_s).coarsened(factor) for one in segments[segment - 1])
        tables = dict(zip(sets, rule_tables(list(sets.values()), block), strict=True))
        is_on = {name: watts.channels[name] >= own.on_watts for name, own in sets.items()}
        fired = {name: own.rules.fired(tables[name]) for name, own in sets.items()}
        rows = zip(group["appliance"], group["start_s"].tolist(), group["end_s"].tolist(), strict=True)
        return [(name, _run(sets[name], tables[name], fired[name], is_on[name], block, *ends)) for name, *ends in rows]

    explained: dict[str, list[Any]] = {name: [] for name in sets}
    for group in parallel_map(explain_group, runs.groupby(keys)):
        for name, run in group:
            explained[name] += [run] if run else []
    return explained


def _run(rules: RuleSet, table: Doubles, fired: Bools, is_on: Bools, block: Recording, *ends_s: int) -> list[Any]:
    """The row shown is the middle one of those in which the run's commonest rule fired, or of all if none did."""
    first, last = ((second - block.start_s) // block.period_s for second in (ends_s[0], ends_s[1] - 1))
    rows = first + np.flatnonzero(is_on[first : last + 1])
    if not len(rows) or not len(fired):
        return []
    own = fired[:, rows]
    share, rule = own.any(axis=0).mean(), int(own.sum(axis=1).argmax())
    rows = rows[own[rule]] if share else rows
    row = int(rows[len(rows) // 2])
    firing = rules.firing(table[:, row])
    values = [[one.value_words, int(one.holds)] for one in firing.conditions]
    percentage = int(np.clip(round(100 * share), share > 0, 99 + (share == 1)))
    return [*ends_s, int(block.start_s + row * block.period_s), percentage, firing.rule, values]
