"""Alerts when a fridge, a freezer or the always-on load departs from its own past."""

import re
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.appliances.activations import find_runs, rows_in_runs
from wattsieve.appliances.thresholds import standby_watts
from wattsieve.insights.changes import Rise, RiseRule, can_judge, find_rises
from wattsieve.insights.clock import iso_time, wall_times
from wattsieve.insights.energy import kwh_between
from wattsieve.insights.ledger import SLOT_S, Ledger
from wattsieve.insights.parts import Parts
from wattsieve.insights.runs import thinned
from wattsieve.insights.usage import always_on_by_day, frozen_slots
from wattsieve.runtime.arrays import Bools, Floats, Ints

ALWAYS_ON = "always-on load"
# A weak compressor lengthens each run, and 15% is half of the rise that must be caught. Warm weather mostly shortens
# the rests, so the share of the time must rise further. A slow rise shows in both, so one is enough.
CYCLE_RULES = {
    "minutes": RiseRule(quantile=0.5, sudden=1.15, creeping=np.inf, least=2),
    "share": RiseRule(quantile=0.5, sudden=1.25, creeping=1.75, least=0.03),
}
# Five days in seven, and 20 W, which is 175 kWh a year.
ALWAYS_ON_RULE = RiseRule(quantile=0.3, sudden=1.2, creeping=1.6, least=20)

_LEAST_COMPRESSOR_WATTS = 15
_FLICKER_S, _SHORTEST_RUN_S, _STEP_MARGIN_S = 120, 180, 75
_STEP_TOLERANCE = 0.4
_SAME_CHANGE_DAYS = 7
_FLAT_S, _FLOOR_S = 3 * 3600, 14 * 86_400
_LEAST_CYCLES_A_DAY, _LEAST_CYCLES, _LEAST_DAY_S = 3, 20, 18 * 3600
# A fridge keeps food safe for about four hours. A model can lose sight of one all through a busy day.
_STOPPED_S, _STOPPED_ESTIMATE_S, _STOPPED_RESTS = 6 * 3600, 18 * 3600, 4


def check_health(parts: Parts, ledger: Ledger) -> dict[str, Any]:
    """`alerts`, oldest first, and what was `watched` for long enough to show a rise."""
    if parts.is_export_only:
        return {"alerts": [], "watched": []}
    always_on = always_on_by_day(parts, ledger)
    alerts = [_rise_alert(ALWAYS_ON, "always_on_rose", "watts", rise) for rise in find_rises(always_on, ALWAYS_ON_RULE)]
    watched = [ALWAYS_ON] if can_judge(always_on) else []
    is_frozen = frozen_slots(parts, ledger)
    for name in parts.watts:
        if (
            parts.recording.is_coarse
            or not parts.is_trusted(name)
            or not re.search("fridge|freezer|refrigerator", name)
        ):
            continue
        watts = parts.timed_watts(name)
        runs = compressor_runs(watts, parts.recording.period_s)
        if len(runs) < _LEAST_CYCLES:
            continue
        _, known_s = kwh_between(parts.recording, watts, ledger.seconds, ledger.seconds + SLOT_S)
        is_seen = (known_s > 0) & ~is_frozen
        running = ledger.running_share(parts.recording.start_s + runs * parts.recording.period_s)
        share = np.minimum(running * SLOT_S / known_s.clip(1), 1)
        daily = _daily_cycles(parts, watts, runs, pd.Series(share, ledger.wall).where(is_seen))
        alerts += _longer_running(name, daily)
        is_running = (running > 0) & ~_disproved(name, parts, ledger, runs, is_seen)
        alerts += _stops(name, parts, ledger, is_running, is_seen)
        watched += [name] if can_judge(daily["share"]) else []
    return {"alerts": sorted(alerts, key=lambda alert: alert["since"]), "watched": watched}


