import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client

import wattsieve
from wattsieve.core.errors import InputError
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.writing import write_blocks
from wattsieve.services.fleet.claim import Claim, claimed
from wattsieve.services.fleet.job import Job
from wattsieve.services.fleet.locations import Location
from wattsieve.services.fleet.run import run_fleet


@pytest.fixture
def homes(tmp_path, write_home):
    folder = tmp_path / "homes"
    write_home(folder / "a.csv", 0, days=2)
    write_home(folder / "b.1.parquet", 2)
    write_home(folder / "c" / "first.csv", 7)
    write_home(folder / "c" / "second.csv", 8)
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def fleet(cluster, homes, out, model_path):
    def fleet(source=homes, output=out, model=model_path, **options):
        return run_fleet(
            str(source), str(output), model and str(model), ReadOptions(**options), cluster.scheduler_address
        )

    return fleet


def counts(result):
    return result.split, result.skipped, result.failed


def summary(out):
    return pd.read_csv(out / "summary.csv", index_col="home")


def assert_equals_disaggregate(out, name, files, model):
    expected = wattsieve.disaggregate(files, model)
    written = pd.read_parquet(out / "splits" / f"{name}.parquet").set_index("time")
    written.index = written.index.as_unit(expected.index.unit)
    pd.testing.assert_frame_equal(written, expected, check_exact=True, check_freq=False)
    return expected


def test_a_plan_applies_to_every_home_and_an_edit_to_it_splits_them_again(fleet, out, tmp_path):
    plan = tmp_path / "plan.toml"
    plan.write_text('[[series]]\nmatch = "mains"\nsign = 1')
    assert counts(fleet(plan=plan)) == (3, 0, 0)
    assert counts(fleet(plan=plan)) == (0, 3, 0)
    before = {path: pd.read_parquet(path).time[0] for path in out.glob("splits/*.parquet")}
    plan.write_text('[time]\nstamp = "end"')
    assert counts(fleet(plan=plan)) == (3, 0, 0)
    assert [(time - pd.read_parquet(path).time[0]).seconds for path, time in before.items()] == [30, 30, 30]


def test_each_home_equals_disaggregate(fleet, homes, out, model):
    assert counts(fleet()) == (3, 0, 0)
    rows = summary(out)
    assert list(rows.index) == ["a", "b.1", "c"]
    for name, files in {"a": [homes / "a.csv"], "b.1": [homes / "b.1.parquet"], "c": sorted(homes.glob("c/*"))}.items():
        expected = assert_equals_disaggregate(out, name, files, model)
        for part, watts in expected.items():
            assert rows.loc[name, f"{part}_kwh"] == pytest.approx(watts.sum() * 30 / 3.6e6, abs=1e-4)
        assert rows.loc[name, "coverage"] == pytest.approx(expected["mains"].notna().mean(), abs=1e-6)
        assert rows.loc[name, "kettle_verdict"] == model.disaggregate(files).attrs["verdicts"]["kettle"]


def test_load_is_by_the_hour_on_each_homes_clock(fleet, out):
    fleet(zone="Asia/Kathmandu")
    splits = [pd.read_parquet(path).set_index("time").tz_convert("Asia/Kathmandu") for path in out.glob("splits/*")]
    means = sum(split.groupby(split.index.hour)["kettle"].mean() for split in splits)
    load = pd.read_csv(out / "load_by_hour.csv").query("appliance == 'kettle'")
    assert means.max() > 100
    assert list(load["fleet_kw"]) == pytest.approx(list(means / 1000), abs=1e-5)
    assert list(load["watts_per_home"]) == pytest.approx(list(means / 3), abs=1e-2)
    assert set(load.filter(like="homes_").sum(axis=1)) == set(load["homes"]) == {3}


def test_bad_homes_are_listed_and_stop_no_other(fleet, homes, out, write_home):
    (homes / "=1+1.csv").write_text("nothing,useful\n")
    (homes / "broken.parquet").write_bytes(b"PAR1 cut short")
    (homes / ".DS_Store").write_bytes(b"\0")
    write_home(homes / "a.parquet", 5)
    assert counts(fleet()) == (2, 0, 3)
    causes = summary(out).query("status == 'failed'")["cause"]
    assert list(causes.index) == ["'=1+1", "a", "broken"]
    assert "share a name" in causes["a"]
    assert "broken.parquet" in causes["broken"]
    assert sorted(path.name for path in out.glob("splits/*")) == ["b.1.parquet", "c.parquet"]


