"""Tables of `time`, `mains` and appliances, however they were saved."""

import gzip
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from wattsieve.core.errors import InputError
from wattsieve.core.recording import Recording
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording

NAN = np.nan
TIMES = pd.date_range("2024-01-31 23:58", periods=4, freq="min")
START_S = int(TIMES[0].timestamp())
MAINS, KETTLE = [150.5, 2150.25, 1234.0, 98.0], [0, 2000, 1100, 0]
CLEAN = "time,mains,kettle\n" + "".join(f"{t},{m},{k}\n" for t, m, k in zip(TIMES, MAINS, KETTLE, strict=True))


def home(times=TIMES, **columns):
    return pd.DataFrame({"time": times, "mains": MAINS, "kettle": KETTLE} | columns)


def minutes(count, **columns):
    times = pd.date_range("2024-03-01", periods=count, freq="min", tz="UTC")
    return pd.DataFrame({"time": times, "mains": 100.0 + np.arange(count) % 7} | columns)


def assert_is_clean(recording):
    assert (recording.start_s, recording.period_s, set(recording.channels)) == (START_S, 60, {"mains", "kettle"})
    assert_array_equal(recording.channels["mains"], MAINS)
    assert_array_equal(recording.channels["kettle"], KETTLE)


RESPELLINGS = {
    "as it is": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal comma": home().to_csv(index=False, decimal=","),
    "padded and quoted": "\n".join(", ".join(f'"{c}"' for c in line.split(",")) for line in CLEAN.splitlines()),
    "titles": "My home\nExported,2024-02-02\nAccount,1234567890\n\n" + CLEAN,
    "blank rows and a total": CLEAN.replace("\n", "\n \n", 2) + ",,\nTotal,3632.75,3100\n",
    "units row": home(mains=np.array(MAINS) / 1000).to_csv(index=False).replace("\n", "\n,kW,W\n", 1),
    "repeated header": CLEAN.replace("1100\n", "1100\ntime,mains,kettle\n"),
    "capitals": CLEAN.replace("time,mains,kettle", "TIME ,Mains,Electric Kettle"),
    "thousands commas": home(mains=[f"{m:,}" for m in MAINS], kettle=[f"{k:,}" for k in KETTLE]),
    "thousands points": home(kettle=["0", "2.000", "1.100", "0"]).to_csv(index=False, sep=";", decimal=","),
    "units in cells": home(kettle=["0 W", "2 kW", "1.1kW", "0"]),
    "newest first": home()[::-1],
    "shuffled and repeated": home().iloc[[2, 0, 3, 1, 2]],
    "other columns": home(Notes="fine", Voltage=231, outdoor_temperature=4).to_csv(),
    "gzip": ("home.csv.gz", gzip.compress(CLEAN.encode())),
    "parquet": ("home.PARQUET", home().set_index("time").to_parquet()),
    "date and time apart": home(TIMES.strftime("%H:%M"), Date=TIMES.strftime("%d/%m/%Y")),
    "unix": home(START_S + 60 * np.arange(4)),
    "unix ms": home(1000 * (START_S + 60 * np.arange(4))),
    "spreadsheet days": home(np.round((START_S + 60 * np.arange(4)) / 86400 + 25569, 5)),
    "offset": home(TIMES.tz_localize("UTC").tz_convert("Asia/Kolkata")),
    "stray 1970 and 2099": CLEAN + "1970-01-01 00:00:00,5,0\n2099-01-01 00:00:00,5,0\n",
} | {
    spelling: home(TIMES.strftime(spelling))
    for spelling in (
        "%d/%m/%Y %H:%M", "%m/%d/%y %I:%M:%S %p", "%d.%m.%Y %H.%M", "%Y/%m/%d %H:%M", "%d %b %Y %H:%M", "%Y%m%d%H%M",
        "%B %d, %Y at %I:%M %p", "%d-%b-%y %H:%M", "%Y%m%dT%H%M%SZ", "%a, %d %b %Y %H:%M:%S GMT", "%FT%T.000000000Z",
    )
}  # fmt: skip


@pytest.mark.parametrize("name", RESPELLINGS)
def test_a_respelling_gives_the_clean_result(read, name):
    assert_is_clean(read(RESPELLINGS[name]))


def test_a_workbook_is_read_from_its_longest_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "home.xlsx") as book:
        pd.DataFrame({"About": ["my meter"]}).to_excel(book, sheet_name="About")
        home().to_excel(book, sheet_name="Readings", startrow=2, startcol=1, index=False)
    assert_is_clean(read_recording(tmp_path / "home.xlsx"))


