"""A linked home as an earlier version left it. scripts/store_fixtures.py made it."""

import shutil
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from home_assistants import states_of

import wattsieve
from wattsieve.services.app.guards import Access
from wattsieve.services.app.server import create_app
from wattsieve.services.app.store import Store
from wattsieve.services.app.syncing import CHOSEN, SERVER, STATUS

STORED = Path(__file__).parents[2] / "stored" / "home_assistant"
DAY = 1440


def test_a_stored_link_syncs_on_and_keeps_what_home_assistant_has_forgotten(stand_in, tmp_path):
    (home,) = Store(shutil.copytree(STORED, tmp_path / "store")).homes
    mains = pd.read_parquet(STORED / "watts.parquet")["mains"].astype(float)
    seconds, kwh = mains.index.as_unit("s").asi8, (mains.cumsum() - mains).to_numpy() / 60_000
    daily = {"unit_of_measurement": "kWh", "device_class": "energy", "last_reset": mains.index[DAY].isoformat()}
    stand_in.record(states_of("sensor.house", seconds[DAY - 120 :], mains[DAY - 120 :]))
    stand_in.record(states_of("sensor.today", seconds[DAY::15], kwh[DAY::15] - kwh[DAY], daily))
    # The stored address is that of a stand-in that is long gone.
    stand_in.token = home.private.get(SERVER)["token"]
    for name in (SERVER, CHOSEN):
        home.private.set(name, home.private.get(name) | {"address": stand_in.address})

    before, deadline = home.private.get(STATUS), time.monotonic() + 280
    with TestClient(create_app(tmp_path / "store", Access()), base_url="http://localhost") as client:
        while (status := home.private.get(STATUS))["synced_s"] == before["synced_s"]:
            assert status["problem"] is None and time.monotonic() < deadline
            time.sleep(0.2)
        assert "Last synced just now" in client.get(f"/homes/{home.id}/home-assistant").text
    read = wattsieve.read(home.fed_files)["mains"]
    np.testing.assert_allclose(read[mains.index[:-2]], mains[:-2], atol=0.01)
    assert stand_in.hourly_kwh().sum(axis=None) == pytest.approx(kwh[-1], rel=0.002)
