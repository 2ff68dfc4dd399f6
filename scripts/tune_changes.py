"""Choose `FITS` in insights/changes/candidates.py, and `RULES` in insights/changes/lasting.py.

    WATTSIEVE_DATA=FOLDER python scripts/tune_changes.py

Only the tuning homes of change_trials.py are read. Each fit is the one that sizes most steps rightly.
Then each rule is the one that finds most laid changes, less `PENALTY` times the share of untouched years in which
it claims one. Those years count whole, and with a third cut from either end. The rule for charging needs the
model to split each trial anew, and its untouched years also count with a car laid over all of them.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from change_trials import LATE_DAYS, TOLERANCE, TUNING_HOMES, Change, lay, read_years

from wattsieve.insights.changes import candidates
from wattsieve.insights.changes.candidates import BASE, CHARGING, LARGE, TIMED, TOTAL, Candidate, Search
from wattsieve.insights.changes.days import CELL_MINUTES, CELLS, Days, make_days
from wattsieve.insights.changes.lasting import Rule, accepted, comparable_days
from wattsieve.insights.usage.ledger import make_ledger
from wattsieve.insights.usage.parts import find_parts
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording

ROUNDS, PENALTY = 6, 2
# The kinds of laid change that each view is tuned on.
LAID = {BASE: ["base"], TIMED: ["timer"], LARGE: ["car"], TOTAL: ["base", "timer"]}
CLEAR, ALONE, HELD = (1.5, 2, 3, 4, 5), (1.5, 2, 3, 5), (-0.5, 0, 0.25, 0.5, 0.75)
FIRM = (0, 1, 1.5, 2, 2.5, 3, 5, 10, 20)
FITS = list(product((21, 28, 56), (0.15, 0.3, 0.5)))
Trial = tuple[Days, Change, np.ndarray]


def in_cells(watts: pd.Series, days: Days) -> np.ndarray:
    watts = watts.tz_localize(None)
    cells = days.dates[:, None] + np.arange(CELLS) * np.timedelta64(CELL_MINUTES, "m")
    return (
        watts[~watts.index.duplicated()].reindex(cells.ravel(), method="ffill").fillna(0).to_numpy().reshape(-1, CELLS)
    )


def read_days(mains: pd.Series) -> Days:
    parts = find_parts(read_recording(mains.to_frame("mains"), ReadOptions(zone=str(mains.index.tz))))
    return comparable_days(make_days(parts, make_ledger(parts)))


def with_thirds(days: Days) -> list[Days]:
    third = len(days) // 3
    return [days, days.rows(slice(third, None)), days.rows(slice(-third))]


def read_car_trials() -> tuple[list[Days], list[Trial]]:
    """Years that have a car throughout, and years in which one comes."""
    unchanged, trials = [], []
    for home in TUNING_HOMES:
        for year in read_years(home):
            for car in (one for one in lay(home, year, 2, from_start=True) if one.kind == "car"):
                unchanged += with_thirds(read_days(year["mains"] + car.watts))
            for car in (one for one in lay(home, year, 4) if one.kind == "car"):
                days = read_days(year["mains"] + car.watts)
                trials.append((days, car, in_cells(car.watts, days)))
    return unchanged, trials


def read_trials() -> tuple[list[Days], list[Trial]]:
    """The untouched years, and each with a change. Solar is estimated once, before any change is laid."""
    untouched, trials = [], []
    for home in TUNING_HOMES:
        for year in read_years(home):
            days = read_days(year["mains"])
            untouched += with_thirds(days)
            for change in lay(home, year, ROUNDS):
                watts = in_cells(change.watts, days)
                trials.append((replace(days, watts=days.watts + watts), change, watts))
    return untouched, trials


def search(days: Days, kind: str) -> list[Candidate]:
    return list(getattr(Search(days), kind)())


def is_right(found: Candidate, trial: Trial) -> bool:
    days, change, watts = trial
    late = abs(days.dates[found.row] - np.datetime64(change.start.date())).astype(int)
    return late <= LATE_DAYS and abs(found.extra.sum() - watts.sum()) <= TOLERANCE * watts.sum()


def tune_fits(trials: list[Trial]) -> None:
    for kind in candidates.FITS:
        own, rates = [trial for trial in trials if trial[1].kind == LAID[kind][0]], {}
        for candidates.FITS[kind] in FITS:
            hits = [any(is_right(one, trial) for one in search(trial[0], kind)) for trial in own]
            rates[candidates.FITS[kind]] = np.mean(hits)
        candidates.FITS[kind] = best = max(rates, key=rates.get)
        print(f"{kind}: {best} sizes {rates[best]:.0%} rightly")


def tune_rules(untouched: list[Days], trials: list[Trial], views: dict[str, list[str]]) -> None:
    for kind, laid in views.items():
        claims = [search(days, kind) for days in untouched]
        own = [trial for trial in trials if trial[1].kind in laid]
        if kind == TOTAL:
            # Daily totals hide small changes altogether, so these are three times as large.
            own = [(replace(days, watts=days.watts + 2 * watts), change, 3 * watts) for days, change, watts in own]
        found = [search(trial[0], kind) for trial in own]
        rights = {id(one) for ones, trial in zip(found, own, strict=True) for one in ones if is_right(one, trial)}
        scores = {}
        for rule in (Rule(*values) for values in product(CLEAR, ALONE, HELD, FIRM)):
            right = np.mean([any(id(one) in rights for one in accepted(ones, {kind: rule})[:1]) for ones in found])
            scores[rule] = right, np.mean([bool(accepted(one, {kind: rule})) for one in claims])
        # Of equals, the last is the strictest.
        best = max(reversed(scores), key=lambda rule: scores[rule][0] - PENALTY * scores[rule][1])
        print(f"{kind}: {best} is right in {scores[best][0]:.0%}, and claims in {scores[best][1]:.1%} untouched")


if __name__ == "__main__":
    years, laid_years = read_trials()
    tune_fits(laid_years)
    tune_rules(years, laid_years, LAID)
    with_cars, new_cars = read_car_trials()
    tune_rules(years + with_cars, new_cars, {CHARGING: ["car"]})
