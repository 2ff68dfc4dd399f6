"""Each vendor's form, written here with known energy."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from wattsieve.core.errors import InputError

START = pd.Timestamp("2024-06-13", tz="UTC")


def times(count, step, start=START):
    return pd.date_range(start, periods=count, freq=step)


def history(**entities):
    """Home Assistant's long form, from (seconds, state) pairs. A double underscore stands for the dot."""
    rows = [
        (name.replace("__", "."), state, (START + pd.Timedelta(seconds=second)).strftime("%FT%T.%f")[:-3] + "Z")
        for name, changes in entities.items()
        for second, state in changes
    ]
    return pd.DataFrame(rows, columns=["entity_id", "state", "last_changed"])


def flicker(watts, first=0, end=3600):
    """A change every 10 s, about a mean."""
    return [(second, watts + (1 if second % 20 else -1)) for second in range(first, end, 10)]


def totals(recording):
    return pytest.approx((recording.kwh(recording.imported), recording.kwh(recording.exported)), rel=1e-3, abs=1e-6)


def test_home_assistant_holds_each_state_until_it_is_unavailable(read):
    recording = read(
        history(
            sensor__house_power=[*flicker(500, 0, 600), (600, 2000), (1800, "unavailable"), *flicker(500, 2400)],
            sensor__kettle_plug_power=[(0, 0), (600, 1500), (900, 0)],
            sensor__kettle_plug_voltage=[(0, 231)],
            sensor__washer_status=[(0, "idle"), (50, "rinse")],
            binary_sensor__dish_washer_running=[(0, "off"), (1800, "on")],
        )
    )
    assert (recording.period_s, recording.appliances, recording.switches) == (
        10,
        ["kettle", "dishwasher"],
        {"dishwasher"},
    )
    assert_array_equal(np.flatnonzero(np.isnan(recording.mains)), range(180, 240))
    assert totals(recording) == (0.25 + 2 / 3, 0)
    assert_array_equal(recording.channels["kettle"], np.repeat([0, 1500, 0], [60, 30, 270]))
    assert_array_equal(recording.channels["dishwasher"], np.repeat([0, 1], 180))


def test_home_assistant_hourly_means_count_in_totals_but_are_not_labels(read):
    old = [(hour * 3600, 400 + hour) for hour in range(-5, 0)]
    recording = read(history(sensor__grid_power=old + flicker(500, 3), sensor__kettle_power=[*old, (3, 0)]))
    assert recording.period_s == 10
    assert totals(recording) == (5 * 0.397 + 0.5, 0)
    assert_array_equal(np.flatnonzero(recording.coarse_rows), range(1800))
    assert_array_equal(np.isnan(recording.channels["kettle"]), recording.coarse_rows)


def test_phases_add_up_and_solar_completes_the_consumption(read):
    phases = {
        f"sensor__shellyem3_c45b_channel_{p}_power": flicker(w) for p, w in zip("abc", (-900, 200, 300), strict=True)
    }
    net = read(history(**phases))
    assert totals(net) == (0, 0.4)
    assert np.isnan(net.consumption).all()
    files = [history(**{name: rows}) for name, rows in phases.items()]
    assert_allclose(read(*files, history(sensor__inverter_power=flicker(1000))).consumption, 600, atol=4)


def test_a_homes_load_beside_solar_is_already_its_consumption(read):
    solar = [(0, 2), (600, "unavailable"), (1200, 3), *flicker(1000, 1800)]
    recording = read(history(sensor__house_load=flicker(300), sensor__pv_power=solar))
    assert_allclose(recording.consumption, 300, atol=1)
    assert recording.kwh(recording.exported) == pytest.approx(0.35, rel=0.01)


def test_nothing_is_held_between_two_exports(read):
    recording = read(history(sensor__power=flicker(500)), history(sensor__power=flicker(500, 36_000, 39_600)))
    assert totals(recording) == (1, 0)


def test_home_assistant_values_that_may_be_kilowatts_need_a_unit(read):
    table = history(sensor__power_consumption=[(s, w / 1000) for s, w in flicker(500)], sensor__tv_power=flicker(120))
    with pytest.raises(InputError, match="--unit"):
        read(table)
    for unit in ("kW", "sensor.power_consumption=kW"):
        recording = read(table, unit=unit)
        assert (recording.mains.mean(), recording.channels["tv"].mean()) == pytest.approx((500, 120))


