import tomllib

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import wattsieve
from wattsieve import InputError


def codes(recording):
    return [note.code for note in recording.notes]


def test_a_mains_that_ignores_the_sun_is_the_use(read, home):
    found = read(home.table(mains=home.use, solar=home.solar))
    assert_allclose([found.consumption, found.mains], [home.use, home.use - home.solar], atol=0.01)
    assert "mains_is_use" in codes(found)


@pytest.mark.parametrize(("scale", "floor"), [(1, -np.inf), (1, 0), (1, 30), (0.03, -np.inf)])
def test_a_mains_that_dips_is_the_grid(read, home, scale, floor):
    mains = np.maximum(home.use - scale * home.solar, floor)
    assert_allclose(read(home.table(mains=mains, solar=scale * home.solar)).mains, mains, atol=0.01)


def test_a_mains_that_rises_with_the_sun_is_a_question(answers, home):
    mains = home.use + 900 * (home.solar > 300)
    as_use, as_grid = answers(home.table(mains=mains, solar=home.solar), "mains_never_dips")
    assert_allclose([as_use.consumption, as_grid.mains], [mains, mains], atol=0.01)


@pytest.mark.parametrize("beside", [{}, {"Fridge, old (kW)": 0.01}, {"fridge": 45.0}])
def test_a_home_of_a_watt_is_a_question(answers, home, beside):
    table = home.table(**{"Power, total (W)": home.use / 1000}, **beside)
    found = answers(table, "home_uses_too_little")
    assert_allclose([each.mains for each in found], np.outer([1, 12, 0.001], home.use), rtol=1e-5)


def test_kwh_called_wh_is_a_question(answers, home):
    right, _ = answers(home.table(**{"Energy (Wh)": home.use / 12_000}), "home_uses_too_little")
    assert_allclose(right.mains, home.use, rtol=1e-5)


@pytest.mark.parametrize("names", [("kettle", "fridge"), ("fridge",)])
def test_plugs_in_kilowatts_are_found(read, home, names):
    found = read(home.table(mains=home.use, **{name: getattr(home, name) / 1000 + 0.001 for name in names}))
    for name in names:
        assert_allclose(found.channels[name], getattr(home, name) + 1, rtol=1e-5)


def test_a_plug_of_a_few_watts_stays_so(read, home):
    charger = 0.1 + 1.5 * (home.hours < 3)
    found = read(home.table(mains=home.use, kettle=home.kettle, charger=charger))
    assert_allclose(found.channels["charger"], charger, rtol=1e-5)


def test_a_plug_over_the_mains_is_a_question(answers, home):
    table = home.table(**{"Power (W)": home.fridge + 60, "Villa Rosa (W)": home.use})
    as_mains, left_out, kept = answers(table, "submeter_exceeds_mains")
    assert_allclose([as_mains.mains, left_out.mains], [home.use, home.fridge + 60], atol=0.01)
    assert (left_out.appliances, kept.appliances) == ([], ["villa_rosa"])


@pytest.mark.parametrize("headers", [["mains"], ["Grid (W)"], ["Power L1 (W)", "Power L2 (W)"]])
def test_a_mains_that_is_negative_day_and_night_is_a_question(answers, home, headers):
    table = home.table(**dict.fromkeys(headers, -home.use / len(headers)))
    as_export, as_draw, as_net = answers(table, "mains_never_positive")
    assert_allclose([as_export.exported, as_draw.imported, as_net.exported], [home.use] * 3, atol=0.01)


def test_a_negative_mains_is_reversed_if_its_header_or_a_plug_shows_that(read, home):
    for columns in ({"Consumption (W)": -home.use}, {"mains": -home.use, "kettle": home.kettle}):
        assert_allclose(read(home.table(**columns)).mains, home.use, atol=0.01)


def test_a_plug_does_not_reverse_a_turbines_surplus(answers, home):
    as_net = answers(home.table(mains=home.use - 5000, kettle=home.kettle), "mains_never_positive")[2]
    assert_allclose(as_net.mains, home.use - 5000, atol=0.01)


def test_a_running_total_called_watts_is_a_question(answers, home):
    total = 900 + np.append(0, home.use.cumsum()[:-1]) / 12
    as_energy, as_power = answers(home.table(**{"Import (W)": total}), "watts_only_rise")
    assert_allclose(as_energy.mains, home.use[:-1], atol=0.1)
    assert_allclose(as_power.mains, total, atol=0.1)


