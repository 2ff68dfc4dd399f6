"""A simulated home to try the app on."""

import io
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from wattsieve.appliances.simulator import simulate_home
from wattsieve.core.recording import DAY_S
from wattsieve.insights.tariffs.example_tariffs import example_tariff
from wattsieve.readings.writing import write_blocks
from wattsieve.services.app.state import State
from wattsieve.services.app.store import Home

_DAYS, _PERIOD_S = 21, 60
_FLAT = 'name = "Example: one price"\ncurrency = "£"\nprice = 0.25\nstanding_charge = 0.55\n'


def as_demo(home: Home, state: State) -> State:
    """The state with three simulated weeks of mains and two made-up tariffs. A pump is there to be found and named."""
    simulated = simulate_home(_DAYS, _PERIOD_S)
    hours = simulated.seconds % DAY_S / 3600
    pump = np.float32(450) * ((hours >= 9) & (hours < 15))
    with tempfile.TemporaryDirectory() as folder:
        write_blocks([simulated.with_channels({"mains": simulated.mains + pump})], path := Path(folder) / "mains.csv")
        readings = home.keep("simulated.csv", io.BytesIO(path.read_bytes()))
    texts = {"night.toml": example_tariff("night"), "flat.toml": _FLAT}
    tariffs = tuple(home.keep(name, io.BytesIO(text.encode())) for name, text in texts.items())
    return replace(state, readings=(readings,), options={"zone": "Europe/London"}, tariffs=tariffs, is_demo=True)
