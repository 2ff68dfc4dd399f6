import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from wattsieve.readings.zones import wall_to_utc
from wattsieve.runtime.errors import InputError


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


def test_an_american_clock_change_does_not(read):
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
