"""Grow the interval engine's trees on remixes, once for each set of homes that is left out."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import expit

from interval.presence import presence_forest, rescaled
from interval.remixing import Remix
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.interval.engine import COOLING, COOLING_BY_WEATHER, LEAST_SHARE, LOADS, Trees
from wattsieve.engines.interval.features import (
    Features,
    first_features,
    is_of_whole_home,
    most_watts,
    presence_features,
    second_features,
    table_of,
)
from wattsieve.engines.interval.fitting import share_forest
from wattsieve.engines.interval.home import CAR, CLIMATE, UNKNOWN, WATER, describe_parts, describe_use
from wattsieve.engines.interval.passes import Pass
from wattsieve.models.checks import UNRELIABLE, verdict_for

_LOADS = list(dict.fromkeys(LOADS.values()))
_ROWS_A_HOME = 300
# The share of the homes without a load that each pass learns from. The second runs only where the load seems present.
_ABSENT_KEPT = {CLIMATE: (1.0, 0.2), CAR: (0.5, 0.03), WATER: (0.4, 0.05)}
# Rows in which a load is plainly off teach little. Those that are kept weigh more.
_DULL_KEPT = 0.25
# One remix in so many is kept from the second pass, to choose the constants on.
_TUNING_EVERY = 7
# The share of the homes without a load in which it may be found. Only simulated tanks test the last.
_MOST_INVENTED = {CLIMATE: 0.05, CAR: 0.05, WATER: 0.02}
# The share of the least sure estimates that are called rough which must prove so.
_LEAST_PROVED = 0.8
# Few features, or the trees would learn the recorded heat pumps by heart.
_SEASON_FEATURES = {
    COOLING: [
        "season_cos_1", "season_sin_1", "season_cos_2", "season_sin_2", "season_swing", "season_height", "season_north",
        "season_here", "home_season_january", "home_season_equinox", "home_season_july",
    ],
    COOLING_BY_WEATHER: ["celsius_24h", "celsius_week", "follows_celsius", "season_height", "climate_24h"],
}  # fmt: skip
_SEASON_ROWS = slice(40)


@dataclass(frozen=True)
class Drawn:
    """Some rows of a remix, drawn by their watts: their features, each part's `shares` of them, and its `totals`.

    `whole` has the features of the whole home, once the first pass has run.
    """

    sources: frozenset[str]
    household: str
    names: list[str]
    table: np.ndarray
    shares: dict[str, np.ndarray]
    totals: dict[str, float]
    whole: Features

    @classmethod
    def of(cls, remix: Remix, features: Features, seed: int) -> "Drawn":
        use = remix.home.mains.astype(float) + 1
        rows = np.random.default_rng(seed).choice(len(use), _ROWS_A_HOME, p=use / use.sum())
        drawn = {name: one.take(rows, mode="clip") for name, one in features.items()}
        shares = {name: (remix.watts(name)[rows] / use[rows]).astype(np.float32) for name in (*_LOADS, COOLING)}
        totals = {load: remix.share(load) for load in _LOADS}
        whole = presence_features(features, _LOADS) if f"{CAR}_share" in features else {}
        table = table_of(drawn, list(drawn), len(rows))
        whole = {name: one.copy() for name, one in whole.items()}
        return cls(remix.sources, remix.household, list(drawn), table, shares, totals, whole)


def _table(homes: Sequence[Drawn], names: Sequence[str], rows: slice = slice(None)) -> np.ndarray:
    columns = [homes[0].names.index(name) for name in names]
    return np.hstack([home.table[columns, rows] for home in homes])


def _shares(homes: Sequence[Drawn], name: str) -> np.ndarray:
    return np.concatenate([home.shares[name] for home in homes])


def _most(homes: Sequence[Drawn], load: str) -> np.ndarray:
    """The share of each row that the second pass can give to a load."""
    names = ["watts", "home_charger_watts"]
    features = dict(zip(names, _table(homes, names).astype(np.int32), strict=True))
    return (most_watts(load, features) + 1) / (features["watts"] + 1)


def learn(
    first_homes: Iterable[Remix], second_homes: Iterable[Remix], folds: Sequence[Collection[str]]
) -> Iterator[Trees]:
    """Trees for each fold, from the remixes that draw on none of its homes. Each pass has remixes of its own."""
    drawn = [Drawn.of(one, first_features(one.home, describe_use(one.home)), at) for at, one in enumerate(first_homes)]
    firsts = [_first_pass([home for home in drawn if home.sources.isdisjoint(fold)]) for fold in folds]
    seconds: list[list[Drawn]] = [[] for _ in folds]
    for seed, remix in enumerate(second_homes):
        home, features = remix.home, first_features(remix.home, describe_use(remix.home))
        for fold, first, homes in zip(folds, firsts, seconds, strict=True):
            if remix.sources.isdisjoint(fold):
                shares = first.predict(features, len(home))
                homes.append(
                    Drawn.of(remix, second_features(home, features, shares, describe_parts(home, shares)), seed)
                )
    return map(_trees, firsts, seconds)


def _row_forest(homes: Sequence[Drawn], load: str, trees: int) -> Forest:
    names, random, is_second = _of_rows(homes), np.random.default_rng(0), bool(homes[0].whole)
    absent = _ABSENT_KEPT[load][is_second]
    homes = [one for one in homes if one.totals[load] > 0 or (one.totals[load] == 0 and random.random() < absent)]
    table, shares = _table(homes, names), _shares(homes, load)
    if load != CLIMATE:
        # Most figures of the whole home only let the trees learn each remix by heart. Heating needs its base load.
        is_kept = [not is_of_whole_home(name) or (load == CAR and name.startswith("home_charger")) for name in names]
        table[~np.array(is_kept)] = 0
    seemed, most = (table[names.index(f"{load}_share")] / 1000, _most(homes, load)) if is_second else (0, 1)
    chance = np.where(np.maximum(shares, seemed) > 0.05, 1, _DULL_KEPT)
    kept = random.random(len(chance)) < chance
    return share_forest(table[:, kept], (shares / most).clip(0, 1)[kept], trees, 63, 100, 0, (most / chance)[kept])


def _of_rows(homes: Sequence[Drawn]) -> list[str]:
    return [name for name in homes[0].names if "season_" not in name]


def _first_pass(homes: Sequence[Drawn]) -> Pass:
    return Pass(_of_rows(homes), {load: _row_forest(homes, load, 110) for load in _LOADS})


def _trees(first: Pass, drawn: Sequence[Drawn]) -> Trees:
    tuning, homes = drawn[::_TUNING_EVERY], [home for at, home in enumerate(drawn) if at % _TUNING_EVERY]
    second = {load: _calibrated(_row_forest(homes, load, 280), tuning, load) for load in _LOADS}
    presence, least = _presence_pass(drawn)
    sureness = {load: _least_sureness(second[load], tuning, load) for load in _LOADS}
    print("least presence", least, "least sureness", sureness, flush=True)
    return Trees(first, presence, Pass(_of_rows(homes), second), _season_pass(drawn), least, sureness)


def _presence_pass(homes: Sequence[Drawn]) -> tuple[Pass, dict[str, float]]:
    """The pass, and for each load the probability that few of the homes without it reach."""
    names, forests, least = list(homes[0].whole), {}, {}
    for load in _LOADS:
        clear = [one for one in homes if one.totals[load] == 0 or one.totals[load] > 3 * LEAST_SHARE]
        table = np.hstack([table_of(home.whole, names, 1) for home in clear])
        has_it = np.array([one.totals[load] > 0 for one in clear])
        forests[load], chances = presence_forest(table, has_it, [one.household for one in clear])
        least[load] = max(float(np.quantile(chances[~has_it], 1 - _MOST_INVENTED[load])), 0.5)
    return Pass(names, forests), least


def _season_pass(drawn: Sequence[Drawn]) -> Pass:
    homes = [one for one in drawn if one.totals[CLIMATE] > 0]
    names = list(dict.fromkeys(name for own in _SEASON_FEATURES.values() for name in own))
    table = _table(homes, names, _SEASON_ROWS)
    climate, cooling = (
        np.concatenate([one.shares[name][_SEASON_ROWS] for one in homes]) for name in (CLIMATE, COOLING)
    )
    # Each home counts about alike. By energy, heating would outweigh cooling wherever the two look the same.
    weights, forests = climate / np.repeat([max(one.totals[CLIMATE], 0.1) for one in homes], _SEASON_ROWS.stop), {}
    for forest, own in _SEASON_FEATURES.items():
        rows = (climate > 0) & ((table[names.index("celsius_24h")] != UNKNOWN) | (forest == COOLING))
        seen = table[:, rows] * np.isin(names, own)[:, None]
        forests[forest] = share_forest(seen, (cooling[rows] / climate[rows]).clip(0, 1), 200, 8, 200, 0, weights[rows])
    return Pass(names, forests)


def _outcomes(forest: Forest, homes: Sequence[Drawn], load: str) -> list[np.ndarray]:
    """The second pass's logits, the shares that they are logits of, and the true shares, each as homes × rows."""
    logits = forest.predict(np.ascontiguousarray(_table(homes, _of_rows(homes))))
    return [one.reshape(len(homes), -1) for one in (logits, _most(homes, load), _shares(homes, load))]


