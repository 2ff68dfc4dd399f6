"""Two ways to hold rows back. Shuffling puts a row's neighbours in time on the other side; stretches do not."""

import numpy as np

from wattsieve.core.arrays import Doubles

SPLITS = ("shuffled", "contiguous")
TEST_SHARE = 0.3


def positions(rows: int, split: str, seed: int) -> Doubles:
    """A place from 0 to 1 for each row, to cut into folds. For stretches, the seed picks where in time 0 falls."""
    random = np.random.default_rng(seed)
    places = random.permutation(rows) if split == "shuffled" else np.roll(np.arange(rows), random.integers(rows))
    return np.asarray(places / rows)
