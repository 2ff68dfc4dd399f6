import json

import pandas as pd
import pytest

from wattsieve.readings.writing import write_blocks
from wattsieve.report.build import make_report


@pytest.fixture
def mains(home, tmp_path):
    write_blocks([home.with_channels({"mains": home.mains})], tmp_path / "mains.parquet")
    return tmp_path / "mains.parquet"


def test_json_python_and_the_csv_files_agree(call, mains, model_path, tmp_path):
    tariff = tmp_path / "night.toml"
    tariff.write_text(call("report", "--example-tariff", "night").stdout, encoding="utf-8")
    options = ["--model", model_path, "--tariff", tariff, "--zone", "Europe/Berlin", "--json"]
    outputs = ["-o", "report.html", "--activations", "runs.csv", "--daily", "days.csv"]
    figures = json.loads(call("report", mains, *options, *outputs).stdout)
    assert figures == make_report(mains, model_path, tariff, zone="Europe/Berlin").figures
    assert pd.read_csv(tmp_path / "days.csv")["cost"].sum() == pytest.approx(figures["cost"], rel=1e-5)
    runs = pd.read_csv(tmp_path / "runs.csv")
    assert (runs["appliance"] == "kettle").sum() == figures["appliances"]["kettle"]["activations"]
    assert "THEN kettle is on" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_faulty_tariff_leaves_the_earlier_page(call, mains, tmp_path):
    (tmp_path / "t.toml").write_text('[[bands]]\nprice = 1\nhours = "06:00-24:00"')
    (tmp_path / "report.html").write_text("earlier")
    result = call("report", mains, "--tariff", "t.toml", "-o", "report.html", status=2)
    assert "t.toml: no band has a price at 00:00-06:00" in result.stderr
    assert (tmp_path / "report.html").read_text() == "earlier"


def test_the_page_does_not_replace_a_table(call, mains, tmp_path):
    (tmp_path / "split.csv").write_text("earlier")
    assert ".html" in call("report", mains, "-o", "split.csv", status=2).stderr
    assert (tmp_path / "split.csv").read_text() == "earlier"


def test_the_printed_bill_adds_up(call, tmp_path):
    (tmp_path / "t.toml").write_text("price = 0.3\nexport_price = 0.1\nstanding_charge = 0.5")
    times = pd.date_range("2024-01-01", periods=24, freq="h", tz="UTC")
    pd.DataFrame({"time": times, "mains": [1000, -500] * 12}).to_csv(tmp_path / "net.csv", index=False)
    lines = call("report", "net.csv", "--tariff", "t.toml", "-o", "report.html").stdout.splitlines()
    rows = ["total 12.00 3.60", "exported 6.00 -0.60", "standing charge 0.50", "bill 3.50"]
    assert [" ".join(line.split()) for line in lines[2:6]] == rows


def test_outputs_may_not_share_a_file(call, mains):
    assert "of their own" in call("report", mains, "-o", "a", "--daily", "./a", status=2).stderr
