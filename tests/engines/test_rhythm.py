from itertools import groupby, product

import numpy as np
import pytest

from wattsieve.engines.shipped.readout import Readout
from wattsieve.engines.shipped.rhythm import Rhythm, best_cycles


def plain_score(is_on, evidence, switches, lengths):
    score, first = evidence[np.array(is_on)].sum(), 0
    for state, spell in groupby(map(int, is_on)):
        length = len(list(spell))
        is_cut = first == 0 or first + length == len(is_on)
        score += (lengths[state, length:].max() if is_cut else lengths[state, length]) + (first > 0) * switches[
            state, first
        ]
        first += length
    return score


@pytest.mark.parametrize("seed", range(8))
def test_the_kernel_finds_the_best_of_all_paths(seed):
    random = np.random.default_rng(seed)
    scores = random.normal(size=8), random.normal(size=(2, 8)), random.normal(size=(2, 9))
    best = max(product([False, True], repeat=8), key=lambda path: plain_score(path, *scores))
    assert tuple(best_cycles(*scores)) == best


def test_the_rhythm_carries_the_fridge_through_an_hour_of_doubt():
    is_on = np.arange(4000) % 100 < 36
    chances = np.where(is_on, 950, 50).astype(np.int32)
    chances[2030:2170] = 500
    steps = (np.diff(is_on.astype(int), prepend=0) * 90).astype(np.int32)
    steps[2030:2170] = 0
    watts = np.full((1, 4000), 90, np.int32)
    readout = Readout(chances[None], watts, steps, watts[0] * is_on, 0 * steps, np.ones(4000, bool), 30, 0)
    rhythm = Rhythm.learn(0, [readout], step=90)
    assert rhythm.watts == 90
    assert (rhythm.decode(0, readout) != is_on).sum() <= 8
