"""What wattsieve wrote is told from measurements, however alike they look."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wattsieve import Model, read
from wattsieve.core.errors import InputError
from wattsieve.core.recording import Recording
from wattsieve.readings.own_outputs import LIKELY_SPLIT, SPLIT, output_kind, require_measured
from wattsieve.readings.sources import read_recording
from wattsieve.readings.writing import write_blocks
from wattsieve.services.fleet.tables import LOAD_COLUMNS, summary_columns
from wattsieve.training.labels.intervals import Interval, write_intervals

STORED = Path(__file__).parents[1] / "models" / "stored"


@pytest.fixture
def split(model, home):
    """Of whole watts, as many meters give."""
    return model.disaggregate(home.rows(0, 2880).to_frame()["mains"].round())


@pytest.fixture
def measured(home):
    return home.rows(0, 2880).to_frame()[["mains", "fridge", "kettle"]].astype(float)


def with_balance(table):
    return table.assign(other=table["mains"] - table["fridge"] - table["kettle"])


@pytest.mark.parametrize("engine", ["context", "evolved", "anfis", "joined-shipped"])
def test_every_engines_split_is_recognised_in_files_and_tables(tmp_path, engine):
    frame = Model.load(STORED / f"format1-{engine}.model").disaggregate(
        pd.read_parquet(STORED / "context.60s.parquet")[["mains"]]
    )
    for name in ("a.csv", "b.parquet"):
        write_blocks([read_recording(frame)], tmp_path / name)
    frame.to_parquet(tmp_path / "c.parquet")
    (tmp_path / "d.csv.gz").write_bytes(gzip.compress((tmp_path / "a.csv").read_bytes()))
    assert [output_kind(path) for path in tmp_path.iterdir()] == [SPLIT] * 4
    for source in (tmp_path, frame, read(tmp_path / "a.csv"), pd.read_parquet(tmp_path / "b.parquet")):
        with pytest.raises(InputError, match="estimates and not submeters"):
            require_measured(read_recording(source))


def test_a_split_that_the_first_release_wrote_is_recognised(tmp_path):
    (tmp_path / "split.csv").write_text(
        "time,mains,fridge,kettle,other\n"
        "2024-01-08 00:00:00+00:00,3176,91,2922,163\n"
        "2024-01-08 00:01:00+00:00,,,,\n"
        "2024-01-08 00:02:00+00:00,-40,,,\n"
        "2024-01-08 00:03:00+00:00,217.8,76,0,141.8\n"
    )
    assert output_kind(tmp_path / "split.csv") == LIKELY_SPLIT


def test_a_splits_mains_beside_measured_columns_is_measured(split, measured):
    frame = read(split)[["mains"]].assign(kettle=measured["kettle"])
    assert require_measured(read_recording(frame)).appliances == ["kettle"]


@pytest.mark.parametrize(
    "made",
    [
        lambda table: with_balance(table.round()),
        lambda table: with_balance(table.round().astype(int)).tz_localize(None),
        lambda table: with_balance(table.round(1)),
        lambda table: with_balance(table.round(3)).round(3),
        lambda table: with_balance(table.round(1).resample("90s").mean()),
        lambda table: with_balance(table.astype(np.float32)),
        lambda table: table.assign(other=40).astype(int),
    ],
    ids=["whole", "integers", "tenths", "milliwatts", "means", "float32", "circuit"],
)
def test_measurements_with_a_column_called_other_are_kept(tmp_path, measured, made):
    table = made(measured)
    table.to_csv(tmp_path / "a.csv")
    table.to_parquet(tmp_path / "b.parquet")
    assert [output_kind(path) for path in tmp_path.iterdir()] == [None, None]
    recording = require_measured(read_recording(table))
    assert list(recording.channels) == ["mains", "fridge", "kettle", "other"]


def test_other_outputs_are_left_out_and_alone_are_refused(tmp_path, measured):
    write_intervals([Interval("kettle", 0, 60)], "UTC", tmp_path / "marks.csv")
    (tmp_path / "resaved.csv").write_text('\ufeff"appliance";"start";"end"\r\n', encoding="utf-8")
    for name, columns in (("summary.csv", summary_columns(["kettle"])), ("load_by_hour.csv", LOAD_COLUMNS)):
        (tmp_path / name).write_text(",".join(columns) + "\n")
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=f"{path.name}: this is a .*, not readings"):
            read_recording(path)
    measured.to_csv(tmp_path / "days.csv")
    recording = read_recording(tmp_path)
    assert recording.to_frame().equals(read_recording(tmp_path / "days.csv").to_frame())
    assert sum(note.startswith("Left out") for note in recording.notes) == 4


def test_an_error_names_the_split_that_was_left_out(tmp_path, split, measured):
    write_blocks([read_recording(split)], tmp_path / "split.csv")
    measured.set_axis(["a", "b", "c"], axis=1).to_csv(tmp_path / "plugs.csv")
    with pytest.raises(InputError, match=r"--mains.*Left out split\.csv"):
        read_recording(tmp_path)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_skipped_years_take_one_row_of_output(tmp_path, suffix):
    days = [Recording(start_s, 60, {"mains": np.float32([1, 2, 3])}) for start_s in (946_684_800, 1_704_067_200)]
    recording, path = Recording.joined(days), tmp_path / f"out.{suffix}"
    for cut in range(1, len(recording)):
        write_blocks([recording.rows(0, cut), recording.rows(cut, len(recording))], path)
        table = pd.read_csv(path, parse_dates=["time"]) if suffix == "csv" else pd.read_parquet(path)
        times = table.dropna()["time"].dt.strftime("%Y %M").tolist()
        assert times == [f"{year} 0{minute}" for year in (2000, 2024) for minute in range(3)]
        assert len(table) == 7
