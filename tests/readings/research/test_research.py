import os
import pickle

import h5py
import hdf5plugin
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from wattsieve.core.errors import InputError
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.research import dat_folders
from wattsieve.readings.research.inert_pickle import plain_data
from wattsieve.readings.series.grid import Span
from wattsieve.readings.sources import read_recording

START_S = 1_380_000_000


def write_house(folder, labels, **channels):
    folder.mkdir(parents=True)
    (folder / "labels.dat").write_text("".join(f"{number} {label}\n" for number, label in enumerate(labels, 1)))
    for name, (seconds, values) in channels.items():
        (folder / f"{name}.dat").write_text("".join(f"{START_S + second} {values}\n" for second in seconds))


def test_ukdale_plugs_are_off_when_silent_but_the_mains_is_unknown(tmp_path):
    write_house(
        tmp_path / "house_2",
        ["aggregate", "dish_washer"],
        channel_1=([*range(0, 600, 6), 594, *range(900, 1200, 6)], 500),
        channel_2=([0, 6, 96, 600, 606], 100),
        channel_2_button_press=([3], 1),
    )
    recording = read_recording(tmp_path)
    assert (recording.period_s, recording.zone) == (6, "Europe/London")
    assert_array_equal(recording.mains, np.repeat([500, np.nan, 500], [100, 50, 50]))
    assert_array_equal(recording.channels["dishwasher"], np.repeat([100, 0, 100, np.nan], [17, 83, 2, 98]))


def test_ukdale_prefers_active_power_and_reads_only_what_is_asked(tmp_path):
    days = range(0, 400_000, 6)
    write_house(
        tmp_path / "house_1",
        ["aggregate", "kettle", "fridge"],
        channel_1=(days, 500),
        channel_2=(days, 7),
        mains=(np.arange(200_000, 210_000) + 0.3, "450.00 500.00 240.10"),
    )
    (tmp_path / "house_1" / "channel_3.dat").write_bytes(b"\xff damaged")

    def hour_from(second, length=3600, **options):
        start, end = (str(START_S + second + offset) for offset in (0, length))
        return read_recording(tmp_path, ReadOptions(start=start, end=end, appliances="kettle", **options))

    assert_allclose(hour_from(201_000).mains, [450] * 600)
    assert_allclose(hour_from(201_000).channels["mains_apparent"], [500] * 600)
    assert list(hour_from(60_000).channels) == ["mains", "kettle"]
    assert hour_from(201_000).notes == ("Used 'mains' rather than 'channel_1'.",)
    around = hour_from(194_004, 18_000)
    assert_allclose(around.mains[[0, 998, 1000, 2660, 2670, -1]], [500, 500, 450, 450, 500, 500])
    assert not np.isnan(around.mains).any()
    assert "Filled 2.2 hours of mains from 'channel_1'." in around.notes
    assert_allclose(hour_from(201_000, mains="channel_1").mains, 500)
    assert_allclose(hour_from(60_000).mains, [500] * 600)
    assert_allclose(hour_from(60_000).channels["kettle"], 7)


def test_channel_files_given_by_name_keep_their_labels(tmp_path):
    seconds, house = range(0, 600, 6), tmp_path / "house_1"
    channels = {f"channel_{number}": (seconds, watts) for number, watts in ((1, 500), (2, 70), (3, 9))}
    write_house(house, ["aggregate", "kettle", "fridge"], **channels)
    for names in (["channel_1.dat", "channel_2.dat"], ["channel_2.dat"]):
        frame = read_recording([house / name for name in names]).to_frame()
        assert frame.drop_duplicates().to_dict("list") == {"mains": [500], "kettle": [70]}


@pytest.mark.parametrize("piece_bytes", [1, 40, 333])
def test_a_channel_read_in_pieces_loses_no_line(tmp_path, monkeypatch, piece_bytes):
    monkeypatch.setattr(dat_folders, "_PIECE_BYTES", piece_bytes)
    lines = [f"{START_S + 6 * row} {row}\n" for row in range(60)]
    (tmp_path / "channel_1.dat").write_text("".join([*lines[:21], "138\n", *lines[21:]]))
    ms, watts = dat_folders.read_dat(tmp_path / "channel_1.dat", Span())
    assert_array_equal(watts, range(60))
    assert_array_equal(ms, (START_S + 6 * np.arange(60)) * 1000)


