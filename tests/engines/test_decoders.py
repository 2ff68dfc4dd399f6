from dataclasses import replace
from itertools import groupby, product

import numpy as np
import pytest

from wattsieve.appliances.pulse_prior import PulsePrior
from wattsieve.core.recording import Recording
from wattsieve.engines.decoders.contests import Contests
from wattsieve.engines.decoders.interface import Decision
from wattsieve.engines.decoders.probabilities import Probabilities
from wattsieve.engines.decoders.pulse import PulseDecoder
from wattsieve.engines.decoders.rhythm import RhythmDecoder, best_cycles
from wattsieve.engines.decoders.threshold import ThresholdDecoder
from wattsieve.engines.interface import Profile
from wattsieve.features.mains import Mains

KETTLE = PulsePrior(
    shortest_s=40,
    watts_spread=0.05,
    seconds_spread=1.0,
    pulses_a_day=0.8,
    absent_below=0.62,
    present_above=0.88,
    reward=0.7,
    penalty=0.7,
)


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


def probabilities(mains, on, watts):
    block = Recording(0, 30, {"mains": np.asarray(mains, np.float32)})
    return Probabilities(np.array([on], np.int32), np.full((1, len(mains)), watts, np.int32), Mains(block))


def test_the_rhythm_carries_the_fridge_through_an_hour_of_doubt():
    is_on = np.arange(4000) % 100 < 36
    mains, on = 100 + 90 * is_on, np.where(is_on, 950, 50)
    mains[2030:2170], on[2030:2170] = 190, 500
    found = probabilities(mains, on, 90)
    rhythm = RhythmDecoder.learn(0, [found], Profile(watts=90))
    assert rhythm.watts == 90
    assert (rhythm.decode(0, found).is_on != is_on).sum() <= 8


def test_a_profile_favours_the_homes_own_pulse_over_one_that_the_trees_like_as_much():
    mains = np.full(1000, 100)
    mains[200:206], mains[600:606] = 3000, 2400
    found = probabilities(mains, 450 * (mains > 1000), 2700)
    profile = Profile(trust=1, watts=2900, seconds=180)
    is_on = PulseDecoder(prior=KETTLE, profile=profile).decode(0, found).is_on
    assert is_on[200:206].all()
    assert not is_on[210:].any()


def test_live_rows_use_the_decoders_own_threshold_and_presence():
    decoder, rows = PulseDecoder(prior=KETTLE), (np.array([400, 500]), np.array([2000, 2000]))
    assert decoder.decode_rows(*rows).is_on.tolist() == [False, True]
    assert ThresholdDecoder().decode_rows(*rows).is_on.all()
    assert not decoder.ruled_out().decode_rows(*rows).is_on.any()


def test_calibration_raises_only_the_threshold_that_went_wrong():
    true, estimate = np.array([0, 0, 30, 1000, 1000.0]), np.array([30, 30, 30, 1000, 1000.0])
    calibrated = ThresholdDecoder().calibrated(true, estimate, on_watts=10)
    assert calibrated.small_threshold > ThresholdDecoder().small_threshold + 200
    assert calibrated.large_threshold == ThresholdDecoder().large_threshold


def contest(watts, is_on, excess, floor):
    """Who stays on in the last row, of loads in order of likelihood."""
    ones = np.ones(len(is_on[0]), np.int32)
    decisions = [
        Decision(np.array(on), (900 - rank) * ones, own * ones)
        for rank, (own, on) in enumerate(zip(watts, is_on, strict=True))
    ]
    return Contests().settle(decisions[::-1], excess * ones, floor * ones, 60)[1][::-1, -1].tolist()


def test_the_likelier_heater_keeps_power_that_only_one_can_have():
    assert contest([2000, 2000], [[True]] * 2, excess=2100, floor=100) == [True, False]
    assert contest([2000, 2000], [[True]] * 2, excess=4100, floor=100) == [True, True]


def test_a_rejected_claim_takes_no_room():
    assert contest([2000, 3000, 1000], [[True]] * 3, excess=3000, floor=100) == [True, False, True]


def test_a_long_load_draws_on_the_floor_and_a_brief_one_does_not():
    brief, long = [False] * 299 + [True], [True] * 300
    assert contest([7000, 3000], [long, brief], excess=3000, floor=7100) == [True, True]
    assert contest([3000, 7000], [brief, long], excess=3000, floor=7100) == [True, True]
    assert contest([3000, 2000], [brief, brief], excess=3000, floor=7100) == [True, False]


def test_an_appliance_that_is_off_draws_its_standby():
    decision = ThresholdDecoder(standby_watts=3).decode_rows(np.array([0, 1000]), np.array([90, 90]))
    assert Contests().settle([decision], np.array([0, 90]), np.array([50, 50]), 60)[0].tolist() == [[3, 90]]


@pytest.mark.parametrize("decoder", [PulseDecoder(prior=KETTLE), RhythmDecoder(watts=90, lengths=np.zeros((2, 301)))])
def test_an_absent_appliance_is_off_however_sure_the_trees_are_unless_it_is_owned(decoder):
    for is_owned in (False, True):
        adapted = replace(decoder, profile=Profile(presence=0, is_owned=is_owned))
        assert adapted.decode_rows(np.array([1000]), np.array([2000])).is_on.tolist() == [is_owned]