@pytest.mark.parametrize("rows", [3, 6])
def test_watt_hours_called_watts_beside_a_register_are_a_question(answers, read, home, rows):
    watts = 3 * home.use.reshape(-1, rows).mean(axis=1)
    energy = watts * rows / 12
    table = home.table()[::rows].assign(**{"Import (kWh)": 7000 + (energy.cumsum() - energy) / 1000})
    as_energy, _ = answers(table.assign(**{"Import (W)": energy}), "watts_are_watt_hours")
    assert_allclose(as_energy.mains, watts, atol=0.1)
    assert_allclose(read(table.assign(**{"Import (W)": watts})).mains, watts, atol=0.1)


@pytest.mark.parametrize("header", ["grid_w", "Usage (W)"])
def test_a_negative_mains_that_rests_daily_is_a_question(answers, home, header):
    as_export, as_draw, as_net = answers(home.table(**{header: -home.solar}), "mains_never_positive")
    assert_allclose([as_export.exported, as_draw.imported, as_net.exported], [home.solar] * 3)
    assert "mains" not in as_export.channels


def test_a_surplus_in_rows_that_show_no_night_is_not_reversed(read, answers, home):
    table = home.table(mains=home.use - 2500 - home.solar)
    by_day = read(table[np.abs(home.hours - 12) < 3])
    assert np.nanmax(by_day.mains) < 0
    use, solar = np.array([9.5, 12.25, 8.0, 11.5, 10.0]), np.array([25.5, 21.0, 28.5, 19.0, 24.5])
    days = pd.DataFrame({"time": pd.date_range("2025-06-14", periods=5)})
    net = (use - solar) * 1000 / 24
    assert_allclose(read(days.assign(mains=net)).mains, net, rtol=1e-5)
    assert_allclose(read(days.assign(grid_kwh=use - solar, solar_kwh=solar)).mains, net, rtol=1e-5)
    assert_allclose(read(days.assign(import_kwh=-use, export_kwh=solar)).mains, net, rtol=1e-5)
    assert_allclose(answers(days.assign(net_kwh=use - solar), "mains_never_positive")[2].mains, net, rtol=1e-5)
    as_use = answers(days.assign(consumption_kwh=-use, solar_kwh=solar), "mains_never_positive")[1]
    assert_allclose(as_use.mains, net, rtol=1e-5)


def test_chance_does_not_turn_a_standby_into_kilowatts(read, home):
    random = np.random.default_rng(0)
    for _ in range(30):
        mains, standby = 2000 + random.gamma(1, 2400, 24), np.round(2 * random.random(24), 3)
        found = read(home.table()[:24].assign(mains=mains, tv=standby))
        assert_allclose(found.channels[found.appliances[0]], standby, atol=1e-4)


def test_a_register_beside_its_own_steps_is_one_meter(read, home):
    steps = np.round(home.use / 12_000, 3)
    found = read(home.table(**{"Import register (kWh)": 7000 + steps.cumsum(), "Import (kWh)": steps}))
    assert found.kwh(found.mains) == pytest.approx(steps.sum())


@pytest.mark.parametrize("cells", [("true", "false"), (1, 0)])
def test_flags_are_no_appliances(read, home, cells):
    flags = dict.fromkeys(["is_peak", "Off peak", "Is Missing", "Valid", "DST"], np.where(home.hours > 7, *cells))
    found = read(home.table(power_w=home.use, heat_pump=np.where(home.hours > 9, "on", "off"), **flags))
    assert found.appliances == ["heat_pump"]
    assert_allclose(found.mains, home.use, atol=0.01)


def test_export_all_night_is_a_question(answers, read, home):
    net = home.use - home.solar
    turned, kept = answers(home.table(grid_w=-net), "mains_exports_at_night", zone="Africa/Abidjan")
    assert_allclose([turned.mains, kept.mains], [net, -net], atol=0.01)
    assert_allclose(read(home.table(mains=net), zone="Africa/Abidjan").mains, net, atol=0.01)


def test_scattered_negative_rows_are_no_export_but_those_at_noon_are(read, home):
    noisy = read(home.table(mains=np.where(np.arange(864) % 67, home.use, -30)))
    assert noisy.kwh(noisy.exported) == 0
    assert "solar_unrecorded" not in codes(noisy)
    balcony = read(home.table(mains=np.where(np.abs(home.hours - 12.25) < 0.5, -30, home.use)))
    assert balcony.kwh(balcony.exported) > 0


