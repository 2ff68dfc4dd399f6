import numpy as np

from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.signal.runs import find_runs
from wattsieve.training.days import subsample_days
from wattsieve.training.remix.background import varied_background
from wattsieve.training.remix.footprints import footprints
from wattsieve.training.remix.mixing import Augmentation, remix
from wattsieve.training.remix.separation import separate_home
from wattsieve.training.remix.training_sets import training_sets


def test_a_footprint_carries_the_meters_lag_and_gain(home):
    kettle = np.nan_to_num(home.channels["kettle"])
    seen = 1.2 * np.roll(kettle, 1)
    prints, rest = footprints(200 + seen, kettle[None], 6, is_mains=True)
    np.testing.assert_allclose(prints[0] + rest, 200 + seen, atol=0.01)
    assert np.abs(prints[0] - seen).mean() < 0.2 * np.abs(kettle - seen).mean()


def test_a_remix_moves_the_appliances_and_its_labels_are_in_its_mains(home):
    mixed = remix(separate_home(home, home.appliances), len(home), Augmentation(), np.random.default_rng(0))
    labels = sum(mixed.channels[name] for name in home.appliances)
    assert np.mean(labels > mixed.channels["mains"]) < 0.002
    was_on, is_on = home.channels["kettle"] > 2000, mixed.channels["kettle"] > 2000
    assert is_on.sum() > was_on.sum() > 5 * (is_on & was_on).sum()


def test_what_a_plug_did_not_cover_stays_unknown(home):
    kettle = home.channels["kettle"].copy()
    kettle[len(home) // 2 :] = np.nan
    parts = separate_home(home.with_channels({"mains": home.channels["mains"], "kettle": kettle}), ["kettle"])
    mixed = remix(parts, 10 * len(home), Augmentation(second_background_chance=0), np.random.default_rng(0))
    assert 0.45 < np.isnan(mixed.channels["kettle"]).mean() < 0.55


def test_a_long_home_is_subsampled_but_keeps_a_rare_appliance():
    long = simulate_home(40, 60)
    rare = np.zeros(len(long), np.float32)
    rare[17 * 1440 + 600 :][:20] = 3000
    thin = subsample_days(long.with_channels({"mains": long.channels["mains"], "rare": rare}), 4 * 1440)
    assert len(thin) < 6 * 1440
    assert np.nansum(thin.channels["rare"]) == rare.sum()


def test_scattered_gaps_do_not_shorten_the_runs(home):
    gappy = {name: np.where(np.arange(len(home)) % 2, np.nan, home.channels[name]) for name in ("mains", "dishwasher")}
    whole, patchy = (
        separate_home(one, ["dishwasher"]).appliances["dishwasher"] for one in (home, home.with_channels(gappy))
    )
    np.testing.assert_allclose(np.diff(patchy.runs), np.diff(whole.runs), atol=2)


def day_with(rest, dryer):
    return separate_home(Recording(0, 60, {"mains": np.float32(rest + dryer), "dryer": np.float32(dryer)}), ["dryer"])


def test_a_background_load_never_comes_twice_alike_and_the_floor_drifts_without_steps():
    rest, dryer = np.full(1440, 200), np.zeros(1440)
    rest[700:740], dryer[100:130] = 2200, 3000
    (watts,), _ = varied_background(day_with(rest, dryer), 30 * 1440, 0, np.random.default_rng(0))
    changes = np.diff(watts)
    assert 0.08 < np.log(changes[changes > 500]).std() < 0.2
    assert np.abs(changes[np.abs(changes) < 500]).max() < 10
    assert np.log(watts[watts < 900]).std() > 0.15


def test_a_dryers_idle_tumbles_do_not_crowd_out_its_one_real_run():
    dryer = np.zeros(5 * 1440)
    dryer[100:130], dryer[300::240], dryer[301::240] = 5000, 150, 150
    mixed = remix(day_with(200, dryer), 50 * 1440, Augmentation(), np.random.default_rng(0))
    assert len(find_runs(mixed.channels["dryer"] > 3000)) > 35
    assert len(find_runs(mixed.channels["dryer"] > 100)) > 400


def test_a_fast_homes_remixes_last_for_days_and_both_passes_get_each_period():
    sets = training_sets([simulate_home(1, 6)], ["kettle"], ["mains"], 0, effort=0.2)
    remixes = [one for one in sets if one.source == "a remix"]
    assert min(len(one) * one.period_s for one in remixes) >= 4 * DAY_S
    assert [one.period_s for one in remixes] == [6, 6, 12, 12, 6, 6, 60, 60]
