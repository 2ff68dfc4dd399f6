"""Changes that have lasted to the end of the readings: steps in use, and steps in price."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.insights.changes.candidates import (
    BASE,
    CHARGING,
    LARGE,
    LEAST_SEARCHED_DAYS,
    PART,
    RECENT_DAYS,
    TIMED,
    TOTAL,
    Candidate,
    day_floor,
    find_candidates,
    follows_weather,
)
from wattsieve.insights.changes.days import Days, hours_figures, main_hours, main_part
from wattsieve.insights.changes.steps import FAR_DAYS, LEAST_DAYS, Evidence, step_row, step_strength, weigh_step

PRICE, YEAR = "price", "year"
Change = dict[str, Any]


@dataclass(frozen=True)
class Rule:
    """The least `Evidence` with which a step counts."""

    clear: float
    alone: float
    held: float
    firm: float

    def admits(self, evidence: Evidence) -> bool:
        """Whether a step with this `evidence` counts."""
        return all(getattr(evidence, name) >= least for name, least in vars(self).items())


# scripts/tune_changes.py chooses these.
RULES = {
    BASE: Rule(clear=1.5, alone=1.5, held=0.25, firm=2),
    TIMED: Rule(clear=5, alone=3, held=0, firm=2),
    LARGE: Rule(clear=4, alone=2, held=-0.5, firm=20),
    CHARGING: Rule(clear=5, alone=5, held=0, firm=20),
    TOTAL: Rule(clear=5, alone=3, held=-0.5, firm=1),
}
# Prices are known exactly, so a step need only be twice their scatter, and not have been undone.
_PRICE_RULE = Rule(clear=2, alone=1, held=0.25, firm=0)
# Less than these shares of the use, or of the price, is not worth the first screen.
LEAST_SHARE, _LEAST_PRICE_SHARE = 0.05, 0.02
_MONTH_DAYS = 28


def comparable_days(days: Days) -> Days:
    """The whole days that were read one by one: those that show the time of day, unless they are few or long past."""
    days = days.rows(days.is_whole & days.is_daily)
    days = days.rows(days.dates > days.dates[-1:] - 2 * RECENT_DAYS) if len(days) else days
    is_timed = len(days) and days.is_timed.mean() > 0.5 and days.is_timed[-LEAST_DAYS:].mean() > 0.5
    return days.rows(days.is_timed) if is_timed else days


def watches_base(days: Days) -> bool:
    """Whether a step in the day's lowest draw could show in `days`."""
    days = comparable_days(days)
    return len(days) >= LEAST_SEARCHED_DAYS and bool(days.is_timed.all())


def accepted(candidates: Sequence[Candidate], rules: Mapping[str, Rule]) -> list[Candidate]:
    """The candidates that `rules` admit, largest first. Of several views of one event, only the best is kept."""
    admitted = [
        one
        for one in candidates
        if one.share >= LEAST_SHARE and rules[LARGE if one.kind == PART else one.kind].admits(one.evidence)
    ]
    if large := [one for one in admitted if one.kind == LARGE]:
        # Once such a load counts, its hours size it better, if it keeps to any.
        timed = (one for one in candidates if one.kind == TIMED and one.evidence.clear >= rules[TIMED].clear)
        admitted += [
            one for one in timed if any(_is_same_event(one, view) and one.share > view.share for view in large)
        ]
    kept: list[Candidate] = []
    for one in sorted(admitted, key=_preference):
        # A clear view of under half of an event is no account of it.
        is_minor = any(_is_same_event(one, other) and other.share > 2 * one.share for other in admitted)
        if not is_minor and not any(_is_same_event(one, other) for other in kept):
            kept.append(one)
    return sorted(kept, key=lambda one: -one.share)


def _preference(one: Candidate) -> tuple[int, float]:
    """Views by how well they size a step. Too high a level cuts a large load short, so its largest view wins."""
    rank = {CHARGING: 1, PART: 2, LARGE: 3, TOTAL: 4}.get(one.kind, 0)
    return rank, -(one.share if one.kind in (LARGE, PART) else one.evidence.firm)


def _is_same_event(one: Candidate, other: Candidate) -> bool:
    is_apart = one.kind == other.kind == TIMED and not (one.extra.any(axis=0) & other.extra.any(axis=0)).any()
    near = FAR_DAYS if {LARGE, PART, CHARGING} & {one.kind, other.kind} else LEAST_DAYS
    return not is_apart and abs(one.row - other.row) <= near and one.extra.sum() * other.extra.sum() > 0


