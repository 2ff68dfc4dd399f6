"""Two ways to hold rows back: shuffled, which leaks neighbouring rows into training, and contiguous in time."""

import numpy as np

from wattsieve.core.arrays import Doubles

SPLITS = ("shuffled", "contiguous")
TEST_SHARE = 0.3


def positions(rows: int, split: str, seed: int) -> Doubles:
    """A position from 0 to 1 for each row, to cut into folds. If contiguous, the seed picks the row at position 0."""
    random = np.random.default_rng(seed)
    places = random.permutation(rows) if split == "shuffled" else np.roll(np.arange(rows), random.integers(rows))
    return np.asarray(places / rows)
