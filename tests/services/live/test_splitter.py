import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wattsieve import Model, load
from wattsieve.appliances.simulator import simulate_home
from wattsieve.engines.periods import PeriodRange
from wattsieve.models.checks import Check
from wattsieve.models.route import Route
from wattsieve.readings.sources import read_recording
from wattsieve.services.live.intake import Intake, ReceivedMessage
from wattsieve.services.live.payloads import PayloadFormat
from wattsieve.services.live.splitter import Splitter
from wattsieve.services.live.state import open_state


@pytest.fixture(scope="module")
def seconds():
    """Three simulated days at 1 s, for meters to sample."""
    return simulate_home(3, period_s=1, seed=5)


def sampled(recording, spacings):
    offsets = np.cumsum(spacings).round(3)
    offsets = offsets[offsets < len(recording)]
    return recording.start_s + offsets, recording.mains[offsets.astype(int)].astype(float)


def streamed(model, folder, times_s, watts, cuts):
    """Feed the readings in pieces, with a restart after each."""
    for piece in np.split(np.column_stack([times_s, watts]), cuts):
        with open_state(folder) as state:
            state.append(piece.tolist())
            kwh = Splitter(model, state).revise()
    return state, kwh


def batch(model, times_s, watts, until_s=None):
    split = model.split(
        read_recording(pd.Series(watts, pd.to_datetime(np.rint(times_s * 1000), unit="ms", utc=True)))
    ).watts
    split = split.between(split.start_s, int(until_s or split.end_s))
    return {name: split.kwh(split.channels[name]) for name in (*model.appliances, "other")}


METERS = {
    "1 s": lambda random: np.ones(90_000),
    "7 s, off the minute": lambda random: np.full(30_000, 7),
    "5 min": lambda random: np.full(600, 300),
    "jitter": lambda random: random.normal(10, 0.3, 20_000),
    "dropouts": lambda random: random.choice([6, 7, 13, 100, 3000], 20_000, p=[0.8, 0.17, 0.027, 0.002, 0.001]),
    "copies": lambda random: np.tile([0.15] * 5 + [29.25], 4000) + random.uniform(0, 0.02, 24_000),
    "bursts": lambda random: random.exponential(15, 20_000) + 0.01,
}


@pytest.mark.parametrize("meter", METERS)
def test_energy_equals_disaggregate_whatever_the_meter(model, seconds, tmp_path, meter):
    times_s, watts = sampled(seconds, METERS[meter](np.random.default_rng(0)))
    state, kwh = streamed(model, tmp_path, times_s, watts, np.linspace(1, len(times_s), 12, dtype=int)[:-1])
    assert kwh == pytest.approx(batch(model, times_s, watts), rel=0.01)
    assert state.settled_kwh == pytest.approx(batch(model, times_s, watts, state.settled_until_s), rel=0.01)
    assert state.settled_until_s > times_s[-1] - model.look_ahead_s - 3600


@settings(max_examples=8)
@given(cuts=st.lists(st.integers(1, 19_000), max_size=6).map(sorted))
def test_batches_and_restarts_change_nothing(model, home, tmp_path_factory, cuts):
    known = ~np.isnan(home.mains)
    times_s, watts = home.seconds[known][:20_000].astype(float), home.mains[known][:20_000]
    state, kwh = streamed(model, tmp_path_factory.mktemp("state"), times_s, watts, cuts)
    assert kwh == pytest.approx(batch(model, times_s, watts), rel=1e-5)
    assert np.ptp(state.times_s) < 2.1 * 86_400


def test_years_of_silence_add_nothing(model, tmp_path):
    times_s = np.concatenate([1e9 + np.arange(3600), [1.3e9], 1.7e9 + np.arange(3600)])
    state, kwh = streamed(model, tmp_path, times_s, np.full(len(times_s), 1000.0), [])
    assert sum(kwh.values()) == pytest.approx(2, abs=0.01)
    assert sum(state.settled_kwh.values()) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("years", [20, -20])
def test_a_clock_that_jumps_years_costs_no_memory_and_no_readings(model, tmp_path, years):
    jump_s = years * 365 * 86_400
    with open_state(tmp_path) as state:
        splitter, intake = Splitter(model, state), Intake(PayloadFormat(), None, state.counts)
        splitter.warm_up()
        tracemalloc.start()
        for arrivals_s in np.split(1.7e9 + 10 * np.arange(720) + jump_s * (np.arange(720) >= 360), [300, 361, 400]):
            splitter.add(
                intake.take([ReceivedMessage(b"1000", arrived_s) for arrived_s in arrivals_s], splitter.cadence)
            )
            assert sum(splitter.provisional().values()) == pytest.approx(1000)
            assert splitter.cadence is None or splitter.cadence.spacing_s == 10
            kwh = splitter.revise()
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert sum(kwh.values()) == pytest.approx(2)
    assert state.counts["gap_s"] == max(jump_s, 0)
    assert peak_bytes < 20e6


