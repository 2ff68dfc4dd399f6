import tomllib

import numpy as np
import pandas as pd
import pytest

from wattsieve.core.errors import InputError

TIMES = pd.date_range("2025-05-14", periods=192, freq="15min")
IS_DAY = (TIMES.hour >= 7) & (TIMES.hour < 22)
IS_SUNNY = (TIMES.hour >= 10) & (TIMES.hour < 15)
_AMOUNTS = np.random.default_rng(0).uniform(0.05, 0.3, 192).round(3)
IMPORT, EXPORT = _AMOUNTS * ~IS_SUNNY, _AMOUNTS * IS_SUNNY


def wide(columns):
    return pd.DataFrame({"Start": TIMES} | columns)


def long(directions, order="time", value="Volume", **constants):
    parts = [
        wide(constants | {"Register": label, value: kwh})
        for label, kwh in zip(directions, (IMPORT, EXPORT), strict=True)
    ]
    rows = pd.concat(parts)
    return rows.sort_values("Start", kind="stable") if order == "time" else rows


def assert_is_the_home(recording, exports=True):
    frame = recording.to_frame()
    assert set(frame.columns) <= {"mains", "mains_export"}
    np.testing.assert_allclose(frame["mains"], (IMPORT - exports * EXPORT) * 4000, atol=0.1)


def question(read, *files, **options):
    with pytest.raises(InputError) as caught:
        read(*files, **options)
    return caught.value.message


@pytest.mark.parametrize("order", ["time", "blocks"])
@pytest.mark.parametrize(
    "directions",
    [
        ("Consumption", "Surplus Generation"),
        ("Consumption", "Generation"),
        ("Active Import Interval (kWh)", "Active Export Interval (kWh)"),
        ("1-1:1.8.0", "1-1:2.8.0"),
        ("A+", "A-"),
        ("General Usage", "Solar"),
        ("Bezug", "Lieferung"),
        ("Delivered", "Received"),
    ],
)
@pytest.mark.parametrize("value", ["Volume", "Consumption"])
def test_a_direction_in_a_column_makes_two_series(read, directions, order, value):
    assert_is_the_home(read(long(directions, order, value, MPRN=10000000001, Unit="kWh", Status="Read")))


@pytest.mark.parametrize(
    ("words", "tariffs"),
    [(("Afname", "Injectie"), (" Dag", " Nacht")), (("Prélèvement", "Injection"), (" Jour", " Nuit"))],
)
def test_tariffs_that_take_turns_in_rows_leave_no_gaps(read, words, tariffs):
    rows = long([np.char.add(word, np.where(IS_DAY, *tariffs)) for word in words], Meter="1SAG11", Eenheid="kWh")
    assert_is_the_home(read(rows))
    assert_is_the_home(read(rows[:12], rows[12:]))


def test_tariffs_that_take_turns_in_columns_leave_no_gaps(read):
    columns = {
        f"{word}_{tariff} (kWh)": np.where(runs, kwh, np.nan)
        for word, kwh in (("levering", IMPORT), ("teruglevering", EXPORT))
        for tariff, runs in (("normaal", IS_DAY), ("laag", ~IS_DAY))
    }
    assert_is_the_home(read(wide(columns)))


def test_a_second_label_tells_rows_apart(read):
    rows = long(("Import", "Export"), Unit="kWh")
    halves = pd.concat([rows.assign(Phase=phase, Volume=rows.Volume / 2) for phase in ("L1", "L2")])
    assert_is_the_home(read(halves.sort_values("Start", kind="stable")))


def test_an_unknown_direction_is_a_question(read):
    assert question(read, long(("Consumption", "Tootmine"), value="kWh")).code == "unknown_beside_meter"


def test_estimated_rows_are_the_same_series(read):
    rows = wide({"Usage (kWh)": IMPORT, "Type": np.where(IS_DAY, "Estimated", "Actual")})
    assert_is_the_home(read(rows), exports=False)


