import json

import pytest


@pytest.fixture
def readings(home, tmp_path):
    home.rows(0, 2880).coarsened(10).to_frame().to_csv(tmp_path / "home.csv")
    return tmp_path / "home.csv"


def test_evolved_prints_json_and_draws(call, readings, tmp_path):
    result = json.loads(call("reproduce", "evolved", readings, "--seeds", 1, "--json").stdout)
    rows = result["tables"]["accuracy"]["rows"]
    assert rows["GA then descent"]["paper %"] == 86.49
    assert rows["GA then descent"]["shuffled %"]["mean"] > rows["always the commonest class"]["shuffled %"]["mean"]
    assert [(tmp_path / plot).read_bytes()[1:4] for plot in result["plots"]] == [b"PNG"] * 3


def test_anfis_prints_every_case(call, readings, tmp_path):
    result = call("reproduce", "anfis", readings, "--seeds", 1, "--appliances", "kettle", "-o", tmp_path / "plots")
    assert result.stdout.count("Tables 5 to 7") == 9
    assert "proxies" in result.stderr
    assert sorted(plot.name for plot in (tmp_path / "plots").iterdir()) == ["profiles.png", "responses.png"]


def test_readings_without_submeters(call, home, tmp_path):
    home.rows(0, 500).to_frame()[["mains"]].to_csv(tmp_path / "mains.csv")
    result = call("reproduce", "anfis", tmp_path / "mains.csv", status=2)
    assert "mains.csv: it holds no appliance" in result.stderr
