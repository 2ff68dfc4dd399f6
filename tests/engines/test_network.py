"""The parts of the pretrained engine. All readings here are simulated."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shipped import large_loads
from shipped.drawing import Draw
from threadpoolctl import threadpool_info

from wattsieve import load
from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.clock import zone_latitude
from wattsieve.core.recording import Recording
from wattsieve.core.threads import one_blas_thread, parallel_map
from wattsieve.engines.network import engine, seasons, unet
from wattsieve.engines.network.habits import Habits, step_bins
from wattsieve.engines.network.matched import best_matched
from wattsieve.engines.network.minutes import Minutes

JANUARY, JULY = 1_705_276_800, 1_721_001_600


def random_layers(random, inputs=5, outputs=3):
    shapes = unet.layer_shapes(inputs, [4] * (unet.DEPTH + 1), outputs)
    return [unet.Layer.rounded(random.normal(0, 0.3, shape), random.normal(0, 0.3, shape[0])) for shape in shapes]


@pytest.mark.parametrize("taps", [1, 3])
@pytest.mark.parametrize("rectified", [False, True])
def test_a_layer_equals_a_convolution_in_integers(taps, rectified):
    random = np.random.default_rng(taps)
    layer = unet.Layer.rounded(random.normal(0, 0.2, (7, taps, 96)), random.normal(0, 1, 7))
    rows = random.integers(-900, 900, (50, 96))
    padded = np.pad(rows, ((taps // 2, taps // 2), (0, 0)))
    sums = np.array([[(weight * padded[row : row + taps]).sum() for weight in layer.weight] for row in range(50)])
    expected = np.rint(sums / 512) + layer.bias
    np.testing.assert_array_equal(layer.apply(rows.astype("f"), rectified), expected.clip(0) if rectified else expected)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(700, 900))
def test_the_net_reaches_no_further_than_it_says(seed, row):
    random = np.random.default_rng(seed)
    layers, inputs = random_layers(random), random.normal(0, 1, (26 * unet.CELL_MINUTES, 5)).astype("f")
    changed = inputs.copy()
    changed[row] += 50
    differs = np.flatnonzero((unet.run(inputs, layers) != unet.run(changed, layers)).any(axis=1))
    assert 0 < np.abs(differs - row).max() <= unet.REACH_MINUTES


@given(st.sampled_from([6, 7, 10, 22, 60, 90, 300]), st.integers(0, 10**6), st.integers(1, 400))
def test_rows_come_back_from_their_minutes(period_s, start_s, count):
    block = Recording(start_s, period_s, {"mains": np.arange(count, dtype="f")})
    minutes = Minutes.of(block, unet.CELL_MINUTES)
    assert len(minutes.samples) % unet.CELL_MINUTES == 0
    np.testing.assert_allclose(
        minutes.rows(block).from_samples(minutes.samples.ravel()), block.mains, atol=1 / 2 if period_s > 11 else 1
    )


def test_facts_within_minutes_equal_plain_numpy():
    samples = np.random.default_rng(0).integers(0, 3000, (40, 10))
    minutes, flat = Minutes(samples.astype("f"), 0, 6), samples.ravel()
    one, two = (flat - np.r_[[flat[0]] * back, flat[:-back]] for back in (1, 2))
    one, two, mean = np.abs(one).reshape(-1, 10), two.reshape(-1, 10), samples.sum(axis=1) // 10
    expected = [samples.max(axis=1) - mean, samples.min(axis=1) - mean, samples[:, -1] - mean, two.max(axis=1).clip(0)]
    expected += [(-two).max(axis=1).clip(0), one.sum(axis=1) // 10, one.clip(max=100).sum(axis=1)]
    np.testing.assert_array_equal(minutes.within, expected)


def test_matched_pulses_give_the_watts_and_length_of_overlapping_runs():
    watts = np.full(600, 150, np.int32)
    for first, end, level in [(100, 400, 3600), (200, 203, 2000), (190, 230, 90), (300, 330, 800)]:
        watts[first:end] += level
    heights, lengths, mismatches = best_matched(watts)
    assert heights[:, 201].tolist() == [90, 0, 2000, 3600]
    assert lengths[:, 310].tolist() == [0, 30, 0, 300]
    assert not mismatches.any()
    np.testing.assert_array_equal(heights.sum(axis=0), watts - 150)


def test_of_two_pulses_of_one_sort_the_better_matched_is_given():
    watts = np.full(100, 150, np.int32)
    watts[10:50] += 100
    watts[30:] += 200
    watts[70:] -= 170
    assert best_matched(watts)[0, 0, [20, 40, 60]].tolist() == [100, 100, 185]


def test_habits_show_a_step_that_recurs_at_one_time_of_day():
    minutes = np.arange(7 * 1440, dtype=np.int32)
    watts = (200 + 2000 * (minutes % 1440 // 30 == 10)).astype(np.int32)
    facts = Habits.of(watts, minutes, watts > 0).steps[:, step_bins(np.array([2000, 700]))]
    rate, prominence, length, spread, _, regularity = facts
    assert 10 * np.exp(2 * length) == pytest.approx([30, 10], rel=0.1)
    assert spread[0] < -0.5 < spread[1]
    assert rate[0] > 0.5 > 0.01 > rate[1]
    assert prominence[0] > 1 > prominence[1]
    assert regularity[0] > 0.8


@pytest.mark.parametrize(
    ("zone", "latitude"), [("Europe/London", 51), ("Australia/Sydney", -33), ("Australia/NSW", -34), ("UTC", None)]
)
def test_a_zone_gives_its_latitude(zone, latitude):
    assert zone_latitude(zone) == latitude


def test_seasons_are_opposite_in_the_south():
    months = np.array([JANUARY, JULY]) // 60
    assert seasons.warmth(months, seasons.hemisphere(39)) == pytest.approx([-1, 1], abs=0.02)
    assert seasons.warmth(months, seasons.hemisphere(-36)) == pytest.approx([1, -1], abs=0.02)


@pytest.mark.parametrize(
    ("start_s", "zone", "name"),
    [(JANUARY, "Europe/Berlin", "heating"), (JULY, "Australia/Sydney", "heating"), (JULY, "UTC", "cooling")],
)
def test_a_compressor_is_named_for_the_season(start_s, zone, name):
    d = Draw(3)
    watts = large_loads._fixed_speed(d, 0.4 + 0.1 * d.wander(600), 2500, 0.1)[0].reshape(-1, 10).mean(axis=1)
    mains = simulate_home(7, 60, seed=1).mains + watts.astype("f")
    split = load().split(Recording(start_s, 60, {"mains": mains}, zone))
    assert np.nanmean(split.watts.channels[name]) == pytest.approx(watts.mean(), rel=0.25)
    assert any("northern" in note for note in split.notes) == (zone == "UTC")


def test_pieces_of_a_long_block_give_the_same_as_the_whole(monkeypatch):
    home = simulate_home(6, 120, seed=4)
    adapted = load().adapted(home).engine.pretrained
    whole = adapted.estimate(home)
    monkeypatch.setattr(engine, "_PIECE_S", 100_000)
    np.testing.assert_equal(vars(adapted.estimate(home)), vars(whole))


def test_layers_that_do_not_fit_are_refused():
    network = load().engine.pretrained.network
    for change in ({"layers": network.layers[:-1]}, {"revision": network.revision[1:]}, {"names": network.names[1:]}):
        with pytest.raises(ValueError, match="its "):
            replace(network, **change)


def test_the_blas_gets_its_threads_back():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    def work(_):
        with one_blas_thread():
            return np.ones((300, 300)) @ np.ones((300, 300))

    before = threads()
    parallel_map(work, range(40))
    assert threads() == before