def test_a_cell_in_a_workbooks_far_corner_is_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "home.xlsx", engine="openpyxl") as book:
        home().to_excel(book, index=False)
        book.book.active["XFD1048576"] = 1
    with pytest.raises(InputError, match="reaches to cell XFD1048576"):
        read_recording(tmp_path / "home.xlsx")


def test_a_folder_is_one_home(tmp_path):
    home()[:3].to_csv(tmp_path / "january.csv", index=False)
    home()[2:].to_parquet(tmp_path / "february.parquet")
    (tmp_path / "README.txt").write_text("Exported by hand")
    assert_is_clean(read_recording(tmp_path))


def test_gaps_stay_gaps_and_the_grid_keeps_its_phase(read):
    times = pd.Timestamp("2024-01-01 00:00:03") + pd.to_timedelta([0, 7, 14, 21, 42, 49], "s")
    recording = read(pd.DataFrame({"time": times, "mains": [NAN, 90, NAN, 80, 70, NAN], "tv": [0, NAN, 1, 2, 3, 4]}))
    assert (recording.start_s, recording.period_s) == (times[0].timestamp(), 7)
    assert_array_equal(recording.mains, [NAN, 90, NAN, 80, NAN, NAN, 70, NAN])
    assert_array_equal(recording.channels["tv"], [0, NAN, 1, 2, NAN, NAN, 3, 4])


def test_inputs_switches_and_the_remainder_are_not_learnt_as_watts(read):
    extra = {"mains_reactive": -5, "solar": 0, "other": 3, "Washer": ["on", "OFF", "", "on"], "gas_boiler": [True] * 4}
    recording = read(home(**extra, pressure_washer=0, total=9))
    assert recording.appliances == ["kettle", "washing_machine", "gas_boiler", "pressure_washer"]
    assert recording.switches == {"washing_machine", "gas_boiler"}
    assert_array_equal(recording.channels["washing_machine"], [1, 0, NAN, 1])
    assert_array_equal(recording.channels["mains_reactive"], [-5] * 4)


def test_appliances_selects_submeters_where_there_are_any(read):
    assert read(home(Washer=5), appliances="Washing Machine").appliances == ["washing_machine"]
    assert read(home()[["time", "mains"]], appliances="fridge").appliances == []
    with pytest.raises(InputError, match=r"no submeter is called 'fridge'.*'kettle'"):
        read(home(), appliances="fridge")


def test_spikes_and_unreadable_cells_become_gaps(read):
    table = minutes(40).astype({"mains": object})
    table.loc[[3, 9, 20, 30], "mains"] = [4e6, "#REF!", 65535, np.inf]
    recording = read(table)
    assert np.flatnonzero(np.isnan(recording.mains)).tolist() == [3, 9, 20, 30]
    assert "#REF!" in recording.notes[0]


def test_span_and_period_are_in_the_homes_zone(read):
    recording = read(
        minutes(600), zone="Europe/Berlin", start="2024-03-01 02:00", end="2024-03-01 03:00", period="7min"
    )
    assert 0 <= recording.start_s - pd.Timestamp("2024-03-01 01:00Z").timestamp() < 420
    assert_allclose(recording.mains, 103)


def test_tables_take_the_same_cleaning_and_options():
    assert_is_clean(read_recording(home().iloc[[3, 1, 0, 2, 2]].set_index("time")))
    series = pd.Series(np.array(MAINS) / 1000, TIMES, name="my meter")
    recording = read_recording(series, ReadOptions(unit="kW", zone="Europe/Berlin"))
    assert recording.start_s == START_S - 3600
    assert_allclose(recording.mains, MAINS)


def test_reading_neither_changes_nor_shares_a_users_table():
    table = minutes(40).astype({"mains": np.float32})
    read_recording(table).mains[0] = 0
    table.loc[3, "mains"] = 4e6
    read_recording(table)
    assert table.mains[[0, 3]].tolist() == [100, 4e6]


@given(st.integers(0, 2**32), st.integers(1, 4000), st.integers(1, 60))
def test_a_recording_survives_a_round_trip(seed, period_s, rows):
    random = np.random.default_rng(seed)
    names = ("mains", "mains_export", "solar", "gas", "max", "washer", "other")
    channels = {name: np.where(random.random(rows) < 0.2, NAN, random.random(rows) * 20).astype("f4") for name in names}
    channels |= {"fan": random.integers(0, 2, rows).astype("f4")}
    before = Recording(START_S + seed % 97, period_s, channels, "Asia/Tokyo", frozenset({"fan"}), ("A note.",))
    before = replace(before, coarse_spans=((START_S, START_S + 600),))
    after = read_recording(before.to_frame())
    pd.testing.assert_frame_equal(after.to_frame(), before.to_frame(), check_like=True)
    assert after.to_frame().attrs == before.to_frame().attrs


