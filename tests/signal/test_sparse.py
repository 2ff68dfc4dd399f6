"""Each kernel that computes only some rows, beside a slow, obvious twin."""

from functools import partial

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from wattsieve.signal import windows
from wattsieve.signal.sparse import Events, Means, combined, distances, local

reaches = st.integers(1, 70)


@st.composite
def traces_and_rows(draw):
    """The rows may repeat, and there may be none."""
    values = draw(arrays(np.int32, st.integers(1, 60), elements=st.integers(-400_000, 400_000)))
    return values, np.array(sorted(draw(st.lists(st.integers(0, len(values) - 1), max_size=80))), np.int64)


def outward(values, row, later):
    """From a row to one end."""
    return (values[row:] if later else values[row::-1]).astype(int)


@given(traces_and_rows(), st.integers(0, 70), st.integers(0, 70))
def test_means_are_those_of_the_full_window(given, before, after):
    values, rows = given
    assert Means(values).over(before, after)(rows).tolist() == windows.mean(values, before, after)[rows].tolist()


@given(traces_and_rows(), reaches)
def test_means_between_breaks(given, reach):
    values, rows = given
    segment, every = np.cumsum(values % 4 == 1), np.arange(len(values))
    expected = [int(values[(segment == segment[row]) & (abs(every - row) <= reach)].mean()) for row in rows]
    assert Means(values).between(np.flatnonzero(values % 4 == 1), reach)(rows).tolist() == expected


@given(traces_and_rows(), reaches, st.booleans())
def test_the_nearest_event(given, limit, later):
    values, rows = given
    flags = values % 5 == 1
    events = Events.of(values, flags)
    away = [min([limit, *np.flatnonzero(outward(flags, row, later))]) for row in rows]
    found = [outward(values, row, later)[far] if far < limit else 0 for row, far in zip(rows, away, strict=True)]
    assert events.nearest(limit, later)(rows).tolist() == found
    assert events.distance(limit, later, 6)(rows).tolist() == [6 * far for far in away]
    assert distances(flags, limit, 6)[later](rows).tolist() == [6 * far for far in away]


@given(traces_and_rows(), reaches, st.booleans())
def test_the_highest_event_and_the_level(given, reach, later):
    values, rows = given
    values = values * (values % 3 == 1)
    events, seen = Events.of(values), [outward(values, row, later) for row in rows]
    assert events.highest(reach, later)(rows).tolist() == [max(0, *one[: reach + 1]) for one in seen]
    levels = [min(max(0, *one[:reach].cumsum()), windows.LARGEST) for one in seen]
    assert events.level(reach, later)(rows).tolist() == levels


@given(st.lists(st.integers(0, 1999), max_size=12), st.integers(0, 150))
def test_a_local_window_is_the_whole_one(rows, reach):
    values, rows = np.random.default_rng(0).integers(0, 9999, 2000, np.int32), np.array(sorted(rows), np.int64)
    for window in (partial(windows.opening, width=reach + 1), partial(windows.lowest, before=reach, after=reach)):
        above = combined(np.subtract, values, local(window, values, reach))
        assert above(rows).tolist() == (values - window(values))[rows].tolist()
