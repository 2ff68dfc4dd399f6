"""The app's page and its syncs, and the add-on."""

import logging
import os
import re
import subprocess
import sys
import time
import tomllib
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import yaml
from fastapi.testclient import TestClient
from home_assistants import POWER, Real, states_of
from selenium.webdriver import Keys

from wattsieve.services.app import syncing
from wattsieve.services.app.guards import SUPERVISOR, Access
from wattsieve.services.app.results import Inputs
from wattsieve.services.app.server import create_app
from wattsieve.services.app.store import Store

ROOT = Path(__file__).parents[3]
CONFIG = yaml.safe_load((ROOT / "config.yaml").read_text())
HOUSE = {"sensor": ["sensor.house", ""], "role": ["grid", "submeter"], "name": ["", ""], "writes": "on"}


@pytest.fixture(autouse=True)
def _no_supervisor(monkeypatch):
    for name in ("WATTSIEVE_SUPERVISOR", "SUPERVISOR_TOKEN"):
        monkeypatch.delenv(name, raising=False)


@contextmanager
def app_on(folder, ingress_from=None):
    app = create_app(folder, Access(ingress_from=ingress_from))
    with TestClient(app, base_url="http://localhost", client=(ingress_from or "127.0.0.1", 1)) as client:
        yield client


def connected(client, assistant):
    page = client.post("/home-assistant").url.path
    answer = client.post(f"{page}/connect", data={"address": assistant.address, "token": assistant.token})
    assert "Choose the sensors" in answer.text
    return page


def wait_for(condition):
    deadline = time.monotonic() + 600
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2)
    return result


def synced(client, page):
    """The page, once no sync is under way."""
    return wait_for(lambda: "Syncing now" not in (text := client.get(page).text) and text)


def record(assistant, home):
    assistant.record(states_of("sensor.house", home.seconds, home.mains))


def result_of(folder):
    inputs = Inputs.of(Store(folder).homes[0])
    return inputs.files, inputs.result.model


def test_statistics_equal_disaggregate_after_a_restart_of_either_side(
    assistant, recent, tmp_path, assert_equals_disaggregate, caplog
):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.INFO, "websockets.server")
    record(assistant, recent.rows(0, 2880))
    hours = range(recent.start_s - 14 * 86_400, recent.start_s, 3600)
    means = recent.coarsened(120).mains[:24].tolist()
    assistant.import_hours(
        "sensor.house", "W", {at: {"mean": means[row % 24] + row % 5} for row, at in enumerate(hours)}
    )
    with app_on(tmp_path) as client:
        page = connected(client, assistant)
        client.post(f"{page}/choose", data=HOUSE)
        assert "Last synced just now" in synced(client, page)
        assert len(assert_equals_disaggregate(assistant, result_of(tmp_path)[0])) == 15 * 24

        assistant.stop()
        client.post(f"{page}/sync")
        assert "cannot reach Home Assistant" in synced(client, page)
        assistant.start()
        record(assistant, recent.rows(2880, 4000))
        client.post(f"{page}/sync")
        assert "failed" not in synced(client, page)
        assert len(assert_equals_disaggregate(assistant, result_of(tmp_path)[0])) == 15 * 24 + 10

    record(assistant, recent.rows(4000, 2 * 2880))
    home = Store(tmp_path).homes[0]
    before = home.private.get(syncing.STATUS)
    with app_on(tmp_path) as client:
        wait_for(lambda: home.private.get(syncing.STATUS)["synced_s"] > before["synced_s"])
        held = assert_equals_disaggregate(assistant, result_of(tmp_path)[0])
        assert len(held) == 16 * 24

        kettle = recent.rows(0, 2 * 2880)
        assistant.record(states_of("sensor.plug", kettle.seconds, kettle.channels["kettle"]))
        client.post(f"{page}/sync")
        assert "sensor.plug" in synced(client, page)
        client.post(f"{page}/choose", data=HOUSE | {"sensor": ["sensor.house", "sensor.plug"], "name": ["", "Urn"]})
        assert "failed" not in synced(client, page)
        held = assert_equals_disaggregate(assistant, *result_of(tmp_path))
        assert held.sum(axis=1).min() > 0
        assert held.urn.sum() == pytest.approx(kettle.kwh(kettle.channels["kettle"]), rel=0.2)
    assert assistant.token not in caplog.text

    if isinstance(assistant, Real):
        devices = [{"stat_consumption": f"wattsieve:home_{part}"} for part in held if held[part].any()]
        assistant.call("energy/save_prefs", device_consumption=devices)
        assert assistant.call("energy/validate")["device_consumption"] == [[]] * len(devices)
        assert assistant.call("recorder/validate_statistics") == {}
        assistant.call("energy/save_prefs", device_consumption=[{"stat_consumption": "wattsieve:home_unicorn"}])
        assert assistant.call("energy/validate")["device_consumption"] != [[]]


def test_it_syncs_by_itself_and_does_not_repeat_a_refused_token(stand_in, recent, tmp_path, monkeypatch):
    for name in ("_EVERY_S", "_RETRY_S", "_TICK_S"):
        monkeypatch.setattr(syncing, name, 0.05)
    record(stand_in, recent.rows(0, 1440))
    with app_on(tmp_path) as client:
        page = connected(client, stand_in)
        client.post(f"{page}/choose", data=HOUSE | {"writes": ""})
        home = Store(tmp_path).homes[0]
        wait_for(lambda: "synced_s" in (home.private.get(syncing.STATUS) or {}))
        assert not stand_in.metadata
        client.post(f"{page}/choose", data=HOUSE)
        wait_for(lambda: len(stand_in.hourly_kwh()) == 12)
        record(stand_in, recent.rows(1440, 1920))
        wait_for(lambda: len(stand_in.hourly_kwh()) == 16)
        stand_in.token = "revoked"
        wait_for(lambda: "did not accept" in client.get(page).text)
        stand_in.calls.clear()
        time.sleep(0.5)
        assert stand_in.calls == []


