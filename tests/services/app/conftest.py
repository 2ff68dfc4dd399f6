"""The app, called inside the test's process, and a real `wattsieve serve` on loopback."""

import html
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient

from wattsieve.services.app.guards import Access
from wattsieve.services.app.server import create_app


class Visitor:
    """One home's pages, as a browser with no scripts would use them."""

    def __init__(self, client, response):
        assert response.status_code == 200, response.text
        self.client, self.url = client, str(response.url).rpartition("/")[0]

    @property
    def home(self):
        return self.client.app.state.service.store.find(self.url.rpartition("/")[2])

    def wait(self):
        deadline = time.monotonic() + 280
        while (status := self.client.get(f"{self.url}/status").json())["working"]:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert not status["failure"]

    def get(self, page):
        """A page's HTML, once the work is done."""
        self.wait()
        response = self.client.get(f"{self.url}/{page}")
        assert response.status_code == 200
        return response.text

    def text(self, page):
        markup = re.sub(r"<(style|script)\b.*?</\1>|<[^>]+>", " ", self.get(page), flags=re.DOTALL)
        return " ".join(html.unescape(markup).split())

    def post(self, page, status=200, files=None, **data):
        given = [("files", (name, content)) for name, content in (files or {}).items()]
        response = self.client.post(f"{self.url}/{page}", data=data, files=given or None)
        assert response.status_code == status, response.text[-3000:]
        return html.unescape(response.text)

    def undo(self):
        self.post("history", to=re.search(r'id="undo" name="to" value="(\d+)"', self.get("readings"))[1])


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    with TestClient(create_app(tmp_path_factory.mktemp("store"), Access()), base_url="http://localhost") as client:
        yield client


@pytest.fixture(scope="session")
def upload(client):
    """Makes a home from files, given as {name: content}."""

    def upload(files, client=client):
        return Visitor(client, client.post("/homes", files=[("files", one) for one in files.items()]))

    return upload


@pytest.fixture(scope="session")
def pumped(home):
    """The simulated home's mains by the minute, with a pump of 450 W from 09:00 to 15:00 each day."""
    mains = home.coarsened(2).to_frame()[["mains"]]
    minutes = mains.index.hour * 60 + mains.index.minute
    return mains.assign(mains=mains["mains"] + 450 * ((minutes >= 540) & (minutes < 900)))


@pytest.fixture(scope="session")
def serving():
    """Runs the real command on a free port of loopback. Gives its process and its address."""

    @contextmanager
    def serving(folder, *options):
        command = [sys.executable, "-m", "wattsieve", "serve", "--port", "0", "--data", str(folder), *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield process, re.search(r"http://\S+", process.stdout.readline())[0]
            finally:
                process.terminate()

    return serving
