"""Tests that take `assistant` run against the stand-in, and under `make test-home-assistant` against a real one."""

import os
import time
from dataclasses import replace

import pandas as pd
import pytest
from home_assistants import Real, StandIn

import wattsieve
from wattsieve.appliances.simulator import simulate_home
from wattsieve.services.home_assistant.client import connect
from wattsieve.services.home_assistant.history import pull_history
from wattsieve.services.home_assistant.sensors import Choice, take_inventory

PYTHON = os.environ.get("WATTSIEVE_HOME_ASSISTANT_PYTHON")


def running(assistant):
    assistant.start()
    yield assistant
    assistant.stop()


@pytest.fixture
def assistant(tmp_path_factory):
    yield from running(Real(PYTHON, tmp_path_factory.mktemp("assistant")) if PYTHON else StandIn())


@pytest.fixture
def stand_in():
    yield from running(StandIn())


@pytest.fixture
def supervisor():
    yield from running(StandIn("supervisor-secret", "/core"))


@pytest.fixture(scope="session")
def start_s():
    """A whole hour, four days ago."""
    return int(time.time()) // 3600 * 3600 - 4 * 86_400


@pytest.fixture(scope="session")
def recent(start_s):
    """Three simulated days at 30 s."""
    return replace(simulate_home(3, period_s=30, seed=2), start_s=start_s)


@pytest.fixture
def pull(tmp_path):
    """Pull sensors, given as (entity, role) or (entity, role, name), and return the file."""

    def pull(assistant, *chosen):
        with connect(assistant.server) as client:
            inventory = take_inventory(client)
            choices = [Choice(inventory.sensors[entity], *rest) for entity, *rest in chosen]
            pull_history(client, inventory, choices, tmp_path / "history.parquet")
        return tmp_path / "history.parquet"

    return pull


@pytest.fixture(scope="session")
def assert_equals_disaggregate():
    """Check that each part's statistic is within 0.1%, or 2 mWh, of `disaggregate` in every hour."""

    def check(assistant, source, model=None):
        split = wattsieve.disaggregate(source, model).drop(columns="mains").astype(float)
        expected = split.resample("h").sum() * split.attrs["period_s"] / 3.6e6
        expected.index = expected.index.as_unit("s").astype("int64").rename(None)
        held = assistant.hourly_kwh()
        assert (held.sum() > 0).sum() >= 3
        held, expected = (table.fillna(0) for table in held.align(expected))
        pd.testing.assert_frame_equal(held, expected, rtol=1e-3, atol=2e-6, check_dtype=False)
        return held

    return check
