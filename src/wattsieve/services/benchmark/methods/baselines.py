"""Always-zero, the mean, and combinatorial optimisation (Hart, 1992), with NILMTK's defaults."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wattsieve.core.arrays import Doubles, Floats
from wattsieve.core.recording import Recording
from wattsieve.services.benchmark.methods.interface import Method, Splitter, known_watts, splitter_of_known_rows

# An appliance needs so many readings above so many watts to have an on state.
_ON_WATTS, _LEAST_ON_ROWS = 10, 20
# Past this many appliances each has one on state in place of two.
_MOST_WITH_TWO_STATES = 12


@dataclass(frozen=True)
class Zero(Method):
    """0 W everywhere."""

    learns = False

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Splitter:
        return splitter_of_known_rows(appliances, lambda mains: np.zeros((len(appliances), 1), np.float32))


@dataclass(frozen=True)
class Mean(Method):
    """Each appliance's mean watts in training, everywhere."""

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Splitter:
        means = np.array([[known_watts(homes, name).mean(dtype=np.float64)] for name in appliances], np.float32)
        return splitter_of_known_rows(appliances, lambda mains: means)


@dataclass(frozen=True)
class CombinatorialOptimisation(Method):
    """Row by row, the appliances' states whose watts add up nearest to the mains."""

    most_appliances = 20

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Splitter:
        count = 2 if len(appliances) <= _MOST_WITH_TWO_STATES else 1
        states = [_states(known_watts(homes, name), count) for name in appliances]
        return splitter_of_known_rows(appliances, lambda mains: nearest_combination(states, mains))


def cluster_centres(watts: Floats, count: int) -> Doubles:
    """The centres of `count` k-means clusters in rising order, or of fewer if there are fewer different readings."""
    from sklearn.cluster import KMeans

    values, repeats = np.unique(watts.astype(np.float64), return_counts=True)
    k_means = KMeans(min(count, len(values)), n_init=10, random_state=0).fit(values[:, None], sample_weight=repeats)
    return np.sort(k_means.cluster_centers_.ravel())


def _states(watts: Floats, count: int) -> Doubles:
    on = watts[watts > _ON_WATTS]
    return np.append(0.0, cluster_centres(on, count).round() if len(on) >= _LEAST_ON_ROWS else [])


def combination_sums(states: Sequence[Doubles]) -> Doubles:
    """The watts of every choice of one state for each appliance. The last appliance's state varies fastest."""
    return np.ravel(sum(np.ix_(*states)))


def nearest_combination(states: Sequence[Doubles], mains: Floats) -> Floats:
    """Watts as appliances × rows, from each appliance's possible watts."""
    sums, combinations = np.unique(combination_sums(states), return_index=True)
    nearest = combinations[np.searchsorted((sums[:-1] + sums[1:]) / 2, mains, side="right")]
    chosen = np.unravel_index(nearest, [len(watts) for watts in states])
    return np.array([watts[rows] for watts, rows in zip(states, chosen, strict=True)], np.float32)
