from types import SimpleNamespace

import numpy as np

from wattsieve.core.recording import Recording
from wattsieve.engines.interface import Estimate
from wattsieve.engines.joined import JoinedEngine
from wattsieve.engines.periods import SINGLE_RUNS
from wattsieve.engines.sharing import onto_finer_rows


def test_a_switch_inside_an_averaged_row_lands_on_its_own_finer_row():
    kettle = np.array([0, 0, 0, 2000, 2000, 2000], np.float32)
    fine = Recording(0, 30, {"mains": 100 + kettle})
    coarse = fine.coarsened(2)
    np.testing.assert_allclose(onto_finer_rows(coarse.mains[None] - 100, coarse, fine)[0], kettle, atol=1)


def test_taught_appliances_keep_their_watts_and_the_kept_ones_share_the_rest():
    def always(name):
        estimate = Estimate.of_watts(np.full((1, 1), 2000, np.float32))
        return SimpleNamespace(appliances_=[name], periods_=SINGLE_RUNS, inputs_=["mains"], estimate=lambda _: estimate)

    block = Recording(0, 60, {"mains": np.array([2500], np.float32)})
    assert JoinedEngine(always("heater"), always("kettle")).estimate(block).watts.tolist() == [[2000], [500]]
