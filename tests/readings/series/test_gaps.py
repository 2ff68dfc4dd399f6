"""Long empty spans take no rows, and ordinary gaps keep theirs."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from wattsieve.core.errors import InputError
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.readings.writing import write_blocks
from wattsieve.workflows.inspection import describe

DAY_S, ROWS = 86_400, 600
START_S = int(pd.Timestamp("2024-01-08").timestamp())
WATTS = np.random.default_rng(0).integers(100, 3000, 2 * ROWS).astype(float)


def stamps(period_s, days, jitter_s=0):
    """Two runs of rows, of which the first is dated `days` early."""
    seconds = START_S + period_s * np.arange(2 * ROWS) - np.repeat([days * DAY_S, 0], ROWS)
    return pd.to_datetime(seconds + np.random.default_rng(1).uniform(0, jitter_s, 2 * ROWS), unit="s", utc=True)


def history(times, **entities):
    tables = (
        pd.DataFrame({"entity_id": f"sensor.{n}", "state": v, "last_changed": times}) for n, v in entities.items()
    )
    return pd.concat(tables)


FORMS = {
    "regular": lambda p, days: [pd.DataFrame({"time": stamps(p, days), "mains": WATTS, "kettle": WATTS // 2})],
    "irregular": lambda p, days: [pd.DataFrame({"time": stamps(p, days, p / 5), "mains": WATTS})],
    "two files": lambda p, days: [FORMS["regular"](p, days)[0][rows] for rows in (slice(ROWS), slice(ROWS, None))],
    "intervals": lambda p, days: [pd.DataFrame({"End": stamps(p, days), "Import Wh": WATTS * p / 3600})],
    "register": lambda p, days: [pd.DataFrame({"time": stamps(p, days), "Import Wh": WATTS.cumsum() * p / 3600})],
    "held": lambda p, days: [
        history(stamps(p, days), grid_power=np.where(np.arange(2 * ROWS) == ROWS - 1, 9, WATTS), oven_power=WATTS / 2)
    ],
}


@pytest.mark.parametrize(("period_s", "days"), [(1, 8766), (6, 200), (60, 8766), (60, 19_725), (1800, -27_000)])
@pytest.mark.parametrize("form", FORMS)
def test_a_clock_reset_costs_no_rows_and_no_energy(read, form, period_s, days):
    if form == "register" and days < 366:
        days = 8766
    together = read(*FORMS[form](period_s, 0))
    tracemalloc.start()
    recording = read(*FORMS[form](period_s, days))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000
    assert (recording.period_s, len(recording.skips)) == (period_s, 1)
    assert len(recording) == pytest.approx(len(together), abs=5)
    for name, watts in together.channels.items():
        assert recording.kwh(recording.channels[name]) == pytest.approx(together.kwh(watts), rel=0.005)


@pytest.mark.parametrize(("period_s", "days"), [(6, 3), (6, 50), (60, 60), (1800, 300)])
def test_an_ordinary_gap_keeps_its_empty_rows(read, period_s, days):
    recording = read(*FORMS["regular"](period_s, days))
    assert (recording.skips, len(recording)) == ((), 2 * ROWS + days * DAY_S // period_s)


def test_many_gaps_of_weeks_are_skipped_once_they_fill_the_grid():
    seconds = START_S + (np.arange(40)[:, None] * 20 * DAY_S + np.arange(30)).ravel()
    recording = read_recording(pd.DataFrame({"time": seconds, "mains": WATTS}))
    assert len(recording) == 2 * ROWS + 39
    assert recording.seconds[~np.isnan(recording.mains)].tolist() == seconds.tolist()


@pytest.mark.parametrize("period_s", [1, 7, 60])
def test_a_frame_and_a_written_file_read_back_alike(read, tmp_path, period_s):
    recording = read(FORMS["regular"](period_s, 7 * 1250)[0].assign(solar=0.0))
    assert_allclose(recording.mains, np.insert(WATTS, ROWS, np.nan), rtol=1e-7)
    for name in ("split.csv", "split.parquet"):
        write_blocks([recording], tmp_path / name)
    for source in (recording.to_frame(), tmp_path / "split.csv", tmp_path / "split.parquet"):
        again = read_recording(source)
        pd.testing.assert_frame_equal(again.to_frame(), recording.to_frame(), check_exact=True)
        assert (again.skips, again.notes) == (recording.skips, recording.notes)


def test_inspect_names_the_empty_span_and_leaves_it_out_of_its_figures(read):
    found, together = (describe(read(*FORMS["regular"](1800, days))) for days in (8766, 0))
    assert found["skipped"] == [["2000-01-20T12:00:00+00:00", "2024-01-20T12:00:00+00:00"]]
    assert "no readings from 2000-01-20 12:00:00 to 2024-01-20 12:00:00" in found["notes"][0]
    for name in ("rows", "coverage", "import_kwh", "daily_profile_w"):
        assert found[name] == pytest.approx(together[name])


def test_a_span_may_start_or_lie_in_the_empty_years():
    (table,) = FORMS["regular"](1, 8766)
    assert_allclose(read_recording(table, ReadOptions(start="2010")).mains, WATTS[ROWS:])
    with pytest.raises(InputError, match="every reading is empty"):
        read_recording(table, ReadOptions(start="2010", end="2020"))


def test_a_register_that_really_counted_through_a_long_gap_keeps_its_total(read):
    times = stamps(1800, 500)
    recording = read(pd.DataFrame({"time": times, "Import kWh": (times - times[0]) / pd.Timedelta("2h")}))
    assert recording.skips == ()
    assert_allclose(recording.mains, 500, rtol=1e-5)


def test_a_short_export_from_years_before_is_kept(read):
    recording = read(FORMS["regular"](60, 3000)[0][ROWS - 110 :])
    assert recording.kwh(recording.mains) == pytest.approx(WATTS[ROWS - 110 :].sum() / 60_000)


def test_a_data_set_skips_its_empty_years(tmp_path):
    seconds = stamps(6, 8766).as_unit("s").asi8
    (tmp_path / "labels.dat").write_text("1 aggregate\n2 kettle\n")
    for number in (1, 2):
        np.savetxt(tmp_path / f"channel_{number}.dat", np.c_[seconds, WATTS / number], fmt=["%d", "%.1f"])
    assert_allclose(read_recording(tmp_path).channels["kettle"], np.insert(WATTS / 2, ROWS, np.nan))
