import numpy as np
import pytest

from wattsieve import InputError, evaluate, train
from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.threads import limit_threads

QUICK = {"effort": 0.05}


def only(home, *names, **more):
    return home.with_channels({name: home.channels[name] for name in ("mains", *names)} | more)


def test_the_same_seed_gives_the_same_file_on_any_thread_count(home, tmp_path):
    files = []
    for threads, seed in ((1, 3), (4, 3), (4, 4)):
        with limit_threads(threads):
            train(only(home.rows(0, 8000), "kettle", "fridge"), seed=seed, **QUICK).save(tmp_path / "m")
        files.append((tmp_path / "m").read_bytes())
    assert files[0] == files[1] != files[2]


def test_homes_may_differ_in_period_and_appliances(home):
    model = train([only(home, "kettle"), only(simulate_home(5, 60, seed=2), "fridge")], homes=True, **QUICK)
    assert (model.appliances, model.period_s) == (["kettle", "fridge"], 30)
    scores = evaluate(simulate_home(2, 60, seed=3), model)
    assert (scores.mae < 0.4 * scores.mae_of_zero).all()


def test_idle_channels_are_skipped_and_a_load_that_the_mains_lacks_is_unreliable(home):
    stranger = simulate_home(10, 30, seed=5).channels["microwave"]
    model = train(only(home, "kettle", idle=np.ones(len(home), np.float32), **{"Shed #2": stranger}), **QUICK)
    assert model.verdicts == {"kettle": "good", "Shed #2": "unreliable"}
    assert "idle was skipped" in model.notes[0]


def test_reactive_power_tells_twin_loads_apart():
    twin, other = simulate_home(8, 60, seed=1), simulate_home(8, 60, seed=2)
    pump, heater = twin.channels["kettle"], np.nan_to_num(other.channels["kettle"])
    both = twin.with_channels({"mains": 100 + pump + heater, "mains_reactive": 20 + 0.4 * pump, "pump": pump})
    seen, unseen = both.rows(0, 5 * 1440), both.rows(5 * 1440, len(both))
    model, blind = train(seen, **QUICK), train(seen, mains_only=True, **QUICK)
    assert evaluate(unseen, model).mae["pump"] < 0.3 * evaluate(unseen, blind).mae["pump"]
    with pytest.raises(InputError, match="mains_reactive"):
        model.disaggregate(only(unseen))


@pytest.mark.parametrize(("period_s", "rows"), [(1, 40_000), (300, 600), (60, 30)])
def test_the_ends_of_the_range_train(period_s, rows):
    watts = np.where(np.arange(rows) * period_s % 1500 < 600, 1000, 0).astype(np.float32)
    home = simulate_home(1, period_s).with_channels({"mains": watts + 100, "heater": watts})
    scores = evaluate(home, train(home, **QUICK))
    assert scores.mae["heater"] < 0.3 * scores.mae_of_zero["heater"]


def test_a_model_of_fast_readings_splits_slow_ones_too(tmp_path):
    train(only(simulate_home(4, 10), "kettle"), **QUICK).save(tmp_path / "m")
    scores = evaluate(simulate_home(2, 60, seed=3), tmp_path / "m")
    assert scores.mae["kettle"] < 0.15 * scores.mae_of_zero["kettle"]
