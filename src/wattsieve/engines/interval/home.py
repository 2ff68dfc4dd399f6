"""What all of a home's readings say of it, as small tables that each row looks its features up in."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from wattsieve.core.arrays import Doubles, Floats, Int32s, Ints
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.interval.charging import describe_charging
from wattsieve.engines.interval.degree_days import DegreeDays
from wattsieve.engines.interval.timeline import SLOT_S, SLOTS, Timeline, per_mille
from wattsieve.engines.network.seasons import warmth
from wattsieve.signal import windows

# Under a name that ends in `_by_slot`, a value for each quarter of an hour of the UTC day; in `_by_level`, one for each
# of `level_of`'s bins; in `_table`, a part of the charger's model; under any other, one value. Nothing says where the
# home is, so no slot has a meaning of its own.
Home = Mapping[str, Int32s]
UNKNOWN = -30_000
_LEVELS = 96
_LEAST_DAYS_OF_WEATHER = 7
# One machine often both heats and cools, so the trees find the two together and then tell them apart.
CLIMATE, CAR, WATER = "climate", "car_charger", "water_heater"


def level_of(watts: Int32s) -> Ints:
    """Bins that are 100 W wide at first, and about 5% wide above 2 kW."""
    return np.asarray(np.minimum(20 * np.log1p(np.maximum(watts, 0) / np.float32(2000)), _LEVELS - 1), np.int64)


def _whole(tables: Mapping[str, ArrayLike]) -> dict[str, Int32s]:
    return {name: windows.to_whole(np.atleast_1d(values)) for name, values in tables.items()}


def _by_slot(slots: Ints, values: ArrayLike) -> Doubles:
    """The mean in each slot. One with no rows lies between its neighbours."""
    counts = np.bincount(slots, minlength=SLOTS)
    seen = np.flatnonzero(counts)
    return np.interp(np.arange(SLOTS), seen, np.bincount(slots, values, SLOTS)[seen] / counts[seen], period=SLOTS)


def _by_day(rows: Recording, is_known: np.ndarray, values: ArrayLike) -> Doubles:
    """The mean of the known rows' `values` on each day that has most of its readings."""
    days = np.unique(rows.seconds[is_known] // DAY_S, return_inverse=True)[1]
    counts = np.bincount(days)
    return np.asarray((np.bincount(days, values) / counts)[counts >= 0.7 * counts.max()])


def _likeness(values: np.ndarray, lag: int) -> float:
    """The autocorrelation at `lag`, in thousandths."""
    centred = values - values.mean()
    return float(1000 * (centred[lag:] * centred[:-lag]).sum() / (np.square(centred).sum() + 1))


def _peaks(watts: Int32s) -> tuple[Doubles, Doubles]:
    """For each level: its share of the energy, and how far that stands out from the levels near it."""
    energy = np.bincount(level_of(watts), watts, _LEVELS) / (watts.sum(dtype=float) + 1)
    near, wide = (ndimage.uniform_filter1d(energy, width, mode="nearest") for width in (3, 13))
    return 10_000 * near, 1000 * near / (wide + 0.002)


def _weighted_percentile(watts: np.ndarray, weights: np.ndarray, percent: float) -> float:
    """To the nearest 20 W."""
    totals = np.bincount((watts / 20 + 0.5).clip(0, 2000).astype(np.int64), weights).cumsum()
    return 20.0 * int(np.searchsorted(totals, totals[-1] * percent / 100))


def _commonest(watts: Int32s, weights: np.ndarray) -> tuple[float, float]:
    """The watts around which most of the weight lies, and the thousandths of it that lie within about 7%."""
    levels = level_of(watts)
    totals = np.convolve(np.bincount(levels, weights, _LEVELS), [0.7, 1, 0.7], "same")
    near = weights * (np.abs(levels - totals.argmax()) <= 1)
    return float((near * watts).sum() / (near.sum() + 1e-6)), float(1000 * near.sum() / (weights.sum() + 1e-6))


def describe_use(home: Recording) -> Home:
    """Tables of the consumption, and of how it follows the weather. `home` has a reading in one row at least."""
    time, is_known = Timeline(home), ~np.isnan(home.consumption)
    whole = time.filled(home.consumption)
    watts, slots, weekly = whole[is_known], time.slots[is_known], time.around(whole, 168)[is_known]
    excess = (whole - windows.opening(whole, time.rows(12)))[is_known]
    daily, mean = _by_day(home, is_known, watts), float(watts.mean())
    is_mild, usual = weekly <= np.percentile(weekly, 20), _by_slot(slots, watts)
    tables: dict[str, ArrayLike] = {
        "mean": mean,
        "days": len(watts) * home.period_s / DAY_S,
        "mildest_week": np.percentile(weekly, 5),
        "busiest_week": np.percentile(weekly, 95),
        "seasons": per_mille(np.percentile(weekly, 5), np.percentile(weekly, 95)),
        "daily_spread": 1000 * daily.std() / (mean + 1),
        "profile_spread": 1000 * usual.std() / (mean + 1),
        "profile_low": 1000 * usual.min() / (mean + 1),
        "profile_step": np.abs(usual - np.roll(usual, 4)).max(),
        "roughness": 1000 * np.abs(np.diff(watts)).sum() / (watts.sum() + 1),
        "likeness_of_days": _likeness(daily, 1),
        "likeness_of_weeks": _likeness(daily, 7),
        "usual_by_slot": usual,
        "mild_by_slot": _by_slot(slots[is_mild], watts[is_mild]),
        "busy_by_slot": _by_slot(slots, 1000.0 * (excess > 1200)),
    }
    tables |= {f"likeness_{hours}h": _likeness(excess, time.rows(hours)) for hours in (1, 2, 4, 24)}
    percents = (2, 10, 30, 50, 75, 90, 97, 99.7)
    tables |= {f"percentile_{at}": one for at, one in zip(percents, np.percentile(watts, percents), strict=True)}
    for name, values in (("use", watts), ("excess", excess)):
        tables[f"{name}_energy_by_level"], tables[f"{name}_peak_by_level"] = _peaks(values)
        tables[f"{name}_middle"] = _weighted_percentile(values, values, 50)
    return _whole(tables | _weather_tables(home, whole))


def _weather_tables(home: Recording, watts: Int32s) -> dict[str, ArrayLike]:
    celsius, time = home.temperature, Timeline(home)
    is_known = ~np.isnan(celsius + home.consumption)
    names = [*asdict(DegreeDays()), "mean", "slope", "correlation", "slope_by_slot"]
    if np.count_nonzero(is_known) * home.period_s < _LEAST_DAYS_OF_WEATHER * DAY_S:
        return {f"weather_{name}": UNKNOWN for name in names}
    daily, daily_celsius = (_by_day(home, is_known, one[is_known]) for one in (watts, celsius))
    fit = DegreeDays.fit(daily, daily_celsius)
    warmer, use = daily_celsius - daily_celsius.mean(), daily - daily.mean()
    # How the use at each time of day follows the need for heating or cooling, against the whole day's.
    need = fit.watts(time.around(windows.to_whole(10 * np.nan_to_num(celsius)), 24)[is_known] / 10).sum(axis=0)
    need -= need.mean()
    tables = asdict(fit) | {
        "explained": 1000 * fit.explained,
        "mean": 10 * daily_celsius.mean(),
        "slope": (warmer * use).sum() / (np.square(warmer).sum() + 1),
        "correlation": 1000 * (warmer * use).mean() / (warmer.std() * use.std() + 1),
        "slope_by_slot": 1000
        * _by_slot(time.slots[is_known], need * (watts[is_known] - daily.mean()))
        / (need.var() + 100),
    }
    return {f"weather_{name}": values for name, values in tables.items()}


def describe_parts(home: Recording, shares: Mapping[str, Floats]) -> Home:
    """Tables of each part as the first pass saw it, from its share of each row, and of the rest."""
    time, is_known = Timeline(home), ~np.isnan(home.consumption)
    whole = time.filled(home.consumption)
    watts, slots, tables = whole[is_known], time.slots[is_known], dict[str, ArrayLike]()
    excess = (whole - time.percentile(whole, 25, 24))[is_known]
    # A load that starts within a row takes two rows to rise.
    steps, levels = (windows.shifted(whole, 1) - windows.shifted(whole, -1))[is_known], level_of(watts)
    for name, every_share in shares.items():
        thousandths = windows.to_whole(1000 * every_share)
        switches = (windows.shifted(thousandths, 1) - windows.shifted(thousandths, -1))[is_known] / 1000
        share = every_share[is_known].astype(float)
        own, total = share * watts, float((share * watts).sum()) + 1
        sure, daily, usual = own * share**3, _by_day(home, is_known, own), _by_slot(slots, own)
        figures = {
            "share": 1000 * total / (watts.sum() + 1),
            "mean": own.mean(),
            "sureness": 1000 * (own * share).sum() / total,
            "sure_mean": 10 * (own * (share > 0.6)).mean(),
            "level": _weighted_percentile(own, sure, 50),
            "low_level": _weighted_percentile(own, sure, 20),
            "high_level": _weighted_percentile(own, sure, 85),
            "rise": _weighted_percentile(excess, sure, 50),
            "usual_day": 1000 * np.median(daily) / (daily.mean() + 1),
            "top_day": np.percentile(daily, 90),
            "likeness_of_days": _likeness(daily, 1),
            "profile_spread": 1000 * usual.std() / (usual.mean() + 1),
            "share_by_slot": 1000 * usual / (_by_slot(slots, watts) + 1),
            "share_by_level": 1000 * np.bincount(levels, share, _LEVELS) / (np.bincount(levels, None, _LEVELS) + 1),
        }
        figures["edge"], figures["edge_focus"] = _commonest(np.abs(steps), (switches * steps).clip(0) * switches**2)
        figures["top"], figures["top_focus"] = _commonest(excess.clip(0), sure)
        figures["edge_over_top"] = per_mille(figures["edge"], figures["top"])
        figures["edge_over_level"] = per_mille(figures["edge"], figures["level"])
        figures["level_spread"] = 1000 * (figures["high_level"] - figures["low_level"]) / (figures["level"] + 1)
        tables |= {f"{name}_{figure}": values for figure, values in figures.items()}
    left = np.maximum(1 - sum(shares.values())[is_known], 0)  # type: ignore[index]
    rest = _by_slot(slots, left * watts)
    # People sleep when the small loads are least. It is the only clock that a file in UTC has.
    waking = _by_slot(slots, np.log(left * watts + 50))
    night = ndimage.uniform_filter1d(waking, 5 * 3600 // SLOT_S, mode="wrap").argmin()
    tables |= {
        "rest_by_slot": rest,
        "rest_mean": rest.mean(),
        "since_night_by_slot": (np.arange(SLOTS) - night) % SLOTS,
    }
    climate = (shares[CLIMATE] * whole)[is_known]
    return _whole(tables | _by_season(home.seconds[is_known], climate) | describe_charging(home, shares[CAR]))


def _by_season(seconds: Ints, watts: np.ndarray) -> dict[str, float]:
    """The mean around January, the equinoxes and July, in thousandths of the largest, or `UNKNOWN` with no rows."""
    seasons = np.digitize(warmth(seconds // 60, 1), (-0.5, 0.5))
    counts = np.bincount(seasons, minlength=3)
    means = np.bincount(seasons, watts, 3) / np.maximum(counts, 1)
    shares = np.where(counts, 1000 * means / (means.max() + 1), UNKNOWN)
    return dict(zip(("season_january", "season_equinox", "season_july"), shares, strict=True))
