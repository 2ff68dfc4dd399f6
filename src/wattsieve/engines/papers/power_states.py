"""Each appliance's few levels of power, and the combinations of them that make the `evolved` engine's classes."""

from collections.abc import Sequence

import numpy as np

from wattsieve.appliances.thresholds import learn_threshold, standby_watts
from wattsieve.core.arrays import Floats, Ints
from wattsieve.engines.papers.thinning import number_columns
from wattsieve.fuzzy.start import cluster

UNKNOWN = -1
# The most that the paper gives any appliance.
_MOST_STATES = 4
_MISSED_ENERGY_SHARE = 0.15


def learn_levels(watts: Floats, seed: int) -> Floats:
    """Watts at rest, then in each state, rising: the fewest k-means levels that misplace at most 15% of its energy."""
    rest, working = standby_watts(watts), watts[watts >= learn_threshold(watts)]
    levels = np.zeros(0, np.float32)
    for count in range(1, _MOST_STATES + 1 if working.size else 0):
        levels = np.sort(cluster(working[None], count, seed)[0][:, 0])
        misses = working - levels[nearest_states(working, levels)]
        if np.abs(misses).sum() <= _MISSED_ENERGY_SHARE * working.sum():
            break
    return np.array([rest, *levels], np.float32)


def nearest_states(watts: Floats, levels: Floats) -> Ints:
    """The index of each reading's nearest level, among rising `levels`."""
    return np.where(np.isnan(watts), UNKNOWN, np.searchsorted((levels[1:] + levels[:-1]) / 2, watts))


def combination_watts(combinations: Ints, levels: Sequence[Floats]) -> Floats:
    """Each appliance's watts in each combination. Both tables are appliances × combinations."""
    return np.array([own[states] for own, states in zip(levels, combinations, strict=True)], np.float32)


def load_classes(states: Ints, levels: Sequence[Floats], count: int, *, every_state: bool) -> tuple[Ints, Ints]:
    """The `count` commonest combinations in `states` (appliances × rows) by rising power, and each row's class.

    With `every_state`, a state that those lack brings in its own commonest combination. Other rows are `UNKNOWN`.
    """
    members = number_columns(states)
    _, firsts, sizes = np.unique(members, return_index=True, return_counts=True)
    by_size = np.argsort(-sizes, kind="stable")
    combinations = states[:, firsts[by_size]]
    kept = set(range(min(count, len(sizes))))
    if every_state:
        kept.update(int(first) for own in combinations for first in np.unique(own, return_index=True)[1])
    chosen = np.array(sorted(kept))
    chosen = chosen[combination_watts(combinations[:, chosen], levels).sum(axis=0).argsort(kind="stable")]
    classes = np.full(len(sizes), UNKNOWN)
    classes[by_size[chosen]] = np.arange(len(chosen))
    return combinations[:, chosen], classes[members]


def usable_rows(states: Ints) -> Ints:
    """Rows where every appliance is known. A state that those lack adds its own rows, to be read with the rest off."""
    usable = (states != UNKNOWN).all(axis=0)
    complete = usable.copy()
    for own in states:
        usable |= (own != UNKNOWN) & ~np.isin(own, own[complete])
    return np.flatnonzero(usable)
