import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wattsieve.readings.columns.headers import Column
from wattsieve.readings.columns.units import WATT
from wattsieve.readings.plans.plan import POWER, Role
from wattsieve.readings.series import grid, means
from wattsieve.readings.series.power_series import PowerSeries


def slow_means(edges_s, watts, rows_s, period_s):
    each_second = dict(zip(range(edges_s[0], edges_s[-1]), np.repeat(watts, np.diff(edges_s)), strict=True))
    rows = np.array([[each_second.get(start + second, np.nan) for second in range(period_s)] for start in rows_s])
    return [np.nanmean(row) if np.isfinite(row).mean() >= 0.5 else np.nan for row in rows]


@given(st.integers(0, 2**32), st.integers(1, 40))
def test_a_row_is_the_mean_of_its_known_seconds(seed, period_s):
    random = np.random.default_rng(seed)
    edges_s = 100 + np.cumsum(random.integers(1, 30, 80))
    watts = np.where(random.random(79) < 0.2, np.nan, random.random(79) * 3000)
    series = PowerSeries("", Column("", Role.GRID), POWER, WATT, edges_s * 1000, watts)
    expected = slow_means(edges_s, watts, range(0, 1600, period_s), period_s)
    usual, means._BLOCK_ROWS = means._BLOCK_ROWS, 7
    try:
        found, _ = grid.onto_grid(series, range(0, 1_600_000, period_s * 1000))
    finally:
        means._BLOCK_ROWS = usual
    np.testing.assert_allclose(found, expected, rtol=1e-6)
