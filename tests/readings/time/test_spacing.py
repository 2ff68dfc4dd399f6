import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from wattsieve.readings.sources import read_recording
from wattsieve.readings.time.spacing import logs_changes, usual_spacing

START_MS = 1_709_553_600_000


def bursts(count, every_s, copies, apart_ms):
    return START_MS + (1000 * every_s * np.arange(count)[:, None] + apart_ms * np.arange(copies)).ravel()


def read_watts(ms, watts):
    return read_recording(pd.Series(watts, pd.to_datetime(ms, unit="ms", utc=True)))


@given(st.sampled_from([1, 2, 5, 10, 30, 60, 300, 900]), st.integers(2, 12), st.integers(1, 80))
@example(10, 6, 150)
@example(60, 2, 1000)
def test_copies_of_each_reading_change_no_energy(every_s, copies, apart_ms):
    watts = np.random.default_rng(0).uniform(100, 4000, 500)
    recording = read_watts(bursts(500, every_s, copies, apart_ms), watts.repeat(copies))
    assert recording.kwh(recording.mains) == pytest.approx(watts.sum() * every_s / 3.6e6, rel=0.005)


def test_a_file_of_bursts_keeps_its_period_and_its_real_gap(read):
    ms = np.delete(bursts(10_360, 10, 6, 150), np.s_[6000 : 6000 + 6 * 360])
    ms += np.random.default_rng(0).integers(0, 100, len(ms))
    recording = read(pd.DataFrame({"time": pd.to_datetime(ms, unit="ms", utc=True), "power (W)": 3600}))
    assert recording.period_s == 10
    assert recording.kwh(recording.mains) == pytest.approx(100, abs=0.02)


@pytest.mark.parametrize("rows", [3, 600])
def test_an_outage_among_quick_rows_makes_no_bursts(rows):
    assert usual_spacing(bursts(2, 18_000, rows, 1000)) == 1000


@pytest.mark.parametrize("stale", [0, 1, 3])
@pytest.mark.parametrize("apart_ms", [0, 100])
@pytest.mark.parametrize(("header", "scale"), [("power (W)", 1), ("energy (Wh)", 1 / 360)])
def test_a_burst_may_start_by_repeating_the_previous_reading(read, header, scale, apart_ms, stale):
    watts = np.random.default_rng(0).uniform(100, 4000, 500)
    values = np.append(np.full(stale, watts[0]), watts.repeat(6))[:3000] * scale
    times = pd.to_datetime(bursts(500, 10, 6, apart_ms), unit="ms", utc=True)
    recording = read(pd.DataFrame({"time": times, header: values}))
    assert recording.kwh(recording.mains) == pytest.approx(watts.sum() / 360_000, rel=0.005)


def test_a_lossy_log_with_an_outage_is_not_taken_as_logged_on_change():
    random = np.random.default_rng(0)
    ms = START_MS + 10_000 * np.flatnonzero(random.random(5000) > 0.2)
    ms[2000:] += 30 * 86_400_000
    assert not logs_changes(ms, [random.uniform(100, 4000, len(ms))])


def test_pulses_that_come_quickly_are_not_copies(read):
    ms = START_MS + np.tile(np.repeat([1500, 12_000], [45, 55]), 40).cumsum()
    recording = read(pd.DataFrame({"time": pd.to_datetime(ms, unit="ms", utc=True), "energy (Wh)": 1}))
    assert recording.kwh(recording.mains) == pytest.approx(4, rel=0.005)