def test_generation_less_self_consumption_is_export(read):
    frame = read(
        wide({"Bezug (kWh)": IMPORT, "Erzeugung (kWh)": 3 * EXPORT, "Eigenverbrauch (kWh)": EXPORT})
    ).to_frame()
    np.testing.assert_allclose(frame["mains"] + frame["solar"], _AMOUNTS * 4000, atol=0.1)
    np.testing.assert_allclose(frame["mains_export"], EXPORT * 8000, atol=0.1)


def test_in_and_out_are_import_and_export(read):
    assert_is_the_home(read(wide({"Grid in (kWh)": IMPORT, "Grid out (kWh)": EXPORT})))


def test_agl_adds_controlled_load_and_calls_export_solar(read):
    registers = {"7#E1 Generalusage": IMPORT / 2, "7#E2 Controlledload": IMPORT / 2, "7#B1 Solar": EXPORT}
    times = {
        name: (TIMES + pd.Timedelta(seconds=later)).strftime("%d/%m/%Y %I:%M:%S %p")
        for name, later in (("StartDate", 0), ("EndDate", 899))
    }
    rows = pd.concat(
        pd.DataFrame(
            {"NMI": 40000000001, "RegisterCode": label[:4], "RateTypeDescription": label[5:], **times}
            | {"ProfileReadValue": kwh, "RegisterReadValue": 0, "QualityFlag": "A"}
        )
        for label, kwh in registers.items()
    )
    assert_is_the_home(read(rows))


def test_two_meters_in_one_table_are_a_question(read):
    rows = long((1001, 1002), value="kWh").rename(columns={"Register": "Meter Number"})
    assert question(read, rows).code == "ambiguous_mains"


def test_one_interval_with_two_readings_is_a_question(read):
    rows = wide({"Import (kWh)": IMPORT})
    assert (
        question(read, pd.concat([rows, rows[5:6].assign(**{"Import (kWh)": 2})])).code == "repeated_intervals_differ"
    )
    assert_is_the_home(read(pd.concat([rows, rows[5:6]])), exports=False)


@pytest.mark.parametrize("evidence", [{"EAN": 871000000000000001}, {"Costs": IMPORT * 0.3}])
def test_a_suppliers_production_is_export(read, evidence):
    both = {"Consumption (kWh)": IMPORT + 0.02, "Production (kWh)": EXPORT + 0.02}
    assert_is_the_home(read(wide(evidence | both)))


@pytest.mark.parametrize(
    ("columns", "unknown"),
    [
        ({"MPAN": 1200000000001, "Import (kWh)": IMPORT}, "Tootmine (kWh)"),
        ({"Consumption (kWh)": IMPORT}, "Tootmine (kWh)"),
        ({"Import (kWh)": IMPORT}, "Tootmine (kWh)"),
        ({"Verbrauch (kWh)": IMPORT}, "Lieferung (kWh)"),
    ],
)
def test_an_unknown_reading_beside_a_meter_is_a_question_whose_answers_work(read, columns, unknown):
    rows = wide(columns | {unknown: EXPORT})
    assert question(read, rows).code == "unknown_beside_meter"
    assert_is_the_home(read(rows, plan={"series": [{"column": unknown, "role": "export"}]}))
    assert_is_the_home(read(rows, rename=f"{unknown}="), exports=False)
    assert "sauna" in read(rows.assign(**{unknown: IMPORT / 2}), rename=f"{unknown}=sauna").to_frame()
    assert_is_the_home(read(rows.assign(**{unknown: 0})), exports=False)


def test_an_unknown_reading_may_be_more_import(read):
    halves = {"Controlled (kWh)": IMPORT / 2, "Import (kWh)": IMPORT / 2}
    rows = wide({"NMI": 4000000001, "Export (kWh)": EXPORT} | halves)
    assert_is_the_home(read(rows, mains="Import (kWh),Controlled (kWh)"))


