"""The engine that learns a home's own submeters from smart-meter readings."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np

from wattsieve.core.clock import HOUR_S, minute_of_day, wall_times
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.core.threads import parallel_map
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.explaining import Explainer
from wattsieve.engines.interface import Estimate
from wattsieve.engines.interval.base import EngineWithoutRules
from wattsieve.engines.interval.features import FIRST_REACH_S, Features, local_features, table_of
from wattsieve.engines.interval.fitting import share_forest
from wattsieve.engines.interval.passes import Pass
from wattsieve.engines.periods import INTERVALS, PeriodRange
from wattsieve.engines.state import State, restore

_REMIXES, _ROWS, _TREES, _LEAVES, _LEAST_ROWS = 12, 60_000, 160, 31, 40
# A remix moves each appliance by up to so many days, which keeps it in its season, and scales it and the rest.
_MOST_DAYS_MOVED, _SCALE_SPREAD = 6, 0.15


@dataclass
class TrainedIntervalEngine(EngineWithoutRules):
    """Each appliance's share of a row, by one forest of the `trees`."""

    name = "trained interval"
    trees: Pass
    periods_: PeriodRange

    def __post_init__(self) -> None:
        self.appliances_ = list(self.trees.forests)

    @property
    def reach_s(self) -> int:
        return FIRST_REACH_S

    def estimate(self, block: Recording) -> Estimate:
        shares = np.array(list(self.trees.predict(_features(block), len(block)).values()))
        return Estimate.of_watts(shares * np.nan_to_num(block.consumption))

    def explainers(self) -> dict[str, Explainer]:
        return dict.fromkeys(self.appliances_, Explainer(Message("by_trained_interval_trees")))

    def state(self) -> State:
        return {"trees": self.trees.state(), "periods": asdict(self.periods_)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        known = _features(Recording(0, HOUR_S, {"mains": np.ones(4, np.float32)}))
        trees, periods = Pass.from_state(state["trees"], known), restore(PeriodRange, state["periods"])
        if not trees.forests or periods.finest_s < INTERVALS.finest_s:
            raise ValueError("its appliances or periods are out of range")
        return cls(trees, periods)

    @classmethod
    def fit(cls, homes: Sequence[Recording], appliances: Sequence[str], effort: float, seed: int) -> Self:
        """Learn from `homes`, whose labels are in watts with NaN for unknown. `effort` scales the rows and trees."""
        periods = replace(INTERVALS, finest_s=min(max(INTERVALS.finest_s, home.period_s) for home in homes))
        parts = [periods.prepared(part) for home in homes for part in home.segments()]
        random, tables, labels = np.random.default_rng(seed), [], []
        kept = _ROWS * effort**0.75 / _REMIXES / sum(map(len, parts))
        for remix in (one for part in parts for one in _remixes(part, appliances, random)):
            rows = np.flatnonzero((random.random(len(remix)) < kept) & ~np.isnan(remix.mains))
            features = _features(remix)
            tables.append(
                table_of({n: one.take(rows, mode="clip") for n, one in features.items()}, [*features], len(rows))
            )
            labels.append([remix.channels[name][rows] for name in ("mains", *appliances)])
        table, (use, *watts), trees = np.hstack(tables), np.hstack(labels), max(round(_TREES * effort**0.5), 40)

        def grown(own: np.ndarray) -> Forest:
            if not (known := ~np.isnan(own)).any():
                return Forest.constant(-100)
            shares = (own[known] / (use[known] + 1)).clip(0, 1)
            return share_forest(table[:, known], shares, trees, _LEAVES, _LEAST_ROWS, seed, use[known] + 1)

        return cls(Pass(list(features), dict(zip(appliances, parallel_map(grown, watts), strict=True))), periods)


def _features(block: Recording) -> Features:
    """`local_features`, and the clock, which means something in a home that the trees have seen."""
    wall = wall_times(block.seconds, block.zone)
    clock = {"minute": minute_of_day(wall), "weekday": wall.day_of_week}
    return local_features(block) | {name: np.asarray(values, np.int32) for name, values in clock.items()}


def _remixes(home: Recording, appliances: Sequence[str], random: np.random.Generator) -> Iterator[Recording]:
    """The home as recorded, then with its appliances on other days. Some copies are hourly, and half lack weather."""
    use, labels = home.splittable().mains, {name: home.labels(name) for name in appliances}
    rest = np.maximum(use - np.nansum(list(labels.values()), axis=0), 0)
    for number in range(_REMIXES):
        channels = {"mains": use, **labels}
        if number > 1:
            channels["mains"] = rest * np.float32(random.lognormal(0, _SCALE_SPREAD))
            for name, watts in labels.items():
                days = int(random.integers(-_MOST_DAYS_MOVED, _MOST_DAYS_MOVED + 1))
                moved = np.roll(watts, days * DAY_S // home.period_s) * np.float32(random.lognormal(0, _SCALE_SPREAD))
                # Where its submeter was silent, the appliance is still in the rest.
                channels[name] = np.where(np.isnan(watts), watts, moved)
                channels["mains"] += np.nan_to_num(channels[name])
        remix = replace(home, channels=channels, weather=None if number % 2 else home.weather)
        yield remix.coarsened(HOUR_S // home.period_s if number >= _REMIXES - 3 else 1)
