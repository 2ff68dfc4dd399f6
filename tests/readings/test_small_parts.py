"""Names, the block writer, small tables and the summary."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from wattsieve.appliances.names import canonical_name
from wattsieve.core.errors import InputError
from wattsieve.core.recording import Recording
from wattsieve.readings.containers.small_tables import read_small_table
from wattsieve.readings.sources import read_recording
from wattsieve.readings.summary import always_on_watts, daily_profile
from wattsieve.readings.writing import write_blocks
from wattsieve.services.fleet.homes import home_name

MIDNIGHT_S = 1_704_067_200


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Washing Machine", "washing_machine"),
        ("washer", "washing_machine"),
        ("Fridge-Freezer", "fridge"),
        ("dish washer", "dishwasher"),
        ("washer dryer", "washer_dryer"),
        ("Wärmepumpe (Keller)", "wärmepumpe_keller"),
    ],
)
def test_canonical_name(text, name):
    assert canonical_name(text) == name


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_written_blocks_read_back_exactly(tmp_path, suffix):
    watts = (np.random.default_rng(0).random((2, 50)) * 9000).astype(np.float32)
    watts[:, [0, 17]] = np.nan
    recording = Recording(MIDNIGHT_S + 1, 6, {"mains": watts[0], "kettle": watts[1]})
    write_blocks((recording.rows(first, first + 20) for first in range(0, 50, 20)), tmp_path / f"out{suffix}")
    pd.testing.assert_frame_equal(read_recording(tmp_path / f"out{suffix}").to_frame(), recording.to_frame())


def test_a_written_header_is_not_a_formula(tmp_path):
    write_blocks([Recording(0, 6, {"=1+1": np.full(1, np.nan, np.float32)})], tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "time,'=1+1\n1970-01-01 00:00:00+00:00,\n"


def test_an_unknown_suffix_is_refused_before_any_work(tmp_path):
    with pytest.raises(InputError, match=r"\.csv or \.parquet"):
        write_blocks((pytest.fail("a block was made") for _ in range(1)), tmp_path / "out.xlsx")


def test_a_small_table_follows_the_rules_for_meter_files(tmp_path):
    path = tmp_path / "marks.csv"
    path.write_text(
        "My notes\n\nWhat;Start time;End;Price\ntea;02/01/2024 01:00;13/01/2024 1:05 AM;€0,25\n;;;\n", "utf-8"
    )
    table = read_small_table(path)
    starts, ends = table.seconds(table.require("start"), "End", zone="Europe/Berlin")
    assert (starts.tolist(), ends.tolist()) == ([MIDNIGHT_S + 86_400], [MIDNIGHT_S + 12 * 86_400 + 300])
    assert (table.text("What"), table.numbers("Price").tolist()) == (["tea"], [0.25])
    with pytest.raises(InputError, match="row 1, column 'What', 'tea' is not a number"):
        table.numbers("What")


@pytest.mark.parametrize("period_s", [60, 1800])
def test_always_on_load_and_profile_are_in_local_time(period_s):
    hours = np.arange(0, 5 * 86_400, period_s) // 3600 % 24
    recording = Recording(
        MIDNIGHT_S, period_s, {"mains": np.where(hours == 17, 2000, 80).astype("f4")}, "Europe/Berlin"
    )
    assert always_on_watts(recording) == pytest.approx(80)
    assert_allclose(daily_profile(recording), np.where(np.arange(24) == 18, 2000, 80))


def test_export_hours_do_not_lower_the_always_on_load():
    watts = np.where(np.arange(72) % 24 == 12, -900, 80).astype("f4")
    assert always_on_watts(Recording(MIDNIGHT_S, 3600, {"mains": watts})) == 80
    daily = Recording(MIDNIGHT_S, 86_400, {"mains": watts})
    assert_array_equal([always_on_watts(daily), daily_profile(daily)], [None, None])


@pytest.mark.parametrize("file", ["a.1.zip", "a.1.XML", "a.1.db", "a.1.csv.gz"])
def test_a_home_is_named_without_any_ending_of_readings(file):
    assert home_name(file) == "a.1"