def test_coarse_readings_count_as_other(model, tmp_path, caplog):
    _, kwh = streamed(model, tmp_path, 1.7e9 + 900 * np.arange(96), np.full(96, 1000.0), [50])
    assert kwh["other"] == sum(kwh.values()) == pytest.approx(24)
    assert "cannot be split" in caplog.text


@pytest.mark.parametrize(("period_s", "mae"), [(15, 1), (60, 2)])
def test_the_errors_quoted_are_those_of_the_meters_period(model, tmp_path, period_s, mae):
    engines = replace(model.engine, periods_=PeriodRange(6, 39)), replace(model.engine, periods_=PeriodRange(6, 300))
    model = Model([Route(one, {"kettle": Check(mae=number)}) for number, one in enumerate(engines, 1)])
    with open_state(tmp_path) as state:
        splitter = Splitter(model, state)
        splitter.add([(1.7e9 + period_s * row, 100.0) for row in range(50)])
        splitter.revise()
        assert splitter.attributes["kettle"]["mae_w"] == mae


def test_provisional_power_adds_up_to_each_reading(model, seconds, tmp_path):
    times_s, watts = sampled(seconds, np.random.default_rng(1).exponential(20, 30))
    with open_state(tmp_path) as state:
        splitter = Splitter(model, state)
        for time_s, reading in zip(times_s, watts + 100 * np.arange(30), strict=True):
            state.append([(time_s, reading)])
            assert sum(splitter.provisional().values()) == pytest.approx(reading, rel=1e-5)
        state.append([(times_s[-1] + 5, -300.0)])
        assert np.isnan(list(splitter.provisional().values())).all()


def test_provisional_power_is_the_models_own(model, home, tmp_path):
    boiling = 7 * 2880 + int(np.nanargmax(home.channels["kettle"][7 * 2880 :]))
    past = home.rows(boiling - 3000, boiling + 1)
    with open_state(tmp_path) as state:
        state.append(np.column_stack([past.seconds, past.mains]).tolist())
        assert Splitter(model, state).provisional() == pytest.approx(model.provisional(past))


@pytest.mark.parametrize("house", [6, 11])
def test_a_real_erratic_meter_equals_disaggregate(model, data, tmp_path, house):
    rows = pd.read_csv(data / f"formats/refit/House_{house}.csv").drop_duplicates("Unix").sort_values("Unix")
    times_s, watts = rows["Unix"].to_numpy(float), rows["Aggregate"].to_numpy(float)
    _, kwh = streamed(model, tmp_path, times_s, watts, range(1000, len(rows), 1000))
    assert kwh == pytest.approx(batch(model, times_s, watts), rel=0.01)


def test_live_verdicts_are_those_of_the_readings_so_far(model, home, tmp_path):
    days = home.rows(7 * 2880, len(home))
    known = ~np.isnan(days.mains)
    for name, watts in (("whole", days.mains), ("no fridge", days.mains - days.channels["fridge"])):
        with open_state(tmp_path / name) as state:
            splitter = Splitter(model, state)
            for piece in np.array_split(np.column_stack([days.seconds, watts])[known], 6):
                splitter.add(list(map(tuple, piece.tolist())))
                splitter.revise()
        verdicts = {part: facts["verdict"] for part, facts in splitter.attributes.items() if facts}
        assert verdicts == model.split(days.with_channels({"mains": watts})).verdicts
        assert verdicts["fridge"] == ("good" if name == "whole" else "unreliable")


def test_a_backlog_of_export_is_not_questioned(tmp_path):
    times_s = 1_750_032_000.0 + 60 * np.arange(2 * 1440)
    watts = np.minimum(3000 * np.cos(2 * np.pi * times_s / 86_400), 0)
    _, kwh = streamed(load(), tmp_path, times_s, watts, [])
    assert sum(kwh.values()) == 0


def test_a_trained_model_loads_no_large_library_that_it_has_no_use_for(model, tmp_path):
    model.save(tmp_path / "home.model")
    code = """
import pathlib, sys, wattsieve.cli, wattsieve.services.live.service as live
with live.open_state(pathlib.Path("state")) as state:
    splitter = live.Splitter(wattsieve.load("home.model"), state)
    splitter.add([(1.7e9 + 30 * row, 100.0) for row in range(99)])
    splitter.provisional(), splitter.revise(), splitter.attributes
print(*sys.modules)
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split())
    assert "numba" in loaded
    assert not loaded & {"scipy.optimize", "pyarrow.fs", "sklearn", "lightgbm"}
