"""Real exports, against answers that were computed apart from this package."""

import numpy as np
import pandas as pd
import pytest

from wattsieve.readings.sources import read_recording
from wattsieve.workflows.inspection import inspect

SAMPLES = [
    ("exports/emporia_1min.csv", {}, {"rows": 10101, "coverage": 1, "import_kwh": 391.2, "heat_pump": 168.1}),
    ("exports/shelly_phase_a.csv", {}, {"import_kwh": 1770.3, "period_s": 600}),
    ("exports/shelly_phase_?.csv", {}, {"import_kwh": 1770.3 + 1510.3 + 2107.1, "period_s": 600}),
    ("exports/homewizard_15min.csv", {}, {"import_kwh": 1356.4, "export_kwh": 861.1}),
    ("exports/dsmr_hourly.csv", {}, {"import_kwh": 690.4, "export_kwh": 304.4}),
    ("exports/home_assistant_energy.csv", {}, {"export_kwh": 3862}),
    ("exports/home_assistant_power.csv", {}, {"import_kwh": 14.22, "kettle": 1.42, "coverage": 1 - 40 / 2880}),
    ("exports/uci_household.txt", {"unit": "kW"}, {"import_kwh": 77.46}),
    ("ukdale/house_1", {}, {"import_kwh": 3.74}),
    ("nilmtk/random.h5", {}, {"rows": 10000}),
]


@pytest.mark.parametrize(("pattern", "options", "expected"), SAMPLES, ids=[sample[0] for sample in SAMPLES])
def test_a_sample_gives_its_answer(data, pattern, options, expected):
    found = inspect(sorted((data / "formats").glob(pattern)), **options)
    found |= {name: channel["kwh"] for name, channel in found["channels"].items()}
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=0.005)


def test_emporias_header_settles_the_date_order(data):
    assert inspect(data / "formats/exports/emporia_1s.csv")["start"].startswith("2026-03-11T17:20")


def test_every_refit_house_keeps_its_energy(data):
    for path in (data / "formats/refit").glob("*.csv"):
        rows = pd.read_csv(path).drop_duplicates("Unix", keep="last").sort_values("Unix")
        seconds = np.diff(rows.Unix)
        kwh = (rows.Aggregate[:-1] * np.where(seconds > 120, 8, seconds)).sum() / 3.6e6
        assert inspect(path)["import_kwh"] == pytest.approx(kwh, rel=0.005), path


def test_a_regular_home_is_read_exactly(data):
    path = data / "homes/ukdale4_6s.parquet"
    frame = read_recording(path).to_frame()
    pd.testing.assert_frame_equal(
        frame, pd.read_parquet(path), check_index_type=False, check_freq=False, check_dtype=False
    )