def test_a_register_beside_its_counterpart_is_not_summed(read):
    found = read("time,Import kWh,Export kWh\n2025-06-24 20:00,71.5,0.2\n2025-06-24 20:15,71.5,0.25\n")
    assert found.kwh(found.exported) == pytest.approx(0.05)


def monthly(header, values):
    return pd.DataFrame({"time": pd.date_range("2025-01-01", periods=len(values), freq="MS"), header: values})


def test_a_few_rising_months_are_a_question(answers):
    table = monthly("Electricity (kWh)", [5000, 5310, 5590, 5900])
    as_total, as_rows = answers(table, "register_or_interval")
    assert [each.kwh(each.mains) for each in (as_total, as_rows)] == pytest.approx([900, 21_800], rel=1e-4)


def hourly(values):
    return pd.DataFrame({"time": pd.date_range("2025-01-01", periods=len(values), freq="h"), "kWh": values})


def test_ramps_that_never_start_from_zero_are_a_question(answers):
    as_rows = answers(hourly([0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9] * 10), "register_or_interval")[1]
    assert as_rows.kwh(as_rows.mains) == pytest.approx(42, rel=1e-4)


def test_a_counter_that_restarts_each_day_is_no_question(read):
    found = read(hourly([0.1 * hour for hour in range(1, 25)] * 5))
    assert found.kwh(found.mains) == pytest.approx(11.9, rel=1e-4)


def test_use_that_rises_through_autumn_is_no_question(read):
    found = read(monthly("Usage (kWh)", [210, 290, 380, 450]))
    assert found.kwh(found.mains) == pytest.approx(1330, rel=1e-4)


def test_monthly_export_stays_coarse(read):
    found = read(monthly("Export (kWh)", [100, 310, 250, 420, 380]))
    assert found.coarse_rows.all()


def test_a_real_45_kw_load_is_kept(read, home):
    mains = np.where(np.arange(864) % 100 == 50, 45_000, home.use)
    assert_allclose(read(home.table(mains=mains)).mains, mains, atol=0.01)


def test_export_named_with_the_import_is_not_added_to_it(read, home):
    net = home.use - home.solar
    table = home.table(import_w=np.maximum(net, 0), export_w=np.maximum(-net, 0))
    assert_allclose(read(table, mains="import_w,export_w").mains, net, atol=0.01)


@pytest.mark.parametrize("case", ["export at night", "export alone", "holiday", "car", "standby", "from 01:00"])
def test_a_tidy_table_is_read_as_it_is(read, home, case):
    table = {
        "export at night": home.table(mains=home.solar - home.use),
        "export alone": home.table(mains=-home.solar),
        "holiday": home.table(mains=6 + home.fridge / 100),
        "car": home.table(mains=home.use, car=7000.0 * (home.hours < 5)),
        "standby": home.table(mains=home.use, tv=0.1 * (home.fridge > 0), relay=home.kettle / 1000 + 0.1),
        "from 01:00": home.table(mains=home.use)[12:589:12],
    }[case].set_index("time")
    frames = wattsieve.read(table.rename_axis(None)), read(table.reset_index(), zone="Africa/Abidjan").to_frame()
    for frame in frames:
        assert frame.index[0] == table.index[0]
        assert_allclose(frame[table.columns], table, rtol=1e-6)


def test_watt_hours_in_each_row_called_watts_are_a_question(answers, home):
    found = answers(home.table(**{"Power (W)": 2 * home.use / 12}), "home_uses_too_little")
    assert_allclose([each.mains for each in found], np.outer([2, 1 / 6], home.use), rtol=1e-5)


def test_unknown_export_that_fits_within_the_draw_is_a_question(answers, home):
    net = (home.use + 4 * home.kettle - home.solar / 4).reshape(-1, 12)
    drawn, sent = (np.maximum(sign * net, 0).mean(axis=1) / 1000 for sign in (1, -1))
    sent = np.minimum(sent, drawn)
    table = pd.DataFrame({"start": home.table().time[::12], "Import (kWh)": drawn, "Tootmine (kWh)": sent})
    as_export, as_import, as_appliance, left_out = answers(table, "unknown_beside_meter")
    assert_allclose([as_export.exported, as_import.imported], [1000 * sent, 1000 * (drawn + sent)], atol=0.01)
    assert (as_appliance.appliances, left_out.appliances) == (["tootmine"], [])
    assert_allclose([each.imported for each in (as_export, as_appliance, left_out)], [1000 * drawn] * 3, atol=0.01)


