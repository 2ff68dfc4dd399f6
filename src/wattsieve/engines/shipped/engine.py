"""Trees that learnt from many homes, with a profile of each appliance in one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.recording import DAY_S, FINE_PERIOD_S, Recording
from wattsieve.core.threads import parallel_map
from wattsieve.engines.context.engine import ContextEngine
from wattsieve.engines.interface import Engine, Estimate, State
from wattsieve.engines.shipped.profiles import KINDS, Profile, learn_profile
from wattsieve.engines.shipped.readout import LONGEST_PULSE_S, Readout
from wattsieve.engines.shipped.rhythm import RHYTHM_REACH_S
from wattsieve.engines.shipped.weighing import weigh
from wattsieve.features.matrix import Worktable

_PULSE_REACH_S = LONGEST_PULSE_S + max(kind.cycle_s for kind in KINDS.values())
_PROFILE_REACH_S = max(_PULSE_REACH_S, RHYTHM_REACH_S) + 2 * FINE_PERIOD_S


class ShippedEngine(Engine):
    """`profiles` names the appliances that it reports. It is None until the engine has been adapted to a home."""

    name = "shipped"

    def __init__(self, trees: ContextEngine, profiles: Mapping[str, Profile] | None = None) -> None:
        self.trees, self.profiles = trees, profiles
        self.appliances_ = list(trees.appliances_ if profiles is None else profiles)
        self.period_s_, self.inputs_ = trees.period_s_, trees.inputs_

    @property
    def look_back_s(self) -> int:
        return self.trees.look_back_s + (0 if self.profiles is None else _PROFILE_REACH_S)

    @property
    def look_ahead_s(self) -> int:
        return self.trees.look_ahead_s + (0 if self.profiles is None else _PROFILE_REACH_S)

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Self:
        return type(self)(self.trees.fit(homes, appliances, seed))

    @property
    def can_adapt(self) -> bool:
        return self.profiles is None

    @property
    def presence(self) -> Mapping[str, float]:
        return {name: profile.presence for name, profile in (self.profiles or {}).items()}

    def adapted(self, samples: Sequence[Recording], owned: Sequence[str] | None = None) -> Self:
        """For the home of `samples`, which need hold only the mains. An `owned` appliance is never judged absent."""
        readouts = parallel_map(self._read, samples)
        days = sum(int((~np.isnan(one.consumption)).sum()) * one.period_s for one in samples) / DAY_S
        names = self.trees.appliances_
        profiles = {name: learn_profile(KINDS[name], number, readouts, days) for number, name in enumerate(names)}
        if owned is not None:
            profiles = {name: replace(profiles[name], is_owned=True) for name in owned}
        return type(self)(self.trees, profiles)

    def _read(self, block: Recording) -> Readout:
        learnt = self.trees.learnt_
        worktable = Worktable(block, self.inputs_, len(learnt))
        worktable.take_in([appliance.first.guess(worktable) for appliance in learnt])
        judged = [one.judge(worktable.turned_to(number), block.period_s) for number, one in enumerate(learnt)]
        chances, watts = np.stack(judged, axis=1)
        has_reading = ~np.isnan(block.consumption)
        signal = worktable.steps, worktable.excess, worktable.watts - worktable.excess
        first_row = block.start_s // block.period_s
        return Readout(chances * has_reading, watts, *signal, has_reading, block.period_s, first_row, worktable.guesses)

    def _all_profiles(self) -> list[Profile]:
        if self.profiles is None:
            return [Profile()] * len(self.appliances_)
        return [self.profiles.get(name, Profile(presence=0.0)) for name in self.trees.appliances_]

    @property
    def _reported(self) -> list[int]:
        return [self.trees.appliances_.index(name) for name in self.appliances_]

    def estimate(self, block: Recording) -> Estimate:
        kinds = [KINDS[name] for name in self.trees.appliances_]
        return weigh(kinds, self._all_profiles(), self._read(block)).only(self._reported)

    def estimate_latest(self, block: Recording) -> Floats:
        is_present = np.array([profile.belief > 0 for profile in self._all_profiles()])
        return np.asarray(self.trees.estimate_latest(block) * is_present)[self._reported]

    def rules(self) -> dict[str, list[str]]:
        return {name: rules for name, rules in self.trees.rules().items() if name in self.appliances_}

    def rules_say_on(self, block: Recording) -> Bools:
        return self.trees.rules_say_on(block)[self._reported]

    def state(self) -> State:
        profiles = {name: profile.state() for name, profile in (self.profiles or {}).items()}
        return {"trees": self.trees.state(), "profiles": profiles}

    @classmethod
    def from_state(cls, state: State) -> Self:
        trees = ContextEngine.from_state(state["trees"])
        if not {*(state["profiles"] or ())} <= {*trees.appliances_} <= KINDS.keys():
            raise ValueError("it has appliances that the shipped engine does not know")
        if not state["profiles"]:
            return cls(trees)
        return cls(trees, {name: Profile.from_state(one) for name, one in state["profiles"].items()})
