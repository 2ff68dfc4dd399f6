"""Each sliding-window kernel beside a slow, obvious twin."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.lib.stride_tricks import sliding_window_view

from wattsieve.signal import windows

traces = arrays(np.int32, st.integers(1, 60), elements=st.integers(-16_000, 16_000))
reaches = st.integers(0, 70)


def window(values, row, before, after):
    return values[max(row - before, 0) : row + after + 1].astype(int)


@given(traces, reaches, reaches)
def test_lowest_highest_and_mean(values, before, after):
    spans = [window(values, row, before, after) for row in range(len(values))]
    assert windows.lowest(values, before, after).tolist() == [span.min() for span in spans]
    assert windows.highest(values, before, after).tolist() == [span.max() for span in spans]
    means = [span.sum() / (before + after + 1) for span in spans]
    np.testing.assert_allclose(windows.mean(values, before, after), means, atol=1)


@pytest.mark.parametrize(("before", "after"), [(0, 0), (3, 40), (1500, 0), (700, 900)])
def test_windows_that_span_tiles(before, after):
    values = np.random.default_rng(0).integers(-500_000, 500_000, 14_000).astype(np.int32)
    held, zeros = (
        sliding_window_view(np.pad(values, (before, after), mode), before + after + 1) for mode in ("edge", "constant")
    )
    np.testing.assert_array_equal(windows.lowest(values, before, after), held.min(axis=1))
    np.testing.assert_array_equal(windows.highest(values, before, after), held.max(axis=1))
    means = zeros.sum(axis=1) * (1 / (before + after + 1))
    np.testing.assert_array_equal(windows.mean(values, before, after), means.astype(int))


@given(traces, st.integers(1, 20))
def test_rows_since(values, limit):
    flagged, rows = np.flatnonzero(values % 5 == 1), range(len(values))
    since = [min([limit, *(row - flagged[flagged <= row])]) for row in rows]
    assert windows.rows_since(values % 5 == 1, limit).tolist() == since


@given(traces)
def test_looked_up(values):
    places = values.astype(np.int64) % len(values)
    assert windows.looked_up(values, places).tolist() == values[places].tolist()


@given(traces, st.integers(1, 20))
def test_opening_and_closing_bracket_the_trace(values, width):
    assert (windows.opening(values, width)[width:-width] <= values[width:-width]).all()
    assert (windows.closing(values, width)[width:-width] >= values[width:-width]).all()


def test_opening_removes_only_narrower_pulses():
    values = np.array([0, 0, 5, 5, 0, 0, 7, 7, 7, 0, 0], np.int32)
    assert windows.opening(values, 3).tolist() == [0, 0, 0, 0, 0, 0, 7, 7, 7, 0, 0]


def test_a_short_gap_holds_and_a_long_one_drops_to_the_floor():
    watts = np.array([100, 2000, *[np.nan] * 6, 900], np.float32)
    assert windows.gaps_filled(watts, 60).tolist() == [100, 2000, 2000, 2000, 2000, 100, 100, 100, 900]
