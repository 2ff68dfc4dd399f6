"""Choose the thresholds of the health alerts, in `RULES` of insights/health/alerts.py.

    WATTSIEVE_DATA=FOLDER python scripts/tune_health.py

Fridges are simulated thermostats and the long ECO and AMPds recordings, alone or beside a second machine, laid over
shuffled days of real homes. UK-DALE 2 and REFIT 2 are never read, because benchmarks/report.py scores them.
Each rule is the most sensitive whose alerts on unchanged homes stay within a budget.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from public_homes import data_folder
from scipy import signal

from wattsieve.core.recording import Recording
from wattsieve.insights.health.alerts import RULES
from wattsieve.insights.health.changes import RiseRule, find_rise
from wattsieve.insights.health.compressors import compressor_runs, find_compressors, mains_runs
from wattsieve.signal.runs import rows_in_runs

DAY, DAYS, HOMES = 1440, 300, 32
START = pd.Timestamp("2021-01-01")
LONGER = 1.3
# The share of reports on unchanged homes that may have an alert from each threshold.
BUDGETS = {"minutes": 0.06, "share": 0.04}
CREEPING_BUDGET = 0.01
SUDDEN = (1.1, 1.125, 1.15, 1.2, 1.3, 1.5)
QUANTILES = (0.3, 0.5)
NOISE = (2, 3, 4)
# Run length has no gradual rule: a summer lengthens runs as much as slow wear does, and wear shows in the share too.
CREEPING = {"minutes": (), "share": (1.5, 1.75, 2, 2.5, 3)}
BACKGROUNDS = ("ukdale1_60s", "ideal65_60s", "redd1_3s", "redd2_3s", "ampds_60s", "redd6_3s")

Figures = dict[str, list[pd.Series]]


@dataclass(frozen=True)
class Case:
    """What a report that ends on `last` sees, and the date of the fault in it, if any."""

    figures: Figures
    last: pd.Timestamp
    onset: pd.Timestamp | None = None


def by_minute(path: str) -> pd.DataFrame:
    """A Parquet file of the data folder, averaged to minutes."""
    return pd.read_parquet(data_folder() / f"{path}.parquet").resample("60s").mean()


def background_days(name: str) -> np.ndarray:
    """Whole days × minutes of a home's mains, less its fridge if that was metered."""
    home = by_minute(f"homes/{name}")
    rest = (home["mains"] - home.get("fridge", 0)).clip(lower=0).ffill(limit=30)
    days = [day.to_numpy() for _, day in rest.groupby(rest.index.date) if day.count() == DAY]
    return np.array(days[:28])


def room_temperature(rng: np.random.Generator) -> np.ndarray:
    """°C by the minute: a season of any phase, weather, and two heat waves in summer, all slowed by the building."""
    days = np.arange(DAYS + 1)
    season = np.cos(2 * np.pi * (days / 365 + rng.random()))
    weather = signal.lfilter([0.6], [1, -0.8], rng.normal(0, 1.3, len(days))) * (0.8 + 0.3 * season)
    for first in rng.choice(np.flatnonzero(season > 0.5), 2):
        weather[first : first + rng.integers(4, 18)] += rng.uniform(2, 5)
    daily = 20 + rng.uniform(1.5, 4.5) * season + signal.lfilter([0.4], [1, -0.6], weather)
    minutes = np.arange(DAYS * DAY)
    return np.interp(minutes / DAY, days, daily) - np.cos(2 * np.pi * (minutes / DAY - 0.15))


