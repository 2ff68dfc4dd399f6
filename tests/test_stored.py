"""Files that users keep still mean what they meant. scripts/store_fixtures.py made these from simulated homes."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wattsieve
from wattsieve.readings.sources import read_recording
from wattsieve.training.labels.intervals import read_intervals

STORED = Path(__file__).with_name("stored")
ZONE = "Europe/London"
BILLS = {
    path.with_name(name): cost
    for path in sorted(STORED.rglob("bills.json"))
    for name, cost in json.loads(path.read_text()).items()
}


def test_a_saved_plan_reads_files_that_need_it():
    files = [STORED / "plans" / name for name in ("meter.csv", "plug.csv")]
    with pytest.raises(wattsieve.InputError):
        wattsieve.read(files)
    table = wattsieve.read(files, plan=STORED / "plans" / "plan.toml")
    expected = pd.read_csv(STORED / "plans" / "watts.csv", index_col="time", parse_dates=True)
    assert (list(table), list(table.index)) == (list(expected), list(expected.index))
    assert table.attrs["zone"] == "Asia/Tokyo"
    np.testing.assert_allclose(table, expected, atol=0.01)


@pytest.mark.parametrize("tariff", BILLS, ids=lambda path: str(path.relative_to(STORED)))
def test_a_tariff_gives_the_bill_that_it_gave(tariff):
    report = wattsieve.make_report(STORED / "tariffs" / "readings.parquet", tariff=tariff, zone=ZONE)
    assert report.figures["cost"] == pytest.approx(BILLS[tariff], abs=1e-4)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_split_is_still_an_estimate_and_knows_whether_it_can_be_priced(suffix):
    plain, solar = (STORED / "splits" / f"{name}.{suffix}" for name in ("plain", "solar"))
    tariff, kwh = STORED / "0.1.0" / "tariffs" / "night.toml", pd.read_csv(plain.with_suffix(".csv"), index_col=0).sum()
    figures = wattsieve.make_report(plain, tariff=tariff, zone=ZONE).figures
    parts = figures["appliances"]
    assert {name: part["kwh"] * 60_000 for name, part in parts.items()} == pytest.approx(dict(kwh[1:]), abs=0.1)
    assert {part["verdict"] for name, part in parts.items() if name != "other"} == {"unchecked"}
    assert figures["cost"] > 0
    with pytest.raises(wattsieve.InputError, match="solar or a battery"):
        wattsieve.make_report(solar, tariff=tariff, zone=ZONE)


def test_saved_intervals_keep_their_times():
    path, home = STORED / "splits" / "intervals.csv", read_recording(STORED / "fleet" / "homes" / "a.parquet")
    rows = pd.read_csv(path, parse_dates=["start", "end"]).itertuples(index=False)
    expected = [(name, start.timestamp(), end.timestamp()) for name, start, end in rows]
    assert [(one.appliance, one.start_s, one.end_s) for one in read_intervals(path, home, None)] == expected != []
