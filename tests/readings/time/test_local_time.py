import gzip
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from wattsieve.core.errors import InputError
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.readings.time.zones import wall_to_utc


def local_table(zone, start, step, count):
    moments = pd.date_range(start, periods=count, freq=step, tz="UTC")
    watts = 100.0 + 10 * (np.arange(count) % 11)
    return moments[0].timestamp(), pd.DataFrame({"time": moments.tz_convert(zone).tz_localize(None), "mains": watts})


@given(
    st.sampled_from(["Europe/London", "America/Santiago", "Australia/Lord_Howe", "America/Havana", "Europe/Dublin"]),
    st.integers(2005, 2030),
    st.sampled_from(["10min", "30min"]),
)
def test_a_year_of_wall_times_returns_to_utc(zone, year, step):
    moments = pd.date_range(str(year), str(year + 1), freq=step, tz="UTC").as_unit("ms")
    wall = moments.tz_convert(zone).tz_localize(None)
    assert_array_equal(wall_to_utc(wall.asi8, zone), moments.asi8)


@pytest.mark.parametrize("start", ["2024-03-09", "2024-11-02"])
@pytest.mark.parametrize("step", ["5min", "h"])
@pytest.mark.parametrize("order", ["oldest first", "newest first", "sorted by the clock"])
def test_both_clock_changes_leave_no_gap(read, start, step, order):
    start_s, table = local_table("America/New_York", start, step, 600)
    saved = {"newest first": table[::-1], "sorted by the clock": table.sort_values("time", kind="stable")}
    recording = read(saved.get(order, table), zone="america/new_york")
    assert recording.start_s == start_s
    assert_array_equal(recording.mains, table.mains)


@pytest.mark.parametrize("zone", ["Europe/London", "Europe/Berlin"])
def test_a_european_clock_change_settles_the_zone_for_every_file(read, zone):
    start_s, table = local_table(zone, "2024-10-25", "15min", 400)
    recording = read(table[:90], table[90:])
    assert (recording.zone, recording.start_s) == (zone, start_s)
    assert_array_equal(recording.mains, table.mains)


def test_an_american_clock_change_does_not_settle_the_zone(read):
    with pytest.raises(InputError, match=r"clocks go back.*--zone"):
        read(local_table("America/Denver", "2024-11-02", "h", 72)[1])


def test_readings_in_a_skipped_hour_show_the_wrong_zone(read):
    with pytest.raises(InputError, match="clocks skipped"):
        read(local_table("UTC", "2024-03-30", "15min", 200)[1], zone="Europe/London")


def test_days_that_follow_one_another_settle_the_date_order(read):
    start_s, table = local_table("UTC", "2024-02-01", "h", 72)
    for spelling in ("%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"):
        assert read(table.assign(time=table.time.dt.strftime(spelling))).start_s == start_s


def test_one_file_settles_the_date_order_of_another(read):
    start_s, table = local_table("UTC", "2024-02-12", "h", 48)
    table["time"] = table.time.dt.strftime("%m/%d/%Y %H:%M")
    assert read(table[:24], table[24:]).start_s == start_s


def with_offsets(zone, start="2024-01-01", days=200, spelling="%FT%T%z"):
    moments = pd.date_range(start, periods=days * 4, freq="6h", tz="UTC").tz_convert(zone)
    return moments, pd.DataFrame({"time": moments.strftime(spelling), "mains": 300})


def clock(recording):
    return recording.index.tz_convert(recording.zone).tz_localize(None).tolist()


@pytest.mark.parametrize("spelling", ["%FT%T%z", "%d %b %Y %H:%M %z"])
@pytest.mark.parametrize(
    ("own", "given"),
    [
        ("America/New_York", "Europe/London"),
        ("Europe/London", "UTC"),
        ("Etc/GMT-1", "Europe/London"),
        ("America/Denver", "America/Phoenix"),
    ],
)
def test_a_zone_that_contradicts_the_offsets_is_asked_about_and_each_answer_works(read, own, given, spelling):
    moments, table = with_offsets(own, spelling=spelling)
    with pytest.raises(InputError, match="Which is the home's clock") as question:
        read(table, zone=given)
    for zone in (re.search(r"give --zone (\S+) or no --zone", str(question.value))[1], None):
        assert clock(read(table, zone=zone)) == moments.tz_localize(None).tolist()
    elsewhere = read(table.rename(columns={"time": f"time ({given})"}), zone=given)
    assert clock(elsewhere) == moments.tz_convert(given).tz_localize(None).tolist()
    as_written = read(table.assign(time=moments.tz_localize(None))[:80], zone=given)
    assert clock(as_written) == moments.tz_localize(None)[:80].tolist()


def test_a_table_in_another_zone_is_asked_about():
    table = pd.DataFrame({"mains": 300}, with_offsets("Asia/Tokyo")[0])
    with pytest.raises(InputError, match=r"offset \+09:00.*--zone Asia/Tokyo"):
        read_recording(table, ReadOptions(zone="Europe/Paris"))


@pytest.mark.parametrize(
    ("own", "given"),
    [
        ("UTC", "Asia/Tokyo"),
        ("Etc/GMT-1", "Europe/Paris"),
        ("Etc/GMT-10", "Australia/Sydney"),
        ("Europe/Berlin", "Europe/Paris"),
    ],
)
def test_utc_and_winter_time_go_with_the_homes_zone(read, own, given):
    moments, table = with_offsets(own)
    assert clock(read(table, zone=given)) == moments.tz_convert(given).tz_localize(None).tolist()


@pytest.mark.parametrize("zone", ["Europe/London", "America/Santiago", "America/St_Johns", "Asia/Tehran"])
@pytest.mark.parametrize("form", ["plain", "Z in winter", "gzip", "changes last", "beside a UTC file"])
def test_offsets_alone_give_the_homes_clock(read, zone, form):
    moments, table = with_offsets(zone, *(("2023-11-01", 154) if form == "changes last" else ()))
    text = table.to_csv(index=False)
    files = {
        "Z in winter": [text.replace("+0000", "Z")],
        "gzip": [("home.csv.gz", gzip.compress(text.encode()))],
        "beside a UTC file": [text, pd.DataFrame({"time": moments.tz_convert("UTC"), "Fridge (W)": 40})],
    }
    assert clock(read(*files.get(form, [text]))) == moments.tz_localize(None).tolist()


def test_offsets_that_fit_no_zone_need_one_named(read):
    tables = with_offsets("Asia/Tokyo", days=9)[1], with_offsets("America/Denver", "2024-01-10", 9)[1]
    with pytest.raises(InputError, match="fit no one time zone"):
        read(*tables)
    assert read(*tables, zone="Asia/Tokyo").zone == "Asia/Tokyo"
