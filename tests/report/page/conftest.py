"""Pages for the tests in real browsers, whose own time zone is not the home's."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from wattsieve.core.recording import Recording
from wattsieve.insights.tariffs.example_tariffs import example_tariff
from wattsieve.report.build import make_report


@pytest.fixture(scope="session")
def hostile():
    return '</script><img src="x" onerror="window.ran = 1">{{ 7 * 7 }}'


@pytest.fixture(scope="session")
def recording(home, hostile):
    """Ten days, whose middle is when British clocks went back."""
    channels = {hostile if name == "microwave" else name: watts for name, watts in home.channels.items()}
    start_s = int(pd.Timestamp("2024-10-22 01:00Z").timestamp())
    return replace(home, start_s=start_s, zone="Europe/London", channels=channels)


@pytest.fixture(scope="session")
def write(tmp_path_factory):
    def write(*source, banner="", **options):
        path = tmp_path_factory.mktemp("page") / "report.html"
        make_report(*source, **options).write_page(path, banner)
        return path

    return write


@pytest.fixture(scope="session")
def night(tmp_path_factory):
    path = tmp_path_factory.mktemp("tariff") / "night.toml"
    path.write_text(example_tariff("night"), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def page(write, recording, night, hostile):
    return write(recording, tariff=night, banner=hostile)


@pytest.fixture(scope="session")
def long_recording():
    """Fourteen months of a large home's hours, in a zone that is half an hour off and changes its clocks."""
    mains = np.random.default_rng(0).uniform(0, 40_000, 24 * 425).astype(np.float32)
    start_s = int(pd.Timestamp("2023-10-17 07:00+10:30").timestamp())
    return Recording(start_s, 3600, {"mains": mains, "dehumidification_plant": mains / 2}, "Australia/Adelaide")


@pytest.fixture(scope="session")
def long_page(write, long_recording, night):
    return write(long_recording, tariff=night)


@pytest.fixture
def opened(browser):
    """Opens a report, and gives the browser once the charts are drawn."""

    def opened(path, *look):
        browser.open(path, *look)
        browser.wait(lambda: browser.all("body[data-ready]"))
        return browser

    return opened
