"""The step and pulse kernels beside slow, obvious twins."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from wattsieve.signal.pulses import covering, pair_steps
from wattsieve.signal.steps import step_sizes

traces = arrays(np.int32, st.integers(2, 50), elements=st.sampled_from([0, 90, 100, 190, 1000, 2000, 2100]))


@given(traces)
def test_step_sizes(watts):
    changes = np.r_[0, 0, np.diff(watts.astype(int)), 0]
    for row, size in enumerate(step_sizes(watts)):
        sign = np.sign(changes[row + 1])
        earlier, own, later = np.maximum(sign * changes[row : row + 3], 0)
        assert size == (sign * (earlier + own + later) if earlier < own >= later else 0)


def test_a_smeared_step_counts_once():
    assert step_sizes(np.array([0, 0, 700, 2000, 2000], np.int32)).tolist() == [0, 0, 0, 2000, 0]


@given(traces)
def test_pair_steps(watts):
    sizes, expected = step_sizes(watts), []
    for start in np.flatnonzero((sizes >= 50) & (sizes < 1500)):
        rise, costs, matches = int(sizes[start]), {}, 0
        for row in range(start + 1, min(start + 20, len(watts))):
            mismatch = max(abs(rise + int(sizes[row])) - 4, 0) / rise
            if sizes[row] < 0 and mismatch < 0.3:
                costs[row], matches = mismatch + 0.06 * matches, matches + 1
            if watts[row] < 0.6 * rise:
                break
        if costs and min(costs.values()) < 0.3:
            expected.append([start, min(costs, key=costs.get)])
    assert pair_steps(sizes, watts, 50, 1500, 20).tolist() == expected


@given(st.lists(st.tuples(st.integers(0, 25), st.integers(1, 10)), max_size=6))
def test_covering(spans):
    pulses = np.array([(start, start + length) for start, length in spans], np.int64).reshape(-1, 2)
    for row, owner in enumerate(covering(pulses, np.arange(len(pulses)), 1, 30)):
        inside = [number for number, (first, end) in enumerate(pulses) if first <= row < end]
        beside = [number for number, (first, end) in enumerate(pulses) if first - 1 <= row <= end]
        assert owner == (inside or beside or [-1])[-1]
