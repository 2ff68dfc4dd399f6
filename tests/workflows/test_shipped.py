import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from wattsieve.appliances.catalogue import shipped_names
from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.errors import InputError
from wattsieve.engines.periods import SINGLE_RUNS
from wattsieve.insights.tariffs.example_tariffs import example_tariff
from wattsieve.models.adaptation import mains_samples
from wattsieve.models.model import Model
from wattsieve.report.build import make_report
from wattsieve.scoring.metrics import score_blocks
from wattsieve.workflows.evaluation import evaluate
from wattsieve.workflows.models import SHIPPED_MODEL, adapt, load


def mains_of(home):
    return home.with_channels({"mains": home.mains})


@pytest.fixture(scope="module")
def adapted(home):
    return adapt(mains_of(home))


def test_the_shipped_model_is_small_and_has_limits_for_each_verdict():
    model = load()
    assert len(SHIPPED_MODEL.read_bytes()) <= 10e6
    assert model.appliances == [*shipped_names(), "always_on"]
    assert all(model.checks[name].rough_doubt for name in shipped_names())
    assert {model.checks[name].learnt_from for name in shipped_names()} == {"other homes"}


@pytest.mark.parametrize("period_s", [1, 10, 60])
def test_it_beats_always_zero_on_a_simulated_home(period_s):
    home = simulate_home(3, period_s, seed=2)
    scores = score_blocks(home, [adapt(mains_of(home)).split(home).watts]).loc[["fridge", "kettle", "dishwasher"]]
    assert (scores.mae < 0.6 * scores.mae_of_zero).all()


def test_it_finds_this_kettles_watts_and_this_fridges_cycle(adapted):
    profiles = adapted.engine.profiles
    assert profiles["kettle"].watts == pytest.approx(2900, rel=0.04)
    assert profiles["fridge"].seconds == pytest.approx(20 * 60, rel=0.2)


@pytest.mark.parametrize("name", ["fridge", "dishwasher", "washing_machine"])
def test_it_does_not_invent_an_appliance(home, name):
    without = home.with_channels({"mains": home.mains - home.channels[name]})
    assert np.nansum(adapt(without).split(without).watts.channels[name]) < 0.1 * np.nansum(home.channels[name])


def test_an_empty_home_keeps_all_its_columns_at_zero(home):
    flat = home.with_channels({"mains": np.full(3000, 120, np.float32)})
    model = adapt(flat)
    assert not any(model.split(flat).watts.channels[name].any() for name in shipped_names())
    assert "--appliances" in model.notes[-1]


@pytest.mark.parametrize("watts", [[300], [np.nan] * 50, [-500] * 50, [1e7, 0] * 50])
def test_odd_readings_still_split(home, watts):
    odd = home.with_channels({"mains": np.array(watts, np.float32)})
    assert len(adapt(odd).split(odd).watts) == len(watts)


def test_the_user_can_say_what_they_own(home):
    day = mains_of(home).rows(0, 2880)
    model = adapt(day, "Kettle, refrigerator, sauna")
    assert list(model.split(day).watts.channels) == ["mains", "kettle", "fridge", "other"]
    assert set(model.provisional(day)) == {"fridge", "kettle", "other"}
    assert any(note.startswith("sauna") for note in model.notes)
    with pytest.raises(InputError, match="train --labels"):
        adapt(day, "sauna")


def test_a_dishwasher_that_is_clearly_found_earns_advice(home, tmp_path):
    (tmp_path / "night.toml").write_text(example_tariff("night"), encoding="utf-8")
    make_report(mains_of(home), tariff=tmp_path / "night.toml").write_page(tmp_path / "report.html")
    assert "Start the dishwasher after" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_home_with_one_fridge_is_given_no_second(adapted):
    assert "second_fridge" not in [load.looks_like for load in adapted.engine.descriptions.values()]


@pytest.mark.parametrize(
    ("submeter", "columns"),
    [("heat_pump", ["heating", "cooling"]), ("air_conditioner", ["cooling"]), ("dryer", ["tumble_dryer"])],
)
def test_a_submeter_is_scored_against_the_columns_that_stand_for_it(adapted, home, submeter, columns):
    stand_ins = {"kettle": "heating", "dishwasher": "cooling", "fridge": "tumble_dryer"}
    model, days = adapted.named(stand_ins), home.rows(0, 2 * 2880)
    truth = model.disaggregate(days)[columns].sum(axis=1, skipna=False).to_numpy(np.float32)
    scores = evaluate(days.with_channels({"mains": days.mains, submeter: truth}), model).loc[submeter]
    assert scores.mae < 0.01 < 10 < scores.mae_of_zero


def test_what_is_found_in_the_mains_is_not_said_to_be_trained_on(adapted, home):
    days = home.rows(0, 2880)
    scores = evaluate(days.with_channels({"mains": days.mains, "always_on": days.channels["fridge"]}), adapted)
    assert scores.trained_share["always_on"] == 0


def test_a_saved_adaptation_splits_alike_and_adapts_no_further(adapted, home, tmp_path):
    adapted.save(tmp_path / "home.model")
    loaded, day = Model.load(tmp_path / "home.model"), home.rows(0, 2880)
    assert loaded.adapted(day) is loaded
    pd.testing.assert_frame_equal(
        loaded.split(day).watts.to_frame(), adapted.split(day).watts.to_frame(), check_exact=True
    )


def test_a_trained_model_stays_as_it_is(model, home):
    assert model.adapted(home, "kettle") is model


@pytest.mark.parametrize(("period_s", "offset_s"), [(30, 0), (8, 3)])
def test_chunks_give_the_same_result_as_the_whole(adapted, period_s, offset_s):
    home = simulate_home(4, period_s, seed=5)
    home = replace(home, start_s=home.start_s + offset_s)
    whole, size = adapted.split(home).watts, len(home) // 5 + 7
    for first in range(0, len(home), size):
        for name, watts in adapted.split_rows(home, first, first + size).channels.items():
            np.testing.assert_array_equal(watts, whole.channels[name][first : first + size])


def test_adapting_reads_three_weeks_at_most_and_skips_gaps(home):
    mains = np.tile(home.mains, 30)
    mains[: len(mains) // 2] = np.nan
    stretches = mains_samples(home.with_channels({"mains": mains}), SINGLE_RUNS)
    assert sum(map(len, stretches)) == 21 * 2880
    assert all(np.isnan(stretch.mains).mean() < 0.5 for stretch in stretches)


def test_the_commands_need_no_model(run, home, tmp_path):
    mains_of(home).rows(0, 2880).to_frame().to_csv(tmp_path / "day.csv")
    adapting = run("adapt", tmp_path / "day.csv", "-o", tmp_path / "home.model").stdout
    splitting, rules = run("disaggregate", tmp_path / "day.csv", "-o", tmp_path / "split.csv"), run("rules").stdout
    assert re.search("kettle.* kW for .*rough", adapting)
    assert re.search("Not found.*car_charger", splitting.stderr)
    assert "IF " in rules
    assert "take no part in a split" in rules
    assert "fidelity" not in run("rules", tmp_path / "home.model").stdout.lower()
    assert "unreliable" not in rules
    assert "None" not in adapting + splitting.stdout + rules
    assert list(pd.read_csv(tmp_path / "split.csv").filter(regex="^(?!load_)")) == [
        "time",
        "mains",
        *load().appliances,
        "other",
    ]
