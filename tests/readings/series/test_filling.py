"""Files and columns that cover different spans all count, and nothing counts twice."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import wattsieve
from wattsieve.core.errors import InputError
from wattsieve.readings.sources import read_recording
from wattsieve.readings.summary import daily_profile

DAY, DAYS = 288, 12
TIMES = pd.date_range("2024-05-01", periods=DAYS * DAY + 1, freq="5min", tz="UTC")
HOURS = np.arange(DAYS * DAY) % DAY / 12
SUN = np.maximum(-2500 * np.cos(HOURS * np.pi / 12) - 500, 0) * np.repeat(np.linspace(0.6, 1, DAYS), DAY)


def simulated_use(seed=0):
    random = np.random.default_rng(seed)
    return random.gamma(2, 100, len(HOURS)) + 1500 * (HOURS > 17) * np.repeat(random.random(DAYS), DAY) + 50


USE = simulated_use()


def power(columns, first=0, end=DAYS * DAY, step=1):
    means = {f"{name} (W)": watts[first:end].reshape(-1, step).mean(axis=1) for name, watts in columns.items()}
    return pd.DataFrame({"time": TIMES[first:end:step]} | means)


def register(columns, first=0, end=DAYS * DAY, step=1):
    rows = slice(first, end + 1, step)
    totals = {f"{name} reading (kWh)": 5000 + np.append(0, w.cumsum())[rows] / 12_000 for name, w in columns.items()}
    return pd.DataFrame({"time": TIMES[rows]} | totals)


def kwh(watts):
    return pytest.approx(watts.sum() / 12_000, rel=0.002)


def apart(net):
    return {"Import": np.maximum(net, 0), "Export": np.maximum(-net, 0)}


def tariffs(net):
    drawn = np.maximum(net, 0)
    return {"Import T1": drawn * (HOURS < 7), "Import T2": drawn * (HOURS >= 7), "Export": drawn - net}


FORMS = [
    (power, 1, lambda net: {"Grid": net}),
    (power, 1, lambda net: {"mains": net}),
    (power, 1, lambda net: {"Power": net}),
    (power, 1, lambda net: {"Grid L1": net / 4, "Grid L2": net / 4, "Grid L3": net / 2}),
    (power, 1, apart),
    (register, 1, apart),
    (register, 12, apart),
    (register, 12, tariffs),
    (register, DAY, apart),
]


@pytest.mark.parametrize("seed", range(60))
def test_a_home_cut_into_spans_and_forms_keeps_its_energy(read, seed):
    random = np.random.default_rng(seed)
    net = simulated_use(seed) - SUN * (seed % 2)
    forms = [FORMS[at] for at in (random.integers(5), *random.choice(range(5, 9), 2, replace=False))]
    forms.append(FORMS[random.integers(5)])
    cuts = [0, *np.sort(random.choice(range(3, DAYS - 2), 3, replace=False)) * DAY, DAYS * DAY]
    tables = []
    for at, (table, step, columns) in zip(random.permutation(4), forms, strict=True):
        first, end = cuts[at] + np.array([-1, 1]) * (random.integers(0, 2 * DAY, 2) // max(step, 12) * max(step, 12))
        end += cuts[at + 1] - cuts[at]
        tables.append(table(columns(net), max(first, 0), min(end, DAYS * DAY), step))
    recording = read(*tables)
    assert recording.period_s == 300
    assert not np.isnan(recording.mains).any()
    assert recording.kwh(recording.imported) == kwh(np.maximum(net, 0))
    assert recording.kwh(recording.exported) == kwh(np.maximum(-net, 0))
    fine = ~recording.coarse_rows
    assert_allclose(recording.mains[fine], net[fine], atol=0.1)


def test_a_register_fills_a_gap_with_the_energy_that_power_readings_missed(read):
    gap = range(5 * DAY + 200, 5 * DAY + 260)
    recording = read(power({"Grid": USE}).drop(gap), register({"Import": USE}, step=DAY))
    assert_array_equal(np.flatnonzero(recording.coarse_rows), gap)
    assert_allclose(recording.mains[gap], USE[gap].mean(), rtol=1e-4)
    assert "Filled 5.0 hours of mains from 'Import reading (kWh)'." in recording.notes


def test_daily_readings_count_in_the_total_but_not_in_the_daily_profile(read):
    fine = power({"Grid": USE}, 10 * DAY)
    recording = read(register({"Import": USE}, end=10 * DAY, step=DAY), fine)
    assert recording.kwh(recording.mains) == kwh(USE)
    assert_allclose(daily_profile(recording), daily_profile(read(fine)))


def test_a_long_register_is_not_spread_over_single_seconds(read):
    fine = pd.DataFrame({"time": pd.date_range(TIMES[0], periods=600, freq="s"), "Grid (W)": 500})
    days = pd.DataFrame({"time": pd.date_range(end=TIMES[0], periods=81), "Import (kWh)": 12.0 * np.arange(81)})
    recording = read(fine, days)
    assert (recording.period_s, recording.kwh(recording.mains)) == (6, pytest.approx(960 + 1 / 12))
    assert read(fine, days, start="2024-05-01").period_s == 1


@pytest.mark.parametrize("mains", [{"Import": np.maximum(USE - SUN, 0)}, {"Grid": USE - SUN}, {"House load": USE}])
def test_columns_that_outlast_the_mains_count_in_the_whole_span(read, tmp_path, mains):
    others = {"Oven": USE / 2, "PV": SUN, "Export": np.maximum(SUN - USE, 0)}
    beside = read(power(mains, 3 * DAY, 5 * DAY), power(others))
    assert len(beside) == 2 * DAY
    assert "`wattsieve inspect` counts" in beside.notes[-1]
    whole = read_recording(tmp_path, whole_span=True)
    assert_allclose(whole.between(beside.start_s, beside.end_s).mains, beside.mains)
    assert whole.kwh(whole.imported) == pytest.approx(beside.kwh(beside.imported))
    for name, watts in zip(("oven", "solar", "mains_export"), others.values(), strict=True):
        assert whole.kwh(whole.channels[name]) == kwh(watts)
    assert not any("left out" in note for note in whole.notes)


def test_years_of_a_daily_register_do_not_stretch_a_fine_mains(read, tmp_path):
    fine = pd.DataFrame({"time": pd.date_range(TIMES[0], periods=600, freq="s"), "Grid (W)": 500})
    read(fine, pd.DataFrame({"time": pd.date_range(end=TIMES[DAY], periods=900), "PV (kWh)": 12.0 * np.arange(900)}))
    whole = read_recording(tmp_path, whole_span=True)
    assert (whole.period_s, len(whole)) == (1, 600)
    assert any("solar" in note and "--period" in note for note in whole.notes)


def test_hourly_rows_that_a_daily_register_fills_are_coarse(read):
    hourly = power({"Grid": USE}, step=12).drop(range(30, 42))
    recording = read(hourly, register({"Import": USE}, step=DAY), power({"Oven": USE / 2}, step=12), zone="UTC")
    assert_array_equal(np.flatnonzero(recording.coarse_rows), range(30, 42))
    assert recording.kwh(recording.mains) == kwh(USE)
    assert recording.kwh(recording.channels["oven"]) == kwh(USE / 2)


def test_meters_that_differ_a_little_put_no_spike_in_a_short_gap(read):
    recording = read(power({"Grid": USE}).drop(400), register({"Import": USE * 1.03}, step=DAY))
    assert recording.mains[400] == pytest.approx(USE[DAY : 2 * DAY].mean() * 1.03)


def test_a_meter_that_is_not_needed_is_not_listed_as_used(read):
    recording = read(power({"Grid": USE}), register({"Import": USE}, step=DAY))
    assert [origin.channel for origin in recording.origins] == ["mains", None]
    assert recording.coarse_spans == ()


@pytest.mark.parametrize("spare", [{"Power": USE / 5}, {"Grid L1": USE / 3}, {"Import": USE * 0}])
def test_a_socket_a_phase_or_a_dead_meter_does_not_stand_in_for_the_home(read, spare):
    assert_allclose(read(power({"Grid": USE}, end=DAY), power(spare)).mains, USE[:DAY], rtol=1e-6)


def test_a_named_mains_is_continued_by_a_meter_from_another_time(read):
    recording = read(power({"Clamp": USE}, end=DAY), register({"Import": USE}, step=12), mains="Clamp")
    assert recording.kwh(recording.mains) == kwh(USE)


def test_a_replaced_meter_goes_on_in_the_next_column(read):
    is_old = np.arange(len(USE)) < 1000
    table = power({"Old grid": np.where(is_old, USE, np.nan), "New grid": np.where(is_old, np.nan, USE)})
    assert_allclose(read(table).mains, USE, rtol=1e-6)


def test_two_spare_meters_are_asked_about_only_if_the_span_depends_on_them(read):
    spares = register({"East grid": USE / 2, "West grid": USE / 2}, step=12)
    assert_allclose(read(power({"Grid": USE}), spares).mains, USE, rtol=1e-6)
    with pytest.raises(InputError, match="could each be the whole home"):
        read(power({"Grid": USE}, end=DAY), spares)


def test_the_homes_use_continues_its_grid_meter(read):
    recording = read(power({"Grid": USE - SUN}, end=900), power({"House load": USE, "PV": SUN}))
    assert_allclose(recording.consumption, USE, atol=0.01)


def test_a_tariff_that_starts_later_adds_to_the_other(read):
    is_second = (HOURS >= 7) & (np.arange(len(USE)) > 6 * DAY)
    first, second = {"Import T1": USE * ~is_second}, {"Import T2": USE * is_second}
    assert_allclose(read(register(first), register(second, 6 * DAY)).mains, USE, atol=0.01)


@pytest.mark.parametrize(
    "tables",
    [
        [power({"PV": SUN}, end=1000), register({"PV": SUN}, step=12)],
        [power({"PV": SUN}, end=1000), power({"PV1": SUN / 2, "PV2": SUN / 2}, 900)],
        [power({"PV1": SUN}, end=1000), power({"PV2": SUN}, 1000)],
        [power({"PV1": SUN / np.repeat([1, 2], 6 * DAY)}), power({"PV2": SUN / 2}, 6 * DAY)],
    ],
    ids=["register", "strings", "new inverter", "second array"],
)
def test_generation_from_several_spans(read, tables):
    recording = read(power({"Grid": USE - SUN}), *tables)
    assert recording.kwh(recording.channels["solar"]) == kwh(SUN)
    assert np.abs(recording.consumption - USE)[~recording.coarse_rows].mean() < 2


OVEN = 2000.0 * ((HOURS >= 18) & (HOURS < 19))


@pytest.mark.parametrize(
    "later",
    [
        register({"Oven": OVEN}, 900),
        power({"Oven L1": OVEN / 2, "Oven L2": OVEN / 2}, 900),
        pd.DataFrame({"time": TIMES[:-1], "Oven running": np.where(OVEN > 0, "on", "off")})[900:],
    ],
    ids=["register", "phases", "switch"],
)
def test_a_submeter_goes_on_in_another_form(read, later):
    recording = read(power({"Grid": USE + OVEN}), power({"Oven": OVEN}, end=1000), later)
    assert recording.switches == set()
    assert_allclose(recording.channels["oven"], OVEN, atol=0.01)


def test_a_plugs_relay_does_not_say_that_its_appliance_ran(read):
    relay = pd.DataFrame({"time": TIMES[:-1], "Oven switch": np.where(HOURS < 2, "off", "on")})
    oven = read(power({"Grid": USE + OVEN}), power({"Oven": OVEN}, end=DAY), relay).channels["oven"]
    assert_array_equal(oven[DAY:], np.where(HOURS < 2, 0, np.nan)[DAY:])


@pytest.mark.parametrize(("header", "channel"), [("Solar", "solar"), ("Export", "mains_export")])
def test_a_few_tens_of_watts_of_sun_need_no_unit(read, header, channel):
    recording = read(power({"Import": USE}).assign(**{header: (SUN / 25).round(2)}))
    assert recording.kwh(recording.channels[channel]) == kwh(SUN / 25)


def test_python_reads_and_inspects_the_whole_span(read, tmp_path):
    read(power({"Grid": USE}, end=DAY), power({"Oven": USE / 2}))
    assert_allclose(wattsieve.read(tmp_path)["oven"], USE / 2, rtol=1e-6)
    assert wattsieve.inspect(tmp_path)["channels"]["oven"]["kwh"] == kwh(USE / 2)
