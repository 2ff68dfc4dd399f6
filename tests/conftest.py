import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from browsers import PROGRAMS, Browser
from hypothesis import settings

from wattsieve.appliances.simulator import simulate_home
from wattsieve.workflows.training import train

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    if not os.environ.get("WATTSIEVE_DATA"):
        pytest.skip("WATTSIEVE_DATA is not set")
    return Path(os.environ["WATTSIEVE_DATA"]).resolve()


@pytest.fixture(scope="session")
def run():
    """Run the real command, and check its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "wattsieve", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def home():
    """Ten simulated days at 30 s. `model` has seen the first seven."""
    return simulate_home(10, period_s=30, seed=1)


@pytest.fixture(scope="session")
def model(home):
    return train(home.rows(0, 7 * 2880), effort=0.15)


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "home.model"
    model.save(path)
    return path


@pytest.fixture(scope="module", params=PROGRAMS)
def _running_browser(request, tmp_path_factory):
    if lacking := [program for program in PROGRAMS[request.param] if not shutil.which(program)]:
        pytest.skip(f"{lacking[0]} is not on PATH")
    browser = Browser(request.param, tmp_path_factory.mktemp("downloads"))
    with browser.driver:
        yield browser


@pytest.fixture
def browser(_running_browser):
    """Chromium, and then Firefox. Afterwards it checks that the page logged no error and asked for nothing."""
    yield _running_browser
    _running_browser.release()
    assert _running_browser.faults() == []
