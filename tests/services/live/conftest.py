import json
import shutil
import socket
import subprocess
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from wattsieve.services.live.broker import Broker
from wattsieve.services.live.payloads import PayloadFormat
from wattsieve.services.live.sensors import Sensors
from wattsieve.services.live.service import serve


def wait_for(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


class Mosquitto:
    """A real broker on a free loopback port."""

    def __init__(self, program, folder, settings):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        # As root it would otherwise become a user who cannot read the test's folder.
        lines = ["user root", f"listener {self.port} 127.0.0.1", "persistence true", f"persistence_location {folder}/"]
        (folder / "mosquitto.conf").write_text("\n".join([*lines, *settings, ""]))
        self._command = [program, "-c", folder / "mosquitto.conf"]

    def start(self):
        def is_listening():
            assert self._process.poll() is None
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        self._process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)
        wait_for(is_listening)

    def stop(self):
        self._process.terminate()
        self._process.wait()


class Peer:
    """Plays both the meter and Home Assistant."""

    def __init__(self, port, prepare=None):
        self.heard = defaultdict(list)
        self.client = Client(CallbackAPIVersion.VERSION2)
        if prepare:
            prepare(self.client)
        subscribed = threading.Event()
        self.client.on_connect = lambda client, *_: client.subscribe([("wattsieve/#", 0), ("homeassistant/#", 0)])
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = lambda _, __, message: self.heard[message.topic].append(message.payload.decode())
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        assert subscribed.wait(30)

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()

    def send(self, *payloads, topic="meter", retain=False):
        for sent in [self.client.publish(topic, payload, qos=1, retain=retain) for payload in payloads]:
            sent.wait_for_publish(30)

    def replay(self, recording):
        """Send the mains, and return how many readings that was."""
        rows = zip(recording.index, recording.channels["mains"].tolist(), strict=True)
        payloads = [json.dumps({"time": at.isoformat(), "watts": watts}) for at, watts in rows if not np.isnan(watts)]
        self.send(*payloads)
        return len(payloads)

    def latest(self, topic):
        return wait_for(lambda: self.heard[topic])[-1]

    def until(self, topic, condition):
        """Wait for the latest payload on `topic` to meet `condition`."""
        return wait_for(lambda: condition(payload := self.latest(topic)) and payload)

    def status(self, condition=lambda _: True):
        return json.loads(self.until("wattsieve/home/status", lambda text: condition(json.loads(text))))

    def revised(self, readings):
        return self.status(lambda status: status["readings"] >= readings and status["kwh_until"] == status["time"])


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start_broker(tmp_path, cleanup):
    program = shutil.which("mosquitto") or shutil.which("/usr/sbin/mosquitto") or pytest.skip("needs mosquitto")

    def start_broker(*settings):
        broker = Mosquitto(program, tmp_path, settings or ["allow_anonymous true"])
        broker.start()
        cleanup.callback(broker.stop)
        return broker

    return start_broker


@pytest.fixture
def broker(start_broker):
    return start_broker()


@pytest.fixture
def join(cleanup):
    def join(broker, prepare=None):
        peer = Peer(broker.port, prepare)
        cleanup.callback(peer.close)
        return peer

    return join


@pytest.fixture
def peer(broker, join):
    return join(broker)


@pytest.fixture
def serving(model, tmp_path):
    """Run the service on a thread, for the length of a block."""

    @contextmanager
    def serving(address, model=model, unavailable_after_s=None, unit=None, prefix="homeassistant", **access):
        stop, sensors = threading.Event(), Sensors("home", prefix)
        arguments = Broker(address, **access), "meter", tmp_path / "state", sensors, PayloadFormat(unit=unit)
        with ThreadPoolExecutor() as pool:
            running = pool.submit(serve, model, *arguments, stop, unavailable_after_s)
            try:
                yield running
            finally:
                stop.set()
                running.result()

    return serving
