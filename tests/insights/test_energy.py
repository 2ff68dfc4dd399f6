import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wattsieve.core.recording import Recording
from wattsieve.insights.usage.energy import kwh_between


@given(
    st.lists(st.floats(-5000, 5000, width=32) | st.just(np.nan), min_size=1, max_size=20),
    st.integers(1, 9),
    st.lists(st.tuples(st.integers(80, 300), st.integers(0, 100)), min_size=1, max_size=5),
)
def test_agrees_with_adding_up_each_second(values, period_s, spans):
    watts = np.array(values, np.float32)
    starts_s, lengths_s = np.array(spans).T
    kwh, known_s = kwh_between(Recording(100, period_s, {"mains": watts}), watts, starts_s, starts_s + lengths_s)
    each_second = np.r_[np.full(100, np.nan), np.repeat(watts, period_s), np.full(400, np.nan)]
    pieces = [each_second[start : start + length] for start, length in spans]
    np.testing.assert_allclose(kwh, [np.nansum(piece) / 3.6e6 for piece in pieces], atol=1e-12)
    assert known_s.tolist() == [np.isfinite(piece).sum() for piece in pieces]
