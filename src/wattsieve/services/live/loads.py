"""Lasting names for the loads that adapting finds and cannot name. Each adaptation numbers those afresh."""

import itertools
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import scipy

from wattsieve.appliances.names import found_name, is_found_name
from wattsieve.engines.interface import Profile

# Two profiles are one load's if their watts, and their lengths, are within these factors.
_MOST_RATIOS = (1.25, 3.0)
_NO_MATCH = 1e6

Pulses = Mapping[str, Sequence[float]]
"""Each load's usual watts and seconds."""


def load_pulses(profiles: Mapping[str, Profile]) -> dict[str, list[float]]:
    """The usual watts and seconds of each numbered load in `profiles`."""
    return {name: [one.watts, one.seconds] for name, one in profiles.items() if is_found_name(name)}


def lasting_names(found: Pulses, known: Pulses, taken: Collection[str]) -> dict[str, str]:
    """For each column in `found`, the name of the `known` load that it is, or else a name that nothing has had."""
    # A trained model finds none, and so never loads SciPy's optimisers, which hold 16 MB.
    if not found:
        return {}
    columns, earlier = list(found), list(known)
    now, before = (np.log(np.reshape(list(pulses.values()), (-1, 2))) for pulses in (found, known))
    apart = np.abs(now[:, None] - before) / np.log(_MOST_RATIOS)
    costs = np.where(apart.max(axis=2) <= 1, np.square(apart).sum(axis=2), _NO_MATCH)
    pairs = zip(*scipy.optimize.linear_sum_assignment(costs), strict=True)
    names = {columns[row]: earlier[at] for row, at in pairs if costs[row, at] < _NO_MATCH}
    used = {*known, *taken}
    names |= {column: column for column in columns if column not in names and column not in used}
    used |= set(names.values())
    unused = (name for name in map(found_name, itertools.count(1)) if name not in used)
    return {column: names.get(column) or next(unused) for column in columns}
