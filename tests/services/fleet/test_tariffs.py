import numpy as np
import pandas as pd
import pytest

from wattsieve.core.errors import InputError
from wattsieve.insights.tariffs.example_tariffs import example_tariff
from wattsieve.readings.options import ReadOptions
from wattsieve.report.build import make_report
from wattsieve.services.fleet.run import run_fleet

ZONE = "Europe/London"


@pytest.fixture
def fleet(cluster, model_path, tmp_path, write_home):
    write_home(tmp_path / "homes" / "a.parquet", 0, days=7)
    write_home(tmp_path / "homes" / "b.parquet", 2, days=7)
    (tmp_path / "night.toml").write_text(example_tariff("night"))
    (tmp_path / "flat.toml").write_text('name = "=flat"\nprice = 0.05')

    def fleet(*tariffs, output="out"):
        paths, options = [tmp_path / name for name in tariffs], ReadOptions(zone=ZONE)
        places = str(tmp_path / "homes"), str(tmp_path / output), str(model_path)
        result = run_fleet(*places, options, cluster.scheduler_address, tariffs=paths)
        return result, pd.read_csv(tmp_path / output / "summary.csv", index_col="home")

    return fleet


def test_each_homes_figures_are_its_reports_and_the_peak_is_their_sum(fleet, model, tmp_path):
    result, summary = fleet("night.toml", "flat.toml")
    tariffs = [tmp_path / "night.toml", tmp_path / "flat.toml"]
    report = make_report(tmp_path / "homes" / "a.parquet", model, tariffs, zone=ZONE).figures
    (flat, night), row = report["tariffs"], summary.loc["a"]
    expected = {
        "mains_kwh": report["total_kwh"],
        "peak_kw": report["peaks"][0]["watts"] / 1000,
        "cost": report["cost"],
        "cost_2": flat["cost"],
        "switching_saving": flat["saving"],
        "shifting_saving": night["cost"] - night["shifted_cost"],
        "shiftable_kwh": sum(report["appliances"][name]["kwh"] for name in report["shifting"]["appliances"]),
    }
    assert min(expected.values()) > 0
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-5)
    assert row["cheapest_tariff"] == "'=flat"
    figures = result.figures
    assert figures["costs"]["cost"] == pytest.approx(summary["cost"].sum())
    assert [one["cheapest_for"] for one in figures["costs"]["tariffs"]] == [2, 0]

    hourly = [pd.read_parquet(path).set_index("time")["mains"].resample("h") for path in tmp_path.glob("homes/*")]
    total = pd.concat([one.mean()[one.count() >= 60] for one in hourly], axis=1, sort=True).sum(axis=1) / 1000
    peak = figures["peaks"]["coincident"]
    assert pd.Timestamp(peak["start"]) == total.idxmax()
    assert [peak["kw"], summary["coincident_peak_kw"].sum()] == pytest.approx([total.max()] * 2, rel=1e-5)
    day = pd.DataFrame(figures["peaks"]["average_day"]["hours"])
    assert day["shifted_kw"].sum() == pytest.approx(day["draw_kw"].sum(), rel=0.03)
    assert not np.allclose(day["shifted_kw"], day["draw_kw"])


def test_a_changed_tariff_prices_the_homes_again_and_splits_none(fleet, tmp_path):
    fleet("flat.toml")
    splits = {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/splits/*")}
    for repriced in (2, 0):
        result, _ = fleet("night.toml")
        assert (result.split, result.skipped, result.repriced) == (0, 2, repriced)
    fleet("night.toml", output="fresh")
    for name in ("summary.csv", "load_by_hour.csv", "fleet.html"):
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "fresh" / name).read_bytes()
    (tmp_path / "out" / "receipts" / "a.hours.parquet").unlink()
    assert fleet("night.toml")[0].repriced == 1
    assert fleet()[1]["cost"].isna().all()
    assert splits == {path: path.stat().st_mtime_ns for path in splits}


def test_a_home_with_no_prices_is_still_split_and_a_longer_table_prices_it(fleet, home, tmp_path):
    (tmp_path / "tariffs").mkdir()
    (tmp_path / "tariffs" / "dynamic.toml").write_text('price = "../prices.csv"')
    prices = pd.Series(0.2, pd.date_range(home.index[0], periods=240, freq="h", name="time"), name="price")
    prices[: 7 * 24].to_csv(tmp_path / "prices.csv")
    result, summary = fleet("tariffs/dynamic.toml")
    assert (result.split, result.failed, list(result.cost_causes)) == (2, 0, ["b"])
    assert summary.loc["b", "cost_cause"].startswith("../prices.csv: ")
    assert summary.loc["b", "kettle_kwh"] > 0
    assert result.figures["costs"]["cost"] == pytest.approx(0.2 * summary.loc["a", "import_kwh"])
    assert "1 home has no cost" in (tmp_path / "out" / "fleet.html").read_text()
    summary = fleet("flat.toml", "tariffs/dynamic.toml")[1]
    assert summary[["cost", "cost_2", "cheapest_tariff"]].notna().to_numpy().tolist() == [[1, 1, 1], [1, 0, 0]]
    prices.to_csv(tmp_path / "prices.csv")
    assert fleet("flat.toml", "tariffs/dynamic.toml")[1]["cost_2"].notna().all()


def test_a_bad_tariff_stops_the_run_and_no_result_lands_on_one(fleet, tmp_path):
    (tmp_path / "pence.toml").write_text('currency = "£"\nprice = 25')
    for name in ("pence.toml", "absent.toml"):
        with pytest.raises(InputError, match=name):
            fleet(name)
    assert not (tmp_path / "out").exists()
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "fleet.html").symlink_to(tmp_path / "flat.toml")
    with pytest.raises(InputError, match="separate folder"):
        fleet("flat.toml")