def test_redd_sums_its_legs_and_repeated_labels(tmp_path):
    shuffled, slow = np.random.default_rng(0).permutation(300), range(0, 300, 3)
    channels = {
        "channel_1": (shuffled, 200),
        "channel_2": (shuffled, 100),
        "channel_3": (slow, 5),
        "channel_4": (slow, 6),
    }
    for house in ("house_1", "house_2"):
        write_house(tmp_path / "low_freq" / house, ["mains", "mains", "dishwaser", "dishwaser"], **channels)
    with pytest.raises(InputError, match=r"houses 1, 2.*--house"):
        read_recording(tmp_path)
    recording = read_recording(tmp_path, ReadOptions(house=2))
    assert recording.zone == "America/New_York"
    expected = {"mains": [300], "mains_l1": [200], "mains_l2": [100], "dishwasher": [11]}
    assert recording.to_frame().drop_duplicates().to_dict("list") == expected


def test_refit_trusts_unix_time_and_its_map_can_be_overridden(tmp_path):
    table = pd.DataFrame({"Time": "2001-01-01 00:00:00", "Unix": START_S + 8 * np.arange(50), "Aggregate": 900})
    table = table.assign(**{f"Appliance{number}": number for number in range(1, 10)}, Issues=0)
    for house in (2, 12):
        table.to_csv(tmp_path / f"CLEAN_House{house}.csv", index=False)
    options = ReadOptions(house="2", rename="Appliance9=Heater,Appliance1=", appliances="kettle,heater,fridge")
    recording = read_recording(tmp_path, options)
    assert (recording.start_s, recording.period_s) == (START_S, 8)
    assert recording.to_frame().iloc[0].to_dict() == {"mains": 900, "kettle": 8, "heater": 9}


def pickled(value):
    return np.bytes_(pickle.dumps(value, protocol=0))


def write_meter(file, number, seconds, watts, unit="ns", is_fixed=False):
    """As pandas lays out a frame. `watts` maps each kind of power to its constant value."""
    group = file.create_group(f"building1/elec/meter{number}")
    ticks = (START_S + np.asarray(seconds)).astype("datetime64[s]").astype(f"datetime64[{unit}]").view("i8")
    kind, values = np.bytes_(f"datetime64[{unit}]"), np.tile(np.float32([*watts.values()]), (len(ticks), 1))
    if is_fixed:
        group.attrs.update(nblocks=1, block0_items_nlevels=2)
        group.create_dataset("axis1", data=ticks).attrs["kind"] = kind
        group["block0_values"] = values
        group["block0_items_level0"], group["block0_items_label0"] = np.bytes_(["power"]), [0] * len(watts)
        group["block0_items_level1"] = np.bytes_(sorted(watts))
        group["block0_items_label1"] = [sorted(watts).index(name) for name in watts]
    else:
        rows = np.zeros(len(ticks), [("index", "i8"), ("values_block_0", "f4", (len(watts),))])
        rows["index"], rows["values_block_0"] = ticks, values
        labels = pickled([("power", name) for name in watts])
        group.create_dataset("table", data=rows).attrs.update(index_kind=kind, values_block_0_kind=labels)


@pytest.mark.parametrize("is_fixed", [False, True], ids=["table", "fixed"])
@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_nilmtk_times_are_in_the_unit_that_pandas_names(tmp_path, unit, is_fixed):
    with h5py.File(tmp_path / "set.h5", "w") as file:
        write_meter(file, 1, range(0, 3600, 6), {"apparent": 1100, "active": 1000}, unit, is_fixed)
    whole = read_recording(tmp_path / "set.h5")
    assert (whole.start_s, whole.period_s, whole.kwh(whole.mains)) == (START_S, 6, 1)
    part = read_recording(tmp_path / "set.h5", ReadOptions(start=str(START_S + 600), end=str(START_S + 1200)))
    assert (part.start_s, len(part)) == (START_S + 600, 100)


