import resource
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from wattsieve.core.errors import InputError
from wattsieve.services.live.splitter import Splitter
from wattsieve.services.live.state import FILE_NAME, FORMAT_VERSION, open_state

# From a simulated home, written when this format was current. Never write them again: add a folder for a new format.
STORED = Path(__file__).parent / "states"
SETTLED_KWH = {"fridge": 1.408667, "heat_pump": 1.039083, "other": 7.243083}
TOTAL_KWH = 11.550417


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(STORED / "1", tmp_path / "state")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_opens_with_the_same_totals(version, model, tmp_path):
    with open_state(shutil.copytree(STORED / str(version), tmp_path / "state")) as state:
        assert state.settled_kwh == pytest.approx(SETTLED_KWH, abs=1e-6)
        assert state.counts["readings"] == 576
        kwh = Splitter(model, state).revise()
    # This model is not the one that wrote it. It shares out the unsettled hours its own way, and knows no heat pump.
    assert sum(kwh.values()) == pytest.approx(TOTAL_KWH, abs=1e-4)
    assert kwh["heat_pump"] == pytest.approx(SETTLED_KWH["heat_pump"], abs=1e-6)
    assert all(kwh[name] >= settled - 1e-6 for name, settled in SETTLED_KWH.items())


def test_a_stored_history_opens(tmp_path):
    with open_state(shutil.copytree(STORED / "2", tmp_path / "state")) as state:
        times_s, watts = state.kept_readings()
        assert state.loads == {"load_1": [2000, 600]}
        assert state.withheld_kwh == {"fridge": 0.25, "other": -0.25}
        assert state.open_kwh == state.settled_kwh
    assert len(state.times_s) < len(times_s) == 182
    assert (np.diff(times_s) == 300).all()
    assert watts.sum() == pytest.approx(43_924)


def test_a_new_state_is_private_and_keeps_gaps(tmp_path):
    with open_state(tmp_path) as first:
        first.append([(1.5, 100.0), (2.5, np.nan)])
        assert {path.stat().st_mode & 0o077 for path in tmp_path.iterdir()} == {0}
    with open_state(tmp_path) as second:
        assert second.identity == first.identity
        np.testing.assert_array_equal([second.times_s, second.watts], [[1.5, 2.5], [100, np.nan]])


def test_one_process_at_a_time(folder):
    with open_state(folder), pytest.raises(InputError, match="another `wattsieve live`"), open_state(folder):
        pass


@pytest.mark.parametrize(
    ("statement", "message"),
    [("PRAGMA user_version = 99", "newer wattsieve"), ("UPDATE facts SET json = '['", "damaged")],
)
def test_an_altered_state_is_refused(folder, statement, message):
    with closing(sqlite3.connect(folder / FILE_NAME, isolation_level=None)) as database:
        database.execute(statement)
    with pytest.raises(InputError, match=message), open_state(folder):
        pass


@pytest.mark.parametrize("size", [50, 5000])
def test_a_truncated_state_is_refused_and_left_alone(folder, size):
    content = (folder / FILE_NAME).read_bytes()[:size]
    (folder / FILE_NAME).write_bytes(content)
    with pytest.raises(InputError, match="damaged"), open_state(folder):
        pass
    assert (folder / FILE_NAME).read_bytes() == content


def test_a_failed_write_loses_nothing(folder):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match="Free some space"), open_state(folder) as state:
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
        try:
            state.append([(2e9 + second, 100.0) for second in range(20_000)])
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    with open_state(folder) as state:
        assert state.settled_kwh == pytest.approx(SETTLED_KWH, abs=1e-6)
        assert state.latest_s < 2e9
