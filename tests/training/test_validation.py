"""Expected errors must come from rows that the engine was not fitted to."""

from dataclasses import replace

import numpy as np
import pytest

from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.interface import Engine, Estimate
from wattsieve.engines.periods import PeriodRange
from wattsieve.training.validation import FOLDS, check_of, fit_folds, held_back_rows

PERIOD_S, ROWS, ON_WATTS, UNSEEN_WATTS = 60, 6 * 1440, 2000, 7


class MemorisingEngine(Engine):
    """Exact on the rows that it was fitted to, and `UNSEEN_WATTS` on all others."""

    name = "memorising"
    reach_s = 0
    rules = state = from_state = None

    def fit(self, homes, appliances, seed=0):
        self.appliances_, self.periods_ = list(appliances), PeriodRange(PERIOD_S, 300)
        self.seen = {
            time_s: watts
            for home in homes
            for time_s, watts in zip(home.seconds.tolist(), home.channels["kettle"], strict=True)
            if not np.isnan(watts)
        }
        return self

    def estimate(self, block):
        watts = [self.seen.get(time_s, UNSEEN_WATTS) for time_s in block.seconds.tolist()]
        return Estimate.of_watts(np.array([watts], np.float32))

    def rules_say_on(self, block):
        return self.estimate(block).is_on


def kettle_home(first_day=0):
    """Six days in which the kettle is on for a tenth of the rows. Every run has its own watts."""
    rows = np.arange(ROWS)
    kettle = np.where(rows % 60 < 6, ON_WATTS + rows // 60, 0).astype(np.float32)
    return Recording(first_day * DAY_S, PERIOD_S, {"mains": kettle + 100, "kettle": kettle})


def validate(homes):
    """The kettle's held-back rows, and each fold's engine."""
    engines = []

    def fit(seen, appliances):
        engines.append(MemorisingEngine().fit(seen, appliances))
        return engines[-1]

    return held_back_rows(fit_folds(homes, ["kettle"], fit), ["kettle"], PERIOD_S)["kettle"], engines


@pytest.mark.parametrize("first_days", [[0], [0, 50]])
def test_every_row_is_scored_once_by_an_engine_that_saw_all_other_folds_but_not_its_own(first_days):
    homes = [kettle_home(day) for day in first_days]
    held_back, engines = validate(homes)
    true, estimate = held_back.true, held_back.estimate
    assert sorted(true) == sorted(np.concatenate([home.channels["kettle"] for home in homes]))
    assert set(estimate) == {UNSEEN_WATTS}
    for home in homes:
        fits = np.sum([np.isin(home.seconds, list(engine.seen)) for engine in engines], axis=0)
        assert set(fits) == {FOLDS - 1}


def test_an_engine_that_only_memorises_is_unreliable():
    home = kettle_home()
    check = check_of("kettle", validate([home])[0])
    assert check.mae == pytest.approx(np.abs(home.channels["kettle"] - UNSEEN_WATTS).mean())
    assert (check.verdict, check.f1) == ("unreliable", 0)


def test_an_appliance_that_runs_in_one_fold_only_counts_as_missed_there():
    home = kettle_home()
    kettle = np.where(np.arange(ROWS) < 1440, home.channels["kettle"], np.float32(0))
    rows, _ = validate([replace(home, channels={**home.channels, "kettle": kettle})])
    true, estimate = rows.true, rows.estimate
    assert np.count_nonzero(true) == 144
    assert not estimate[true > 0].any()
