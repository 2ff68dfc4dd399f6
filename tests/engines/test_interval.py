"""Smart-meter readings. All homes here are simulated, from seeds that training did not use."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from interval import simulated
from shipped.drawing import Draw

import wattsieve
from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.core.weather import Weather
from wattsieve.engines.interval.timeline import Timeline
from wattsieve.engines.registry import _FOR_SMART_METERS
from wattsieve.readings.summary import always_on_watts
from wattsieve.workflows.splitting import UNSPLIT, write_split

JANUARY = 19_358
KINDS = ["pretrained", "trained", "daily"]


@cache
def home_with(*parts, days=364, first_day=JANUARY, south=False, minutes=30, seed=0):
    """The parts are plain ones, written apart from the training homes' simulators."""
    span = simulated.Span(Draw([99, seed]), first_day, days, south)
    celsius = 14 + 12 * span.summer + 3 * span.wander(70) + 5 * np.cos((span.hour - 15) * np.pi / 12)
    evenings = 24 * np.flatnonzero(span.d.random.random(days) < 0.5) + 19
    loads = {
        "heating": 3000 * span.duty(((15 - celsius) / 25).clip(0), 25),
        "cooling": 3000 * span.duty(((celsius - 23) / 14).clip(0), 6),
        "car_charger": span.pulses(evenings + span.d.random.normal(0, 2, len(evenings)), 2.2, 7200),
        "steady_cooling": 2000
        * span.duty(((celsius - 5 * np.cos((span.hour - 15) * np.pi / 12) - 18) / 18).clip(0), 9),
        "large_tank": span.pulses(24 * np.arange(days) + 22.0, 3.2 + 0.4 * span.wander(24)[::96], 19_000),
    }
    channels = {name: loads[name].astype(np.float32) for name in parts}
    channels["mains"] = (simulated.household(span) + sum(channels.values())).astype(np.float32)
    home = Recording(first_day * DAY_S, 900, channels)
    return replace(home, weather=Weather(home.seconds, celsius.astype(np.float32))).coarsened(minutes // 15)


def split_of(home, weather=False):
    return wattsieve.load().split(replace(home.only(["mains"]), weather=home.weather if weather else None))


def error(home, split, name):
    return np.abs(split.watts.channels[name] - home.channels[name]).sum() / home.channels[name].sum()


@cache
def model_of(kind):
    home = home_with("heating", "car_charger")
    if kind == "trained":
        return wattsieve.train(home.rows(0, 48 * 60), effort=0.1)
    return wattsieve.load().adapted(home if kind == "pretrained" else home.coarsened(48))


def test_this_suite_has_every_engine_for_smart_meters():
    assert {model_of(kind).engine.name for kind in KINDS} == {kind.name for kind in _FOR_SMART_METERS}


@pytest.mark.parametrize("minutes", [15, 30, 60])
def test_it_finds_what_the_home_has_and_nothing_else(minutes):
    home = home_with("heating", "car_charger", minutes=minutes)
    split = split_of(home)
    assert split.shown == ["always_on", "heating", "car_charger"]
    assert error(home, split, "heating") < 0.35
    assert error(home, split, "car_charger") < 0.25
    assert not split.watts.channels["cooling"].any()
    assert split.verdicts["car_charger"] == split_of(home, weather=True).verdicts["heating"] == "rough"


def test_a_plain_home_has_only_its_always_on_load():
    home = home_with()
    split = split_of(home)
    assert split.shown == ["always_on"]
    assert np.median(split.watts.channels["always_on"]) == pytest.approx(always_on_watts(home))


@pytest.mark.parametrize(("south", "zone"), [(False, "UTC"), (True, "Australia/Brisbane")])
@pytest.mark.parametrize("hours_east", [-8, 10])
def test_heating_is_told_from_cooling_in_either_hemisphere(south, zone, hours_east):
    home = home_with("heating", "cooling", south=south)
    home = replace(home, start_s=home.start_s - 3600 * hours_east, zone=zone)
    split, heating = split_of(home), home.channels["heating"]
    assert np.minimum(split.watts.channels["cooling"], heating).sum() < 0.02 * heating.sum()
    assert max(error(home, split, "heating"), error(home, split, "cooling")) < 0.45


@pytest.mark.parametrize("parts", [("heating",), ("cooling",), ("heating", "cooling")])
def test_a_southern_home_with_no_zone_is_told_that_the_seasons_were_assumed(parts):
    split = split_of(home_with(*parts, south=True))
    assert "seasons_assumed" in [note.code for note in split.notes]
    assert split.verdicts["heating"] == split.verdicts["cooling"] == "unreliable"


def test_cooling_that_runs_day_and_night_is_mostly_called_cooling():
    home = home_with("heating", "steady_cooling")
    cooling = home.channels["steady_cooling"]
    assert np.minimum(split_of(home).watts.channels["heating"], cooling).sum() < cooling.sum() / 3


@pytest.mark.parametrize("minutes", [15, 60])
def test_a_large_tank_on_a_timer_is_neither_a_car_nor_heating(minutes):
    verdicts = split_of(home_with("large_tank", minutes=minutes)).verdicts
    assert verdicts["car_charger"] == verdicts["heating"] == "unreliable"


def test_a_part_that_the_trees_are_unsure_of_row_by_row_is_unreliable():
    model = wattsieve.load()
    route = next(one for one in model.routes if one.engine.name == "interval")
    trees = replace(route.engine.trees, least_sureness=dict.fromkeys(route.engine.trees.least_sureness, 1.0))
    strict = replace(model, routes=[replace(route, engine=replace(route.engine, trees=trees))])
    split = strict.split(home_with("car_charger", days=28).only(["mains"]))
    assert split.judgements["car_charger"].reason.code == "interval_barely_shows"


def test_a_stored_charger_of_the_wrong_size_is_refused():
    engine = model_of("pretrained").engine
    state = engine.state()
    state["parts"]["charger_steps_table"] = state["parts"]["charger_steps_table"][1:]
    with pytest.raises(ValueError, match="reshape"):
        engine.from_state(state)


def test_heating_that_is_as_large_in_july_as_in_january_is_unreliable():
    winter = home_with("heating", days=28).only(["mains"])
    split = split_of(Recording.joined([winter, replace(winter, start_s=winter.start_s + 182 * DAY_S)]))
    assert split.judgements["heating"].reason.code == "interval_season_unsure"


def test_four_weeks_are_enough_and_fewer_are_unreliable():
    home = home_with("heating", days=28)
    assert error(home, split_of(home), "heating") < 0.35
    assert split_of(home.rows(0, 48 * 14)).verdicts["heating"] == "unreliable"
    short = split_of(home.rows(0, 48 * 3))
    assert (short.shown, [note.code for note in short.notes]) == (["always_on"], ["too_few_days_for_parts"])


def rounded(home, wh):
    """As read from a register that counts in steps of `wh`."""
    hours = home.period_s / 3600
    register = np.floor(np.cumsum(home.mains * hours, dtype=float) / wh) * wh
    return home.with_channels({"mains": (np.diff(register, prepend=0) / hours).astype(np.float32)})


@pytest.mark.parametrize("minutes", [15, 30, 60])
def test_whole_kwh_are_not_taken_for_a_machine(minutes):
    home = home_with("heating", days=28, minutes=minutes)
    split = split_of(rounded(home, 1000))
    assert (split.shown, [note.code for note in split.notes]) == ([], ["too_rounded_for_parts"])
    assert f"{60_000 // minutes:,} W" in split.notes[0]
    assert wattsieve.make_report(rounded(home, 1000)).figures["always_on"] is None
    assert "heating" in split_of(rounded(home, 10)).shown


def test_the_weather_settles_the_season_where_the_calendar_misleads():
    home = home_with("heating", days=28, first_day=JANUARY + 190, south=True)
    split = split_of(home, weather=True)
    assert split.shown == ["always_on", "heating"]
    assert split.route.engine.profiles["heating"].trust > 0.95
    assert "seasons_assumed" not in [note.code for note in split.notes]


def test_a_listed_appliance_is_the_only_column():
    split = wattsieve.load().split(home_with("heating", "car_charger").only(["mains"]), "car_charger")
    assert split.columns == ["mains", "car_charger", "other"]


@pytest.mark.parametrize("kind", ["pretrained", "trained"])
def test_a_saved_model_says_that_a_list_of_appliances_changes_nothing(kind):
    home, model = home_with("heating", days=28).only(["mains"]), model_of(kind)
    plain, listed = model.split(home), model.split(home, "heating")
    assert listed.columns == plain.columns
    assert [note.code for note in listed.notes if note not in plain.notes] == ["appliances_fixed_by_model"]
    assert "appliances_fixed_by_model" not in [note.code for note in wattsieve.load().split(home, "heating").notes]


def test_a_model_adapted_to_fine_readings_names_the_remedy_for_slow_ones():
    model = wattsieve.load(Path(__file__).parents[1] / "models" / "stored" / "format2-network-adapted.model")
    with pytest.raises(wattsieve.InputError, match=r"30 minutes apart.*5 minutes apart or less. Leave out --model"):
        model.split(home_with("heating", days=28).only(["mains"]))


def test_the_report_has_one_always_on_figure_where_the_floor_changes():
    watts = np.repeat([1000, 200], [24 * 5, 24 * 2]) + np.random.default_rng(0).uniform(0, 5, 24 * 7)
    home = Recording(JANUARY * DAY_S, 3600, {"mains": watts.astype(np.float32)})
    figures = wattsieve.make_report(home, wattsieve.load().adapted(home.rows(0, 24 * 5))).figures
    always_on, row = figures["always_on"], figures["appliances"]["always_on"]
    assert always_on["kwh"] == row["kwh"] == pytest.approx(watts.sum() / 1000, rel=0.01)
    assert always_on["watts"] * len(home) / 1000 == pytest.approx(row["kwh"])


def test_a_listed_machine_stands_for_the_columns_that_hold_it():
    home = home_with("heating", days=28)
    assert wattsieve.load().split(home, "heat pump,ev").appliances == ["heating", "cooling", "car_charger"]
    metered = home.with_channels({"mains": home.mains, "heat_pump": home.channels["heating"]})
    assert wattsieve.evaluate(metered, appliances="heat_pump").loc["heat_pump", "energy_error"] < 0.5


def test_a_written_split_gives_no_row_to_a_part_that_was_not_found(tmp_path):
    split = split_of(home_with("heating", days=28), weather=True)
    assert list(write_split(split, tmp_path / "split.csv")) == ["always_on", "heating", "other"]
    assert set(wattsieve.make_report(tmp_path / "split.csv").figures["appliances"]) == {"always_on", "heating", "other"}


def test_a_model_of_daily_readings_asks_for_weather_and_does_not_blame_finer_ones():
    home = home_with("heating")
    with pytest.raises(wattsieve.InputError, match="this model was made from readings over an hour apart"):
        wattsieve.adapt(home.coarsened(48), "heating").split(replace(home, weather=None))


def test_the_totals_of_a_split_count_the_use_that_has_no_parts(tmp_path):
    home = simulate_home(2, 60, seed=3).only(["mains"])
    home = replace(home, coarse_spans=((home.start_s, home.start_s + DAY_S),))
    kwh = write_split(wattsieve.load().split(home, "kettle"), tmp_path / "split.csv")
    assert kwh[UNSPLIT] == pytest.approx(home.kwh(home.mains[:1440]), rel=1e-4)
    assert sum(kwh.values()) == pytest.approx(home.kwh(home.mains), rel=1e-4)


def test_training_on_submeters_serves_later_weeks_at_slower_periods():
    later = home_with("heating", "car_charger").rows(48 * 60, 48 * 90)
    for readings in (later, later.coarsened(2), replace(later, weather=None)):
        assert error(readings, model_of("trained").split(readings), "heating") < 0.25
    assert model_of("trained").checks["heating"].fidelity is None


def test_daily_and_monthly_readings_need_the_weather():
    days = home_with("heating").coarsened(48)
    months = days.with_channels({"mains": np.repeat(days.mains.reshape(-1, 28).mean(axis=1), 28)})
    for readings in (days, replace(months, coarse_spans=((days.start_s, days.end_s),))):
        split = split_of(readings, weather=True)
        assert split.watts.channels["heating"].sum() == pytest.approx(days.channels["heating"].sum(), rel=0.25)
        assert (split.shown, split.verdicts["heating"]) == (["heating"], "unreliable")
        with pytest.raises(wattsieve.InputError, match="--weather"):
            split_of(readings)
    assert split_of(home_with().coarsened(48), weather=True).shown == []


def test_a_file_that_mixes_periods_is_split_throughout():
    hours, minutes = home_with("car_charger", days=60, minutes=60), simulate_home(2, 60, seed=3)
    mains = np.r_[np.repeat(hours.mains, 60), minutes.mains]
    home = Recording(hours.start_s, 60, {"mains": mains}, coarse_spans=((hours.start_s, hours.end_s),))
    table = wattsieve.disaggregate(home)
    assert table.notna().all(axis=None)
    np.testing.assert_allclose(table.drop(columns="mains").sum(axis=1), mains, rtol=1e-4)
    early, late = table[: 60 * len(hours)], table[60 * len(hours) :]
    assert early["car_charger"].mean() == pytest.approx(hours.channels["car_charger"].mean(), rel=0.2)
    assert early["kettle"].max() == 0 < late["kettle"].max()
    report = wattsieve.make_report(home)
    assert report.daily["kettle_kwh"][:60].isna().all()
    assert not report.figures["unsplit"]


def test_evaluate_scores_a_heat_pump_against_heating_and_cooling():
    home = home_with("heating", "cooling")
    metered = home.with_channels(
        {"mains": home.mains, "heat_pump": home.channels["heating"] + home.channels["cooling"]}
    )
    row = wattsieve.evaluate(metered).loc["heat_pump"]
    assert row.mae < 0.35 * row.mae_of_zero


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=8)
@given(
    st.integers(0, 1000), st.sampled_from([360, 600, 900, 1500, 3600]), st.floats(0, 1), st.sampled_from([0.1, 3, 50])
)
def test_wild_readings_add_up_and_any_cut_gives_the_same(kind, seed, period_s, where, days):
    random, rows = np.random.default_rng(seed), int(days * DAY_S / period_s)
    levels = random.choice([-300, 0, 90, 300, 3600, 7200, 40_000, 1e6, np.nan], rows)
    mains = np.repeat(levels, random.geometric(0.2, rows))[:rows].astype(np.float32)
    home = Recording(JANUARY * DAY_S + 7, period_s, {"mains": mains}, weather=home_with().weather)
    whole = np.array(list(model_of(kind).split_rows(home, 0, rows).channels.values()))
    np.testing.assert_allclose(whole[1:].sum(axis=0), home.consumption, rtol=1e-5, atol=1e-2)
    assert not (whole[1:] < 0).any()
    first = int(where * (rows - 1))
    cut = np.array(list(model_of(kind).split_rows(home, first, first + 20).channels.values()))
    np.testing.assert_array_equal(cut, whole[:, first : first + 20])


