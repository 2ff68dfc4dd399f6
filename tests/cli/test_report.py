import json

import pandas as pd
import pytest

from wattsieve.readings.writing import write_blocks
from wattsieve.report.build import make_report


@pytest.fixture
def mains(home, tmp_path):
    write_blocks([home.with_channels({"mains": home.mains})], tmp_path / "mains.parquet")
    return tmp_path / "mains.parquet"


def test_json_python_and_the_csv_files_agree(run, mains, model_path, tmp_path):
    tariff = tmp_path / "night.toml"
    tariff.write_text(run("report", "--example-tariff", "night", encoding="utf-8").stdout, encoding="utf-8")
    options = ["--model", model_path, "--tariff", tariff, "--zone", "Europe/Berlin", "--json"]
    outputs = ["-o", "report.html", "--activations", "runs.csv", "--daily", "days.csv"]
    figures = json.loads(run("report", mains, *options, *outputs, cwd=tmp_path).stdout)
    assert figures == make_report(mains, model_path, tariff, zone="Europe/Berlin").figures
    assert pd.read_csv(tmp_path / "days.csv")["cost"].sum() == pytest.approx(figures["cost"], rel=1e-5)
    runs = pd.read_csv(tmp_path / "runs.csv")
    assert (runs["appliance"] == "kettle").sum() == figures["appliances"]["kettle"]["activations"]
    assert "THEN kettle is on" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_faulty_tariff_leaves_the_earlier_page(run, mains, tmp_path):
    (tmp_path / "t.toml").write_text('[[bands]]\nprice = 1\nhours = "06:00-24:00"')
    (tmp_path / "report.html").write_text("earlier")
    result = run("report", mains, "--tariff", "t.toml", "-o", "report.html", cwd=tmp_path, status=2)
    assert "t.toml: no band has a price at 00:00-06:00" in result.stderr
    assert (tmp_path / "report.html").read_text() == "earlier"


def test_outputs_may_not_share_a_file(run, mains, tmp_path):
    assert "of their own" in run("report", mains, "-o", "a", "--daily", "./a", cwd=tmp_path, status=2).stderr
