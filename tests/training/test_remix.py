import numpy as np

from wattsieve.appliances.simulator import simulate_home
from wattsieve.training.days import subsample_days
from wattsieve.training.remix.footprints import footprints
from wattsieve.training.remix.mixing import Augmentation, remix
from wattsieve.training.remix.separation import separate_home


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
    mixed = remix(parts, parts.background.shape[1], Augmentation(second_background_chance=0), np.random.default_rng(0))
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