def thermostat(rng: np.random.Generator, room: np.ndarray, is_away: np.ndarray) -> np.ndarray:
    """Watts by the minute of a fridge or freezer that cools against the room's heat and against its door."""
    inside, duty, run, watts = (
        rng.choice([4, -7, -18]),
        rng.uniform(0.22, 0.5),
        rng.uniform(11, 35),
        rng.uniform(55, 140),
    )
    trace, now = np.zeros(len(room) + DAY), 0.0
    while now < len(room):
        minute = int(now)
        is_used = minute % DAY > 7 * 60 and not is_away[minute // DAY]
        # A warm room leaks more heat in, and also makes the compressor less effective.
        load = duty * (room[minute] - inside) / (20 - inside) * (1 + 0.015 * (room[minute] - 20))
        load = min(load * (1 + is_used * rng.exponential(0.12)), 0.9)
        on, off = run * (1 - duty) * rng.lognormal(0, 0.04, 2) / (1 - load, load)
        rows = np.arange(minute, int(now + on) + 1)
        trace[rows] += (
            watts * (1 + 0.2 * np.exp((minute - rows) / 4)) * (np.minimum(rows + 1, now + on) - np.maximum(rows, now))
        )
        now += on + off
    return trace[: len(room)]


def lengthened(fridge: np.ndarray) -> np.ndarray:
    """Each run goes on for `LONGER` times as long, at the watts at which it ended."""
    longer = fridge.copy()
    for first, end in compressor_runs(fridge.astype(np.float32), 60):
        longer[end - 1 : end + round((LONGER - 1) * (end - first))] = fridge[end - 2]
    return longer


def shorter_rests(fridge: np.ndarray) -> np.ndarray:
    """The same runs, with enough cut from each rest to make the duty cycle `LONGER` times as high."""
    runs = compressor_runs(fridge.astype(np.float32), 60)
    faster, now = np.full(len(fridge) + DAY, np.nanmin(fridge)), 0
    while now < runs[-2, 0]:
        at = np.searchsorted(runs[:, 0], now)
        (first, end), cycle = runs[at], runs[at + 1, 0] - runs[at, 0]
        piece = fridge[max(first - 1, 0) : end + 1][:DAY]
        faster[now : now + len(piece)] = piece
        now += max(round(min(cycle, DAY) / LONGER), len(piece) + 2)
    return faster[: len(fridge)]


def homes() -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """A fridge and the rest of its home, by the minute. Half of the homes have a second machine."""
    rng = np.random.default_rng(0)
    backgrounds = [background_days(name) for name in BACKGROUNDS]
    real = [by_minute(f"signatures/{name}")["fridge"].to_numpy()[: DAYS * DAY] for name in ("eco1_6s", "ampds_60s")]
    # Played backwards too, so that each recording warms up as well as cools down.
    real += [trace[: len(trace) // DAY * DAY].reshape(-1, DAY)[::-1].ravel() for trace in real]
    for number in range(HOMES):
        room, first = room_temperature(rng), rng.integers(DAYS)
        is_away = rows_in_runs(np.array([[first, first + rng.integers(7, 22)]]), DAYS)
        days = backgrounds[number % len(backgrounds)]
        rest = days[rng.integers(len(days), size=DAYS)]
        rest[is_away] = np.quantile(days, 0.05)
        rest = rest.ravel() + (thermostat(rng, room, is_away) if rng.random() < 0.5 else 0)
        fridge = real[number % len(real)] if number < 2 * len(real) else thermostat(rng, room, is_away)
        yield fridge, rest[: len(fridge)]


def recording(watts: np.ndarray) -> Recording:
    """A recording whose mains is `watts`."""
    return Recording(int(START.timestamp()), 60, {"mains": watts.astype(np.float32)})


def cycle_figures(runs: pd.DataFrame) -> Figures:
    """The daily run length and duty cycle of each fridge-like compressor in `runs`."""
    found = [one for one in find_compressors(runs) if one.cycles_like_a_fridge()]
    return {"minutes": [one.daily_minutes() for one in found], "share": [one.daily_share() for one in found]}


def report_dates(daily: pd.Series | pd.DataFrame) -> pd.DatetimeIndex:
    """Monthly dates on which a report is made, from 45 days in."""
    return pd.date_range(daily.index[0].normalize() + pd.Timedelta("45D"), daily.index[-1], freq="31D")


def fridge_cases() -> tuple[list[Case], dict[str, list[Case]]]:
    """Reports on unchanged homes, and on faults that began two weeks earlier, by the unit that should show them."""
    healthy, faulty = [], {"minutes": [], "share": []}
    for fridge, rest in homes():
        grids = [recording(trace + rest) for trace in (fridge, lengthened(fridge), shorter_rests(fridge))]
        runs, *changed = (mains_runs(grid, grid.mains) for grid in grids)
        figures = cycle_figures(runs)
        for number, last in enumerate(report_dates(runs)):
            healthy.append(Case(figures, last))
            unit, after = list(zip(faulty, changed, strict=True))[number % 3 == 2]
            onset = last - pd.Timedelta("13D")
            spliced = pd.concat([runs[runs.index < onset], after[onset : last + pd.Timedelta("1D")]])
            faulty[unit].append(Case(cycle_figures(spliced), last, onset))
    return healthy, faulty


def alerted(cases: list[Case], rules: dict[str, RiseRule]) -> float:
    """The share of `cases` with an alert: where there is a fault, one that was flagged after it began."""

    def has_alert(case: Case) -> bool:
        figures = ((daily[: case.last], rule) for unit, rule in rules.items() for daily in case.figures[unit])
        rises = (find_rise(daily, rule, case.last) for daily, rule in figures)
        return any(rise and (case.onset is None or rise.flagged >= case.onset) for rise in rises)

    return float(np.mean([has_alert(case) for case in cases]))


def choose(unit: str, healthy: list[Case], faulty: list[Case]) -> RiseRule:
    """The step that catches most faults within the budget, and then the least gradual rise that keeps to its own."""
    allowed = {}
    for quantile, noise in product(QUANTILES, NOISE):
        for sudden in SUDDEN:
            rule = replace(RULES[unit], quantile=quantile, sudden=sudden, noise=noise, creeping=np.inf)
            if (false := alerted(healthy, {unit: rule})) <= BUDGETS[unit]:
                allowed[rule] = alerted(faulty, {unit: rule}), -false
                print(
                    f"  {unit}: {quantile}, {sudden}, {noise} flags {allowed[rule][0]:.1%}, and {false:.1%} unchanged"
                )
                break
    best = max(allowed, key=allowed.__getitem__)
    rules = (replace(best, creeping=creeping) for creeping in CREEPING[unit])
    return next((rule for rule in rules if alerted(healthy, {unit: rule}) + allowed[best][1] <= CREEPING_BUDGET), best)


def main() -> None:
    """Choose each rule, and print it with its rates of detection and false alerts."""
    healthy, faulty = fridge_cases()
    rules = {unit: choose(unit, healthy, cases) for unit, cases in faulty.items()}
    print(f"{rules}\nUnchanged fridges: alerts in {alerted(healthy, rules):.1%} of {len(healthy)} reports")
    for fault, cases in zip(("Longer runs", "Shorter rests"), faulty.values(), strict=True):
        print(f"{fault}: {alerted(cases, rules):.1%} of {len(cases)} flagged within two weeks")


if __name__ == "__main__":
    main()