@pytest.mark.parametrize(
    "columns",
    [
        {"Usage": IMPORT, "Unit": "m3", "Accesspoint EAN": 871000000000000001},
        {"Gasverbrauch (kWh)": IMPORT},
        {"Commodity": "Gas", "Usage (kWh)": IMPORT},
        {"EAN-code": 541448800000000017, "Register": "Afname", "Volume": IMPORT, "Eenheid": "kWh"},
    ],
)
def test_a_gas_file_is_told_that_it_is_gas(read, columns):
    assert question(read, wide(columns), unit="kWh").code == "only_gas_or_water"


def test_sense_devices_are_known_by_name(read):
    devices = {"a1 Total Usage": _AMOUNTS + 0.1, "b2 Light": _AMOUNTS / 4, "c3 Light": _AMOUNTS / 4, "d4 Other": 0.1}
    rows = pd.concat(
        wide({"Device ID": label[:2], "Name": label[3:], "Avg Wattage": kwh * 4000, "kWh": kwh})
        for label, kwh in devices.items()
    )
    frame = read(rows).to_frame()
    assert list(frame.columns) == ["mains", "light"]
    np.testing.assert_allclose(frame["light"], _AMOUNTS * 2000, atol=0.1)


@pytest.mark.parametrize("mark", "+-|")
def test_an_egauge_register_counts_once(read, mark):
    columns = {"Date & Time": TIMES, "Usage [kW]": _AMOUNTS + 1, "Dryer [kW]": _AMOUNTS, f"Dryer{mark} [kW]": _AMOUNTS}
    np.testing.assert_allclose(read(pd.DataFrame(columns)).to_frame()["dryer"], _AMOUNTS * 1000, atol=0.1)


@pytest.mark.parametrize("form", ["long", "wide"])
def test_e1_is_import_and_b1_is_export(read, form):
    rows = long(("E1", "B1"), value="kWh") if form == "long" else wide({"E1 (kWh)": IMPORT, "B1 (kWh)": EXPORT})
    assert_is_the_home(read(rows))


@pytest.mark.parametrize("words", [("Akkubeladung", "Akkuentnahme"), ("Battery charge", "Battery import")])
def test_what_is_drawn_from_a_battery_is_its_discharge(read, words):
    columns = {"Netzbezug": IMPORT / 2, "Stromerzeugung": 2 * EXPORT, words[0]: EXPORT, words[1]: IMPORT / 2}
    frame = read(wide({f"{name} [kWh]": kwh for name, kwh in columns.items()})).to_frame()
    np.testing.assert_allclose(frame["battery"], (IMPORT / 2 - EXPORT) * 4000, atol=0.1)


def test_a_discharge_with_no_charge_is_a_question_whose_answers_work(read):
    rows = wide({"Import (kWh)": IMPORT / 2, "Solar (kWh)": EXPORT, "Battery discharge (kWh)": IMPORT / 2})
    message = question(read, rows)
    assert message.code == "discharge_without_charge"
    whole, alone = (
        read(rows, plan=tomllib.loads(message.fields[key])).to_frame() for key in ("as_written", "left_out")
    )
    np.testing.assert_allclose(whole[["mains", "solar", "battery"]].sum(axis=1), _AMOUNTS * 4000, atol=0.1)
    np.testing.assert_allclose(alone.sum(axis=1), IMPORT * 2000, atol=0.1)


def test_solaredges_plain_energy_is_solar(read):
    meters = {"ZählerBezugs-Zähler E (kWh)": IMPORT, "ZählerEinspeise-Zähler E (kWh)": EXPORT}
    frame = read(wide({"Energie (kWh)": 2 * EXPORT} | meters)).to_frame()
    np.testing.assert_allclose(frame["mains"] + frame["solar"], _AMOUNTS * 4000, atol=0.1)


def test_elhubs_production_is_export(read):
    rows = long(("KWH 15 Forbruk", "KWH 15 Produksjon"), "blocks", "Volum", Enhet="kWh")
    assert_is_the_home(read(rows.rename(columns={"Register": "Målenavn"})[["Start", "Målenavn", "Volum", "Enhet"]]))


def test_tenths_of_a_volt_are_no_appliance(read):
    assert_is_the_home(read(wide({"Import (kWh)": IMPORT, "Export (kWh)": EXPORT, "Avg Voltage (L1) (dV)": 2300})))


