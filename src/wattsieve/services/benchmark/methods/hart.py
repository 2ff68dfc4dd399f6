"""Hart's method (1985), with NILMTK's defaults: pair the edges between steady states, and cluster their sizes."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Floats, Ints, true_runs
from wattsieve.core.recording import Recording
from wattsieve.services.benchmark.methods.interface import Method, Splitter, splitter_of_known_rows

# A steady state ends at a change of more than the first; edges of no more than the second are noise.
_STEADY_WATTS, _NOISE_WATTS = 15, 70
# A fall matches a rise to within so many watts, or from 1 kW up to within a share.
_TOLERANCE_WATTS, _LARGE_WATTS, _TOLERANCE_SHARE = 100, 1000, 0.035
_WAITING_EDGES = 19
# The time to choose mean shift's bandwidth grows as the square of the pairs.
_PAIRS_FOR_A_BANDWIDTH = 5000


@dataclass(frozen=True)
class Hart(Method):
    """Each cluster of paired edges is a two-state load. An appliance takes the load nearest to its submeter."""

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Splitter:
        known = [~np.isnan(home.consumption) for home in homes]
        mains = [home.consumption[rows] for home, rows in zip(homes, known, strict=True)]
        loads = _clustered([size for watts in mains for size in paired_sizes(edges(watts)[1])])
        is_on = np.concatenate([load_states(loads, watts) for watts in mains], axis=1)

        def nearest_load(name: str) -> int:
            true = np.concatenate([home.labels(name)[rows] for home, rows in zip(homes, known, strict=True)])
            return int(np.argmin([np.nansum((watts * on - true) ** 2) for watts, on in zip(loads, is_on, strict=True)]))

        chosen = [nearest_load(name) for name in appliances]
        return splitter_of_known_rows(
            appliances, lambda watts: (loads[:, None] * load_states(loads, watts))[chosen].astype(np.float32)
        )


def edges(mains: Floats) -> tuple[Ints, Doubles]:
    """The row at which each change between steady states begins, and the difference between their mean watts."""
    changes = true_runs(np.append(False, np.abs(np.diff(mains)) > _STEADY_WATTS))
    # A steady state starts with the last row of a change.
    firsts, ends = np.append(0, changes[:, 1] - 1), np.append(changes[:, 0], len(mains))
    totals = np.append(0, np.cumsum(mains, dtype=np.float64))
    sizes = np.diff((totals[ends] - totals[firsts]) / (ends - firsts))
    return changes[np.abs(sizes) > _NOISE_WATTS, 0], sizes[np.abs(sizes) > _NOISE_WATTS]


def paired_sizes(sizes: Doubles) -> list[float]:
    """The mean size of each fall and the latest unpaired rise that matches it."""
    waiting, pairs = deque[float](maxlen=_WAITING_EDGES), []
    for size in sizes.tolist():
        rise = next((earlier for earlier in waiting if earlier > 0 and _cancel(earlier, size)), None)
        if rise is None:
            waiting.appendleft(size)
        else:
            waiting.remove(rise)
            pairs.append((rise - size) / 2)
    return pairs


def _cancel(rise: float, fall: float) -> bool:
    larger = max(rise, -fall)
    return abs(rise + fall) < (_TOLERANCE_WATTS if larger < _LARGE_WATTS else _TOLERANCE_SHARE * larger)


def _clustered(sizes: Sequence[float]) -> Doubles:
    from sklearn.cluster import MeanShift, estimate_bandwidth

    if not sizes:
        return np.zeros(1)
    column = np.array(sizes)[:, None]
    bandwidth = estimate_bandwidth(column, n_samples=_PAIRS_FOR_A_BANDWIDTH) or _STEADY_WATTS
    return np.ravel(MeanShift(bandwidth=bandwidth, bin_seeding=True).fit(column).cluster_centers_)


def load_states(loads: Doubles, mains: Floats) -> Bools:
    """Whether each load is on in each row. Every edge switches the load that is nearest to it in watts."""
    rows, sizes = edges(mains)
    nearest = np.abs(np.abs(sizes)[:, None] - loads).argmin(axis=1)
    return np.array(
        [
            np.repeat(np.append(False, sizes[mine] > 0), np.diff(rows[mine], prepend=0, append=len(mains)))
            for mine in nearest == np.arange(len(loads))[:, None]
        ]
    )