def test_the_token_stays_private_and_with_its_address(stand_in, supervisor, start_s, tmp_path):
    stand_in.record(states_of("sensor.house", [start_s], [100], POWER | {"friendly_name": "<b>Mains</b>"}))
    with app_on(tmp_path) as client:
        page = connected(client, stand_in)
        home, text = Store(tmp_path).homes[0], client.get(page).text
        assert "&lt;b&gt;Mains" in text
        (holder,) = [path for path in tmp_path.rglob("*.json") if stand_in.token in path.read_text()]
        assert holder.stat().st_mode & 0o077 == 0
        assert "No sensor was chosen" in client.post(f"{page}/choose", data=HOUSE | {"role": ["solar"]}).text

        elsewhere = f"http://127.0.0.1:{supervisor.port}"
        for address, token, words in [
            (elsewhere, "", "token is missing"),
            (stand_in.address, "mistyped-secret", "did not accept"),
            (f"http://me:secret@127.0.0.1:{stand_in.port}", stand_in.token, "not the address"),
        ]:
            answer = client.post(f"{page}/connect", data={"address": address, "token": token})
            assert (answer.status_code, words in answer.text) == (400, True)
            text += answer.text
        assert "secret" not in text
        assert supervisor.calls == []

        home.private.set(syncing.CHOSEN, {"address": elsewhere, "choices": [], "writes": True, "name": "home"})
        assert not syncing.is_linked(home)
        assert 'name="token"' in client.post(f"{page}/disconnect").text
        assert not holder.exists()
        assert client.app.state.syncer.statistics_name(Store(tmp_path).add("Höme!")) == "home2"


@contextmanager
def started(folder, **environment):
    """The container's start script, kept to loopback."""
    command = ["sh", ROOT / "scripts/start_container.sh", "--host", "127.0.0.1", "--port", "0", "--data", folder]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"} | environment
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


def test_the_add_on_needs_no_address_or_token(supervisor, recent, tmp_path, monkeypatch, assert_equals_disaggregate):
    record(supervisor, recent)
    (variable,) = CONFIG["environment"]
    monkeypatch.setenv(variable, supervisor.address)
    monkeypatch.setenv("SUPERVISOR_TOKEN", supervisor.token)
    with app_on(tmp_path, ingress_from=SUPERVISOR) as client:
        answer = client.post("/home-assistant")
        assert "sensor.house" in answer.text
        # So that the first sync is the restarted add-on's.
        client.app.state.syncer.close()
        client.post(f"{answer.url.path}/choose", data=HOUSE)
    assert not any(supervisor.token in path.read_text() for path in tmp_path.rglob("*.json"))

    supervisor.token = "a-new-one-at-each-start"
    with started(tmp_path, SUPERVISOR_TOKEN=supervisor.token) as address:
        assert httpx.get(address, trust_env=False, timeout=60).status_code == 403
        status = wait_for(
            lambda: "problem" in (last := Store(tmp_path).homes[0].private.get(syncing.STATUS) or {}) and last
        )
    assert status["problem"] is None
    assert_equals_disaggregate(supervisor, result_of(tmp_path)[0])


def test_the_page_in_a_browser(browser, stand_in, recent, tmp_path):
    def shows(words):
        has_words = "document.readyState === 'complete' && document.body.innerText.includes(arguments[0])"
        browser.wait(lambda: browser.value(has_words, words))
        for width in (1200, 360):
            browser.resize(width)
            assert browser.driver.execute_script((ROOT / "tests/report/page/looks.js").read_text()) == []
            browser.driver.save_screenshot(tmp_path / f"{words} {width}.png")
        assert browser.faults() == []

    record(stand_in, recent.rows(0, 2880))
    with started(tmp_path / "store") as address:
        browser.open(address)
        browser.click("#home-assistant")
        shows("long-lived access token")
        browser.one("[name=address]").send_keys(stand_in.address)
        browser.press(Keys.TAB + stand_in.token + Keys.ENTER)
        shows("Choose the sensors")
        browser.one("[name=sensor]").send_keys("sensor.house")
        browser.one("[name=writes]").send_keys(" " + Keys.TAB + Keys.ENTER)
        shows("Home Assistant has statistics for")
        assert stand_in.hourly_kwh().sum(axis=None) == pytest.approx(recent.kwh(recent.mains[:2880]), rel=0.01)
        browser.click("#disconnect")
        shows("long-lived access token")


def test_a_plain_container_asks_for_its_password(tmp_path):
    with started(tmp_path, WATTSIEVE_PASSWORD="long enough") as address:
        assert httpx.get(address, trust_env=False, timeout=60).headers["location"].endswith("sign-in")


def test_the_add_ons_files_agree():
    dockerfile, script = (ROOT / "Dockerfile").read_text(), (ROOT / "scripts/start_container.sh").read_text()
    assert CONFIG["version"] == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert CONFIG["ingress"] and CONFIG["homeassistant_api"] and not {"ports", "host_network"} & CONFIG.keys()
    assert f"--port {CONFIG['ingress_port']} " in script
    copied = {name for line in re.findall(r"^COPY (.*) \S+$", dockerfile, re.MULTILINE) for name in line.split()}
    assert copied == set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    assert all((ROOT / name).exists() for name in copied)