@pytest.mark.parametrize("rows", [[], [7], [7, 8, 9], [3, 90, 91, 150], range(5, 185)])
def test_substitute_values_fill_the_meters_gaps(read, rows):
    is_missing = np.isin(np.arange(len(TIMES)), rows)
    columns = {"Energiemenge in kWh": ~is_missing, "Ersatzwert": is_missing}
    table = wide({name: np.where(has_value, _AMOUNTS, np.nan) for name, has_value in columns.items()})
    np.testing.assert_allclose(read(table).to_frame().sum(axis=1), _AMOUNTS * 4000, atol=0.1)


def test_inflow_and_outflow_are_import_and_export(read):
    flows = {"Inflow (kWh)": IMPORT, "Outflow (kWh)": EXPORT, "Net Consumption (kWh)": IMPORT - EXPORT}
    frame = read(wide({"Meter Number": 5000001} | flows)).to_frame()
    np.testing.assert_allclose(frame[["mains", "mains_export"]].T, [(IMPORT - EXPORT) * 4000, EXPORT * 4000], atol=0.1)


def test_moj_elektro_is_read_by_its_energy_and_stamps_the_end(read):
    columns = {"Leto": 2025, "Energija A+": IMPORT, "Energija A-": EXPORT, "P+ Prejeta delovna moč": 4 * IMPORT}
    recording = read(pd.DataFrame({"Časovna značka": TIMES + TIMES.freq} | columns))
    assert_is_the_home(recording)
    assert recording.to_frame().index[0].tz_localize(None) == TIMES[0]


def test_israels_consumption_meter_has_both_directions(read):
    assert_is_the_home(read(wide({"סוג מונה": "צריכה", 'צריכה/ייצור בקוט"ש': IMPORT, 'הזרמה בקוט"ש': EXPORT})))


def test_net_energy_is_read_where_its_directions_are_blank(read):
    flows = {"Inflow (kWh)": "N/A", "Outflow (kWh)": "N/A", "Net Consumption (kWh)": IMPORT}
    assert_is_the_home(read(wide(flows)), exports=False)


def test_myenergis_unnamed_clamps_are_no_appliances(read):
    columns = {"Net Grid Import": IMPORT, "Net Grid Export": EXPORT, "Diverter Energy (L1)": IMPORT / 2}
    columns |= {"External CT Type 1 Positive": EXPORT}
    frame = read(wide({f"{name} (Wh)": 1000 * kwh for name, kwh in columns.items()})).to_frame()
    assert set(frame.columns) == {"mains", "mains_export", "diverter"}


def test_an_unknown_name_that_fits_in_the_import_is_an_appliance(read):
    frame = read(wide({"Bezug (kWh)": IMPORT, "Werkstatt (kWh)": IMPORT / 2})).to_frame()
    np.testing.assert_allclose(frame["werkstatt"], IMPORT * 2000, atol=0.1)


HOURS = pd.date_range("2025-05-12", periods=240, freq="h", tz="UTC")
DRAWN, SENT = 0.2 + np.arange(240) * 7 % 11 / 10, np.arange(240) % 24 // 12 * 0.3


def test_a_days_total_in_each_row_is_set_aside(read):
    totals = DRAWN.reshape(-1, 24).sum(axis=1).repeat(24)
    found = read(pd.DataFrame({"Start": HOURS, "Hourly Total": DRAWN, "Daily Total": totals, "Unit": "kWh"}))
    assert found.kwh(found.mains) == pytest.approx(DRAWN.sum())


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("Data;Nr platnika;Wartość kWh;Rodzaj", ("10000001;{};energia czynna pobrana", "10000001;{};oddana")),
        ("Start;Register;ReadConsumption;SolarFlag", ("001;{};false", "002;{};true")),
    ],
)
def test_each_direction_may_have_a_block_of_rows(read, header, labels):
    blocks = zip(labels, (DRAWN, SENT), strict=True)
    rows = [f"{time};{row.format(kwh)}" for row, each in blocks for time, kwh in zip(HOURS, each, strict=True)]
    found = read("\n".join([header, *rows]), zone="UTC")
    assert [found.kwh(found.imported), found.kwh(found.exported)] == pytest.approx([DRAWN.sum(), SENT.sum()])


