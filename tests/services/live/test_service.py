import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from wattsieve.core.errors import InputError
from wattsieve.workflows.models import SHIPPED_MODEL, load

AVAILABILITY = "wattsieve/home/availability"


def batch_kwh(model, recording):
    split = model.split(recording).watts
    return {name: split.kwh(split.channels[name]) for name in (*split.appliances, "other")}


@pytest.fixture
def launch(model_path, tmp_path, cleanup):
    """Start the real command."""

    def launch(address, *options, **environment):
        command = [sys.executable, "-m", "wattsieve", "live", "--broker", address, "--topic", "meter", "--name", "home"]
        command += ["--model", model_path, "--state", tmp_path / "state", *options]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | environment)
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        return process

    return launch


def test_energy_survives_a_kill_and_an_outage(launch, broker, peer, join, home, model):
    days = home.rows(7 * 2880, 9 * 2880)
    process = launch(broker.address)
    peer.status()
    sent = peer.replay(days.rows(0, 2000))
    peer.revised(sent)
    sent += peer.replay(days.rows(2000, 2400))
    process.kill()
    peer.until(AVAILABILITY, "offline".__eq__)
    sent += peer.replay(days.rows(2400, 2900))

    process = launch(broker.address)
    peer.status(lambda status: status["readings"] == sent)
    broker.stop()
    time.sleep(0.7)
    broker.start()
    peer = join(broker)
    # The meter sends some readings twice.
    again = peer.replay(days.rows(2850, 2900))
    sent += peer.replay(days.rows(2900, 3400))
    peer.revised(sent)
    sent += peer.replay(days.rows(3400, len(days)))

    status = peer.revised(sent)
    assert status["readings"] == sent
    assert status["skipped"]["late"] + status["skipped"]["repeated"] >= again > 0
    assert status["kwh"] == pytest.approx(batch_kwh(model, days), rel=1e-4)
    assert float(peer.latest("wattsieve/home/fridge/energy")) == pytest.approx(status["kwh"]["fridge"], abs=1e-4)
    assert peer.latest(AVAILABILITY) == "online"
    process.terminate()
    assert process.wait(30) == 0
    assert "Traceback" not in process.stderr.read()
    peer.until(AVAILABILITY, "offline".__eq__)


def test_the_shipped_model_ends_at_disaggregate_after_a_kill(launch, broker, peer, home):
    days = home.rows(0, 2 * 2880)
    process = launch(broker.address, "--model", SHIPPED_MODEL)
    peer.status()
    sent = peer.replay(days.rows(0, 3000))
    peer.status(lambda status: status["readings"] == sent)
    process.kill()
    peer.until(AVAILABILITY, "offline".__eq__)
    peer.heard.clear()
    process = launch(broker.address, "--model", SHIPPED_MODEL)
    assert peer.status(lambda status: status["adapted_until"])["readings"] == sent
    sent += peer.replay(days.rows(3000, len(days)))
    peer.status(lambda status: status["readings"] == sent)
    process.terminate()
    assert process.wait(60) == 0
    kwh = peer.status(lambda status: status["adapted_until"] == status["time"])["kwh"]
    expected = batch_kwh(load(), days)
    assert sorted(filter(None, kwh.values())) == pytest.approx(sorted(filter(None, expected.values())), rel=1e-4)


def test_home_assistant_finds_sensors_for_its_energy_dashboard(serving, broker, peer, join, model):
    with serving(broker.address):
        peer.status()
        peer.send("2500")
        peer.until(AVAILABILITY, "online".__eq__)
        newcomer = join(broker)
        newcomer.status()
        newcomer.latest("homeassistant/sensor/wattsieve-home-other-energy/config")
        topics = [topic for topic in peer.heard if topic.endswith("/config")]
        assert len(topics) == 2 * (len(model.appliances) + 1)
        watts = 0
        for topic in topics:
            config = json.loads(newcomer.latest(topic))
            assert re.fullmatch(r"homeassistant/sensor/[\w-]+/config", topic, re.ASCII)
            kind = config["device_class"], config["unit_of_measurement"], config["state_class"]
            assert kind in (("power", "W", "measurement"), ("energy", "kWh", "total"))
            assert newcomer.latest(config["availability_topic"]) == "online"
            watts += float(peer.latest(config["state_topic"])) if kind[0] == "power" else 0
        assert watts == pytest.approx(2500, abs=0.5)
        fridge = json.loads(newcomer.latest("wattsieve/home/fridge/attributes"))
        assert (model.verdicts["fridge"], fridge["verdict"]) == ("good", "unreliable")
        assert "not found" in fridge["reason"]

        peer.send("online", topic="homeassistant/status")
        peer.until(topics[0], lambda _: len(peer.heard[topics[0]]) == 2)


