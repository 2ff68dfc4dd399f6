import lightgbm
import numpy as np
import pytest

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
    for every in (1, 2, 9):
        rows = np.flatnonzero(np.arange(2500) % every < max(every - 1, 1))
        assert forest.predict_where(table, rows).tolist() == forest.predict(table)[rows].tolist()
    early, late = forest.cut(7)
    np.testing.assert_allclose(early.predict(table) + late.predict(table), forest.predict(table), atol=1e-4)
