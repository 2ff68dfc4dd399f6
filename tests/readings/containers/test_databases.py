"""Home Assistant's database, InfluxDB's exports and Volkszähler's."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from wattsieve.core.errors import InputError
from wattsieve.readings.sources import read_recording
from wattsieve.workflows.inspection import describe

START = 1_739_491_200
SCHEMA = """
    PRAGMA journal_mode=WAL;
    CREATE TABLE states_meta(metadata_id INTEGER PRIMARY KEY, entity_id);
    CREATE TABLE state_attributes(attributes_id INTEGER PRIMARY KEY, shared_attrs);
    CREATE TABLE states(state TEXT, last_updated_ts, attributes_id, metadata_id, entity_id);
    CREATE TABLE statistics_meta(id INTEGER PRIMARY KEY, statistic_id, unit_of_measurement);
    CREATE TABLE statistics(metadata_id, start_ts, mean, state, sum);
"""


def add_sensor(database, entity, unit, states, device_class=None, statistics=()):
    """States a minute apart from START, after hourly statistics that run on into them."""
    key = database.execute("INSERT INTO states_meta VALUES (NULL, ?)", [entity]).lastrowid
    attributes = json.dumps({"unit_of_measurement": unit, "device_class": device_class})
    database.execute("INSERT INTO state_attributes VALUES (?, ?)", [key, attributes])
    database.execute("INSERT INTO statistics_meta VALUES (?, ?, ?)", [key, entity, unit])
    for at, state in enumerate(states):
        database.execute("INSERT INTO states VALUES (?, ?, ?, ?, NULL)", [state, START + 60 * at, key, key])
    for hour, values in enumerate(statistics, 1 - len(statistics)):
        database.execute("INSERT INTO statistics VALUES (?, ?, ?, ?, ?)", [key, START + 3600 * hour, *values])
    database.commit()


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("is_running", [True, False])
def test_the_database_is_read_whole_and_left_untouched(tmp_path, is_running):
    path = tmp_path / "home #1.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(SCHEMA)
        means = [(mean, None, None) for mean in (1, 3, 2, 9)]
        add_sensor(database, "sensor.house_power", "kW", [0.4, 0.6] * 29 + ["unavailable", 0.5], "power", means)
        add_sensor(database, "sensor.kettle_power", "mW", [0, 100_000] * 30)
        add_sensor(database, "sensor.boiler", "kWh", range(60), "gas")
        add_sensor(database, "sensor.hall", "°C", range(60))
        add_sensor(database, "sensor.wattsieve_home_fridge_power", "W", range(60))
        if not is_running:
            database.close()
        before = contents(tmp_path)
        recording = read_recording(path)
        assert read_recording(sorted(tmp_path.iterdir())).to_frame().equals(recording.to_frame())
        assert contents(tmp_path) == before
    assert set(recording.channels) == {"mains", "kettle"}
    assert describe(recording)["start"] == "2025-02-13T21:00:00+00:00"
    assert recording.channels["mains"][:181:60].tolist() == [1000, 3000, 2000, 400]
    assert np.isnan(recording.channels["mains"][-2])
    assert np.nanmax(recording.channels["kettle"]) == 100


def test_a_registers_statistics_are_those_at_the_end_of_their_hours(tmp_path):
    with closing(sqlite3.connect(tmp_path / "home.db")) as database:
        database.executescript(SCHEMA)
        hours = [(None, 5000 + kwh, kwh) for kwh in (0, 1, 4, 6, 7)]
        add_sensor(database, "sensor.grid_import", "kWh", [5006 + at / 60 for at in range(61)], "energy", hours)
    recording = read_recording(tmp_path / "home.db")
    assert describe(recording)["start"] == "2025-02-13T21:00:00+00:00"
    assert recording.channels["mains"][::60] == pytest.approx([1000, 3000, 2000, 1000])


def test_another_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as database:
        database.execute("CREATE TABLE songs(title)")
    with pytest.raises(InputError, match="not that of Home Assistant"):
        read_recording(tmp_path / "other.db")


def flux(columns, cells, minutes=range(9)):
    span = "2025-02-14T00:00:00Z,2025-02-14T00:09:00Z"
    rows = "".join(f",,0,{span},2025-02-14T00:0{at}:00Z,{cells}\n" for at in minutes)
    return f"#group,false,false\n#datatype,string,long\n,result,table,_start,_stop,_time,{columns}\n{rows}\n"


def means(recording):
    return {name: round(float(np.nanmean(watts))) for name, watts in recording.channels.items()}


def test_each_block_of_annotated_csv_has_its_own_header(read):
    text = (
        flux("_value,_field,_measurement,entity_id", "1.5,value,kW,house_power")
        + flux("_field,_measurement,domain,entity_id,_value", "value,W,sensor,fridge_power,90")
        + flux("_value,_field,_measurement,entity_id", "1013,value,hPa,outside")
        + flux("_value,_field,_measurement,entity_id", "House,friendly_name_str,kW,house_power")
    )
    assert means(read(text)) == {"mains": 1500, "fridge": 90}


def test_windows_that_influx_stamped_with_their_ends(read):
    recording = read(flux("_value,_field,_measurement,host", "300,power,meter,pi", range(1, 10)))
    assert (describe(recording)["start"], means(recording)) == ("2025-02-14T00:00:00+00:00", {"mains": 300})


def test_version_1_with_tags_as_columns(read):
    rows = (
        f"shelly,{START + 60 * at}000000000,{device},{watts},230\n"
        for at in range(9)
        for device, watts in (("grid", 700), ("fridge", 90))
    )
    assert means(read("name,time,device,power,voltage\n" + "".join(rows))) == {"mains": 700, "fridge": 90}


def test_volkszaehler_with_two_channels(read):
    text = "# source:;volkszaehler.org\n"
    for title, watts in (("Grid", 700), ("Fridge", 90)):
        text += f"\n# title:;{title}\n# from:;{START}000\n"
        text += "".join(f"{START + 60 * at}000;{watts};4\n" for at in range(1, 9))
    recording = read(text)
    assert (describe(recording)["start"], means(recording)) == (
        "2025-02-14T00:00:00+00:00",
        {"mains": 700, "fridge": 90},
    )
