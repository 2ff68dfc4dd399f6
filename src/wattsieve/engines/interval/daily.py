"""The engine for daily and monthly readings, which can show only what follows the weather."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Self

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.engines.explaining import Explainer
from wattsieve.engines.interface import Estimate, Profile
from wattsieve.engines.interval.base import EngineWithoutRules
from wattsieve.engines.interval.degree_days import DegreeDays
from wattsieve.engines.interval.engine import COOLING, HEATING
from wattsieve.engines.periods import DAYS
from wattsieve.engines.state import State, restore

# Five terms are fitted, so fewer readings would fit by chance.
_TERMS, _LEAST_READINGS = 5, 9
# The weather must explain more of the variance than five terms do by chance, and more of the use than winter's lights.
_LEAST_EXPLAINED, _LEAST_SHARE = 0.2, 0.1


def clear_fit(watts: Doubles, celsius: Doubles, owned: Sequence[str] = ()) -> DegreeDays:
    """The fit to days' mean `watts` and `celsius`, with no heating or cooling but what is clear or `owned`."""
    # A monthly reading shows as days that hold one value.
    readings = np.cumsum(~np.isclose(watts, np.roll(watts, 1), rtol=1e-5, atol=0) & (np.arange(len(watts)) > 0))
    fit = DegreeDays()
    if (count := len(np.unique(readings))) >= _LEAST_READINGS:
        fit = DegreeDays.fit(watts, celsius, readings)
        shares = dict(zip((HEATING, COOLING), fit.watts(celsius).sum(axis=1) / (watts.sum() + 1), strict=True))
        least = max(_LEAST_EXPLAINED, _TERMS / count)
        is_clear = {name: one >= _LEAST_SHARE and fit.explained >= least for name, one in shares.items()}
        heats, cools = (bool(is_clear[name]) or name in owned for name in shares)
        fit = replace(fit, heating=fit.heating * heats, cooling=fit.cooling * cools)
    return fit


@dataclass
class DegreeDayEngine(EngineWithoutRules):
    """Heating and cooling, as the shares of each day's use that the home's `fit` to the temperature gives them."""

    name = "degree days"
    fit: DegreeDays | None = None
    owned: Sequence[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.periods_ = DAYS
        self.appliances_ = [name for name in (HEATING, COOLING) if name in (self.owned or [name])]

    @property
    def reach_s(self) -> int:
        return 0

    @property
    def can_adapt(self) -> bool:
        return self.fit is None

    @property
    def profiles(self) -> Mapping[str, Profile]:
        if self.fit is None:
            return {}
        slopes = {HEATING: self.fit.heating, COOLING: self.fit.cooling}
        return {name: Profile(float(slopes[name] > 0)) for name in self.appliances_}

    def adapted(self, samples: Sequence[Recording], owned: Sequence[str] = ()) -> Self:
        home = Recording.joined(samples)
        is_known = ~np.isnan(home.consumption + home.temperature)
        watts, celsius = home.consumption[is_known].astype(float), home.temperature[is_known].astype(float)
        return replace(self, fit=clear_fit(watts, celsius, owned), owned=list(owned))

    def estimate(self, block: Recording) -> Estimate:
        fit = self.fit or DegreeDays()
        need = np.nan_to_num(fit.watts(block.temperature.astype(float)))
        heating, cooling = need / (fit.base + need.sum(axis=0) + 1) * np.nan_to_num(block.consumption)
        watts = {HEATING: heating, COOLING: cooling}
        return Estimate.of_watts(np.array([watts[name] for name in self.appliances_], np.float32))

    def explainers(self) -> dict[str, Explainer]:
        return dict.fromkeys(self.appliances_, Explainer(Message("by_degree_days")))

    def state(self) -> State:
        return {"fit": self.fit and asdict(self.fit), "owned": list(self.owned)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(restore(DegreeDays, state["fit"]) if state["fit"] else None, list(map(str, state["owned"])))