def test_a_disabled_site_meter_is_the_mains_until_the_better_one_starts(tmp_path):
    meters = {1: {"site_meter": True, "disabled": True}, 2: {}, 54: {"site_meter": True}}
    for number, device in ((1, "clamp"), (2, "clamp"), (54, "card")):
        meters[number]["device_model"] = device
    devices = {"clamp": {"sample_period": 6}, "card": {"sample_period": 1}}
    with h5py.File(tmp_path / "ukdale.h5", "w") as file:
        write_meter(file, 1, range(0, 7200, 6), {"apparent": 500})
        write_meter(file, 2, range(0, 7200, 6), {"active": 70})
        write_meter(file, 54, range(3600, 7200), {"active": 450, "apparent": 500})
        file.attrs["metadata"] = pickled({"name": "UK-DALE", "meter_devices": devices})
        file["building1"].attrs["metadata"] = pickled({"elec_meters": meters})

    def read(**options):
        return read_recording(tmp_path / "ukdale.h5", ReadOptions(**options))

    assert_array_equal(read().mains, np.repeat([500, 450], 600))
    assert_array_equal(read().channels["meter2"], [70] * 1200)
    assert_array_equal(read(end=str(START_S + 600)).mains, [500] * 100)
    assert_array_equal(read(mains="meter1").mains, [500] * 1200)
    assert_array_equal(read(mains="meter54").mains, [450] * 600)


@pytest.mark.parametrize("name", ["house_1", "set.h5"])
@pytest.mark.parametrize("options", [ReadOptions(end="2001"), ReadOptions(start="2020")], ids=["before", "after"])
def test_a_span_outside_a_data_set_is_told_the_true_one(tmp_path, name, options):
    seconds = range(0, 86_401, 6)
    write_house(tmp_path / "house_1", ["aggregate"], channel_1=(seconds, 500))
    with h5py.File(tmp_path / "set.h5", "w") as file:
        write_meter(file, 1, seconds, {"active": 500})
    with pytest.raises(InputError, match="from 2013-09-24 05:20:00 to 2013-09-25 05:20:00"):
        read_recording(tmp_path / name, options)


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_nilmtk_is_read_without_running_its_pickles(tmp_path):
    meters = {1: {"site_meter": True}, 2: {"site_meter": True}, 3: {"submeter_of": 0}}
    appliances = [{"type": "fridge freezer", "meters": [3], "note": MakesFolder(tmp_path / "ran")}]
    with h5py.File(tmp_path / "set.h5", "w") as file:
        file.attrs["metadata"] = pickled({"timezone": "US/Eastern"})
        file.create_group("building4").attrs["metadata"] = pickled({"elec_meters": meters, "appliances": appliances})
        for number in meters:
            rows = np.zeros(100, [("index", "i8"), ("values_block_0", "f4", (2,))])
            rows["index"], rows["values_block_0"] = (START_S + 10 * np.arange(100)) * 10**9, (999, 100 * number)
            table = file.create_dataset(f"building4/elec/meter{number}/table", data=rows, **hdf5plugin.Blosc())
            table.attrs["values_block_0_kind"] = pickled([("power", "apparent"), ("power", "active")])
    recording = read_recording(tmp_path / "set.h5", ReadOptions(start=str(START_S + 200), end=str(START_S + 500)))
    assert (recording.zone, recording.start_s, recording.period_s) == ("US/Eastern", START_S + 200, 10)
    expected = {"mains": 300, "mains_l1": 100, "mains_l2": 200, "mains_apparent": 1998, "fridge": 300}
    assert recording.to_frame().to_dict("list") == {name: [watts] * 30 for name, watts in expected.items()}
    assert not (tmp_path / "ran").exists()


PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.integers(), inner),
    max_leaves=12,
)


@given(PLAIN, st.integers(0, 5))
def test_plain_data_matches_pickle(value, protocol):
    assert plain_data(pickle.dumps([value, value], protocol)) == [value, value]