def test_home_assistant_gets_the_power_when_it_starts_whatever_the_prefix(serving, broker, peer):
    with serving(broker.address, prefix="elsewhere"):
        assert peer.latest(AVAILABILITY) == "offline"
        peer.send("100")
        peer.status(lambda status: status["readings"] == 1)
        heard = peer.heard["wattsieve/home/other/power"]
        for birth in ("homeassistant/status", "elsewhere/status"):
            expected = [*heard, heard[-1]]
            peer.send("online", topic=birth)
            peer.until("wattsieve/home/other/power", lambda _, expected=expected: heard == expected)


def test_sensors_are_unavailable_without_readings(serving, broker, peer):
    with serving(broker.address, unavailable_after_s=0.6):
        assert peer.latest(AVAILABILITY) == "offline"
        peer.send("100")
        peer.until(AVAILABILITY, "online".__eq__)
        peer.until(AVAILABILITY, "offline".__eq__)
    with serving(broker.address):
        peer.send("100")
        peer.until(AVAILABILITY, "online".__eq__)
        peer.send("unavailable")
        peer.until(AVAILABILITY, "offline".__eq__)


def test_bad_messages_are_counted_and_skipped(serving, broker, peer):
    def reading(time):
        return json.dumps({"time": time, "watts": 100})

    peer.send("9999", retain=True)
    with serving(broker.address):
        peer.status()
        peer.send(b"\xff{", " " * 70_000 + "5", "1" * 2**21, reading("2999-01-01T00:00:00Z"))
        peer.send(*(reading(f"2024-03-04T00:00:{second}Z") for second in (20, 20, 10, 30)))
        status = peer.status(lambda status: status["readings"] == 2)
    assert status["skipped"] == {"garbled": 2, "late": 1, "repeated": 1, "stale": 1, "future": 1}


def test_a_burst_is_neither_lost_nor_split_one_by_one(serving, broker, peer, home):
    with serving(broker.address):
        peer.status()
        sent = peer.replay(home.rows(0, 5000))
        assert peer.revised(sent)["readings"] == sent
    assert len(peer.heard["wattsieve/home/other/power"]) < sent / 5


def test_untimed_readings_from_an_outage_are_laid_out_over_it(serving, broker, peer):
    start_s = int(time.time()) - 3600
    with serving(broker.address):
        peer.status()
        peer.send(*(json.dumps({"time": start_s + 30 * row, "watts": 0}) for row in range(-20, 1)))
        peer.status(lambda status: status["readings"] == 21)
    peer.send(*["1000"] * 120)
    with serving(broker.address):
        assert sum(peer.revised(141)["kwh"].values()) == pytest.approx(1.0, rel=0.02)


def timed(watts, offsets_s, start_s=1_709_553_600):
    return [json.dumps({"time": start_s + offset, "watts": watts}) for offset in offsets_s]


def test_copies_of_each_message_give_the_right_energy(serving, broker, peer):
    with serving(broker.address):
        peer.status()
        peer.send(*timed(3600, [10 * burst + 0.15 * copy for burst in range(15) for copy in range(6)]))
        status = peer.revised(90)
    assert sum(status["kwh"].values()) == pytest.approx(0.14, abs=0.001)
    assert status["gaps"]["count"] == 0


def test_kilowatts_with_no_unit_are_refused_and_count_once_it_is_given(launch, serving, broker, peer):
    process = launch(broker.address)
    peer.status()
    peer.send(*timed(1.47, range(0, 1800, 30)))
    assert process.wait(60) == 2
    assert "meter: column 'power' states no unit, and values such as 1.47" in process.stderr.read()
    peer.send(*timed(1.47, range(1800, 3600, 30)))
    with pytest.raises(InputError, match="--unit"), serving(broker.address) as running:
        running.result(30)
    assert {float(kwh) for kwh in peer.heard["wattsieve/home/other/energy"]} <= {0}
    assert not peer.heard["wattsieve/home/other/power"]
    with serving(broker.address, unit="kW"):
        assert sum(peer.revised(120)["kwh"].values()) == pytest.approx(1.47)
    # The option is forgotten.
    peer.send(*timed(1.47, range(3600, 5400, 30)))
    with pytest.raises(InputError, match="--unit"), serving(broker.address) as running:
        running.result(30)


def test_a_meter_in_watts_may_start_low_and_stay_low_after_a_restart(serving, broker, peer):
    with serving(broker.address):
        peer.status()
        peer.send(*timed(0, range(0, 3000, 30)), *timed(12.5, range(3000, 3600, 30)))
        peer.status(lambda status: status["readings"] == 120)
        peer.send(*timed(1000, range(3600, 7200, 30)))
        peer.revised(240)
    with serving(broker.address):
        peer.send(*timed(2.5, range(7200, 10_800, 30)))
        assert sum(peer.revised(360)["kwh"].values()) == pytest.approx(0.0125 / 6 + 1 + 0.0025)


