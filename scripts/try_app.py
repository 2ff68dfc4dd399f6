"""Start an installed app on loopback, and fetch every page of its demo: `python scripts/try_app.py WATTSIEVE`."""

import json
import re
import subprocess
import sys
import tempfile
import time
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

PAGES = ("report", "appliances", "tariffs", "readings", "downloads", "home-assistant")


def visit(address):
    fetch = build_opener(ProxyHandler({})).open
    home, deadline = fetch(urljoin(address, "demo"), b"").url, time.monotonic() + 600
    while (status := json.load(fetch(urljoin(home, "status"))))["working"]:
        assert time.monotonic() < deadline, "The demo's report took too long."
        time.sleep(1)
    assert not status["failure"], status["failure"]
    pages = {page: fetch(urljoin(home, page)).read().decode() for page in PAGES}
    assert "kWh" in pages["report"] and "home.model" in pages["downloads"]
    scripts = set(re.findall(r'<script[^>]* src="([^"]+)"', "".join(pages.values())))
    assert scripts and all(fetch(urljoin(home, script)).read() for script in scripts)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.argv[1], "serve", "--port", "0", "--data", folder, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                visit(re.search(r"http://\S+", process.stdout.readline())[0])
            finally:
                process.terminate()
