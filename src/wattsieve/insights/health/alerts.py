"""Alerts when a fridge, a freezer or the always-on load departs from its own past."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.appliances.catalogue import KINDS
from wattsieve.core.arrays import Bools
from wattsieve.insights.changes.candidates import BASE
from wattsieve.insights.changes.steps import LEAST_DAYS
from wattsieve.insights.health.changes import WEEK_DAYS, Rise, RiseRule, can_judge, find_rise
from wattsieve.insights.health.compressors import (
    Compressor,
    compressor_runs,
    find_compressors,
    mains_runs,
    metered_runs,
)
from wattsieve.insights.health.stops import false_positive_slots, find_stops
from wattsieve.insights.usage.energy import kwh_between
from wattsieve.insights.usage.ledger import SLOT_S, Ledger
from wattsieve.insights.usage.parts import Parts
from wattsieve.insights.usage.totals import stuck_slots

ALWAYS_ON = "always-on load"
# By the figure's unit. scripts/tune_health.py chooses `quantile`, `sudden`, `creeping` and `noise`.
# A heat wave passes within four weeks, and a holiday within three.
RULES = {
    "minutes": RiseRule(
        quantile=0.5, sudden=1.125, creeping=np.inf, noise=2, least=1, passing_days=28, baseline_days=42
    ),
    "share": RiseRule(quantile=0.5, sudden=1.15, creeping=1.75, noise=2, least=0.03, passing_days=28, baseline_days=42),
}

_LEAST_CYCLES, _LEAST_DAY_S = 20, 18 * 3600
# An estimate follows a compressor if it is on in this share of its runs.
_FOLLOWED = 0.7
# A compressor that never rests lifts the floor by its watts, which are known to within this factor.
_WATTS_MARGIN = 1.3

Alert = dict[str, Any]


@dataclass(frozen=True)
class _DailyFigure:
    """A daily figure of a compressor of `watts`, in one of the units of `RULES`."""

    appliance: str
    unit: str
    daily: "pd.Series[float]"
    watts: float


def check_health(parts: Parts, ledger: Ledger, changes: Mapping[str, Any] | None) -> dict[str, Any]:
    """The `health` figures: `alerts`, oldest first, and the loads that were `watched` long enough to show a rise.

    A rise in always-on load is a higher base among the report's `changes`.
    """
    if changes is None:
        return {"alerts": [], "watched": []}
    stops, figures = _check_cold_appliances(parts, ledger)
    last_date = ledger.wall[ledger.home["known_s"] > 0][-1].normalize()
    rises = [
        _rise_alert(figure.appliance, "runs_longer", figure.unit, rise)
        | {"watts": figure.watts, "from_mains": parts.model is not None}
        for figure in figures
        if (rise := find_rise(figure.daily, RULES[figure.unit], last_date))
    ]
    rises += [_base_alert(one) for one in changes["lasting"] if one["kind"] == BASE and one["watts"] > 0]
    watched = [ALWAYS_ON] * changes["watches_base"] + [one.appliance for one in figures if can_judge(one.daily)]
    alerts = sorted(_one_per_event(stops + rises), key=lambda alert: alert["since"])
    return {"alerts": alerts, "watched": list(dict.fromkeys(watched))}


def _base_alert(change: Mapping[str, Any]) -> Alert:
    since, (before, after) = pd.Timestamp(change["since"]), change["levels"]
    rise = Rise(since, since + pd.Timedelta(days=LEAST_DAYS - 1), None, before, after, is_gradual=False)
    return _rise_alert(ALWAYS_ON, "always_on_rose", "watts", rise)


def _check_cold_appliances(parts: Parts, ledger: Ledger) -> tuple[list[Alert], list[_DailyFigure]]:
    """The stops of each trusted fridge and freezer, and the daily figures in which to look for a rise."""
    grid = parts.recording
    cold = [word for kind in KINDS if kind.keeps_food_cold for word in (kind.name, *kind.aliases)]
    names = [name for name in parts.watts if any(word in name for word in cold)]
    if not parts.shows_runs or not any(map(parts.was_trusted, names)):
        return [], []
    stops, figures = [], []
    is_stuck, in_mains = stuck_slots(parts, ledger), _mains_compressors(parts, names) if parts.model else []
    for name in filter(parts.was_trusted, names):
        watts = parts.timed_watts(name)
        runs = compressor_runs(watts, grid.period_s)
        if len(runs) < _LEAST_CYCLES:
            continue
        _, known_s = kwh_between(grid, watts, ledger.seconds, ledger.seconds + SLOT_S)
        is_seen = (known_s > 0) & ~is_stuck
        running = ledger.running_share(grid.time_of(runs))
        is_running = running > 0
        if parts.model:
            for compressor, followed in ((one, followed) for one, owner, followed in in_mains if owner == name):
                figures.append(_DailyFigure(name, "minutes", compressor.daily_minutes(), compressor.watts))
                figures.append(_DailyFigure(name, "share", compressor.daily_share(), compressor.watts))
                if followed >= _FOLLOWED:
                    is_running |= ledger.running_share(compressor.runs[["start_s", "end_s"]].to_numpy()) > 0
        else:
            whole = metered_runs(grid, watts, runs)
            figures += [
                _DailyFigure(name, "minutes", one.daily_minutes(), one.watts) for one in find_compressors(whole)
            ]
            share = pd.Series(np.minimum(running * SLOT_S / known_s.clip(1), 1), ledger.wall)
            duty = _daily_duty_cycle(share, is_seen)
            figures.append(_DailyFigure(name, "share", duty, float(np.nanquantile(watts, 0.95))))
        # A lamp can pass for the compressor in the mains, just as in the estimate.
        is_running &= ~false_positive_slots(name, parts, ledger, runs, is_seen)
        stops += find_stops(name, parts, ledger, is_running, is_seen)
    return stops, figures


def _mains_compressors(parts: Parts, names: list[str]) -> list[tuple[Compressor, str, float]]:
    """Each compressor in the mains, the one of `names` whose estimate is on in most of its runs, and in what share."""
    grid, found = parts.recording, []
    is_on = {name: (watts := parts.watts[name]) > np.nanmean(watts) for name in names}
    for compressor in filter(Compressor.cycles_like_a_fridge, find_compressors(mains_runs(grid, parts.used))):
        middles = grid.row_at(compressor.runs[["start_s", "end_s"]].mean(axis=1))
        followed, owner = max((float(is_on[name].take(middles, mode="clip").mean()), name) for name in names)
        found.append((compressor, owner, followed))
    return found


def _daily_duty_cycle(share: "pd.Series[float]", is_seen: Bools) -> "pd.Series[float]":
    """A submeter's duty cycle on each date, which shows even a compressor that never rests.

    A date on which it was switched off is left out, so that switching it on again does not count as a rise.
    """
    by_day = share[is_seen].groupby(pd.DatetimeIndex(share.index)[is_seen].normalize())
    return by_day.mean().where((by_day.count() * SLOT_S >= _LEAST_DAY_S) & (by_day.max() > 0))


def _rise_alert(name: str, kind: str, unit: str, rise: Rise) -> Alert:
    return {
        "appliance": name,
        "kind": kind,
        "since": rise.since.date().isoformat(),
        "flagged": rise.flagged.date().isoformat(),
        "until": rise.until.date().isoformat() if rise.until else None,
        "before": rise.before,
        "after": rise.after,
        "unit": unit,
        "gradual": rise.is_gradual,
    }


def _one_per_event(alerts: list[Alert]) -> list[Alert]:
    """The latest alert of each event, with the other loads that it showed in under `also`."""
    alerts = sorted(alerts, key=lambda alert: alert["since"], reverse=True)
    kept: list[Alert] = []
    for alert in sorted(alerts, key=lambda one: (one["appliance"] == ALWAYS_ON, bool(one["until"]))):
        first = next((other for other in kept if _is_same_event(other, alert)), None)
        if first is None:
            kept.append(alert | {"also": []})
        elif alert["appliance"] not in (first["appliance"], *first["also"]) and _apart(first, alert).days <= WEEK_DAYS:
            first["also"].append(alert["appliance"])
    return kept


def _apart(first: Alert, second: Alert) -> timedelta:
    return abs(datetime.fromisoformat(first["since"]) - datetime.fromisoformat(second["since"]))


def _is_same_event(first: Alert, second: Alert) -> bool:
    """Whether `second` only shows again what `first` says."""
    if "stopped" in (first["kind"], second["kind"]):
        # Two machines on a circuit that tripped stop within a cycle of each other.
        is_alike = first["kind"] == second["kind"] and bool(first["until"]) == bool(second["until"])
        return is_alike and _apart(first, second).total_seconds() <= 2 * 3600
    ends = [alert["until"] for alert in (first, second) if alert["until"]]
    overlaps = all(max(first["since"], second["since"]) <= end for end in ends)
    is_together = _apart(first, second).days <= WEEK_DAYS or (overlaps and (first["gradual"] or second["gradual"]))
    if second["appliance"] == ALWAYS_ON:
        return is_together and second["after"] - second["before"] <= _WATTS_MARGIN * first["watts"]
    return is_together or (overlaps and first["appliance"] == second["appliance"])
