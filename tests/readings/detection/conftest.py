import re
import shlex
import tomllib
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from wattsieve.core.errors import InputError


@pytest.fixture
def home():
    """Three simulated days at 5 minutes, with panels and a battery that stores their surplus."""
    times = pd.date_range("2025-06-14", periods=864, freq="5min", tz="UTC")
    random, hours = np.random.default_rng(0), np.arange(864) / 12 % 24
    kettle, fridge = 2000.0 * (random.random(864) < 0.04), 85.5 * (np.arange(864) % 9 < 4)
    use = np.round(120 + 20 * random.random(864) + kettle + fridge, 1)
    solar = np.round(np.maximum(3000 * np.sin((hours - 6) / 12 * np.pi), 0))
    battery, stored = np.zeros(864), 1000.0
    for row, need in enumerate(use - solar):
        battery[row] = np.clip(need, (stored - 3000) * 12, stored * 12)
        stored -= battery[row] / 12

    def table(**columns):
        return pd.DataFrame({"time": times, **columns})

    grid = use - solar - battery
    return SimpleNamespace(
        table=table, hours=hours, use=use, kettle=kettle, fridge=fridge, solar=solar, battery=battery, grid=grid
    )


@pytest.fixture
def answers(read):
    """The recording that each answer to a file's question gives, pasted as it is offered."""

    def answers(content, code, **options):
        with pytest.raises(InputError) as caught:
            read(content, **options)
        message = caught.value.message
        assert message.code == code
        offered = [{"plan": tomllib.loads(line)} for line in re.findall("`(.*?)`", message)]
        flags = re.findall(r'--(unit|mains|rename) ("[^"]*"|[^ ,.]+)', message)
        offered += [{option: shlex.split(value)[0]} for option, value in flags]
        return [read(content, **options, **answer) for answer in offered]

    return answers
