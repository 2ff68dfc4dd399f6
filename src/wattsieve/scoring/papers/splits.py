"""The experiments' rows, and two ways to hold some back: shuffled, which leaks neighbours, and contiguous in time."""

from collections.abc import Mapping

import numpy as np

from wattsieve.core.arrays import Doubles, Floats, Ints
from wattsieve.core.errors import InputError
from wattsieve.core.recording import Recording

SPLITS = ("shuffled", "contiguous")
TEST_SHARE = 0.3
_LEAST_ROWS = 50


def shared_rows(home: Recording, watts: Mapping[str, Floats]) -> Ints:
    """The rows in which the mains and all of `watts` have a reading. Too few are an `InputError`."""
    rows = np.flatnonzero(~np.isnan([home.consumption, *watts.values()]).any(axis=0))
    if len(rows) < _LEAST_ROWS:
        raise InputError("too_few_shared_rows", home.source, rows=len(rows), needed=_LEAST_ROWS, names=", ".join(watts))
    return rows


def positions(rows: int, split: str, seed: int) -> Doubles:
    """A position from 0 to 1 for each row, to cut into folds. If contiguous, the seed picks the row at position 0."""
    random = np.random.default_rng(seed)
    places = random.permutation(rows) if split == "shuffled" else np.roll(np.arange(rows), random.integers(rows))
    return np.asarray(places / rows)