def test_two_whole_home_meters_are_not_guessed_between(read):
    table = history(sensor__east_grid_power=flicker(500), sensor__west_grid_power=flicker(300))
    with pytest.raises(InputError, match=r"could each be the whole home.*--mains"):
        read(table)
    assert totals(read(table, mains="west_grid_power")) == (0.3, 0)
    assert totals(read(table, mains="sensor.east_grid_power,sensor.west_grid_power")) == (0.8, 0)


@pytest.mark.parametrize(
    ("readings", "kwh"),
    [
        ([5000, 5001, 5002, 0.5, 1.5, 2.5], 4.5),
        ([5000, 5001, 0, 0, 5002, 5003], 3),
        ([5000, 5001, 4900, 5001, 5002, 5003], 3),
        ([5000, 5001, 99999, 5002, "unavailable", 5004], 4),
        ([5000, 5001, 5002, 3000, 3001, 3002], 4),
        ([1, 2, 3, 0, 1, 2, 3, 4, 0, 1], 7),
        ([100_000, 100_500, 101_200], 1.2),
    ],
    ids=["reset", "drop to zero", "dip", "leap", "new meter", "daily counter", "watt-hours"],
)
def test_a_register_counts_energy_once(read, readings, kwh):
    rows = [(3600 * hour, reading) for hour, reading in enumerate(readings)]
    assert totals(read(history(sensor__grid_energy=rows))) == (kwh, 0)


@pytest.mark.parametrize(("unit", "step", "value"), [("kWatts", "s", 0.6), ("kWhs", "min", 0.01), ("kWhs", "h", 0.6)])
def test_emporia(read, unit, step, value):
    names = ["Mains_A", "Mains_B", "Mains_C", "Clothes Washer-Washer", "Heat Pump-Mini-Split", "Solar/Generation-Roof"]
    cells = [value, value, "No CT", value / 2, value / 4, -value]
    table = pd.DataFrame({f"My-Home-{name} ({unit})": [cell] * 5 for name, cell in zip(names, cells, strict=True)})
    table.insert(0, "Time Bucket (America/Chicago)", times(5, step, "2024-03-04").strftime("%m/%d/%Y %T"))
    recording = read(table)
    assert (recording.zone, recording.start_s) == ("America/Chicago", pd.Timestamp("2024-03-04 06:00Z").timestamp())
    means = {name: watts.mean() for name, watts in recording.channels.items()}
    legs = {} if step == "h" else {"mains_l1": 600, "mains_l2": 600}
    assert means == pytest.approx({"mains": 1200, "solar": 600, "washing_machine": 300, "mini_split": 150} | legs)


@pytest.mark.parametrize("cumulative", [False, True])
def test_egauge(read, cumulative):
    kilowatts = {"use [kW]": 2, "gen [kW]": 3, "Grid [kW]": -1, "Solar+ [kW]": 3, "02:Dryer [kW]": -0.6}
    table = pd.DataFrame({"Date & Time": int(START.timestamp()) + 60 * np.arange(60), "02:Dryer* [kVA]": 0.7})
    for name, value in kilowatts.items():
        table[name.replace("kW", "kWh") if cumulative else name] = value * (2 + table.index / 60 if cumulative else 1.0)
    table.iloc[30, 2] = 9000
    recording = read(table[:19:-1].to_csv(index=False) + table[19::-1].to_csv(index=False))
    means = {name: np.nanmean(watts) for name, watts in recording.channels.items()}
    assert means == pytest.approx({"mains": -1000, "solar": 3000, "dryer": 600}, rel=1e-4)


def test_shelly_pro(read):
    fields = {"total_act_energy": 10, "fund_act_energy": 9, "total_act_ret_energy": 1, "max_act_power": 700}
    columns = {f"{phase}_{name}": value for phase in "abc" for name, value in fields.items()}
    assert totals(read(pd.DataFrame({"timestamp": 1718236800 + 60 * np.arange(100)} | columns))) == (3, 0.3)


def shelly(phase, watt_hours):
    moments = times(144, "10min").append(times(60, "min", START + pd.Timedelta(days=1)))
    energy = np.repeat([watt_hours, watt_hours / 10], [144, 60])
    return pd.DataFrame(
        {"Date/time UTC": moments.strftime("%F %H:%M"), f"Active energy Wh{phase}": energy, "Min V": 230}
    )