def test_no_answer_adds_to_a_net_meter(answers, home):
    net = home.use - home.solar
    table = home.table(MPAN=1234567890123, **{"Net (Wh)": net / 12, "Tarbimine (Wh)": np.maximum(net, 0) / 12})
    assert_allclose([each.mains for each in answers(table, "unknown_beside_net_meter")], [net] * 2, atol=0.01)


@pytest.mark.parametrize("has_use", [False, True])
def test_a_stated_sign_against_the_balance_is_a_question(read, home, has_use):
    if has_use:
        table = home.table(grid_w=home.grid, solar_w=home.solar, battery_w=home.battery, home_use_w=home.use)
    else:
        table = home.table(grid_w=home.use - home.solar / 20, solar_w=home.solar / 20)
    with pytest.raises(InputError, match="other sign") as caught:
        read(table, plan={"series": [{"column": "grid_w", "sign": -1}]})
    found = read(table, plan=tomllib.loads(caught.value.message.fields["turned"]))
    assert_allclose(found.consumption, home.use, atol=0.01)


def test_one_header_twice_is_a_question(answers, home):
    drawn, sent = (np.maximum(sign * (home.use - home.solar), 0) for sign in (1, -1))
    table = home.table(a=drawn, b=70.5, c=sent).set_axis(["time", "Load (W)", "Hind (EUR / MWh)", "Load (W)"], axis=1)
    as_export, summed = answers(table, "same_header_twice")
    assert_allclose([as_export.mains, summed.mains], [drawn - sent, drawn + sent], atol=0.01)


@pytest.mark.parametrize(("stamp", "row"), [("start", 0), ("end", 11)])
def test_the_same_energy_by_the_hour_beside_it_counts_once(read, home, stamp, row):
    hourly = np.full(864, np.nan)
    hourly[row::12] = home.use.reshape(-1, 12).mean(axis=1) / 1000
    table = home.table(a=hourly, b=home.use / 12_000).set_axis([stamp, "Usage (kWh)", "Usage (kWh)"], axis=1)
    assert_allclose(read(table).mains, home.use, atol=0.01)


def test_energy_and_power_of_a_meter_and_of_two_inverters_count_once(read, home):
    columns = {"Consumption Meter E (Wh)": home.use / 12, "Consumption Meter P (W)": home.use * 1.02}
    for name in ("Inv1", "Inv2"):
        columns |= {f"{name} Eac (Wh)": home.solar / 24, f"{name} Pac (W)": home.solar / 2}
    found = read(home.table(**columns))
    assert not found.appliances
    assert_allclose([found.consumption, found.channels["solar"]], [home.use, home.solar], atol=0.01)


def test_slow_samples_of_power_give_way_to_their_register(read, home):
    counted = 7000 + (home.use.cumsum() - home.use) / 12_000
    found = read(home.table(**{"Import (kWh)": counted, "Import (W)": home.use})[::3])
    assert_allclose(found.mains[:287], home.use.reshape(-1, 3).mean(axis=1)[:287], atol=0.1)


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0), (0, 1)])
def test_unlabelled_blocks_of_export_import_and_net_are_a_question(answers, home, order):
    net = home.use - home.solar
    flows = np.minimum(net, 0), np.maximum(net, 0), net
    tables = (home.table(**{"Usage (kWh)": flows[at] / 12_000}).to_csv(index=False) for at in order)
    (found,) = answers("".join(f"====\nDetailed usage\n{table}\n" for table in tables), "same_header_by_sign")
    assert_allclose(found.mains, net, atol=0.01)


def test_an_inverter_that_is_silent_after_an_hour_of_dusk_gives_nothing(read, home):
    use, solar = (watts.reshape(-1, 12).mean(axis=1) for watts in (home.use, home.solar))
    table = home.table()[::12].assign(**{"Consumption (Wh)": use, "Solar (Wh)": np.where(solar > 0, solar, np.nan)})
    assert_allclose(read(table, zone="UTC").consumption, use, atol=0.01)


def test_the_use_beside_mains_and_solar_is_no_appliance(read, home):
    found = read(home.table(mains=home.use - home.solar, solar=home.solar, used=home.use, demand=home.kettle))
    assert found.appliances == ["demand"]


@pytest.mark.parametrize("header", ["Specific Energy (kWh/kWp)", "Irradiance (W/m²)", "Theoretical Yield (kWh)"])
def test_ratios_and_theory_are_no_readings(read, home, header):
    found = read(home.table(**{"Grid (W)": home.use, header: home.solar / 12_000}))
    assert list(found.channels) == ["mains"]