def test_a_rerun_does_only_what_changed(fleet, homes, out, model, tmp_path):
    fleet()
    tables = [path.read_bytes() for path in sorted(out.glob("*.csv"))]
    (homes / "b.1.parquet").touch()
    assert counts(fleet()) == (0, 3, 0)
    assert [path.read_bytes() for path in sorted(out.glob("*.csv"))] == tables

    edited, before = homes / "c" / "second.csv", (homes / "c" / "second.csv").stat()
    text = edited.read_text()
    edited.write_text(f"{text[:-2]}{(int(text[-2]) + 1) % 10}\n")
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert counts(fleet()) == (1, 2, 0)

    (out / "splits" / "a.parquet").unlink()
    (out / "receipts" / "c.json").write_text("{")
    assert counts(fleet()) == (2, 1, 0)
    assert counts(fleet(zone="Europe/Paris")) == (3, 0, 0)
    replace(model, seed=99).save(tmp_path / "another.model")
    assert counts(fleet(model=tmp_path / "another.model", zone="Europe/Paris")) == (3, 0, 0)


def test_paths_may_be_urls(fleet, homes, out, model, model_path, tmp_path):
    archive = shutil.make_archive(tmp_path / "archive", "zip", tmp_path, "homes")
    places = f"zip://homes::file://{archive}", f"simplecache::file://{out}", f"simplecache::file://{model_path}"
    assert counts(fleet(*places)) == (3, 0, 0)
    assert_equals_disaggregate(out, "c", sorted(homes.glob("c/*")), model)
    assert "A fleet of 3 homes" in (out / "fleet.html").read_text()
    assert counts(fleet()) == (0, 3, 0)


def test_results_never_land_on_the_homes(fleet, homes, out, write_home):
    write_home(out / "splits" / "a.parquet", 0)
    for source, output in ((homes, homes), (homes, homes / "results"), (out / "splits", out)):
        with pytest.raises(InputError, match="separate folder"):
            fleet(source, output)
    with pytest.raises(InputError, match="separate folder"):
        fleet(homes, f"simplecache::file://{homes}/results")
    assert not (homes / "results").exists()


@pytest.mark.parametrize(
    ("link", "file"),
    [
        ("homes/z.parquet", "out/splits/a.parquet"),
        ("homes/c/third.csv", "out/summary.csv"),
        ("out/splits/a.parquet", "homes/b.1.parquet"),
        ("out/load_by_hour.csv", "homes/a.csv"),
        ("out/fleet.html", "homes/a.csv"),
    ],
)
def test_no_link_leads_results_onto_readings(fleet, tmp_path, write_home, link, file):
    original = write_home(tmp_path / file, 0).read_bytes()
    (tmp_path / link).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / link).symlink_to(tmp_path / file)
    with pytest.raises(InputError, match="separate folder"):
        fleet()
    assert (tmp_path / file).read_bytes() == original


@pytest.mark.parametrize("name", ["summary.csv", "receipts/a.json"])
def test_results_never_land_on_the_model(fleet, out, model, name):
    model.save(out / name)
    with pytest.raises(InputError, match="separate folder"):
        fleet(model=out / name)


def test_results_may_lie_beside_the_homes_and_are_never_homes(fleet, homes, tmp_path, model):
    assert counts(fleet(output=tmp_path)) == (3, 0, 0)
    for results in (tmp_path, tmp_path / "splits"):
        with pytest.raises(InputError, match="a fleet's results"):
            fleet(results, tmp_path.with_name("elsewhere"))
    for name in ("splits", "receipts"):
        shutil.copytree(tmp_path / name, homes / "earlier" / name)
    shutil.copytree(tmp_path / "splits", homes / "copies")
    for name in ("summary.csv", "splits/a.parquet"):
        shutil.copy(tmp_path / name, homes)
    model.save(homes / "home.model")
    result = fleet(output=tmp_path)
    assert counts(result) == (0, 3, 0)
    assert set(result.passed_over) == {"copies", "earlier", "home.model", "summary.csv"}
    assert list(summary(tmp_path).index) == ["a", "b.1", "c"]


