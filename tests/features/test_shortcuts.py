from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wattsieve.core.recording import Recording
from wattsieve.features.mains import Mains
from wattsieve.features.matrix import take_rows
from wattsieve.features.packing import pack
from wattsieve.features.shortcuts import Shortcuts

SHORTCUTS = Shortcuts(hold_s=60, change_watts=25, change_share=0.02, least_probability=30, least_nearby=40, nearby_s=60)
subsets = st.sets(st.integers(0, 39)).map(lambda rows: np.array(sorted(rows), np.int64))


def block_of(seed, period_s=6):
    random = np.random.default_rng(seed)
    watts, reactive = 2000 + np.cumsum(random.normal(0, 60, (2, 400)) * (random.random((2, 400)) < 0.05), axis=1)
    channels = {"mains": watts.astype(np.float32), "mains_reactive": (reactive - 2000).astype(np.float32)}
    return Recording(seed * period_s, period_s, channels)


@pytest.mark.parametrize("seed", range(4))
def test_key_rows_lie_on_the_clock_and_around_each_change(seed):
    block = block_of(seed)
    mains = Mains(block, list(block.channels))

    def changes(row):
        series = mains.watts, mains.inputs["mains_reactive"]
        return mains.steps.sizes[row] or any(abs(one[row] - one[row - 1]) > 25 + abs(one[row]) / 50 for one in series)

    expected = [
        row
        for row, second in enumerate(block.seconds)
        if row == 0 or second % 60 == 0 or any(map(changes, range(max(row - 3, 1), min(row + 2, len(block)))))
    ]
    key_rows = SHORTCUTS.key_rows(mains)
    assert key_rows.rows.tolist() == expected and len(expected) < len(block) / 2
    held = [max(key for key in expected if key <= row) for row in range(len(block))]
    assert key_rows.spread(key_rows.rows.astype(np.int32)).tolist() == held


def test_the_defaults_and_slow_readings_skip_no_row():
    fast, slow = Mains(block_of(0)), Mains(block_of(0, 60))
    assert SHORTCUTS.key_rows(slow).is_key.all()
    assert Shortcuts().may_be_on(np.zeros(400, np.int32), fast, Shortcuts().key_rows(fast)).tolist() == [True] * 400


def test_an_appliance_may_be_on_where_it_is_possible_or_likely_nearby():
    mains, probability = Mains(block_of(0)), np.zeros(400, np.int32)
    probability[[50, 200, 300]] = 30, 1000, 29
    may_be_on = SHORTCUTS.may_be_on(probability, mains, replace(SHORTCUTS, hold_s=0).key_rows(mains))
    assert np.flatnonzero(may_be_on).tolist() == [50, *range(190, 211)]


@given(subsets)
def test_taking_and_packing_some_rows(rows):
    table = np.random.default_rng(0).integers(-90_000, 90_000, (3, 40)).astype(np.int32)
    whole, some = np.empty((3, 40), np.int16), np.empty((3, len(rows)), np.int16)
    for values, all_packed, some_packed in zip(table, whole, some, strict=True):
        pack(values, all_packed)
        pack(values, some_packed, rows)
    assert some.tolist() == take_rows(whole, rows).tolist() == whole[:, rows].tolist()
