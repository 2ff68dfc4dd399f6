import numpy as np
import pandas as pd
import pytest

from wattsieve.core.recording import Recording


@pytest.fixture
def made():
    """A recording from arrays of watts, starting at a local time."""

    def made(start="2024-01-01", period_s=60, zone="UTC", **channels):
        start_s = int(pd.Timestamp(start, tz=zone).timestamp())
        return Recording(start_s, period_s, {name: np.asarray(w, np.float32) for name, w in channels.items()}, zone)

    return made


@pytest.fixture
def written(tmp_path):
    def written(text, name="tariff.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return written


@pytest.fixture
def night(written):
    """0.10 from 00:30 to 07:30, and 0.30 otherwise."""
    return lambda more="", top="": written(f'{top}\nprice = 0.3\n[[bands]]\nprice = 0.1\nhours = "00:30-07:30"\n{more}')