YEARS_OF_USE = pd.DataFrame({"time": np.r_[0:500, 300_000_000:300_000_500] + START_S})
YEARS_OF_USE["Meter reading (kWh)"] = (YEARS_OF_USE.time - START_S) / 7200
REFUSALS = {
    "no rows": ("", {}),
    "no rows of data": ("time,mains\n", {}),
    "no column holds dates": ("mains,kettle\n100,0\n200,0\n", {}),
    "times have no dates": ("time,mains\n10:00,100\n10:01,200\n", {}),
    "no rows of data. Export": ('time,mains,"a\n"\n', {}),
    "not text": (bytes(range(256)) * 9, {}),
    "cannot read it": (("home.parquet", CLEAN), {}),
    "cannot read this workbook": (("home.xlsx", CLEAN), {}),
    "--date-order": (home(TIMES.strftime("03/04/2024 10:%M")), {}),
    "does not fit the date order": (home(TIMES.strftime("%d/%m/%Y %H:%M")), {"date_order": "mdy"}),
    "decimal comma or a thousands": (home(mains=["1,234"] * 4)[["time", "mains"]], {}),
    "cells under a header": (CLEAN.replace(".", ","), {}),
    "states no unit": (minutes(40, mains=0.35), {}),
    "often over 100 kW": (minutes(40), {"unit": "kW"}),
    "lost their seconds": (minutes(100, time=np.arange(100) // 10 * 60 + START_S, mains=np.arange(100) % 10 * 99), {}),
    "may be one of 'left', 'right'": (CLEAN.replace("mains,kettle", "left,right"), {}),
    "--mains names 'house'": (CLEAN, {"mains": "house"}),
    "no such time zone": (CLEAN, {"zone": "../Mars"}),
    "invent detail": (CLEAN, {"period": "10s"}),
    "no readings lie between": (CLEAN, {"start": "2025"}),
    "rows are over the limit": (YEARS_OF_USE, {}),
    "columns are over the limit": ("time" + ",a" * 1500 + "\n2024-01-01" + ",1" * 1500, {}),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_bad_input_names_its_cause(read, message):
    content, options = REFUSALS[message]
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_a_long_log_may_end_in_half_a_line(read):
    recording = read(minutes(40_000).to_csv(index=False) + "2024-0")
    assert_array_equal(recording.mains, minutes(40_000).mains)


def test_a_short_burst_and_a_long_gap_keep_their_period(read):
    assert read(pd.DataFrame({"time": np.r_[0:300:6, 90_001:90_300:6] + START_S, "mains": 100})).period_s == 6


@pytest.mark.parametrize(("step", "rows"), [("5min", [9]), ("min", [9]), ("h", [9, 30]), ("6s", [9, 10, 11])])
def test_a_charger_and_a_water_heater_together_are_kept(read, step, rows):
    table = minutes(40, time=pd.date_range("2024-03-01", periods=40, freq=step))
    table.loc[rows, "mains"] += 49_000
    assert_array_equal(read(table).mains, table.mains)


def test_the_same_load_for_a_few_seconds_is_a_spike(read):
    table = minutes(40, time=pd.date_range("2024-03-01", periods=40, freq="6s"))
    table.loc[9, "mains"] += 49_000
    assert np.flatnonzero(np.isnan(read(table).mains)).tolist() == [9]


@pytest.mark.parametrize("header", ["mains", "Power"])
def test_a_large_homes_kilowatts_are_not_taken_for_watts(read, header):
    table = minutes(100, mains=np.repeat([0.35, 49.35], [90, 10])).rename(columns={"mains": header})
    with pytest.raises(InputError, match="states no unit"):
        read(table)


def test_a_counter_may_restart_under_a_large_load(read):
    table = minutes(60).drop(columns="mains").assign(**{"Energy today (kWh)": (1 + np.arange(60) % 30) * 49 / 60})
    assert_allclose(read(table).mains, [49_000] * 59)


def test_rows_that_share_a_time_are_averaged(read):
    seconds = [f"2025-01-01 00:00:{at:02},{watts}" for at, watts in ((0, 100), (6, 200), (6, 400), (12, 500))]
    assert read("\n".join(["time,mains", *seconds])).mains.tolist() == [100, 300, 500]
    later = [f"2025-01-01 00:00:{at},{watts}" for at, watts in ((12, 0), (24, 90), (30, 95), (36, 90))]
    assert read("\n".join(["time,mains", *seconds, *later])).mains[2] == 0
    times = pd.date_range("2025-01-01", periods=96, freq="15min")
    table = pd.DataFrame({"time": times.append(times[[9, 40]]), "Import (Wh)": [100, 101] * 48 + [111, 90]})
    assert read(table).mains[[9, 40]].tolist() == [424, 380]
