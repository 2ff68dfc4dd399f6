"""Damaged files give a recording or a message, and never another error. WATTSIEVE_FUZZ sets the number of files."""

import os
import random
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from wattsieve.core.errors import InputError
from wattsieve.readings.containers.small_tables import read_small_table
from wattsieve.workflows.inspection import describe

TIMES = pd.date_range("2024-10-27", periods=14, freq="15min")
WATTS = 100 + 37.5 * (np.arange(14) % 5)
TABLES = [
    pd.DataFrame(columns)
    for columns in (
        {"time": TIMES.tz_localize("UTC"), "mains": WATTS, "solar": 30, "fan": ["on", "off"] * 7},
        {"Date": TIMES.strftime("%d/%m/%Y"), "End time": TIMES.strftime("%I:%M %p"), "Usage": 0.5, "Units": "kWh"},
        {"entity_id": ["sensor.grid_power", "sensor.tv_energy"] * 7, "state": WATTS, "last_changed": TIMES},
        {"time": TIMES, "Import T1 kWh": WATTS.cumsum() / 999, "Export T1 kWh": 7000},
        {"Time Bucket (Europe/Berlin)": TIMES.strftime("%m/%d/%Y %T"), "A-Mains_A (kWhs)": 0.2, "A-Oven (kWhs)": 0.1},
        {"Unix": 1_700_000_000 + np.arange(14) ** 2, "Aggregate": WATTS, "Appliance1": 3},
    )
]
SCRAPS = [
    *'\n\r\t",;:.-/ 09eZT\0', "", "nan", "inf", "1e308", "-1e30", "1,234", "9" * 25, "on", "5 kWh", "٣", "²", "24:00",
    "9999-12-31", "0001-01-01 00:00", "1970-01-01T00:00:00+14:00", "2024-02-30", "mains", "time", "(", "unavailable",
]  # fmt: skip
OPTIONS = [
    {}, {}, {}, {"zone": "Europe/London"}, {"period": "1h"}, {"unit": "kWh"}, {"unit": "kW"}, {"date_order": "ymd"},
    {"start": "2024-10-27 01:30"}, {"appliances": "tv,fan"},
]  # fmt: skip
ONCE_FAILED = (464, 1158, 2437, 3361)


def damaged(seed):
    chance = random.Random(seed)
    table = chance.choice(TABLES).astype(str)
    table = table.sample(chance.choice([1, 2, 5, 14]), replace=True, random_state=seed) if seed % 3 == 0 else table
    for _ in range(chance.randrange(4)):
        rows = chance.choice([chance.randrange(len(table))] * 3 + [slice(None), slice(1, None)])
        table.iloc[rows, chance.randrange(table.shape[1])] = chance.choice(SCRAPS)
    text = table.to_csv(index=False, sep=chance.choice(",,;\t"))
    for _ in range(chance.randrange(4)):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice(SCRAPS) + text[at + chance.choice([0, 1, 1, 3, 40, 999]) :]
    return text, chance.choice(OPTIONS)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", [*range(int(os.environ.get("WATTSIEVE_FUZZ", 150))), *ONCE_FAILED])
def test_a_damaged_file_is_read_or_refused(read, tmp_path, seed):
    text, options = damaged(seed)
    with suppress(InputError):
        recording = read(text, *([damaged(seed + 1)[0]] if seed % 7 == 0 else []), **options)
        assert {(len(watts), watts.dtype) for watts in recording.channels.values()} == {
            (len(recording), np.dtype("f4"))
        }
        assert not any(np.isinf(watts).any() for watts in recording.channels.values())
        assert 0 <= describe(recording)["coverage"] <= 1
    with suppress(InputError):
        table = read_small_table(tmp_path / "file0.csv")
        for name in table.names:
            with suppress(InputError):
                assert len(table.numbers(name)) == len(table)
            with suppress(InputError):
                assert len(table.seconds(name, zone="Europe/London")[0]) == len(table)
