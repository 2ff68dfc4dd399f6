import json
import math
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wattsieve.core.errors import InputError
from wattsieve.readings.limits import MOST_WATTS
from wattsieve.services.live.payloads import PayloadFormat, Reading

NOON_S = 1_709_553_600


@pytest.mark.parametrize(
    ("payload", "paths", "expected"),
    [
        ("412.5\n", ["watts"], Reading(412.5)),
        ('"-30"', ["watts"], Reading(-30)),
        ('{"time": "2024-03-04T13:00:00+01:00", "watts": 5}', ["watts"], Reading(5, NOON_S)),
        ('{"time": "2024-03-04 12:00:00", "watts": 5}', ["watts"], Reading(5, NOON_S)),
        ('{"time": 1709553600, "watts": 5}', ["watts"], Reading(5, NOON_S)),
        ('{"id": 0, "a_act_power": 1, "total_act_power": 60.2}', ["total_act_power"], Reading(60.2)),
        ('{"params": {"em1:0": {"act_power": 7}}}', ["params.em1:0.act_power"], Reading(7)),
        ('{"emeters": [{"power": 1}, {"power": 2}]}', ["emeters.0.power", "emeters.1.power"], Reading(3)),
        ('{"Time": "2024-03-04T12:00:00", "ENERGY": {"Power": [10, 20, 5]}}', ["ENERGY.Power"], Reading(35)),
        ('{"linkquality": 90, "power": 48}', ["power"], Reading(48)),
    ],
)
def test_meters_payloads(payload, paths, expected):
    assert PayloadFormat(tuple(paths)).parse(payload.encode()) == expected


def test_options():
    assert PayloadFormat(unit="kW").parse(b"1.5") == Reading(1500)
    assert PayloadFormat(time_path="").parse(b'{"time": "18:17", "watts": 1}') == Reading(1)
    assert PayloadFormat(time_path="p.ts").parse(b'{"p": {"ts": 1709553600.5}, "watts": 1}') == Reading(1, NOON_S + 0.5)


@pytest.mark.parametrize("payload", [b"unavailable", b"unknown", b'{"watts": null}', b'{"watts": NaN}'])
def test_no_value_is_a_gap(payload):
    assert math.isnan(PayloadFormat().parse(payload).watts)


@pytest.mark.parametrize(
    "payload",
    [
        b"", b"on", b"true", b"1e999", b"4294967295", b"{}", b"[1]", b'{"watts": []}', b'{"watts": {}}',
        b'{"watts": 1, "time": "noon"}', b'{"watts": 1, "time": 12}', b'{"watts": 1, "time": 1e300}',
        b'{"watts": 1, "time": null}', pytest.param(b"[" * 60_000, id="deep"), pytest.param(b"9" * 9000, id="long"),
    ],
)  # fmt: skip
def test_garbled(payload):
    with pytest.raises(InputError):
        PayloadFormat().parse(payload)


VALUES = st.recursive(st.none() | st.booleans() | st.floats() | st.integers() | st.text(), st.lists, max_leaves=4)


@given(st.binary() | st.dictionaries(st.sampled_from(["time", "watts"]), VALUES).map(json.dumps).map(str.encode))
def test_any_message_is_a_plausible_reading_or_garbled(payload):
    with suppress(InputError):
        reading = PayloadFormat().parse(payload)
        assert not abs(reading.watts) > MOST_WATTS
        assert reading.time_s is None or math.isfinite(reading.time_s)
