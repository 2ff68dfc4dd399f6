"""The model of charging sessions, on simulated readings."""

from itertools import pairwise, product

import numpy as np
import pytest

from wattsieve.core.recording import Recording
from wattsieve.engines.interval import sessions
from wattsieve.engines.interval.charging import TIMES, Charger, charging_features, describe_charging
from wattsieve.engines.interval.sessions import BINS, BRIEF, EDGES, FULL, MOVES, OFF, STARTING, STOPPING
from wattsieve.engines.interval.timeline import Timeline


@pytest.mark.parametrize("seed", range(4))
def test_the_chances_of_moves_match_a_sum_over_every_path(seed):
    random, rows = np.random.default_rng(seed), 6
    weights, is_off = random.lognormal(0, 2, (rows, len(MOVES))), random.random(rows) < 0.2
    expected = np.zeros_like(weights)
    for path in product(range(BRIEF + 1), repeat=rows):
        moves = list(pairwise((OFF, *path)))
        if set(moves) <= set(MOVES) and all(state == OFF for state in np.array(path)[is_off]):
            taken = range(rows), [MOVES.index(move) for move in moves]
            expected[taken] += weights[taken].prod()
    states, densities = sessions.forward(weights, is_off)
    assert densities.prod() == pytest.approx(expected[0].sum())
    np.testing.assert_allclose(sessions.backward(weights, is_off, states, densities), expected / expected[0].sum())


def test_the_weights_of_moves_match_their_obvious_twin():
    random, level = np.random.default_rng(0), 3600
    watts, times = 10 * random.integers(0, 900, 40, np.int32), random.integers(0, TIMES, 40)
    charger = Charger(level, 120, np.full(TIMES, 9000), *(random.integers(0, 99, (n, BINS)) for n in (BINS, TIMES)))
    chances = charger.chances(1800)
    weights = sessions.move_weights(watts, times, level, charger.below, chances)

    def bin_of(background):
        return np.searchsorted(EDGES, max(background, 0), "right") - 1

    for row, (move, (old, new)) in product(range(3, len(watts)), enumerate(MOVES)):
        back = {OFF: 1, FULL: 1, STARTING: 2, STOPPING: 2, BRIEF: 3}[old]
        below = charger.below[back - 1, times[row], bin_of(watts[row - back] - level * (old in (FULL, STOPPING)))]
        if new in (OFF, FULL):
            now = bin_of(watts[row] - level * (new == FULL))
            density = np.diff(below)[now] / np.diff(EDGES)[now] * (new == OFF or watts[row] >= 0.96 * level)
        else:
            density = (np.interp(watts[row], EDGES, below) - below[bin_of(watts[row] - level)]) / level
        assert weights[row, move] == pytest.approx(density * chances[times[row], move])


@pytest.mark.parametrize(("level", "minutes"), [(2300, 15), (3600, 60), (7400, 30), (11_000, 30)])
def test_it_finds_the_watts_and_the_sessions_from_a_poor_guess(level, minutes):
    random, car = np.random.default_rng(level), np.zeros(60 * 1440)
    for day in range(0, 59, 2):
        first = day * 1440 + random.integers(900, 1300)
        car[first : first + random.integers(70, 240)] = level
    car = car.reshape(-1, minutes).mean(axis=1)
    mains = (car + random.lognormal(6, 0.5, len(car))).astype(np.float32)
    home = Recording(0, 60 * minutes, {"mains": mains})
    charger = Charger.from_tables(describe_charging(home, np.float32(0.5) * (mains > 1500)))
    assert charger.watts == pytest.approx(level, rel=0.04)
    found = charging_features(Timeline(home), mains.astype(np.int32), charger)["share"] / 1000 * mains
    assert np.abs(found - car).sum() < 0.15 * car.sum()
