"""The pretrained engine for smart-meter readings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Self

import numpy as np

from wattsieve.appliances.names import ALWAYS_ON
from wattsieve.core.arrays import Floats, Int32s
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.always_on import floor_left
from wattsieve.engines.explaining import Explainer
from wattsieve.engines.interface import Estimate, Profile
from wattsieve.engines.interval.base import EngineWithoutRules
from wattsieve.engines.interval.charging import Charger
from wattsieve.engines.interval.features import (
    SECOND_REACH_S,
    Features,
    first_features,
    most_watts,
    presence_features,
    second_features,
)
from wattsieve.engines.interval.home import CAR, CLIMATE, UNKNOWN, WATER, Home, describe_parts, describe_use
from wattsieve.engines.interval.passes import Pass
from wattsieve.engines.periods import INTERVALS, LEAST_DAYS
from wattsieve.engines.sharing import within_mains
from wattsieve.engines.state import State, restore
from wattsieve.readings.summary import coarse_rounding_watts

HEATING, COOLING = "heating", "cooling"
# The season pass's forest for rows whose temperature is known.
COOLING_BY_WEATHER = "cooling by weather"
PARTS = (HEATING, COOLING, CAR, WATER)
LOADS = {HEATING: CLIMATE, COOLING: CLIMATE, CAR: CAR, WATER: WATER}
# A part with less of the home's use than this cannot be told from the trees' noise.
LEAST_SHARE = 0.02
_LIMITS = ("least_presence", "least_sureness")


@dataclass(frozen=True)
class Trees:
    """What was learnt from other homes.

    The `first` pass gives each load's share of a row. From its sums over the home, `presence` gives the probability
    that the home has each load, which counts from `least_presence` up. The `second` pass gives the shares again, and
    `season` the probability that the climate load is cooling. A load stands out if the second pass's outputs, weighted
    by the load's watts, average `least_sureness` or more.
    """

    first: Pass
    presence: Pass
    second: Pass
    season: Pass
    least_presence: Mapping[str, float]
    least_sureness: Mapping[str, float]


@dataclass
class IntervalEngine(EngineWithoutRules):
    """Always-on, heating, cooling, a car charger and a water heater, from means over 15 to 60 minutes.

    Adapting fills in the tables of the home's `use` and `parts`, and what was `found` of each column: its `trust` is
    how sure the trees are of its name. `owned` are the only columns, if the user listed any.
    """

    name = "interval"
    trees: Trees
    use: Home = field(default_factory=dict)
    parts: Home = field(default_factory=dict)
    found: Mapping[str, Profile] = field(default_factory=dict)
    owned: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.periods_ = INTERVALS
        self.appliances_ = [name for name in (ALWAYS_ON, *PARTS) if name in (self.owned or [name])]

    @property
    def reach_s(self) -> int:
        return SECOND_REACH_S

    @property
    def can_adapt(self) -> bool:
        return not self.found

    @property
    def profiles(self) -> Mapping[str, Profile]:
        return {name: self.found[name] for name in self.appliances_ if self.found}

    def adapted(self, samples: Sequence[Recording], owned: Sequence[str] = ()) -> Self:
        home = Recording.joined(samples)
        is_known = ~np.isnan(home.consumption)
        engine, found = replace(self, owned=list(owned)), dict.fromkeys(PARTS, Profile(0.0))
        named = np.zeros(len(home), np.float32)
        if np.count_nonzero(is_known) * home.period_s >= LEAST_DAYS * DAY_S and not coarse_rounding_watts(home):
            use = describe_use(home)
            first = first_features(home, use)
            shares = self.trees.first.predict(first, len(home))
            engine = replace(engine, use=use, parts=describe_parts(home, shares))
            found, named = engine._found(home, second_features(home, first, shares, engine.parts))
        floor = floor_left(home, named)
        return replace(
            engine, found={ALWAYS_ON: Profile(float(floor > 0), 1.0, max(floor, 1.0), float(DAY_S)), **found}
        )

    def _found(self, home: Recording, features: Features) -> tuple[dict[str, Profile], Floats]:
        """Each part's profile, and the watts of all those that are present."""
        chances = self.trees.presence.predict(presence_features(features, self.trees.presence.forests), 1)
        likely = [name for name in PARTS if chances[LOADS[name]][0] >= self.trees.least_presence[LOADS[name]]]
        sought = [name for name in self.owned if name in PARTS] if self.owned else likely
        shares, outputs, is_cooling = self._shares(features, len(home), sought)
        use, found = np.nan_to_num(home.consumption), dict.fromkeys(PARTS, Profile(0.0))
        named = np.zeros(len(home), np.float32)
        is_blind = (features["celsius"] == UNKNOWN) & ~np.isnan(home.consumption)
        for name, share in shares.items():
            watts, is_owned = share * use, name in self.owned
            is_present = name in likely and watts.sum() > LEAST_SHARE * use.sum()
            if is_present or is_owned:
                named_right = {HEATING: 1 - is_cooling, COOLING: is_cooling}.get(name, np.ones(len(home)))
                figures = named_right, watts, outputs[LOADS[name]]
                trust, level, sureness = (float(np.average(one, weights=watts + 1e-6)) for one in figures)
                if LOADS[name] == CLIMATE and _spans_both_seasons(watts[is_blind], features["season_north"][is_blind]):
                    trust = min(trust, 0.5)
                presence = float(chances[LOADS[name]][0]) * is_present
                if sureness < self.trees.least_sureness[LOADS[name]]:
                    presence = min(presence, 0.5)
                found[name] = Profile(presence, min(trust, 1.0), max(level, 1.0), is_owned=is_owned)
                named += watts
        return found, named

    def _shares(
        self, features: Features, length: int, names: Sequence[str]
    ) -> tuple[dict[str, Floats], dict[str, Floats], Floats]:
        """In each row: each named part's share, the second pass's outputs, and the probability of cooling."""
        outputs = self.trees.second.predict(features, length, list(dict.fromkeys(LOADS[name] for name in names)))
        loads = {
            load: one * most_watts(load, features) / np.maximum(features["watts"], 1) for load, one in outputs.items()
        }
        is_cooling = np.zeros(length, np.float32)
        if CLIMATE in loads:
            season = self.trees.season.predict(features, length)
            is_cooling = np.where(features["celsius"] == UNKNOWN, season[COOLING], season[COOLING_BY_WEATHER])
        seasons = {HEATING: is_cooling <= 0.5, COOLING: is_cooling > 0.5}
        shares = {name: (loads[LOADS[name]] * seasons.get(name, True)).astype(np.float32) for name in names}
        return shares, outputs, is_cooling

    def estimate(self, block: Recording) -> Estimate:
        use, shares = np.nan_to_num(block.consumption), np.zeros((len(PARTS), len(block)), np.float32)
        if present := [name for name in PARTS if self.found and self.found[name].belief]:
            first = first_features(block, self.use)
            features = second_features(block, first, self.trees.first.predict(first, len(block)), self.parts)
            for name, share in self._shares(features, len(block), present)[0].items():
                shares[PARTS.index(name)] = share
        parts, left = within_mains(shares * use, use)
        floor = self.found[ALWAYS_ON].watts * self.found[ALWAYS_ON].presence if self.found else 0.0
        watts = dict(zip((ALWAYS_ON, *PARTS), (np.minimum(left, np.float32(floor)), *parts), strict=True))
        return Estimate.of_watts(np.array([watts[name] for name in self.appliances_]))

    def explainers(self) -> dict[str, Explainer]:
        return {
            name: Explainer(Message("by_floor" if name == ALWAYS_ON else "by_interval_trees"))
            for name in self.appliances_
        }

    def state(self) -> State:
        passes = {name: one.state() for name, one in vars(self.trees).items() if isinstance(one, Pass)}
        found = {name: vars(profile) for name, profile in self.found.items()}
        home = {
            "use": dict(sorted(self.use.items())),
            "parts": dict(sorted(self.parts.items())),
            "found": found,
            "owned": list(self.owned),
        }
        return passes | home | {limit: dict(getattr(self.trees, limit)) for limit in _LIMITS}

    @classmethod
    def from_state(cls, state: State) -> Self:
        use, parts, first, second = _example()
        loads = set(LOADS.values())
        trees = Trees(
            Pass.from_state(state["first"], first),
            Pass.from_state(state["presence"], presence_features(second, loads)),
            Pass.from_state(state["second"], second),
            Pass.from_state(state["season"], second),
            *({name: float(state[limit][name]) for name in LOADS.values()} for limit in _LIMITS),
        )
        forests = [set(one.forests) for one in (trees.first, trees.presence, trees.second, trees.season)]
        if forests != [loads, loads, loads, {COOLING, COOLING_BY_WEATHER}]:
            raise ValueError("its trees do not match its appliances")
        found = {name: restore(Profile, state["found"][name]) for name in (ALWAYS_ON, *PARTS) if state["found"]}
        has_tables = any(found[name].belief for name in PARTS if found) or state["use"]
        tables = [
            {name: np.asarray(state[key][name], np.int32).reshape(-1) for name in like if has_tables}
            for key, like in (("use", use), ("parts", parts))
        ]
        if not all(len(table) for home in tables for table in home.values()):
            raise ValueError("its home's tables are empty")
        if has_tables:
            Charger.from_tables(tables[1])
        return cls(trees, tables[0], tables[1], found, list(map(str, state["owned"])))


def _spans_both_seasons(watts: Floats, summer: Int32s) -> bool:
    """Whether a load is large both around July and around January, so that some of it may have the wrong name."""
    means = [float(watts[rows].mean()) for rows in (summer < -50, summer > 50) if rows.any()]
    return len(means) == 2 and min(means) > max(means) / 3


@cache
def _example() -> tuple[Home, Home, Features, Features]:
    """The tables and both passes' features of a few rows, for their names."""
    home = Recording(0, INTERVALS.slowest_s, {"mains": np.ones(4, np.float32)})
    use, shares = describe_use(home), dict.fromkeys(LOADS.values(), home.mains)
    first, parts = first_features(home, use), describe_parts(home, shares)
    return use, parts, first, second_features(home, first, shares, parts)
