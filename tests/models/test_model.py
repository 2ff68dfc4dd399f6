from dataclasses import replace

import numpy as np
import pytest

from wattsieve import evaluate
from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.recording import Recording


def table(split):
    return np.array(list(split.channels.values()))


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


def test_rules_read_as_words_and_units(model):
    kettle = model.rules()["kettle"]
    assert kettle[0].startswith("IF ")
    assert "THEN kettle is on" in kettle[0]
    assert " W)" in kettle[0]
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


def test_the_packed_parts_are_the_splits_watts(model, home):
    split = model.split(home.rows(0, 2880))
    assert list(split.parts) == [*split.shown, "other"]
    np.testing.assert_array_equal(list(split.parts.values()), table(split.watts)[1:])