@pytest.mark.parametrize("watts", [0, 250, np.nan])
def test_it_adapts_to_flat_or_empty_readings(watts):
    home = Recording(0, 1800, {"mains": np.full(48 * 30, watts, np.float32)})
    assert set(wattsieve.load().split(home).shown) <= {"always_on"}


@pytest.mark.parametrize("kind", KINDS)
def test_it_survives_its_file(kind, tmp_path):
    home, model = home_with("heating", "car_charger"), model_of(kind)
    model.save(tmp_path / "one.model")
    loaded = wattsieve.load(tmp_path / "one.model")
    np.testing.assert_equal(loaded.split(home).watts.channels, model.split(home).watts.channels)
    loaded.save(tmp_path / "again.model")
    assert (tmp_path / "again.model").read_bytes() == (tmp_path / "one.model").read_bytes()


@given(st.lists(st.integers(0, 9000), min_size=1, max_size=80), st.integers(1, 30))
def test_windows_match_their_obvious_twins(values, hours):
    watts = np.array(values, np.int32)
    time = Timeline(Recording(0, 3600, {"mains": watts.astype(np.float32)}))
    means = [watts[max(row - hours, 0) : row + 3].mean() for row in range(len(watts))]
    np.testing.assert_allclose(time.mean(watts, hours, 2), means, atol=hours + 4)
    rows = [next(at for at in (row + 24, row - 24, row) if 0 <= at < len(watts)) for row in range(len(watts))]
    np.testing.assert_array_equal(time.days_away(watts, 1), watts[rows])
