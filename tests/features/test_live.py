import numpy as np
import pytest

from wattsieve.features.live import LIVE, Past

INPUTS = ("mains", "mains_reactive")


@pytest.mark.parametrize("factor", [1, 2, 10])
def test_a_live_feature_is_the_same_in_training_as_with_no_later_rows(home, factor):
    days, ids = home.rows(0, 2 * 2880).coarsened(factor), list(LIVE.features(INPUTS))
    mains = np.nan_to_num(days.mains, nan=100)
    days = days.with_channels({"mains": mains, "mains_reactive": mains / 3})
    steps = np.flatnonzero(np.abs(np.diff(mains)) > 60)
    rows = np.unique([0, *(steps[:: len(steps) // 25, None] + np.arange(3)).ravel().clip(0, len(days) - 1)])
    live = np.hstack([Past.of(days.rows(0, row + 1), INPUTS).table(ids) for row in rows])
    np.testing.assert_array_equal(Past.of(days, INPUTS).table(ids, rows), live)
    assert (np.ptp(live, axis=1) > 0).mean() > 0.8


def test_ids_are_distinct():
    assert len(list(LIVE._columns(Past.blank(INPUTS)))) == len(LIVE.features(INPUTS))