def _errors(shares: np.ndarray, true: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each home's row error and total error."""
    errors = (shares - true) / (true.sum(axis=1, keepdims=True) + 1e-3)
    return np.abs(errors).sum(axis=1), np.abs(errors.sum(axis=1))


def _calibrated(forest: Forest, tuning: Sequence[Drawn], load: str) -> Forest:
    """The forest with the gain and bias that give the least row error plus total error, in the median home."""
    logits, most, true = _outcomes(forest, [one for one in tuning if one.totals[load] > 2 * LEAST_SHARE], load)

    def error(constants: tuple[float, float]) -> float:
        return float(np.median(_errors(most * expit(constants[0] * logits + constants[1]), true), axis=1).sum())

    gain, bias = min(product(np.arange(1, 2.05, 0.1), np.arange(-0.4, 0.85, 0.1)), key=error)
    print(f"{load}: gain {gain:.1f}, bias {bias:.1f}, error {error((gain, bias)):.3f} from {error((1, 0)):.3f}")
    return rescaled(forest, gain, bias)


def _least_sureness(forest: Forest, tuning: Sequence[Drawn], load: str) -> float:
    """The sureness from which estimates of a load that is there prove rough, even those that only just reach it."""
    logits, most, true = _outcomes(forest, [one for one in tuning if one.totals[load] > 0], load)
    shares = most * expit(logits)
    sureness = np.average(expit(logits), axis=1, weights=shares + 1e-9)
    proves = np.array([verdict_for(row, 1, total) != UNRELIABLE for row, total in np.transpose(_errors(shares, true))])
    return float(max(sureness, key=lambda least: (proves - _LEAST_PROVED)[sureness >= least].sum()))
