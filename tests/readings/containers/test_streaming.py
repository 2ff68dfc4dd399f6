import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from wattsieve.readings.containers import tables, text_tables
from wattsieve.readings.containers.streaming import stream_regular
from wattsieve.readings.sources import read_recording

ROWS = 90_000
STEADY = 6 * np.arange(ROWS)
LATER = np.arange(ROWS) > 70_000
SECONDS = {
    "regular": STEADY,
    "gap": STEADY + 600 * LATER,
    "off the grid": STEADY + LATER,
    "out of order": STEADY - 6 * ROWS * LATER,
    "slower stretch": np.append(STEADY[:-9], STEADY[-9] + 3600 * np.arange(9)),
}


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("case", SECONDS)
def test_a_streamed_file_reads_as_a_whole_one_does(tmp_path, monkeypatch, suffix, case):
    path = tmp_path / f"home{suffix}"
    frame = pd.DataFrame(
        {"time": 1_700_000_000 + SECONDS[case], "mains": np.random.default_rng(0).integers(90, 3000, ROWS)}
    )
    frame["fridge"] = np.where(np.arange(ROWS) % 9, 80, np.nan)
    frame.to_csv(path, index=False) if suffix == ".csv" else frame.to_parquet(path)
    whole = read_recording(path)
    monkeypatch.setattr(text_tables, "_STREAMED_BYTES", 0)
    monkeypatch.setattr(tables, "_STREAMED_ROWS", 20_000)
    if case in ("regular", "gap"):
        monkeypatch.setattr(text_tables.TextTable, "read", None)
        monkeypatch.setattr(tables.ParquetTable, "read", None)
    streamed = read_recording(path)
    assert (streamed.start_s, streamed.period_s, streamed.notes) == (whole.start_s, 6, whole.notes)
    pd.testing.assert_frame_equal(streamed.to_frame(), whole.to_frame(), check_exact=True)


@pytest.mark.parametrize(("gap_days", "is_streamed"), [(3, True), (300, False)])
def test_months_of_empty_rows_are_never_filled_in(gap_days, is_streamed):
    times = pa.array(1_700_000_000 + STEADY + gap_days * 86_400 * LATER)
    assert (stream_regular("home.csv", [[times, pa.array(np.ones(ROWS))]]) is not None) == is_streamed
