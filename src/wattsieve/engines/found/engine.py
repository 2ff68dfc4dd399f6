"""A pretrained engine, with the recurring loads that it leaves unnamed and the always-on load."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wattsieve.appliances.names import ALWAYS_ON, found_name
from wattsieve.appliances.usage import Description, Usage
from wattsieve.appliances.usage_words import SECOND_FRIDGE, in_owners_words
from wattsieve.core.arrays import Floats
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.core.threads import parallel_map
from wattsieve.engines.always_on import floor_left
from wattsieve.engines.explaining import Explainer
from wattsieve.engines.found.following import Level, Scene, at_working_period
from wattsieve.engines.found.naming import Namer
from wattsieve.engines.found.search import Judge, search
from wattsieve.engines.interface import Engine, Estimate, Profile
from wattsieve.engines.network.presence import LEAST_HOURS
from wattsieve.engines.state import State, restore

MOST_LOADS = 8


@dataclass(frozen=True)
class FoundLoad:
    """A load that is followed by its `level`. With none, it is the inner engine's second fridge."""

    level: Level | None
    description: Description


@dataclass
class DiscoveringEngine(Engine):
    """The appliances of a `pretrained` engine, then `always_on`, then `load_1`, `load_2` and so on.

    Adapting finds the watts of the `floor`, and the `loads`, which the `judge` accepts and the `namer` describes.
    It then has no more use for a judge. `owned` are the only columns, if the user listed any.
    """

    name = "discovering"
    pretrained: Engine
    namer: Namer
    judge: Judge | None
    loads: Sequence[FoundLoad] = ()
    floor: float = 0.0
    owned: Sequence[str] = ()

    def __post_init__(self) -> None:
        inner = self.pretrained.appliances_
        self._named = [name for name in inner if name != SECOND_FRIDGE and name in (self.owned or inner)]
        self._found = {found_name(number): load for number, load in enumerate(self.loads, 1)}
        self._has_floor = ALWAYS_ON in (self.owned or [ALWAYS_ON])
        self.appliances_ = [*self._named, *[ALWAYS_ON] * self._has_floor, *self._found]
        self.periods_, self.inputs_ = self.pretrained.periods_, self.pretrained.inputs_

    @property
    def reach_s(self) -> int:
        return self.pretrained.reach_s + max((load.level.reach_s for load in self.loads if load.level), default=0)

    @property
    def can_adapt(self) -> bool:
        return self.pretrained.can_adapt

    def adapted(self, samples: Sequence[Recording], owned: Sequence[str] = ()) -> Self:
        inner = self.pretrained.adapted(samples, [name for name in owned if name != ALWAYS_ON])
        adapted = replace(self, pretrained=inner, judge=None, owned=list(owned))
        parts = [part for part in samples if len(at_working_period(part)) > 2]
        if not parts or not adapted._has_floor:
            return adapted

        def with_estimates(part: Recording) -> Recording:
            watts = np.fmax(inner.estimate(part).watts, 0)
            second = (
                watts[inner.appliances_.index(SECOND_FRIDGE)] if SECOND_FRIDGE in inner.appliances_ else 0 * watts[0]
            )
            channels = {"mains": part.mains, "named": watts.sum(axis=0), SECOND_FRIDGE: second}
            averaged = at_working_period(part.with_channels(channels))
            # The parts of a joined recording must lie apart.
            return averaged.rows(0, len(averaged) - 2)

        home = Recording.joined(parallel_map(with_estimates, parts))
        floor = floor_left(home, home.channels["named"])
        # A few hours do not show what recurs, or how often.
        is_searched = not owned and 24 * home.days_read >= LEAST_HOURS
        return replace(adapted, floor=floor, loads=self._find(home, floor) if is_searched else [])

    def _find(self, home: Recording, floor: float) -> list[FoundLoad]:
        """The loads by falling energy. `home` also has the channels `named` and `second_fridge`."""
        scene = Scene.of(home, home.channels["named"], floor)
        levels = search(scene, self.judge) if self.judge else []
        found: list[tuple[Level | None, Floats]] = [(level, scene.watts(level, home)) for level in levels]
        found.sort(key=lambda load: -home.kwh(load[1]))
        if home.kwh(second := np.where(np.isnan(home.consumption), 0, home.channels[SECOND_FRIDGE])):
            found = sorted([*found[: MOST_LOADS - 1], (None, second)], key=lambda load: -home.kwh(load[1]))
        return [
            FoundLoad(level, self.namer.describe(usage) if level else Description(usage, SECOND_FRIDGE))
            for level, usage in ((level, Usage.of(watts, home)) for level, watts in found[:MOST_LOADS])
        ]

    @property
    def profiles(self) -> Mapping[str, Profile]:
        if self.can_adapt:
            return {}
        inner = self.pretrained.profiles
        profiles = {name: inner[name] for name in self._named if name in inner}
        if self._has_floor:
            profiles[ALWAYS_ON] = Profile(float(self.floor > 0), 1.0, max(self.floor, 1.0), DAY_S)
        for name, load in self._found.items():
            presence = 1.0 if load.level else inner.get(SECOND_FRIDGE, Profile()).presence
            profiles[name] = Profile(presence, 1.0, load.description.usage.watts, load.description.usage.run_s)
        return profiles

    @property
    def descriptions(self) -> Mapping[str, Description]:
        return {name: load.description for name, load in self._found.items()}

    def estimate(self, block: Recording) -> Estimate:
        inner = self.pretrained.estimate(block)
        named, levels = _total(inner.watts), [load.level for load in self.loads if load.level]
        scene = Scene.of(block, named, self.floor) if levels else None
        own = self._shared(block.consumption - named, {level: scene.watts(level, block) for level in levels if scene})
        doubt = self._columns(inner.doubt, np.full_like(own, np.nan))
        return Estimate(self._columns(inner.watts, own), self._columns(inner.is_on, own > 0), doubt)

    def estimate_latest(self, block: Recording) -> Floats:
        inner = self.pretrained.estimate_latest(block)[:, None]
        levels = [load.level for load in self.loads if load.level]
        scene = Scene.of(block, np.zeros(len(block), np.float32), self.floor) if levels else None
        drawn = {level: np.full(1, level.watts * scene.is_on_at_end(level), np.float32) for level in levels if scene}
        return self._columns(inner, self._shared(block.consumption[-1:] - _total(inner), drawn))[:, 0]

    def _shared(self, left: Floats, drawn: Mapping[Level, Floats]) -> Floats:
        """The always-on load, then each followed load, within the watts `left`. The largest loads are served first."""
        left = np.fmax(left, np.float32(0))
        floor, given = np.minimum(left, np.float32(self.floor)), {}
        left -= floor
        for level in sorted(drawn, key=lambda level: -level.watts):
            given[level] = np.minimum(drawn[level], left)
            left -= given[level]
        return np.array([floor, *(given[level] for level in drawn)])

    def _columns(self, inner: NDArray[Any], own: NDArray[Any]) -> NDArray[Any]:
        """A row for each of `appliances_`, from the inner engine's rows and those of `_shared`."""
        by_name, followed = dict(zip(self.pretrained.appliances_, inner, strict=True)), iter(own[1:])
        loads = [next(followed) if load.level else by_name[SECOND_FRIDGE] for load in self.loads]
        return np.array([*(by_name[name] for name in self._named), *own[: self._has_floor], *loads])

    def rules(self) -> dict[str, list[str]]:
        return self.namer.rules()

    def deciding_rules(self) -> dict[str, list[str]]:
        return {}

    def explainers(self) -> dict[str, Explainer]:
        known = self.pretrained.explainers() | {ALWAYS_ON: Explainer(Message("by_floor"))}
        for name, load in self._found.items():
            found = Message(
                "by_found_level" if load.level else "by_found_fridge", usage=in_owners_words(load.description)
            )
            rule = load.description.rule
            known[name] = Explainer(f"{found} {Message('named_by_rule', rule=rule)}" if rule else found)
        return {name: known[name] for name in self.appliances_}

    def state(self) -> State:
        return {
            "pretrained": self.pretrained.named_state(),
            "namer": asdict(self.namer),
            "judge": self.judge and asdict(self.judge),
            "loads": [asdict(load) for load in self.loads],
            "floor": self.floor,
            "owned": list(self.owned),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        from wattsieve.engines.registry import engine_from_state  # The registry lists this class too.

        inner, loads = engine_from_state(state["pretrained"]), [restore(FoundLoad, one) for one in state["loads"]]
        floor, levels = float(state["floor"]), [load.level for load in loads]
        if len(set(levels)) != len(levels) or len(loads) > MOST_LOADS or not 0 <= floor < np.inf:
            raise ValueError("its found loads are out of range")
        if None in levels and SECOND_FRIDGE not in inner.appliances_:
            raise ValueError("its found loads do not match its appliances")
        judge = restore(Judge, state["judge"]) if inner.can_adapt else None
        return cls(inner, restore(Namer, state["namer"]), judge, loads, floor, list(map(str, state["owned"])))


def _total(watts: Floats) -> Floats:
    """Added row by row, so that the rounding does not depend on the block's length."""
    return sum((np.fmax(row, np.float32(0)) for row in watts), np.zeros(watts.shape[1], np.float32))
