from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wattsieve import InputError, evaluate
from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.recording import Recording


def table(split):
    return np.array(list(split.channels.values()))


def rough_mains(seed, period_s, hours):
    """Steps of every size, exporting hours, absurd readings, and short and long gaps."""
    random = np.random.default_rng(seed)
    rows = max(hours * 3600 // period_s, 1)
    levels = random.choice([-300, 0, 90, 180, 300, 1400, 2200, 3000, 1e6, np.nan], rows)
    watts = np.repeat(levels, np.exp(random.uniform(0, np.log(9000 / period_s), rows)).astype(int))[:rows]
    return Recording(1_700_000_003, period_s, {"mains": (watts + random.normal(0, 3, rows)).astype(np.float32)})


periods = st.sampled_from([7, 22, 30, 60, 300])


@given(st.integers(0, 1000), periods, st.integers(0, 30))
def test_parts_are_never_negative_add_up_and_keep_the_gaps(model, seed, period_s, hours):
    recording = rough_mains(seed, period_s, hours)
    mains, *parts = table(model.split(recording).watts)
    np.testing.assert_array_equal(mains, recording.channels["mains"])
    np.testing.assert_allclose(np.sum(parts, axis=0), recording.consumption, rtol=1e-6, atol=1e-3)
    assert (np.isnan(parts) == np.isnan(recording.consumption)).all()
    assert not (np.array(parts) < 0).any()


@settings(max_examples=15)
@given(st.integers(0, 1000), periods, st.floats(0, 1), st.booleans())
def test_any_cut_gives_the_same_result_as_the_whole(model, home, seed, period_s, where, simulated):
    recording = home if simulated else rough_mains(seed, period_s, 48)
    first = int(where * (len(recording) - 50))
    part = model.split_rows(recording, first, first + 50)
    np.testing.assert_array_equal(table(part), table(model.split(recording).watts)[:, first : first + 50])


def test_generation_is_added_back_before_splitting(model, home):
    day = home.rows(0, 2880)
    solar = np.linspace(0, 4096, len(day)).round().astype(np.float32)
    mains = day.channels["mains"].round()
    net = day.with_channels({"mains": mains - solar, "solar": solar})
    np.testing.assert_array_equal(
        table(model.split(net).watts), table(model.split(day.with_channels({"mains": mains})).watts)
    )


@pytest.mark.parametrize("period_s", [2, 30, 60])
def test_new_days_split_well_at_any_period(model, period_s):
    scores = evaluate(simulate_home(3, period_s, seed=9), model).drop("mean")
    assert (scores.mae < 0.4 * scores.mae_of_zero).all(), scores


def test_provisional_power_follows_the_kettle_without_looking_ahead(model, home):
    boiling = np.flatnonzero(home.channels["kettle"] > 2500)[-30:]
    watts = [model.provisional(home.rows(0, row + 1)) for row in boiling]
    assert np.mean([parts["kettle"] > 2000 for parts in watts]) > 0.8
    np.testing.assert_allclose([sum(parts.values()) for parts in watts], home.channels["mains"][boiling], rtol=1e-5)


def test_coarse_readings_are_refused_with_the_resolution_needed(model, home):
    with pytest.raises(InputError, match="5 minutes or finer"):
        model.split(replace(home, period_s=900))


def test_rules_read_as_words_and_units(model):
    kettle = model.rules()["kettle"]
    assert kettle[0].startswith("IF ")
    assert "THEN kettle is on" in kettle[0]
    assert any("2.9 kW" in rule for rule in kettle)
    assert model.checks["kettle"].fidelity > 0.85


def test_hourly_means_in_a_fine_file_are_kept_but_not_split(model, home):
    day = home.rows(0, 2880)
    split = model.split(replace(day, coarse_spans=((day.start_s, day.start_s + 3600),))).watts
    np.testing.assert_array_equal(split.mains, day.mains)
    assert np.isnan(table(split)[1:, :120]).all()
    assert not np.isnan(table(split)[1:, 120]).any()


def test_empty_years_take_no_rows_and_each_side_splits_as_it_would_alone(model, home):
    early, late = replace(home.rows(0, 2880), start_s=946_684_800), home.rows(2880, 5760)
    split = model.split(Recording.joined([early, late])).watts
    assert len(split) == 2 * 2880 + 1
    for part, alone in zip(split.segments(), (early, late), strict=True):
        assert part.start_s == alone.start_s
        np.testing.assert_array_equal(table(part), table(model.split(alone).watts))
