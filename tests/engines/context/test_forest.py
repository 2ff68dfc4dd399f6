import lightgbm
import numpy as np
import pytest

from wattsieve.engines.context.deciding import caution_after, settle_contests
from wattsieve.engines.context.forest import Forest


@pytest.mark.parametrize("signal", [1, 0])
def test_the_kernel_predicts_what_lightgbm_does(signal):
    table = np.random.default_rng(0).integers(-3000, 3000, (9, 2500)).astype(np.int16)
    columns = np.array([7, 2, 4])
    targets = 5 + signal * (np.sin(table[7] / 500) + (table[2] > 0) * table[4] / 1000)
    rows = table[columns].T.astype(np.float32)
    booster = lightgbm.train({"verbose": -1, "num_threads": 1}, lightgbm.Dataset(rows, targets), 30)
    forest = Forest.from_lightgbm(booster.model_to_string(), columns)
    np.testing.assert_allclose(forest.predict(table), booster.predict(rows), atol=1e-4)


def test_the_likelier_heater_keeps_power_that_only_one_can_have():
    chance = np.array([[600, 900, 600], [900, 600, 900]], np.int16)
    watts, excess = np.full((2, 3), 2000, np.int16), np.array([2100, 2100, 4100], np.int16)
    settled = settle_contests(np.ones((2, 3), bool), chance, watts, excess, 0 * excess, 60)
    assert settled.tolist() == [[False, True, True], [True, False, True]]


def test_caution_falls_only_on_the_size_of_load_that_went_wrong():
    true, guess = np.array([0, 0, 30, 1000, 1000.0]), np.array([30, 30, 30, 1000, 1000.0])
    small, large = caution_after(true, guess, threshold=10)
    assert small > 200
    assert large == 0
