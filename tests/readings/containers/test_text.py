"""Encodings, archives, comments, and what title rows state."""

import gc
import io
import tempfile
import zipfile

import numpy as np
import pytest

from wattsieve.core.errors import InputError
from wattsieve.readings.containers import archives
from wattsieve.readings.containers.listing import files_read
from wattsieve.readings.containers.small_tables import read_small_table
from wattsieve.readings.containers.tables import open_table
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording


def rows(values, day=14):
    return "".join(f"2025-02-{day} {at // 60:02}:{at % 60:02},{value}\n" for at, value in enumerate(values))


NAMES = {
    "cp1252": ["Spülmaschine", "Sèche-linge", "Baño", "Kjøleskap", "Unità", "Größe", "Gas m³", "Prix €", "louça"],
    "cp1250": ["Zużycie pralki"],
    "cp1251": ["Холодильник"],
    "utf-8": ["Spülmaschine", "m³", "冷蔵庫"],
    "utf-8-sig": ["Spülmaschine", "oven"],
    "utf-16": ["Spülmaschine", "oven"],
    "utf-16-le": ["Spülmaschine"],
    "utf-16-be": ["Spülmaschine"],
}  # fmt: skip


@pytest.mark.parametrize("count", [2, 900])
@pytest.mark.parametrize(("encoding", "name"), [(key, name) for key, names in NAMES.items() for name in names])
def test_names_survive_each_encoding(tmp_path, encoding, name, count):
    path = tmp_path / "home.csv"
    path.write_bytes((f"time,{name}\n" + rows([name] * count)).replace("\n", "\r\n").encode(encoding))
    table = read_small_table(path)
    assert table.names == ["time", name.replace("³", "3")]
    assert table.text(table.names[1]) == [name] * count


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return "usage.zip", buffer.getvalue()


def test_an_archive_is_read_like_a_folder_and_leaves_nothing_behind(read, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    files = {
        "a/b/one.csv": "time,mains\n" + rows([300] * 60),
        "../two.csv": "time,mains\n" + rows([600] * 60, day=15),
        "gas.csv": "Service Type: Gas\ntime,usage\n" + rows([0.5] * 60),
        "__MACOSX/a/b/._one.csv": b"\0\5\x16\7",
        ".DS_Store": b"\0\0",
        "README.txt": "Thank you",
        "marked.csv": "appliance,start,end\n",
    }
    recording = read(zipped(files))
    assert np.nansum(recording.channels["mains"]) / 60 == 900
    assert files_read(tmp_path / "usage.zip", ReadOptions()) == [tmp_path / "usage.zip"] * 3
    gc.collect()
    assert not list(scratch.iterdir())


def test_an_archive_beside_a_table_is_named_and_is_read_once_if_it_is_given(tmp_path):
    days = {"one.csv": "time,mains\n" + rows([300] * 60), "two.csv": "time,mains\n" + rows([600] * 60, day=15)}
    name, packed = zipped(days)
    (tmp_path / name).write_bytes(packed)
    (tmp_path / "one.csv").write_text(days["one.csv"])
    for source, watts, is_named in ((tmp_path, 300, True), ([tmp_path, tmp_path / name], 900, False)):
        recording = read_recording(source)
        assert np.nansum(recording.channels["mains"]) / 60 == watts
        assert any(name in note for note in recording.notes) == is_named


def test_an_archives_only_file_needs_no_ending(read):
    assert read(zipped({"DATA#1": "time,mains\n" + rows([300, 400])})).channels["mains"].tolist() == [300, 400]


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"model.json": "{}", "trees.txt": "1"}, "output_given_as_readings"),
        ({"bill.pdf": "%PDF"}, "archive_without_readings"),
        ({"big.csv": "0" * 2000}, "archive_too_large"),
    ],
)
def test_an_archive_that_is_not_readings_is_refused(read, monkeypatch, files, code):
    monkeypatch.setattr(archives, "MOST_ARCHIVE_BYTES", 1000)
    with pytest.raises(InputError) as caught:
        read(zipped(files))
    assert caught.value.message.code == code


@pytest.mark.parametrize(
    ("above", "names"),
    [
        ("# made by a logger, on a roof, in May\n# rows:,3\ntime,power", ["time", "power"]),
        ("# logger 2\n# time,power", ["time", "power"]),
        ("time,power\n# started, at last, by hand", ["time", "power"]),
        ("# unit: kW\n# time zone: Europe/Berlin\ntime,power", ["time (Europe/Berlin)", "power (kW)"]),
        ("Meter,Unité\n123,Wh\ntime,Valeur", ["time", "Valeur (Wh)"]),
        ("Alle Werte in kWh\ntime,Wert", ["time", "Wert (kWh)"]),
        ("UOM,kWh\ntime,power (W)", ["time", "power (W)"]),
        ("Total (kWh),12.5\nSystem size: 5 kW\ntime,power", ["time", "power"]),
        ("UOM: therms\ntime,usage", ["time", "usage (m3)"]),
        ("timestamp,Grid\nEurope/Amsterdam (+01:00),kWh", ["timestamp (Europe/Amsterdam)", "Grid (kWh)"]),
    ],
)
def test_what_is_stated_above_the_data_reaches_the_header(tmp_path, above, names):
    path = tmp_path / "home.csv"
    path.write_text(f"{above}\n" + rows([1.5, 2.5, 0.5]), "utf-8")
    assert open_table(path).names == names


def test_comments_between_rows_are_skipped(read):
    lines = rows([300, 400, 500]).splitlines()
    recording = read("time,mains\n" + "\n# restarted, 2, 3\n".join(lines))
    assert recording.channels["mains"].tolist() == [300, 400, 500]


def test_each_row_is_in_its_own_unit(read):
    lines = rows(["0.005,kWh", "7,Wh", "6,Wh", "0.002,kWh"]) + rows(["0.3,m3"] * 4)
    assert read("time,Usage,Unit\n" + lines).channels["mains"] == pytest.approx([300, 420, 360, 120])


def test_negative_numbers_as_accountants_write_them(read):
    assert read("time,mains\n" + rows([300, "(200)", "100.5-"])).channels["mains"].tolist() == [300, -200, -100.5]


def test_cubic_metres_in_a_unit_column_are_never_electricity(read):
    with pytest.raises(InputError):
        read("time,Usage,Unit,Is Missing\n" + rows(["0.3,m³,FALSE"] * 9), unit="kWh")