@pytest.mark.parametrize(("missed", "is_timed"), [(2000, True), (2000, False), (1300, False)])
def test_what_a_full_queue_drops_is_a_counted_and_logged_gap(serving, broker, peer, caplog, missed, is_timed):
    start_s = int(time.time()) - 30 * (missed + 1)
    with serving(broker.address):
        peer.status()
        peer.send(*timed(1200, range(-570, 1, 30), start_s))
        peer.status(lambda status: status["readings"] == 20)
    peer.send(*(timed(1200, range(30, 30 * missed + 1, 30), start_s) if is_timed else ["1200"] * missed))
    with serving(broker.address):
        queued = peer.status(lambda status: status["readings"] > 1000)["readings"] - 20
        peer.send(*timed(1200, [30, 60], start_s + 30 * missed))
        peer.revised(queued + 22)
    with serving(broker.address):
        peer.send(*timed(1200, [90, 120], start_s + 30 * missed))
        status = peer.revised(queued + 24)
    assert status["gaps"] == {"count": 1, "seconds": 30 * (missed - queued)}
    assert sum(status["kwh"].values()) == pytest.approx((queued + 24) / 100)
    assert caplog.text.count("max_queued_messages") == 1


def test_only_a_new_state_tells_home_assistant_of_a_reset(serving, broker, peer, tmp_path):
    def total():
        with serving(broker.address):
            peer.heard.clear()
            peer.send("online", topic="homeassistant/status")
            config = json.loads(peer.latest("homeassistant/sensor/wattsieve-home-other-energy/config"))
            assert "last_reset" in config["last_reset_value_template"]
            return json.loads(peer.latest(config["state_topic"]))

    shutil.copytree(Path(__file__).parent / "states" / "1", tmp_path / "state")
    stored = total()
    assert stored["kwh"] > 7
    assert stored["last_reset"] is None
    shutil.rmtree(tmp_path / "state")
    peer.send(*timed(3600, [0], time.time()), retain=True)
    with serving(broker.address):
        assert peer.status(lambda status: status["skipped"]["stale"])["readings"] == 0
    fresh = total()
    assert fresh["kwh"] == 0
    assert fresh["last_reset"]
    time.sleep(1)
    assert total() == fresh


def test_only_a_first_start_gives_up_on_an_absent_broker(serving, broker, peer, join):
    broker.stop()
    with pytest.raises(InputError, match="cannot connect"), serving(broker.address) as running:
        running.result(30)
    broker.start()
    peer = join(broker)
    with serving(broker.address):
        peer.status()
        peer.send("100")
        peer.status(lambda status: status["readings"] == 1)
    broker.stop()
    with serving(broker.address):
        time.sleep(0.7)
        broker.start()
        peer = join(broker)
        peer.send("100")
        peer.status(lambda status: status["readings"] == 2)


def test_password_and_tls(launch, serving, start_broker, join, tmp_path):
    certificate, key, users = tmp_path / "broker.crt", tmp_path / "broker.key", tmp_path / "users"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-c", "-b", users, "me", "hunter2"], check=True)
    broker = start_broker(f"certfile {certificate}", f"keyfile {key}", f"password_file {users}")
    right = {"address": broker.address, "username": "me", "password": "hunter2", "ca_file": certificate}
    for wrong, message in (
        ({"password": "hunter3"}, "refused the connection"),
        ({"ca_file": None, "tls": True}, "failed verification"),
        ({"address": f"localhost:{broker.port}"}, "failed verification"),
        ({"ca_file": None}, "expects --tls"),
    ):
        with pytest.raises(InputError, match=message) as error, serving(**right | wrong) as running:
            running.result(30)
        assert "hunter" not in str(error.value)

    (tmp_path / "password").write_bytes(b"hunter2\r\n")
    peer = join(broker, lambda client: (client.tls_set(str(certificate)), client.username_pw_set("me", "hunter2")))
    for readings, (options, environment) in enumerate(
        [(["--password-file", tmp_path / "password"], {}), ([], {"WATTSIEVE_MQTT_PASSWORD": "hunter2"})], start=1
    ):
        process = launch(broker.address, "--username", "me", "--ca-file", certificate, *options, **environment)
        peer.status()
        peer.send("100")
        peer.status(lambda status, readings=readings: status["readings"] == readings)
        process.terminate()
        assert "hunter2" not in process.communicate(timeout=30)[1]