def test_shelly_phases_with_a_changing_interval(read):
    recording = read(shelly(" (A)", 50), shelly(" (B)", 100), zone="Europe/Berlin")
    assert (recording.start_s, recording.period_s, recording.zone) == (START.timestamp(), 600, "Europe/Berlin")
    assert_allclose(recording.mains, 900)


def test_files_with_equal_headers_and_different_readings_need_their_phases_named(read):
    with pytest.raises(InputError, match="not one meter"):
        read(shelly("", 50), shelly("", 100))
    assert_allclose(read(("em_l1.csv", shelly("", 50)), ("em_l2.csv", shelly("", 100))).mains, 900)


def test_a_files_name_says_which_plug_it_is(read):
    def meter(watts):
        return pd.DataFrame({"time": times(9, "min"), "power": watts})

    recording = read(("house.csv", meter(500)), ("fridge.csv", meter(80)))
    assert (recording.mains[0], recording.channels["fridge"][0]) == (500, 80)


def test_homewizard_months_join_and_a_socket_is_not_the_home(read):
    count = np.arange(40)
    table = pd.DataFrame({"time": times(40, "15min").strftime("%F %H:%M"), "L1 max W": 3000})
    meter = table.assign(**{"Import T1 kWh": 900 + count / 10, "Import T2 kWh": 70, "Export T1 kWh": 5 + count / 100})
    socket = table.assign(**{"Import kWh": 3 + count / 50, "Export kWh": 0})
    assert totals(read(meter[:20], meter[20:], socket)) == (3.9, 0.39)


def test_supplier_half_hours_give_their_zone(read):
    starts = times(200, "30min", pd.Timestamp("2024-10-25", tz="Europe/London"))
    rows = (f"0.25, 6.1, {start.isoformat()}, {(start + pd.Timedelta('30min')).isoformat()}\n" for start in starts)
    recording = read("Consumption (kwh), Estimated Cost Inc. Tax (p), Start, End\n" + "".join(rows))
    assert (recording.zone, recording.start_s) == ("Europe/London", starts[0].timestamp())
    assert_array_equal(recording.mains, [500] * 200)


def test_green_button_leaves_out_gas(read):
    header = 'Name,A Customer\nAddress,"1 High St, Town"\nAccount Number,12345678\n\n'
    header += "TYPE,DATE,START TIME,END TIME,USAGE,UNITS,COST,NOTES\n"
    rows = [f"Electric usage,6/7/2024,{hour}:00,{hour}:59,0.5,kWh,$0.15\n" for hour in range(24)]
    recording = read(header + "".join(rows) + "Natural gas usage,6/7/2024,0:00,23:59,2,therms,$3\n")
    assert (recording.start_s, totals(recording)) == (pd.Timestamp("2024-06-07").timestamp(), (12, 0))


def test_times_that_end_an_interval_move_to_its_start(read):
    table = pd.DataFrame({"Interval end": times(9, "30min"), "Import kWh": 0.5, "Export kWh": 0.1})
    recording = read(table)
    assert (recording.start_s, totals(recording)) == (START.timestamp() - 1800, (4.5, 0.9))


def test_daily_energy_follows_local_midnight(read):
    table = pd.DataFrame({"Date": times(30, "D", "2024-03-20"), "Usage (kWh)": 8.0 + np.arange(30) % 3})
    recording = read(table, zone="Europe/Berlin")
    assert (recording.period_s, totals(recording)) == (86_400, (270, 0))


def test_the_shorter_period_is_used_where_exports_overlap(read):
    fine = pd.DataFrame({"time": times(240, "min"), "Usage (kWh)": np.tile([0.01, 0.03], 120)})
    coarse = pd.DataFrame({"time": times(8, "h"), "Usage (kWh)": 1.2})
    recording = read(coarse, fine)
    assert_allclose(recording.mains, np.r_[np.tile([600, 1800], 120), [1200] * 240])
    assert_array_equal(np.flatnonzero(recording.coarse_rows), range(240, 480))


def test_a_hand_made_log_of_changes_is_held(read):
    recording = read(
        "when,watts\n2024-01-01 10:00,100\n2024-01-01 10:07,2100\n2024-01-01 10:10,150\n2024-01-01 11:00,0"
    )
    assert recording.kwh(recording.mains) == pytest.approx((700 + 6300 + 7500) / 60_000, rel=1e-3)