def test_a_second_run_is_refused_and_writes_nothing(fleet, out):
    with claimed(Location.parse(str(out))):
        before = list(out.iterdir())
        for output in (out, f"simplecache::file://{out}"):
            with pytest.raises(InputError, match="another `wattsieve fleet`"):
                fleet(output=output)
        assert len(list(out.iterdir())) == len(before)
    assert counts(fleet()) == (3, 0, 0)


def test_a_worker_that_outlives_its_run_changes_nothing(fleet, homes, out, model_path):
    fleet()
    before = {path: path.read_bytes() for path in out.glob("*/*")}
    claim = Claim(Location.parse(str(out)), "a run that is gone")
    job = Job(Location.parse(str(homes)), claim, ReadOptions(zone="Asia/Tokyo"), model_path.read_bytes())
    assert "took over" in job.run("a.csv").cause
    assert {path: path.read_bytes() for path in out.glob("*/*")} == before


def test_empty_years_count_in_coverage_and_take_no_rows(fleet, home, model, out, tmp_path):
    days = home.with_channels({"mains": home.mains}).rows(0, 2 * 2880)
    early = replace(days.rows(0, 2880), start_s=days.start_s - 4000 * 86_400)
    write_blocks([early, days.rows(2880, 2 * 2880)], tmp_path / "reset" / "a.csv")
    assert counts(fleet(tmp_path / "reset")) == (1, 0, 0)
    row, known_days = summary(out).loc["a"], np.count_nonzero(~np.isnan(days.mains)) / 2880
    assert row[["coverage", "split_coverage"]].tolist() == pytest.approx([known_days / 4002] * 2, abs=1e-6)
    assert row["mains_kwh"] == pytest.approx(days.kwh(days.mains))
    assert row[[f"{name}_kwh" for name in (*model.appliances, "other")]].sum() == pytest.approx(row["mains_kwh"])
    assert len(pd.read_parquet(out / "splits" / "a.parquet")) <= len(days) + 1


def test_a_missing_folder_and_an_unknown_storage_are_bad_input(fleet, tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        fleet(tmp_path / "absent")
    with pytest.raises(InputError, match="cannot use this place") as error:
        fleet("nonesuch://me:secret@localhost/homes")
    assert "secret" not in str(error.value)


def test_a_killed_worker_costs_only_time(fleet, cluster, homes, out, model, write_home):
    for number in range(12):
        write_home(homes / f"more{number}.parquet", 0, days=10)
    with Client(cluster, set_as_default=False) as client, ThreadPoolExecutor() as pool:
        victim = psutil.Process(next(iter(client.run(os.getpid).values())))
        running = pool.submit(fleet)
        while not list(out.glob("receipts/*.json")) and not running.done():
            time.sleep(0.005)
        victim.kill()
        assert len(list(out.glob("receipts/*.json"))) < 15
        assert running.result().failed == 0
    assert list(summary(out)["status"]) == ["ok"] * 15
    assert len(list((out / "splits").iterdir())) == 15
    assert_equals_disaggregate(out, "more11", [homes / "more11.parquet"], model)


def test_the_shipped_model_adapts_to_each_home_as_in_disaggregate(fleet, out, tmp_path, write_home):
    path = write_home(tmp_path / "one" / "a.parquet", 0, days=4)
    assert counts(fleet(path.parent, model=None)) == (1, 0, 0)
    expected = assert_equals_disaggregate(out, "a", [path], None)
    assert summary(out).loc["a", "fridge_verdict"] == expected.attrs["verdicts"]["fridge"]


def test_energy_that_cannot_be_split_still_counts_in_the_mains(fleet, out, tmp_path):
    (tmp_path / "history").mkdir()
    hourly, fine = (
        pd.date_range("2024-01-01", periods=72, freq="h"),
        pd.date_range("2024-01-04", periods=1440, freq="min"),
    )
    times = hourly.append(fine).strftime("%Y-%m-%dT%H:%M:%SZ")
    rows = {"entity_id": "sensor.house_power", "state": 500 + np.arange(len(times)) % 2, "last_changed": times}
    pd.DataFrame(rows).to_csv(tmp_path / "history" / "a.csv", index=False)
    assert counts(fleet(tmp_path / "history")) == (1, 0, 0)
    figures = summary(out).loc["a", ["mains_kwh", "coverage", "split_coverage"]]
    assert figures.tolist() == pytest.approx([48, 1, 0.25], rel=0.01)
