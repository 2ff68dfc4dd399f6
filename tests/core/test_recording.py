import numpy as np
import pytest

from wattsieve.core.recording import DAY_S, Recording


def sparse_and_dense(seed):
    random = np.random.default_rng(seed)
    watts = np.full(9 * 1440, np.nan, np.float32)
    bounds = [(0, int(random.integers(1, 900))), (3000, 3000 + int(random.integers(1, 900))), (12_000, len(watts))]
    for first, end in bounds:
        watts[first:end] = random.integers(3000, size=end - first)
    dense = Recording(400 * DAY_S + 120, 60, {"mains": watts}, coarse_spans=((402 * DAY_S, 402 * DAY_S + 9000),))
    return Recording.joined([dense.rows(*pair) for pair in bounds]), dense, random


def readings(recording):
    return recording.to_frame().dropna().to_dict()


@pytest.mark.parametrize("seed", range(5))
def test_a_recording_that_skips_empty_time_acts_as_one_that_holds_it(seed):
    sparse, dense, random = sparse_and_dense(seed)
    assert len(sparse) == np.count_nonzero(~np.isnan(dense.mains)) + 2
    assert (sparse.end_s, readings(sparse)) == (dense.end_s, readings(dense))
    assert (sparse.row_at(sparse.seconds + 59) == np.arange(len(sparse))).all()
    assert readings(sparse.coarsened(7)) == readings(dense.coarsened(7))
    assert sparse.kwh(sparse.without_coarse_rows(sparse.mains)) == dense.kwh(dense.without_coarse_rows(dense.mains))
    assert Recording.joined(sparse.segments()).skips == sparse.skips
    for start_s, end_s in np.sort(random.integers(dense.start_s - 999, dense.end_s + 999, (20, 2))).tolist():
        assert readings(sparse.between(start_s, end_s)) == readings(dense.between(start_s, end_s))


def test_consumption_adds_solar_and_without_it_is_unknown_while_exporting():
    mains, solar = np.array([[500, -200], [100, 900]], np.float32)
    assert Recording(0, 60, {"mains": mains, "solar": solar}).consumption.tolist() == [600, 700]
    np.testing.assert_array_equal(Recording(0, 60, {"mains": mains}).consumption, [500, np.nan])