def test_blocks_with_unknown_labels_are_told_apart(read):
    blocks = (pd.DataFrame({"Start": HOURS, "Kind": kind, "kWh": kwh}) for kind, kwh in (("X", DRAWN), ("Y", SENT)))
    roles = [{"column": "X", "role": "import"}, {"column": "Y", "role": "export"}]
    found = read(pd.concat(blocks).assign(**{"Capacity kW": 11}), plan={"series": roles})
    assert found.kwh(found.imported) == pytest.approx(DRAWN.sum())


def test_hours_with_one_digit_of_minutes_in_two_tariffs(read):
    table = pd.DataFrame({"Usage date": HOURS.strftime("%F"), "Interval": HOURS.strftime("%I:0 %p")})
    found = read(table.assign(**{"Off-peak kWh": DRAWN, "On-peak kWh": SENT}))
    assert (found.start_s, found.kwh(found.mains)) == (HOURS[0].timestamp(), pytest.approx((DRAWN + SENT).sum()))


def test_a_no_break_space_makes_no_other_label(read):
    labels = ["Grid\xa0import"] + ["Grid import"] * 239
    found = read(pd.DataFrame({"Start": HOURS, "Direction": labels, "kWh": DRAWN}))
    assert found.kwh(found.mains) == pytest.approx(DRAWN.sum())


@pytest.mark.parametrize(
    ("inward", "outward"),
    [("IMP", "EXP"), ("Forward active energy", "Reverse active energy"), ("Forward energy", "Reverse energy")],
)
def test_a_meters_own_words_for_its_directions(read, inward, outward):
    assert_is_the_home(read(wide({f"{inward} (kWh)": IMPORT, f"{outward} (kWh)": EXPORT})))


@pytest.mark.parametrize("header", ["Meter", "Device", "Channel"])
def test_a_short_meter_number_is_no_reading(read, header):
    assert_is_the_home(read(wide({header: "0234134", "Value": IMPORT, "Unit": "KWH"})), exports=False)


@pytest.mark.parametrize("total", ["Total", "Net"])
def test_consumption_that_nets_with_the_export_is_the_import(read, total):
    bought = IMPORT + 0.1
    table = wide({"Consumption (kWh)": bought, "Export (kWh)": EXPORT, f"{total} (kWh)": bought - EXPORT})
    frame = read(table).to_frame()
    assert set(frame.columns) == {"mains", "mains_export"}
    np.testing.assert_allclose(frame["mains"], (bought - EXPORT) * 4000, atol=0.1)
    np.testing.assert_allclose(frame["mains_export"], EXPORT * 4000, atol=0.1)


def test_hungarian_directions_beside_an_unused_balance(read):
    flows = {"Hálózatból vételezett": IMPORT, "Hálózatba betáplált": EXPORT, "Szaldó": 0}
    assert_is_the_home(read(wide({"Gyáriszám": 1234} | flows | {"Mértékegység": "kWh"})))


def test_letters_for_a_readings_quality_name_no_series(read):
    table = wide({"Read Type": np.where(IS_DAY, "A", "S"), "Value": IMPORT, "Unit": "KWH"})
    assert_is_the_home(read(table), exports=False)


def test_naming_the_mains_does_not_make_its_export_an_appliance(read):
    table = wide({"Alpha (kWh)": IMPORT, "Beta (kWh)": EXPORT})
    asked = question(read, table, mains="Alpha (kWh)")
    assert asked.code == "unknown_beside_meter"


def test_rows_on_one_line_are_refused_as_that(read):
    line = ";".join(f"{time:%Y%m%d,%H:%M},{kwh}" for time, kwh in zip(TIMES, IMPORT, strict=True))
    assert question(read, line).code == "rows_on_one_line"
