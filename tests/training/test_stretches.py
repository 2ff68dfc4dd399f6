from dataclasses import replace

import numpy as np

from wattsieve.core.recording import DAY_S
from wattsieve.training.days import subsample_days
from wattsieve.training.labels.steady_running import hides_steady_running
from wattsieve.training.validation import _without


def test_subsampled_days_keep_their_own_times(home):
    span = (home.start_s + 3 * DAY_S, home.start_s + 3 * DAY_S + 7200)
    home = replace(home.with_channels({"mains": home.mains, "fridge": home.channels["fridge"]}), coarse_spans=(span,))
    for part in (subsample_days(home, 2 * 2880), _without(home, 1000, 5000)):
        assert part.skips
        known = ~np.isnan(part.mains)
        rows = home.row_at(part.seconds[known])
        np.testing.assert_array_equal(part.mains[known], home.mains[rows])
        np.testing.assert_array_equal(part.coarse_rows[known], home.coarse_rows[rows])


def test_a_steady_load_counts_against_bursts_only_if_they_take_turns():
    minutes = np.arange(4 * 1440)
    bursts, is_afternoon = (minutes % 12 < 4) * np.float32(3400), minutes % 1440 > 720
    rest = 300 + is_afternoon * np.float32(1500)
    assert hides_steady_running(bursts * ~is_afternoon, rest, 60)
    assert not hides_steady_running(bursts, rest, 60)
    assert not hides_steady_running(bursts * ~is_afternoon, rest * 0 + 300, 60)
