"""Fewer training rows, without losing the rare kinds."""

import numpy as np

from wattsieve.core.arrays import Bools, Floats, Ints


def number_columns(table: Ints | Bools) -> Ints:
    """A number from 0 for each column of a table of small counts, shared by equal columns."""
    numbers = np.zeros(table.shape[1], np.int64)
    for line in table:
        keys = numbers * (int(line.max()) + 1) + line
        numbers = (np.cumsum(np.bincount(keys) > 0) - 1)[keys]
    return numbers


def thin(kinds: Ints, count: int, seed: int) -> tuple[Ints, Floats]:
    """About `count` rows, and how many each stands for. A kind gets rows by the root of its size, or all it has."""
    sizes = np.bincount(kinds)
    roots, scale = np.sqrt(sizes), 1.0
    if len(kinds) <= count:
        return np.arange(len(kinds)), np.ones(len(kinds), np.float32)
    for _ in range(8):
        scale *= count / np.minimum(roots * scale, sizes).sum()
    quotas = np.minimum(np.ceil(roots * scale), sizes).astype(np.int64)
    shuffled = np.random.default_rng(seed).permutation(len(kinds))
    by_kind = shuffled[kinds[shuffled].argsort(kind="stable")]
    places = np.arange(len(kinds)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    rows = np.sort(by_kind[places < np.repeat(quotas, sizes)])
    return rows, (sizes[kinds[rows]] / quotas[kinds[rows]]).astype(np.float32)


def thin_by_load(mains: Floats, is_on: Bools, count: int, seed: int) -> tuple[Ints, Floats]:
    """`thin` by what is on (appliances × rows) and by octave of the mains, which keeps loads that merely look alike."""
    octaves = np.log2(mains.clip(0) / 100 + 1).astype(np.int64)
    return thin(number_columns(np.vstack([is_on, octaves])), count, seed)