def compressor_runs(watts: Floats, period_s: int) -> Ints:
    """Rows in which it draws over half its working power, which leaves out the door light."""
    sample = thinned(watts)
    standby = standby_watts(sample)
    working = sample[sample >= standby + _LEAST_COMPRESSOR_WATTS]
    if not working.size:
        return np.empty((0, 2), np.int64)
    is_on = watts >= (standby + np.median(working)) / 2
    return find_runs(is_on, _FLICKER_S // period_s, max(_SHORTEST_RUN_S // period_s, 1))


def _daily_cycles(parts: Parts, watts: Floats, runs: Ints, running: "pd.Series[float]") -> pd.DataFrame:
    """For each day, the `minutes` that a run takes and the `share` of the time that the compressor runs."""
    grid = parts.recording
    shows = _shown_by_mains(parts, runs) if parts.model else np.ones(runs.shape, np.bool_)
    lengths = runs[:, 1] - runs[:, 0]
    # A gap cuts a run short or hides one, and the fridge would seem to work harder once the gaps cease.
    gaps = np.flatnonzero(np.isnan(watts))
    shows = shows & ~np.isnan(watts.take(runs + np.array([-1, 0]), mode="clip"))
    rest_gaps = np.searchsorted(gaps, runs[1:, 0]) - np.searchsorted(gaps, runs[:-1, 1])
    is_whole = shows[:-1].all(axis=1) & shows[1:, 0] & (rest_gaps * grid.period_s < _SHORTEST_RUN_S)
    cycles = pd.DataFrame(
        {
            "minutes": np.where(shows.all(axis=1), lengths * grid.period_s / 60, np.nan)[:-1],
            "share": np.where(is_whole, lengths[:-1] / np.diff(runs[:, 0]), np.nan),
        },
        wall_times(grid.start_s + runs[:-1, 0] * grid.period_s, grid.zone),
    ).resample("D")
    by_day = running.resample("D")
    whole_days = by_day.mean().where(by_day.count() * SLOT_S >= _LEAST_DAY_S)
    # The lower quartile, because shopping, an open door and defrosting only ever lengthen a run.
    daily = cycles.quantile(0.25).where(cycles.count() >= _LEAST_CYCLES_A_DAY).reindex(whole_days.index)
    # A submeter's whole day also shows a compressor that never rests.
    if parts.model is None or 2 * daily["share"].count() < whole_days.count():
        daily["share"] = whole_days
    return daily


def _shown_by_mains(parts: Parts, runs: Ints) -> Bools:
    """Which starts and ends of estimated runs are steps of the usual size in the mains.

    Where other loads hide a fridge, a model fills in the cycle that it learnt, which hides a third of any change.
    """
    margin = max(_STEP_MARGIN_S // parts.recording.period_s, 1)
    rises = parts.used.take(runs + margin, mode="clip") - parts.used.take(runs - margin - 1, mode="clip")
    steps = pd.DataFrame(rises * [1, -1])
    typical = steps.median()
    return np.asarray(((steps - typical).abs() <= _STEP_TOLERANCE * typical) & (typical > 0))


def _disproved(name: str, parts: Parts, ledger: Ledger, runs: Ints, is_seen: Bools) -> Bools:
    """Slots in which a model only imagines the fridge: the mains shows no whole cycle, and rests for hours."""
    if parts.model is None:
        return np.zeros(len(is_seen), np.bool_)
    grid, shows = parts.recording, _shown_by_mains(parts, runs)
    is_whole = shows[:-1].all(axis=1) & shows[1:].all(axis=1)
    if not is_whole.any():
        return np.zeros(len(is_seen), np.bool_)
    cycle_s = float(np.median(np.diff(runs[:, 0])[is_whole])) * grid.period_s
    watts = ledger.watts(ledger.home["used"]).where(is_seen)
    window = watts.rolling(int(max(_FLAT_S, 3 * cycle_s)) // SLOT_S)
    # Flat at a higher level is a compressor that never rests, as in a heat wave.
    floor = np.minimum(window.min(), watts.rolling(_FLOOR_S // SLOT_S, min_periods=1).quantile(0.05))
    is_flat = np.asarray(window.max() - floor < ledger.watts(ledger.kwh[name]).quantile(0.95) / 2)
    unproven = find_runs(ledger.running_share(grid.start_s + runs[1:][is_whole] * grid.period_s) == 0)
    has_flat = np.array([is_flat[first:end].any() for first, end in unproven], np.bool_)
    return rows_in_runs(unproven[has_flat], len(is_seen))


def _longer_running(name: str, daily: pd.DataFrame) -> list[dict[str, Any]]:
    """One alert for a change that shows in both figures."""
    rises = [(rise, unit) for unit, rule in CYCLE_RULES.items() for rise in find_rises(daily[unit], rule)]
    kept: list[tuple[Rise, str]] = []
    for rise, unit in sorted(rises, key=lambda found: found[0].flagged):
        if not any(
            other != unit and (rise.flagged - earlier.flagged).days < _SAME_CHANGE_DAYS for earlier, other in kept
        ):
            kept.append((rise, unit))
    return [_rise_alert(name, "runs_longer", unit, rise) for rise, unit in kept]


def _rise_alert(name: str, kind: str, unit: str, rise: Rise) -> dict[str, Any]:
    return {
        "appliance": name,
        "kind": kind,
        "since": rise.since.date().isoformat(),
        "flagged": rise.flagged.date().isoformat(),
        "until": rise.until.date().isoformat() if rise.until else None,
        "before": rise.before,
        "after": rise.after,
        "unit": unit,
    }


def _stops(name: str, parts: Parts, ledger: Ledger, is_running: Bools, is_seen: Bools) -> list[dict[str, Any]]:
    """Rests far longer than its own. Only time with readings counts, so a gap is no stop."""
    rests = find_runs(~is_running)
    rests = rests[rests[:, 0] > 0]
    if not len(rests):
        return []
    seen_s = np.r_[0, np.cumsum(is_seen)] * SLOT_S
    lengths_s = seen_s[rests[:, 1]] - seen_s[rests[:, 0]]
    usual_s = float(np.median(lengths_s))
    limit_s = max(_STOPPED_ESTIMATE_S if parts.model else _STOPPED_S, _STOPPED_RESTS * usual_s)
    zone = parts.recording.zone
    return [
        {
            "appliance": name,
            "kind": "stopped",
            "since": iso_time(ledger.seconds[first], zone),
            "flagged": iso_time(ledger.seconds[np.searchsorted(seen_s, seen_s[first] + limit_s) - 1], zone),
            "until": iso_time(ledger.seconds[end], zone) if end < len(is_running) else None,
            "before": usual_s / 3600,
            "after": float(length_s) / 3600,
            "unit": "hours",
        }
        for (first, end), length_s in zip(rests, lengths_s, strict=True)
        if length_s >= limit_s
    ]