def test_loose_rows_get_a_round_period_and_keep_their_gap(read):
    spacings = np.random.default_rng(0).uniform(9, 11.5, 500)
    spacings[250] = 1800
    recording = read(pd.DataFrame({"timestamp": 1.7e9 + spacings.cumsum(), "Power (W)": 300}))
    assert recording.period_s == 10
    assert np.isnan(recording.mains).sum() == pytest.approx(179, abs=1)
    assert_allclose(recording.mains[~np.isnan(recording.mains)], 300)


def test_rows_lost_from_a_noisy_log_are_gaps_but_unchanged_rows_are_held(read):
    random = np.random.default_rng(0)
    noisy = pd.DataFrame({"time": times(2000, "min"), "mains": random.gamma(2, 200, 2000)})
    assert np.count_nonzero(~np.isnan(read(noisy.sample(1600, random_state=0)).mains)) == 1600
    stepped = noisy.assign(mains=300 + random.choice([-1, 0, 0, 1, 1, -1], 2000).cumsum())
    changes = stepped[stepped.mains.diff() != 0]
    assert_array_equal(read(changes).mains, stepped.mains[: changes.index[-1] + 1])


def test_a_slowly_polled_entity_is_coarse(read):
    recording = read(history(sensor__power=[(191 + 900.1 * poll, 300 + poll % 4) for poll in range(50)]))
    assert recording.period_s == 900


def test_dsmr_days_leave_out_costs(read):
    table = pd.DataFrame({"Date": times(5, "D").date, "Electricity 1 (Dutch Users: Low Tariff)": 4, "Gas": 2})
    assert totals(read(table.assign(**{"Electricity 2 Returned": 1, "Electricity 1 Cost": 0.9}))) == (20, 5)


@pytest.mark.parametrize("consumption", [[300, 300], [300, 0]])
def test_consumption_beside_export_may_be_use_or_import(read, consumption):
    columns = {"Consumption (W)": consumption, "Production (W)": [0, 500], "Export (W)": [0, 200]}
    assert_array_equal(read(pd.DataFrame({"time": times(2, "min")} | columns)).consumption, [300, 300])


def test_unitless_appliances_follow_a_mains_in_kilowatts(read):
    recording = read(pd.DataFrame({"Time": times(9, "min"), "Total (k W)": 0.5, "Fridge": 0.08, "TV": 90, "Rain": 2}))
    assert recording.to_frame().iloc[0].to_dict() == pytest.approx({"mains": 500, "fridge": 80, "tv": 90})


def means(recording):
    return {name: float(np.nanmean(watts)) for name, watts in recording.channels.items()}


@pytest.mark.parametrize("device", ["power_l{}", "tibber_pulse_power_l{}", "vue_phase_{}_power"])
def test_a_devices_phases_are_summed_and_kept(read, device):
    recording = read(history(**{f"sensor__{device.format(n)}": flicker(100 * n) for n in (3, 1, 2)}))
    assert means(recording) == pytest.approx({"mains": 600, "mains_l1": 100, "mains_l2": 200, "mains_l3": 300})


def test_shelly_pro_keeps_each_phases_net_power_and_the_reactive_total(read):
    table = pd.DataFrame({"timestamp": int(START.timestamp()) + 60 * np.arange(30)})
    for phase, drawn, returned in (("a", 0, 4), ("b", 5, 0), ("c", 10, 0)):
        energies = {"total_act": drawn, "total_act_ret": returned, "lag_react": 3, "lead_react": 1}
        table = table.assign(**{f"{phase}_{name}_energy": wh for name, wh in energies.items()})
    recording = read(table)
    assert totals(recording) == (0.45, 0.12)
    phases = {"mains_l1": -240, "mains_l2": 300, "mains_l3": 600}
    assert means(recording) == pytest.approx({"mains": 660, "mains_export": 240, "mains_reactive": 360} | phases)
    assert list(read(table, period="15min").channels) == ["mains", "mains_export"]


def test_tariffs_that_are_added_by_hand_are_not_phases(read):
    table = pd.DataFrame({"time": times(9, "min"), "Power T1 W": 100, "Power T2 W": 50})
    assert means(read(table, mains="Power T1 W,Power T2 W")) == {"mains": 150}


