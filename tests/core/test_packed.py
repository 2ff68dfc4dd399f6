import pickle
import tracemalloc

import numpy as np
import pytest

from wattsieve.core.packed import packed
from wattsieve.core.recording import Recording


def test_blocks_come_back_whole_with_a_gap_for_each_skip():
    watts = np.random.default_rng(0).random((2, 1000), np.float32)
    watts[:, [3, 599]] = np.nan
    grid = Recording(600, 6, {"a": watts[0], "b": watts[1], "mains": watts[0]}, skips=((600, 6_000_000),))
    blocks = (part.rows(first, first + 250) for part in grid.segments() for first in range(0, len(part), 250))
    channels = pickle.loads(pickle.dumps(packed(blocks, ["b", "a"], grid)))
    channels["a"][:] = 0
    assert list(channels) == ["b", "a"]
    np.testing.assert_array_equal(list(channels.values()), watts[::-1])
    with pytest.raises(KeyError):
        channels["mains"]


def test_appliances_that_are_mostly_off_take_less_than_one_array():
    watts = np.random.default_rng(0).random(1_000_000, np.float32) * (np.arange(1_000_000) % 10_000 < 200)
    grid = Recording(0, 1, dict.fromkeys("abcdefghij", watts))
    tracemalloc.start()
    channels = packed([grid], list(grid.channels), grid)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(channels) == 10
    assert held < watts.nbytes / 2
