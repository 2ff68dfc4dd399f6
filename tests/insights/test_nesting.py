import numpy as np
import pandas as pd
import pytest
from pytest import approx

from wattsieve.insights.usage.parts import find_parts
from wattsieve.readings.sources import read_recording
from wattsieve.report.build import make_report

PLUGS = ("dishwasher", "fridge", "kettle")


def with_kitchen(home, own_share=0.0):
    """A circuit that holds `PLUGS`, and a share of what no submeter reads."""
    unmetered = home.mains - sum(home.channels[name] for name in home.appliances)
    kitchen = sum(home.channels[name] for name in PLUGS) + np.float32(own_share) * unmetered
    return home.with_channels({**home.channels, "kitchen": kitchen})


def kwh(recording):
    return {name: part["kwh"] for name, part in make_report(recording).figures["appliances"].items()}


@pytest.mark.parametrize("factor", [1, 10, 120])
@pytest.mark.parametrize("own_share", [0, 0.5])
def test_a_circuit_keeps_only_its_own_load(home, factor, own_share):
    plain, nested = kwh(home.coarsened(factor)), kwh(with_kitchen(home, own_share).coarsened(factor))
    rest = plain["other"]
    assert nested == approx(plain | {"kitchen": own_share * rest, "other": (1 - own_share) * rest}, abs=0.01)


@pytest.mark.parametrize("gain", [0.92, 1.08])
def test_a_circuits_meter_may_be_late_noisy_and_out_of_calibration(home, gain):
    kitchen = np.roll(with_kitchen(home, 0.3).channels["kitchen"], 1)
    kitchen = (kitchen * np.random.default_rng(0).normal(gain, 0.02, len(home))).astype(np.float32)
    assert find_parts(home.with_channels({**home.channels, "kitchen": kitchen})).circuits == dict.fromkeys(
        PLUGS, "kitchen"
    )


def test_circuits_may_lie_behind_circuits_and_need_no_mains(home):
    channels = dict(with_kitchen(home, 0.3).channels)
    channels["downstairs"] = channels["kitchen"] + channels["washing_machine"] + 50
    expected = dict.fromkeys(PLUGS, "kitchen") | dict.fromkeys(("kitchen", "washing_machine"), "downstairs")
    assert find_parts(home.with_channels(channels)).circuits == expected
    del channels["mains"]
    total_kwh = make_report(home.with_channels(channels)).figures["total_kwh"]
    assert total_kwh == approx(home.kwh(channels["downstairs"] + channels["microwave"]))


def test_the_mains_tells_two_legs_of_one_load_from_two_meters_on_it(home):
    kettle = home.channels["kettle"]
    meters = {"kettle": kettle, "socket": kettle}
    assert find_parts(home.with_channels({"mains": home.mains, **meters})).circuits == {"kettle": "socket"}
    assert find_parts(home.with_channels({"mains": home.mains + kettle, **meters})).circuits == {}
    assert find_parts(home.with_channels(meters)).circuits == {}


def test_a_load_that_only_runs_with_another_is_not_behind_it(home):
    pump = home.channels["kettle"]
    assert find_parts(home.with_channels({"mains": home.mains, "pump": pump, "fan": pump / 8})).circuits == {}


@pytest.mark.parametrize(
    "name", ["homes/ukdale1_60s.parquet", "homes/rhced1_300s.parquet", "formats/exports/emporia_1min.csv"]
)
def test_real_homes_have_no_nesting(data, name):
    assert find_parts(read_recording(data / name)).circuits == {}


def test_a_real_mains_taken_as_a_circuit_holds_its_plugs(data):
    frame = pd.read_parquet(data / "homes" / "ukdale2_6s.parquet")
    parts = find_parts(read_recording(frame.assign(downstairs=frame["mains"], mains=frame["mains"] + 200)))
    assert parts.circuits == dict.fromkeys(frame.columns.drop("mains"), "downstairs")