def test_an_appliances_total_and_its_phases_count_once(read):
    phases = {f"sensor__heat_pump_power_l{n}": flicker(100) for n in (1, 2, 3)}
    recording = read(history(sensor__grid_power=flicker(900), sensor__heat_pump_power=flicker(300), **phases))
    assert means(recording) == pytest.approx({"mains": 900, "heat_pump": 300})


def test_an_idle_entity_holds_to_the_end_of_the_export(read):
    busy = [(second + 1, 500 + second % 180) for second in range(0, 4 * 86_400, 60)]
    idle = {"sensor__power_l2": [(1, 4), (200_001, 5)], "sensor__kettle_power": [(1, 0)]}
    recording = read(history(sensor__power_l1=busy, **idle))
    assert not recording.to_frame().isna().any().any()
    assert means(recording)["mains"] == pytest.approx(564.4, abs=0.1)


def test_two_fine_days_after_weeks_of_hourly_means_can_be_split(read):
    old = [(hour * 3600, 1000 + hour % 2) for hour in range(-600, 0) if not -300 < hour < -289]
    recording = read(history(sensor__grid_power=old + flicker(500, 3, 2 * 86_400)))
    assert recording.period_s == 10
    assert totals(recording) == (590 * 1.0005 + 24, 0)


def test_a_long_silence_of_the_mains_is_reported(read):
    recording = read(history(sensor__grid_power=flicker(500, 3) + flicker(500, 36_003, 39_600)))
    assert any("does not change for up to 9.0 hours" in note for note in recording.notes)


@pytest.mark.parametrize(("scale", "options"), [(1, {}), (1000, {"unit": "kW"})])
def test_the_mains_shows_which_submeters_are_in_kilowatts(read, scale, options):
    mains = [*flicker(400, 0, 1800), *flicker(7600, 1800)]
    recording = read(
        history(
            sensor__grid_power=[(second, watts / scale) for second, watts in mains],
            sensor__car_charger_power=[(0, 0), (1800, 7.2)],
            sensor__router_power=[(0, 0), (600, 6), (1200, 0)],
        ),
        **options,
    )
    assert means(recording) == pytest.approx({"mains": 4000, "car_charger": 3600, "router": 1})


@pytest.mark.parametrize(
    ("watts", "solar"),
    [({"pv": 900, "pv1": 500, "pv2": 400}, 900), ({"pv1": 500, "pv2": 400}, 900), ({"inverter": 870, "pv": 900}, 870)],
)
def test_generation_is_counted_once(read, watts, solar):
    entities = {f"sensor__{name}_power": flicker(each) for name, each in watts.items()}
    assert means(read(history(sensor__grid_power=flicker(-300), **entities)))["solar"] == pytest.approx(solar)


def test_a_gateways_consumption_and_production(read):
    use, made = (f"sensor__envoy_1220123_current_power_{flow}" for flow in ("consumption", "production"))
    assert means(read(history(**{use: flicker(300), made: flicker(1000)}))) == {"mains": -700, "solar": 1000}


def test_production_that_replaces_consumption_is_export(read):
    drawn, sent = [*flicker(400, 0, 1800), (1800, 0), (3590, 1)], [(0, 0), *flicker(1000, 1800)]
    recording = read(history(sensor__power_consumption=drawn, sensor__power_production=sent))
    assert totals(recording) == (0.2, 0.5)
    assert np.isnan(recording.consumption[180:]).all()


def test_what_flows_both_ways_is_neither_an_appliance_nor_generation(read):
    both_ways = flicker(800, 0, 1800) + flicker(-600, 1800)
    recording = read(history(sensor__grid_power=flicker(900), sensor__garage_power=both_ways))
    assert list(recording.channels) == ["mains"]
    with pytest.raises(InputError, match=r"flows both ways.*--mains"):
        read(history(sensor__solaredge_ac_power=flicker(900), sensor__solaredge_m1_ac_power=both_ways))


