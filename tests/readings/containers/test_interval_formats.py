"""NEM12, Green Button, the Energy download, and tables with a column for each interval."""

import re

import numpy as np
import pandas as pd
import pytest

from wattsieve.core.clock import zone_latitude
from wattsieve.core.errors import InputError
from wattsieve.readings.containers.tables import open_table
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.workflows.inspection import describe


def totals(recording):
    found = describe(recording)
    return round(found["import_kwh"], 3), round(found["export_kwh"], 3), found["period_s"], found["start"][:16]


def note_codes(tmp_path):
    return {note.code for note in open_table(tmp_path / "file0.csv").notes}


def channel(suffix, value, unit="KWH", minutes=30, days=(1, 2), quality="A", meter="4000000001"):
    cells = ",".join([str(value)] * (1440 // minutes))
    records = (f"300,202501{day:02},{cells},{quality},,,20250201000000,\n" for day in days)
    return f"200,{meter},E1B1,1,{suffix},,77,{unit},{minutes},\n" + "".join(records)


def nem12(*channels):
    return "100,NEM12,202502010000,FROM,TO\n" + "".join(channels) + "900\n"


def test_nem12_adds_controlled_load_and_sets_reactive_energy_aside(read, tmp_path):
    text = nem12(channel("E1", 0.5), channel("E2", 250, "WH", days=[2]), channel("B1", 0.1), channel("Q1", 9, "KVARH"))
    assert totals(read(text, zone="Australia/Sydney")) == (60, 9.6, 1800, "2024-12-31T14:00")
    assert note_codes(tmp_path) == {"series_not_electricity", "series_added"}


def test_a_nem12_home_is_in_the_south(read):
    assert zone_latitude(read(nem12(channel("E1", 0.5))).zone) < 0


def test_nem12_keeps_its_energy_across_a_change_of_interval(read):
    text = nem12(channel("E1", 0.5), channel("E1", 0.1, minutes=5, days=[3]))
    assert totals(read(text))[:3] == (76.8, 0, 1800)


def test_nem12_null_data_is_a_gap_and_a_revision_replaces_an_estimate(read, tmp_path):
    varied = channel("E1", 0.5, days=[2], quality="V") + "400,1,4,N,,\n400,5,48,A,,\n"
    recording = read(nem12(channel("E1", 0.9, days=[1], quality="E52"), varied, channel("E1", 0.5, days=[1])))
    assert np.flatnonzero(np.isnan(recording.channels["mains"])).tolist() == [48, 49, 50, 51]
    assert totals(recording)[0] == 46
    assert note_codes(tmp_path) == {"intervals_estimated", "intervals_revised"}


def test_nem12_keeps_both_halves_of_the_day_on_which_the_meter_was_replaced(read):
    old = channel("E1", 0.5, days=[1], quality="V") + "400,1,24,A,,\n400,25,48,N,,\n"
    for suffix in ("E1", "E2"):
        new = channel(suffix, 0.25, days=[1], quality="V") + "400,1,24,N,,\n400,25,48,A,,\n"
        assert totals(read(nem12(old, new)))[0] == 18


def test_nem12_with_two_meters_asks_which_is_the_home(read):
    text = nem12(channel("E1", 0.5), channel("E1", 0.2, meter="QB00000002"))
    with pytest.raises(InputError, match="QB00000002"):
        read(text)
    assert totals(read(text, mains="Import QB00000002"))[0] == 19.2


def test_nem12_with_a_day_of_the_wrong_length_is_refused(read):
    with pytest.raises(InputError, match="row 3"):
        read(nem12(channel("E1", 0.5, minutes=15).replace("KWH,15", "KWH,30")))


def entry(name, body, address="", *related):
    links = f'<link rel="self" href="{address}"/>' * bool(address)
    links += "".join(f'<link rel="related" href="{each}"/>' for each in related)
    return f'<entry>{links}<content><e:{name} xmlns:e="http://naesb.org/espi">{body}</e:{name}></content></entry>'


def tags(**values):
    return "".join(f"<e:{name}>{value}</e:{name}>" for name, value in values.items())


def block(address, value, length=3600, count=48):
    periods = (tags(duration=length, start=1735707600 + at * length) for at in range(count))
    readings = "".join(tags(IntervalReading=tags(timePeriod=period, value=value)) for period in periods)
    return entry("IntervalBlock", tags(interval=tags(duration=9, start=9)) + readings, address)


def feed(*entries):
    return '<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom">' + "".join(entries) + "</feed>"


TYPES = [
    entry("ReadingType", tags(flowDirection=1, powerOfTenMultiplier=-3, uom=72), "T/1"),
    entry("ReadingType", tags(flowDirection=19, powerOfTenMultiplier=0, uom=72), "T/2"),
]


def test_green_button_follows_its_links(read, tmp_path):
    text = feed(
        entry("LocalTimeParameters", tags(dstOffset=3600, tzOffset=-18000)),
        entry("UsagePoint", tags(ServiceCategory=tags(kind=0)), "U/1"),
        entry("UsagePoint", tags(ServiceCategory=tags(kind=1)), "U/10"),
        *(entry("MeterReading", "", *links) for links in [("U/1/M/1", "T/1"), ("U/1/M/2", "T/2"), ("U/10/M/1", "T/1")]),
        block("U/1/M/2/B/1", 100),
        block("U/10/M/1/B/1", 7_000_000),
        block("U/1/M/1/B/1", 500_000),
        block("U/1/M/1/B/2", 12_000_000, 86400, 2),
        *TYPES,
    )
    recording = read(text)
    assert (*totals(recording), recording.zone) == (24, 4.8, 3600, "2025-01-01T05:00", "America/New_York")
    assert note_codes(tmp_path) == {"series_not_electricity", "summaries_left_out"}


def test_a_green_button_file_of_gas_counts_for_nothing(read):
    gas = feed(entry("UsagePoint", tags(ServiceCategory=tags(kind=1))), TYPES[0], block("", 9_000_000))
    assert totals(read(gas, feed(TYPES[0], block("", 500_000))))[:2] == (24, 0)
    with pytest.raises(InputError, match="gas"):
        read(gas, unit="kWh")


def test_green_button_without_links_goes_by_order(read):
    assert totals(read(feed(TYPES[0], block("", 500_000), TYPES[1], block("", 100))))[:2] == (24, 4.8)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (feed(*TYPES, block("", 1), block("", 2)), "green_button_unlinked"),
        (feed(entry("ReadingType", tags(commodity=7, uom=72)), block("", 1)), "no_electricity_series"),
        (feed(entry("ReadingType", tags(uom=169)), block("", 1)), "no_electricity_series"),
        (feed(TYPES[0], block("", 1))[:-30], "unreadable_file"),
        ('<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "unreadable_file"),
        ('<?xml version="1.0"?><bill/>', "not_green_button"),
    ],
)
def test_xml_that_does_not_give_electricity_is_refused(read, text, code):
    with pytest.raises(InputError) as caught:
        read(text)
    assert caught.value.message.code == code


def test_the_energy_download_goes_by_each_rows_type(read):
    hours = pd.date_range("2025-02-14", periods=24, freq="h").strftime("%Y-%m-%dT%H:%M:%S.000Z")
    series = {
        "sensor.t1,grid_consumption,kWh": 0.5,
        "sensor.t2,grid_consumption,kWh": 0.25,
        "sensor.production,grid_return,kWh": 0.1,
        "sensor.boiler,gas_consumption,kWh": 3,
        "sensor.house_fridge_energy,device_consumption,kWh": 0.05,
        ",calculated_consumed_grid,kWh": 0.75,
    }
    lines = [
        "sep=,",
        f"entity_id,type,unit,{','.join(hours)}",
        *(name + f",{value}" * 24 for name, value in series.items()),
    ]
    recording = read("\n".join(lines))
    assert totals(recording) == (18, 2.4, 3600, "2025-02-14T00:00")
    assert len(recording.appliances) == 1
    for right, garbled in [("t2,grid_consumption", "t2,grid_consumptio"), ("grid_return,kWh", "grid_return,")]:
        with pytest.raises(InputError) as caught:
            read("\n".join(lines).replace(right, garbled))
        assert caught.value.message.code == "unknown_energy_row"


def clocks(first, last, step=30):
    return [f"{minute // 60:02}:{minute % 60:02}" for minute in range(first, last + 1, step)]


RANGES = [f"{start}-{end}" for start, end in zip(clocks(0, 1410), clocks(30, 1440), strict=True)]
HEADERS = [RANGES, clocks(0, 1410), clocks(30, 1440), [*clocks(30, 1410), "00:00"], [f"HH{n}" for n in range(1, 49)]]


def days(header, rows):
    return "\n".join(";".join(map(str, row)) for row in [["Giorno", *header], *rows])


@pytest.mark.parametrize("header", HEADERS)
@pytest.mark.parametrize(("month", "day", "count"), [(1, 19, 48), (3, 30, 46), (10, 26, 50)])
def test_a_row_for_each_day_across_clock_changes(read, header, month, day, count):
    values = [[round(0.1 + at * 7 % 11 / 100, 2) for at in range(length)] for length in (48, count, 48)]
    rows = [[f"{day + shift}/{month:02}/2025", *cells] for shift, cells in zip((-1, 0, 1), values, strict=True)]
    recording = read(days(header, rows), zone="Europe/Rome", unit="kWh")
    assert recording.channels["mains"] == pytest.approx(2000 * np.concatenate(values))
    assert pd.Timestamp(describe(recording)["start"]) == pd.Timestamp(2025, month, day - 1).tz_localize("Europe/Rome")


def test_enel_pads_its_clock_changes_with_zeros(read):
    spring = [["29/03/2025", *[0.5] * 48], ["30/03/2025", *[0.5] * 4, 0, 0, *[0.5] * 42]]
    assert read(days(RANGES, spring), zone="Europe/Rome", unit="kWh").channels["mains"].tolist() == [1000] * 94
    autumn = [["25/10/2025", *[0.5] * 48], ["26/10/2025", *[0.5] * 6, *[0] * 42], ["26/10/2025", *[0] * 4, *[1] * 44]]
    mains = read(days(RANGES, autumn), zone="Europe/Rome", unit="kWh").channels["mains"]
    assert mains.tolist() == [1000] * 54 + [2000] * 44


def test_a_days_rows_are_told_apart_by_their_labels(read):
    flows = {"Import": 0.5, "Export": 0.25}
    rows = [
        [f"2025-01-{day}", "AE"[day % 2], name, "kWh", *[value] * 48, 48 * value]
        for day in (14, 15)
        for name, value in flows.items()
    ]
    assert totals(read(days(["Quality", "Flow", "Unit", *RANGES, "Total"], rows)))[:3] == (48, 24, 1800)


def test_a_column_for_each_day_or_for_each_time(read):
    dates = [f"2025-01-{day}" for day in range(14, 20)]
    by_day = days(dates, [[clock, *[0.5] * 6] for clock in clocks(0, 1410)])
    assert totals(read(by_day, unit="kWh")) == (144, 0, 1800, "2025-01-14T00:00")
    by_time = days([f"2025-01-14 {clock}" for clock in clocks(0, 150)], [["Grid (W)", *[1000] * 6]])
    assert totals(read(by_time)) == (3, 0, 1800, "2025-01-14T00:00")


@pytest.mark.parametrize(
    "name",
    [
        "volkszaehler_export.csv", "green_button_espi.xml", "supplier_download_one_csv.zip", "home_assistant_v2.db",
        "excel_unicode_text_utf16.txt", "excel_csv_cp1252.csv", "influx2_annotated_one_sensor.csv",
        "influx1_nanoseconds_tags.csv", "ha_energy_dashboard_one_day.csv", "enel_day_per_row.csv",
        "nem12_import_export.csv", "sdge_hourly_signed_consumed.csv",
    ],
)  # fmt: skip
def test_the_sample_downloads(data, name):
    folder = data / "formats" / "downloads"
    answer = pd.read_csv(folder / "answers.csv", index_col="file").fillna({"options": ""}).loc[name]
    options = ReadOptions(**dict(re.findall(r"--(\w+) (\S+)", answer.options)))
    *kwh, period_s, start = totals(read_recording(folder / name, options))
    assert kwh == pytest.approx([answer.import_kwh, answer.export_kwh], abs=0.002)
    assert (period_s, start) == (answer.period_s, answer.start_utc[:16])
