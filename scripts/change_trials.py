"""Known changes to lay over real homes, for tune_changes.py and benchmarks/changes.py. The changes are simulated."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from public_homes import data_folder

# Homes with five months of readings or more. The Fontana homes share one street, and so their weather.
TUNING_HOMES = (
    "fontana1", "fontana2", "fontana4", "fontana5", "fontana6", "fontana7", "opsd1", "rhced1", "swisshp1058711",
    "swisshp7621088", "uci1",
)  # fmt: skip
SCORED_HOMES = (
    "ausgrid12", "fontana8", "fontana9", "fontana10", "fontana13", "fontana14", "fontana16", "opsd3", "refit2",
    "swisshp1166611", "swisshp7681038",
)  # fmt: skip
ZONES = {
    "ausgrid": "Australia/Sydney",
    "fontana": "America/Los_Angeles",
    "opsd": "Europe/Berlin",
    "refit": "Europe/London",
    "rhced": "America/Indiana/Indianapolis",
    "swisshp": "Europe/Zurich",
    "uci": "Europe/Paris",
}
KINDS = ("timer", "car", "base", "price")
# A change's size, as a share of the home's mean use or of the price. A car takes what its driver took.
SHARES = (0.1, 0.2, 0.4)
PRICE, EXPORT_PRICE = 0.25, 0.08
# A change leaves at least this many days on either side.
MARGIN_DAYS = 35
# How far a cost may be out, and a date.
TOLERANCE, LATE_DAYS = 0.15, 14


@dataclass(frozen=True)
class Change:
    """From `start` on, the home draws `watts` more and pays `rise` more of the price."""

    kind: str
    share: float
    start: pd.Timestamp
    watts: pd.Series
    rise: float = 0.0


def read_years(home: str) -> list[pd.DataFrame]:
    """A home's smart-meter readings on its own clock, cut into years. A last piece of under five months is dropped."""
    if home == "refit2":
        frame = pd.read_parquet(data_folder() / "homes/refit2_30s.parquet").resample("30min").mean()
    else:
        frame = pd.read_parquet(next(data_folder().glob(f"meters/{home}_*")))
    frame = frame.filter(["mains", "solar"]).astype(float)
    frame = frame.tz_convert(ZONES[home.rstrip("0123456789")])
    years = [year for _, year in frame.groupby((frame.index - frame.index[0]).days // 365)]
    return [year for year in years if (year.index[-1] - year.index[0]).days >= 150]


@cache
def _drivers() -> list[pd.DataFrame]:
    sessions = pd.read_csv(data_folder() / "signatures/car_sessions.csv", parse_dates=["start"])
    return [rows for _, rows in sessions.groupby("driver") if np.ptp(rows["start"]).days >= 150]


def _runs(index: pd.DatetimeIndex, starts: np.ndarray, hours: np.ndarray, watts: np.ndarray) -> pd.Series:
    """Mean watts on the rows of `index`, of runs that start at wall-clock times."""
    wall, step = index.tz_localize(None), (index[1] - index[0]).total_seconds()
    seconds, total = (wall - wall[0]).total_seconds().to_numpy(), np.zeros(len(index))
    for first, length, draw in np.broadcast((pd.DatetimeIndex(starts) - wall[0]).total_seconds(), hours * 3600, watts):
        rows = slice(*np.searchsorted(seconds, [first - 7200, first + length + 7200]))
        overlap = np.minimum(seconds[rows] + step, first + length) - np.maximum(seconds[rows], first)
        total[rows] += draw * overlap.clip(0) / step
    return pd.Series(total, index)


def lay(home: str, year: pd.DataFrame, rounds: int, from_start: bool = False) -> Iterator[Change]:
    """`rounds` seeded changes of each kind. Sizes take turns, and dates, hours and drivers are drawn at random.

    `from_start` lays each over the whole year, so that nothing changes.
    """
    seed = zlib.crc32(f"{home} {year.index[0].year}".encode())
    random, index = np.random.default_rng(seed), year.index
    mean_watts = (year["mains"] + year.get("solar", 0)).mean()
    dates = pd.date_range(index[0].date(), index[-1].date())
    for turn in range(rounds):
        for kind in KINDS:
            share, first = SHARES[(seed + turn) % len(SHARES)], random.integers(MARGIN_DAYS, len(dates) - MARGIN_DAYS)
            first = 0 if from_start else first
            start = dates[first].tz_localize(index.tz)
            watts = pd.Series(share * mean_watts * (kind == "base"), index)
            if kind == "timer":
                hours = random.choice([1, 1.5, 2, 3, 4, 6])
                starts = dates[first:] + pd.Timedelta(minutes=30 * random.integers(48))
                watts = _runs(index, starts, hours, share * mean_watts * 24 / hours)
            elif kind == "car":
                driver = _drivers()[random.integers(len(_drivers()))]
                # Sessions keep their weekday and hour, and repeat when the driver's record runs out.
                since, weeks = driver["start"] - driver["start"].min(), np.ptp(driver["start"]).days // 7 + 1
                origin = driver["start"].min() + pd.Timedelta(
                    weeks=(dates[first] - driver["start"].min()).days // 7 + 1
                )
                starts = np.concatenate([origin + since + pd.Timedelta(weeks=weeks * again) for again in range(3)])
                kwh, kw = (np.tile(driver[name], 3) for name in ("kwh", "kw"))
                watts = _runs(index, starts, kwh / kw, kw * 1000)
                share = watts[start:].mean() / mean_watts
            yield Change(kind, share, start, watts.where(index >= start, 0), share * (kind == "price"))


def bill(year: pd.DataFrame, change: Change | None = None) -> float:
    """What the year costs at `PRICE`, with exports at `EXPORT_PRICE`, summed apart from the product."""
    net, price = year["mains"], PRICE
    if change:
        net, price = net + change.watts, PRICE * (1 + change.rise * (year.index >= change.start))
    hours = (year.index[1] - year.index[0]).total_seconds() / 3600
    return float((net.clip(lower=0) * price + net.clip(upper=0) * EXPORT_PRICE).sum() * hours / 1000)
