"""Machines with a motor and a heater. All homes here are simulated."""

from dataclasses import replace

import numpy as np
import pytest

from wattsieve.engines.context.heaters import heating_rows
from wattsieve.engines.context.sampling import Sample
from wattsieve.engines.decoders.probabilities import thousandths
from wattsieve.features.mains import Mains
from wattsieve.features.matrix import FeatureMatrix


def sample_of(watts):
    watts = np.asarray(watts, np.float32)
    return Sample(np.zeros((1, len(watts)), np.int16), np.arange(1), watts, watts > 10, np.ones_like(watts))


def test_only_two_levels_far_apart_make_a_heater():
    washer = np.repeat([0, 150, 900, 2000], [500, 800, 30, 200])
    np.testing.assert_array_equal(heating_rows(sample_of(washer)), washer == 2000)
    kettle, heat_pump = np.repeat([0, 300, 2900], [500, 30, 400]), np.linspace(0, 3000, 2000)
    fridge, never_on = np.repeat([20, 200], [800, 400]), np.zeros(500)
    assert [heating_rows(sample_of(one)) for one in (kettle, heat_pump, fridge, never_on)] == [None] * 4


def test_a_washers_watts_are_its_motors_or_its_heaters(model, home):
    assert {name for name, one in model.engine.learnt_.items() if one.heater} == {"dishwasher", "washing_machine"}
    later = home.rows(7 * 2880, len(home))
    true, found = later.channels["washing_machine"], model.split(later).watts.channels["washing_machine"]
    heater = np.nanquantile(true[true > 1000], 0.5)
    assert np.median(found[true > 1000]) == pytest.approx(heater, rel=0.05)
    assert ((found > heater / 3) & (found < heater * 2 / 3)).sum() < 0.05 * (true > 1000).sum()


def test_the_heater_is_added_as_by_its_slow_twin(model, home):
    engine = model.engine
    number, washer = list(engine.learnt_).index("washing_machine"), engine.learnt_["washing_machine"]
    matrix = FeatureMatrix(Mains(home.rows(7 * 2880, len(home))), engine.features_, engine.shortcuts_)
    matrix.add_first_pass([one.estimate(matrix) for one in engine.learnt_.values()])
    heater, (probability, watts) = washer.heater, replace(washer, heater=None).second_pass(matrix, number, 350)
    table = matrix.take(number, np.arange(len(matrix.key_rows.rows)))[:, matrix.key_rows.keys].copy()
    heating = thousandths(heater.on.predict(table)) * probability // 1000 * (watts > 0)
    heater_watts, reach = np.rint(heater.watts.predict(table)), matrix.mains.rows(heater.reach_s)
    stretch = np.cumsum(np.abs(matrix.mains.steps.sizes) >= heater.step_watts)
    for row in np.flatnonzero(watts):
        near = slice(max(row - reach, 0), row + reach + 1)
        vote = (heating[row] + int(heating[near][stretch[near] == stretch[row]].mean())) // 2
        if vote > heater.threshold:
            probability[row], watts[row] = vote, heater_watts[row]
    assert (watts > 1000).sum() > 20
    np.testing.assert_array_equal(washer.second_pass(matrix, number, 350), [probability, watts])