def use_changes(all_days: Days) -> tuple[list[Change], Doubles]:
    """The lasting steps in use, and the mean watts that they add to each of `all_days`."""
    days, changes, added = comparable_days(all_days), [], np.zeros(len(all_days))
    for one in accepted(find_candidates(days), RULES):
        before, after = days.rows(slice(max(one.row - FAR_DAYS, 0), one.row)), days.rows(slice(one.row, None))
        after = after.rows(slice(FAR_DAYS))
        part = one.part or main_part(before, after, one.extra.mean())
        has_year_before = bool(days.dates[0] <= days.dates[one.row] - RECENT_DAYS - LEAST_DAYS)
        apart_from_weather = days.has_weather and one.kind in (BASE, TIMED, TOTAL)
        # Heating that starts on one day is most likely the season.
        if (
            one.kind in (LARGE, TOTAL)
            and part
            and follows_weather(part)
            and not (has_year_before or apart_from_weather)
        ):
            continue
        # Days with gaps were not compared, but the load ran in their readings too.
        is_since = all_days.dates >= days.dates[one.row]
        since, extra = all_days.rows(is_since), np.tile(one.extra.mean(axis=0), (is_since.sum(), 1))
        extra[np.isin(since.dates, days.dates)] = one.extra
        added[is_since] += extra.mean(axis=1)
        kind = (PART if one.part else LARGE) if one.kind == CHARGING else one.kind
        hours = hours_figures(*one.hours) if one.hours else None
        if kind in (LARGE, TOTAL) and days.is_timed.all():
            hours = main_hours(after.by_hour - before.by_hour)
        kwh, levels = since.kwh(extra), None
        if one.kind == BASE and one.watts:
            # The step is sized apart from the weather, so the higher level is the lower one and the step.
            low = float(np.median(day_floor(before if one.watts > 0 else after)))
            levels = [low - min(one.watts, 0), low + max(one.watts, 0)]
        changes.append(
            change_figures(kind, since, kwh, since.cost(extra), kwh / max(since.kwh(since.watts) - kwh, abs(kwh)))
            | {"watts": one.watts, "levels": levels, "hours": hours, "part": part}
            | {"has_year_before": has_year_before, "apart_from_weather": apart_from_weather}
        )
    return changes, added


def price_changes(days: Days) -> list[Change]:
    """The largest lasting step in the price, costed against the same hours of the week in the four weeks before it."""
    if not days.is_priced or len(days) < 2 * LEAST_DAYS:
        return []
    series, weekdays = days.price.mean(axis=1), days.dates.astype(int) % 7
    # Cheap weekends would blur the date.
    series -= np.array([np.median(series[weekdays == day]) if day in weekdays else 0 for day in range(7)])[weekdays]
    strength = np.abs(step_strength(series)) * (days.dates >= days.dates[-1] - RECENT_DAYS)
    highest = np.flatnonzero(strength >= 0.99 * strength.max())
    row = step_row(series, int(highest[highest < highest[0] + LEAST_DAYS].mean())) if strength.any() else 0
    least = _LEAST_PRICE_SHARE * float(np.abs(days.price).mean()) / 4
    if not strength[row] or not _PRICE_RULE.admits(weigh_step(series, row, days.dates, least)):
        return []
    first, since = max(row - _MONTH_DAYS, 0), days.rows(slice(row, None))
    earlier, of_earlier = days.price[first:row], weekdays[first:row]
    week = np.array([earlier[of_earlier == day if day in of_earlier else slice(None)].mean(axis=0) for day in range(7)])
    kwh, paid = since.kwh(since.imported_watts), since.kwh(since.imported_watts * since.price)
    old = since.kwh(since.imported_watts * week[weekdays[row:]])
    if old <= 0 or abs(paid - old) < _LEAST_PRICE_SHARE * old:
        return []
    return [change_figures(PRICE, since, 0.0, paid - old, paid / old - 1) | {"prices": [old / kwh, paid / kwh]}]


def change_figures(kind: str, since: Days, kwh: float, cost: float | None, share: float) -> Change:
    """A change that added `kwh` and `cost` in the days `since` it began, which is `share` of what they would be."""
    figures = {"kind": kind, "since": str(since.dates[0]), "days": since.days_read, "kwh": kwh, "cost": cost}
    flags = dict.fromkeys(["has_year_before", "apart_from_weather"], False)
    return figures | {"share": share} | dict.fromkeys(["watts", "levels", "hours", "part", "prices"]) | flags
