import io
import json
import os
import shutil
import time
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path

import httpx
import psutil
import pytest

from wattsieve import make_report
from wattsieve.core.errors import InputError
from wattsieve.services.app.analysis import analyse
from wattsieve.services.app.jobs import Jobs
from wattsieve.services.app.results import Inputs
from wattsieve.services.app.state import Mark, State
from wattsieve.services.app.store import MOST_UNDOS, Store, safe_name
from wattsieve.workflows import learning
from wattsieve.workflows.namings import Naming


def test_a_store_of_format_1_opens_whole(tmp_path):
    """Users have folders like this one. Never edit it: add another beside it, and a migration."""
    store = Store(shutil.copytree(Path(__file__).with_name("format1"), tmp_path / "store"))
    store.tidy()
    (home,) = store.homes
    assert home.state == State(
        "Cottage",
        readings=("1111111111111111/meter.csv",),
        options={"zone": "Europe/London"},
        tariffs=("2222222222222222/flat.toml",),
        names=(
            Naming("load_1", "pond", 750.0, 150.0, (Mark("", 1709510400, 1709519400, "UTC"),)),
            Naming("microwave", "other"),
        ),
        marks=(Mark("oven", 1709550000, 1709553600),),
        retrainings=1,
    )
    assert (home.history.undoable, home.history.redoable) == ("Taught 1 mark", "Removed flat.toml")
    assert home.draft == (Mark("", 1709560000, 1709560600),)
    assert home.private.get("source") == {"token": "made up"}
    assert [path.read_text().count("\n") for path in Inputs.of(home).files] == [3, 3]
    assert home.path(home.state.tariffs[0]).read_text() == "price = 0.25\n"


def test_a_stored_home_keeps_its_taught_model_its_names_and_its_figures(tmp_path, monkeypatch):
    """scripts/store_fixtures.py made it. Its file needs its plan, and its tariff a table of prices."""
    stored = Path(__file__).parents[2] / "stored" / "app"
    store = Store(shutil.copytree(stored, tmp_path / "store"))
    store.tidy()
    monkeypatch.setattr(learning, "teach", lambda *_, **__: pytest.fail("It was trained again."))
    analyse(inputs := Inputs.of(store.homes[0]))
    summary, tariff = inputs.result.summary, inputs.home.path(inputs.state.tariffs[0])
    assert (summary["learning_problem"], summary["tariff_problem"], summary["zone"]) == (None, None, "Asia/Tokyo")
    assert "urn" in summary["verdicts"]
    figures = make_report(inputs.files, inputs.result.model, tariff, plan=inputs.reading.plan).figures
    found = {"total_kwh": figures["total_kwh"], "cost": figures["cost"], "urn_kwh": figures["appliances"]["urn"]["kwh"]}
    assert found == pytest.approx(json.loads((stored / "expected.json").read_text()), rel=1e-3)


def test_a_newer_store_and_another_program_s_folder_are_left_alone(tmp_path):
    (tmp_path / "deleted").mkdir()
    with pytest.raises(InputError, match="which the app did not make"):
        Store(tmp_path)
    (tmp_path / "wattsieve-store.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="Upgrade"):
        Store(tmp_path)


def test_tidying_keeps_what_an_undo_needs(tmp_path):
    home = Store(tmp_path).add("Home")
    used, stray = (home.keep("a.csv", io.BytesIO(content)) for content in (b"1", b"2"))
    home.change("Added", lambda state: replace(state, readings=(used,)))
    home.change("Removed", lambda state: state.without(used))
    (home.folder / ".0123.part.json").touch()
    Store(tmp_path).tidy()
    assert [home.path(used).exists(), home.path(stray).exists()] == [True, False]
    assert not list(home.folder.glob(".*"))


def test_a_damaged_home_does_not_hide_the_others(tmp_path):
    store = Store(tmp_path)
    whole, damaged = store.add("Home"), store.add("Home")
    assert damaged.state.name == "Home 2"
    kept = damaged.keep("a.csv", io.BytesIO(b"1"))
    (damaged.folder / "home.json").write_text("{")
    store.tidy()
    assert store.homes == [whole]
    assert damaged.path(kept).exists()
    assert store.damaged == [damaged]


def test_the_history_is_bounded(tmp_path):
    home = Store(tmp_path).add("Home")
    for number in range(MOST_UNDOS + 5):
        home.change("Renamed", lambda state, number=number: replace(state, name=str(number)))
    assert len(json.loads((home.folder / "home.json").read_text())["steps"]) == MOST_UNDOS + 1


@pytest.mark.parametrize("name", ["../../a.csv", "C:\\a\\b.csv", "..", "", ".hidden", "a\0b", "é" * 400 + ".csv.gz"])
def test_a_file_s_name_stays_in_its_folder(tmp_path, name):
    (tmp_path / safe_name(name)).touch()
    (made,) = tmp_path.glob("[!.]*")
    assert made.name.endswith(".csv.gz") == name.endswith(".csv.gz")


def test_jobs_go_on_after_one_is_cancelled_crashes_or_takes_the_worker_down():
    jobs = Jobs()
    try:
        slow, waiting = jobs.submit("a", time.sleep, 600), jobs.submit("a", time.sleep, 600)
        crashing, fatal, last = jobs.submit("b", int, "x"), jobs.submit("b", os._exit, 1), jobs.submit("b", os.getpid)
        for job in (waiting, slow):
            jobs.cancel(job)
            assert isinstance(job.future.exception(), CancelledError)
        assert crashing.future.exception(60).message.code == "job_crashed"
        assert fatal.future.exception(60).message.code == "job_lost"
        assert last.future.result(60) != os.getpid()
    finally:
        jobs.close()
    assert not psutil.pid_exists(last.future.result())


def test_a_kill_during_work_loses_nothing_and_the_work_goes_on(tmp_path, serving, upload, pumped, run):
    with serving(tmp_path) as (process, url), httpx.Client(base_url=url, follow_redirects=True, trust_env=False) as web:
        assert "is using this folder" in run("serve", "--port", 0, "--data", tmp_path, status=2).stderr
        visitor = upload({"mains.csv": pumped.iloc[:4320].to_csv()}, web)
        visitor.post("tariffs", price="0.25", currency="£")
        assert web.get(f"{visitor.url}/status").json()["working"]
        children = psutil.Process(process.pid).children()
        process.kill()
    psutil.wait_procs(children, 30, None)
    assert children
    assert not [one for one in children if one.is_running() and one.status() != psutil.STATUS_ZOMBIE]
    with serving(tmp_path) as (_, again), httpx.Client(trust_env=False) as web:
        visitor.client, visitor.url = web, visitor.url.replace(url, again)
        assert f"£{pumped.iloc[:4320]['mains'].sum() / 60_000 * 0.25:.2f}" in visitor.text("report")