@pytest.mark.parametrize(
    ("kilowatts", "expected"),
    [
        ({"use [kW]": 0.3, "gen [kW]": np.repeat([-0.012, 1], 30)}, {"mains": -194, "solar": 494}),
        ({"use [kW]": 0, "gen [kW]": 0, "Grid [kW]": -1, "Solar [kW]": 3}, {"mains": -1000, "solar": 3000}),
        (
            {"use [kW]": 2, "Grid* [kVA]": 2.2, "05:Panel B [kW]": -0.5, "07:Solar Water [kW]": -0.1},
            {"mains": 2000, "mains_apparent": 2200, "panel_b": 500, "solar_water": 100},
        ),
    ],
    ids=["inverter at night", "totals not set up", "circuits named like the home"],
)
def test_egauge_registers(read, kilowatts, expected):
    table = pd.DataFrame({"Date & Time": int(START.timestamp()) - 60 * np.arange(60)} | kilowatts)
    assert means(read(table)) == pytest.approx(expected)


def test_gas_in_kilowatt_hours_is_not_electricity(read):
    table = pd.DataFrame({"time": times(9, "h"), "Electricity (kWh)": 0.5, "Gas (kWh)": 2, "Gas boiler (kWh)": 0.1})
    assert means(read(table)) == pytest.approx({"mains": 500, "gas_boiler": 100})


def test_a_few_readings_copied_from_the_meter(read):
    text = "Date,Meter reading (kWh)\n01/01/2024,1200\n09/01/2024,1280\n20/01/2024,1400\n14/02/2024,1650\n"
    assert totals(read(text)) == (450, 0)


def test_a_date_given_once_a_day(read):
    recording = read("Date,Time,kWh\n30/01/2024,22:00,3\n,23:00,1\n31/01/2024,00:00,2\n,01:00,1\n")
    assert_array_equal(recording.mains, [3000, 1000, 2000, 1000])


def test_a_repeated_hour_is_found_in_sorted_rows(read):
    local = times(240, "min", pd.Timestamp("2024-10-27 00:00", tz="Europe/London")).tz_localize(None)
    watts = np.random.default_rng(0).permutation(240) + 100
    recording = read(pd.DataFrame({"time": local, "mains": watts}).sort_values("time", kind="stable"))
    assert recording.zone == "Europe/London"
    assert_array_equal(recording.mains, watts)


def test_a_charger_that_runs_on_unrecorded_solar_stays_in_kilowatts(read):
    net = [(second, watts / 1000) for second, watts in flicker(-3000, 0, 1800) + flicker(100, 1800)]
    recording = read(history(sensor__grid_power=net, sensor__car_charger_power=[(0, 0), (1800, 3.1)]), unit="kW")
    assert means(recording)["car_charger"] == pytest.approx(1550)


def test_liander_has_registers_and_a_gas_meter(read):
    lines = ["eancodeasn,meternummer,meterreadingdate," + ",".join(f"reading{n},usage{n}" for n in range(1, 5))]
    for day in range(5):
        totals = f"{900 + 2 * day},2,{700.5 + 9 * day},9,{50 + day},1,{80 + 3 * day},3"
        lines.append(f"871000000000000001,E001,0{day + 1}-06-2023,{totals}   ")
    lines += [f"871000000000000002,G001,0{day + 1}-06-2023,{60.5 + day},1,,,,,,   " for day in range(5)]
    found = read("\n".join(lines))
    assert (found.start_s, found.appliances) == (pd.Timestamp("2023-06-01", tz="UTC").timestamp(), [])
    assert_allclose([found.kwh(found.imported), found.kwh(found.exported)], [44, 16], rtol=1e-5)


def test_enea_writes_times_as_formulas_between_zero_bytes(read):
    ways = ("pobranej z sieci", "oddanej do sieci")
    names = [
        f"Wolumen energii elektrycznej {way} {at} godzinowym"
        for at in ("przed bilansowaniem", "po bilansowaniu")
        for way in ways
    ]
    lines = [f'\0"=""{hour:%F %H}:59"""\0;"0,5";"0,125";"0,375";"0"' for hour in times(48, "h")]
    found = read("\n".join([";".join(["Data", *names]), *lines]))
    assert found.start_s == START.timestamp()
    assert_allclose([found.kwh(found.imported), found.kwh(found.exported)], [24, 6], rtol=1e-5)


def test_whatwatt_is_read_from_its_registers(read):
    rows = np.arange(97)
    table = pd.DataFrame({"RID": 130 * rows, "TIME": times(97, "15min"), "EAP_T": 1800 + rows / 8, "EAP_T1": None})
    assert totals(read(table.assign(EAN_T=900 + rows / 32, ERP_T=80 + rows / 99, IPAP_T=0.3, V_L1=231))) == (12, 3)
