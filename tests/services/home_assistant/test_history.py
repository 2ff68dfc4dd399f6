import zipfile

import numpy as np
import pytest
from home_assistants import POWER, states_of

import wattsieve
from wattsieve.core.clock import iso_time
from wattsieve.core.errors import InputError
from wattsieve.readings.sources import read_recording
from wattsieve.services.home_assistant.client import connect
from wattsieve.services.home_assistant.resets import is_per_reading
from wattsieve.services.home_assistant.sensors import take_inventory

KILOWATTS = POWER | {"unit_of_measurement": "kW"}
ENERGY = {"unit_of_measurement": "Wh", "device_class": "energy", "state_class": "total_increasing"}
HOUSE = ("sensor.house", "grid")


def assert_read_as(path, home, names=("mains",)):
    read = read_recording(path).between(home.start_s, home.end_s - 60)
    assert (read.start_s, read.period_s) == (home.start_s, home.period_s)
    assert len(read) >= len(home) - 2
    for name in names:
        np.testing.assert_allclose(read.channels[name], home.channels[name][: len(read)], atol=0.1)
    return read


def test_states_and_statistics_are_read_with_their_units(assistant, recent, pull):
    home = recent.rows(0, 2 * 2880)
    seconds, mains = home.seconds, home.mains
    assistant.record(
        # Half way through, its owner changes the unit. The words in these ids must not decide their roles.
        states_of("sensor.solar_export_l1", seconds[:2880], mains[:2880] * 0.6)
        + states_of("sensor.solar_export_l1", seconds[2880:], mains[2880:] * 0.6e-3, KILOWATTS)
        + states_of("sensor.clamp_b", seconds, mains * 0.4)
        + states_of("sensor.meter", seconds + 30, mains.cumsum(dtype=float) / 120, ENERGY)
        + states_of("sensor.plug_7", seconds, home.channels["fridge"] / 1000, KILOWATTS)
        + states_of("binary_sensor.k", seconds, np.where(home.channels["kettle"] > 100, "on", "off"), {})
        + states_of("binary_sensor.door", seconds, ["on"], {"device_class": "door"})
        + states_of("sensor.gas", seconds, [3], {"unit_of_measurement": "kWh", "device_class": "gas"})
        + states_of("sensor.wattsieve_home_fridge_power", seconds, [3])
    )
    hours = range(home.start_s - 48 * 3600, home.start_s + 7200, 3600)
    assistant.import_hours("sensor.solar_export_l1", "kW", {at: {"mean": 0.3 + at % 7 / 100} for at in hours})
    assistant.import_hours("sensor.clamp_b", "W", {at: {"mean": 200 + at % 7} for at in hours})
    with connect(assistant.server) as client:
        kinds = {key: one.kind for key, one in take_inventory(client).sensors.items()}
    powers = dict.fromkeys(["sensor.solar_export_l1", "sensor.clamp_b", "sensor.plug_7"], "power")
    assert kinds == powers | {"sensor.meter": "register", "binary_sensor.k": "switch"}

    whole = [("sensor.solar_export_l1", "grid"), ("sensor.clamp_b", "grid"), ("sensor.meter", "grid")]
    path = pull(assistant, *whole, ("sensor.plug_7", "submeter", "Fridge"), ("binary_sensor.k", "submeter", "kettle"))
    read = assert_read_as(path, home, ("mains", "fridge"))
    assert (read.zone, read.switches, set(read.appliances)) == (
        "Europe/London",
        {"kettle"},
        {"fridge", "kettle"},
    )
    np.testing.assert_array_equal(read.channels["kettle"], home.channels["kettle"][: len(read)] > 100)
    assert read_recording(path).coarse_spans == ((hours[0], home.start_s),)
    np.testing.assert_allclose(read_recording(path).mains[: 48 * 120 : 120], [500 + at % 7 * 11 for at in hours[:48]])
    assert read_recording(pull(assistant, *whole)).appliances == []


def test_tariffs_are_added_and_a_plug_is_preferred_to_its_switch(stand_in, recent, pull):
    seconds, mains, kettle = recent.seconds, recent.mains, recent.channels["kettle"]
    is_night = (seconds - recent.start_s) % 86_400 < 7 * 3600
    for entity, rows in (("sensor.a", is_night), ("sensor.b", ~is_night)):
        totals = np.append(0, np.nancumsum(mains * rows, dtype=float)) / 120
        stand_in.record(states_of(entity, [*seconds, recent.end_s], totals, ENERGY))
    stand_in.record(states_of("sensor.k", seconds, kettle))
    stand_in.record(states_of("switch.k", seconds, np.where(kettle > 100, "on", "off"), {}))
    plug = [(entity, "submeter", "kettle") for entity in ("switch.k", "sensor.k")]
    read = read_recording(pull(stand_in, ("sensor.a", "import"), ("sensor.b", "import"), *plug))
    assert read.kwh(read.mains) == pytest.approx(recent.kwh(mains), rel=1e-3)
    assert read.kwh(read.channels["kettle"]) == pytest.approx(recent.kwh(kettle), rel=1e-3)


def test_later_pulls_add_to_what_home_assistant_has_forgotten(stand_in, recent, pull):
    for first in range(0, len(recent), 2160):
        piece = recent.rows(first, first + 2160)
        stand_in.record(states_of("sensor.house", piece.seconds, piece.mains))
        stand_in.purge(piece.end_s - 86_400)
        path = pull(stand_in, HOUSE)
    assert_read_as(path, recent)
    written = path.stat().st_mtime_ns
    stand_in.calls.clear()
    assert pull(stand_in, HOUSE).stat().st_mtime_ns == written
    assert sum("entity_ids" in call for call in stand_in.calls) == 1


def test_an_absence_longer_than_the_states_are_kept_is_filled_by_the_hour(stand_in, recent, pull):
    first, lost, last = (recent.rows(day * 2880, (day + 1) * 2880) for day in range(3))
    plug = ("switch.heater", "submeter")
    stand_in.record(
        states_of("sensor.house", first.seconds, first.mains) + states_of(plug[0], first.seconds, ["on"], {})
    )
    pull(stand_in, HOUSE, plug)
    stand_in.purge(last.start_s)
    stand_in.record(states_of("sensor.house", last.seconds, last.mains) + states_of(plug[0], last.seconds, ["off"], {}))
    hours = lost.coarsened(120)
    stand_in.import_hours(
        HOUSE[0], "W", {at: {"mean": w} for at, w in zip(hours.seconds, hours.mains.tolist(), strict=True)}
    )
    read = read_recording(pull(stand_in, HOUSE, plug))
    assert read.coarse_spans == ((lost.start_s, lost.end_s),)
    assert read.kwh(read.mains) == pytest.approx(recent.kwh(recent.mains), rel=1e-3)
    assert np.isnan(read.between(lost.start_s, lost.end_s).channels[read.appliances[0]]).all()


def test_a_suppliers_statistic_is_read_and_its_late_revisions_too(assistant, start_s, pull):
    def supply(kwh):
        hours = {start_s + 3600 * at: {"sum": total} for at, total in enumerate(np.cumsum(kwh).tolist())}
        assistant.import_hours("supplier:use", "kWh", hours)
        return wattsieve.read(pull(assistant, ("supplier:use", "import"))).mains

    kwh = np.random.default_rng(0).uniform(0.2, 2, 60)
    supply(kwh[:40] * 0.9)
    mains = supply(kwh)
    assert mains.index[0].timestamp() == start_s + 3600
    np.testing.assert_allclose(mains, kwh[1:] * 1000, rtol=1e-5)


def test_the_file_carries_its_plan_into_a_zip_and_beside_other_files(stand_in, recent, pull, tmp_path):
    first, later = recent.rows(0, 2880), recent.rows(2880, len(recent))
    stand_in.record(
        states_of("sensor.garage", later.seconds, later.mains)
        + states_of("sensor.b", later.seconds, later.channels["fridge"])
    )
    path = pull(stand_in, ("sensor.garage", "grid"), ("sensor.b", "submeter", "fridge"))
    with zipfile.ZipFile(tmp_path / "home.zip", "w") as archive:
        archive.write(path, path.name)
    assert_read_as(tmp_path / "home.zip", later, ("mains", "fridge"))
    first.to_frame()[["mains"]].to_csv(tmp_path / "earlier.csv")
    assert_read_as([path, tmp_path / "earlier.csv"], recent)
    own = {"series": [{"column": "sensor.garage", "role": "grid"}, {"column": "sensor.b", "role": "ignored"}]}
    assert list(wattsieve.read(path, plan=own)) == ["mains"]
    # An answer about one column leaves the others' roles, beside another file too.
    answer = {"series": [{"column": "sensor.b", "name": "freezer"}]}
    for files in ([path], [path, tmp_path / "earlier.csv"]):
        assert list(wattsieve.read(files, plan=answer)) == ["mains", "freezer"]


def resetting(home, rows):
    """A sensor's states, of the Wh since it last started from zero. It does so after every so many `rows`."""
    cycles = np.round(np.nan_to_num(home.mains) / 120).reshape(-1, rows).cumsum(axis=1)
    states = []
    for start_s, cycle in zip(home.seconds[::rows].tolist(), cycles.tolist(), strict=True):
        attributes = ENERGY | {"state_class": "total", "last_reset": iso_time(start_s)}
        states += [["sensor.house", str(wh), attributes, start_s + 30 * at] for at, wh in enumerate(cycle, 1)]
    return states


def hourly_wh(home):
    return np.round(np.nan_to_num(home.mains) / 120).reshape(-1, 120).sum(axis=1)


@pytest.mark.parametrize("rows", [1, 30])
def test_energy_that_starts_from_zero_again_is_added_up_across_pulls(assistant, recent, pull, rows):
    home = recent.rows(0, 1440)
    states = resetting(home, rows)
    for first in range(0, len(states), 500):
        assistant.record(states[first : first + 500])
        path = pull(assistant, HOUSE)
    mains = wattsieve.read(path).mains
    np.testing.assert_allclose(mains.resample("h").sum()[1:12] / 120, hourly_wh(home)[1:], rtol=1e-4)


def test_the_hours_of_such_a_sensor_come_from_its_sums(stand_in, recent, pull):
    states, wh = resetting(recent, 1), hourly_wh(recent)
    hours = {
        recent.start_s + 3600 * at: {"sum": 5000 + total, "state": 3} for at, total in enumerate(wh.cumsum().tolist())
    }
    # Each time, Home Assistant has forgotten the states of the day before.
    for first, end in ((2000, 2500), (7000, len(states))):
        stand_in.purge(states[first][3])
        stand_in.record(states[first:end])
        stand_in.import_hours(HOUSE[0], "Wh", {at: row for at, row in hours.items() if at + 3600 < states[end - 1][3]})
        path = pull(stand_in, HOUSE)
    read = wattsieve.read(path).mains.resample("h").mean()
    assert read.index[0].timestamp() == recent.start_s + 3600
    np.testing.assert_allclose(read[:70], wh[1:71], rtol=0.01, atol=20)


def test_a_net_total_and_a_daily_one_are_not_taken_for_amounts(recent):
    net = np.nan_to_num(recent.mains) - 2500 * np.maximum(np.sin(recent.seconds / 86_400 * 2 * np.pi), 0)
    daily = np.nan_to_num(recent.mains).reshape(3, -1).cumsum(axis=1).ravel()
    assert not any(is_per_reading(kwh[::step] / 120_000) for kwh in (net.cumsum(), daily) for step in (1, 10, 120))


def test_amounts_that_state_no_reset_are_refused(stand_in, recent, pull):
    stand_in.record(states_of(HOUSE[0], recent.seconds[::10], recent.coarsened(10).mains / 12, ENERGY))
    with pytest.raises(InputError, match="Utility Meter"):
        pull(stand_in, HOUSE)


@pytest.mark.parametrize(
    ("chosen", "code"),
    [
        ([("sensor.house", "solar")], "no_mains_chosen"),
        ([HOUSE, ("sensor.house", "submeter")], "sensor_chosen_twice"),
        ([("switch.a", "grid")], "sensor_role_wrong"),
        ([HOUSE, ("switch.a", "submeter", "Other")], "sensor_name_reserved"),
    ],
)
def test_choices_that_describe_no_home(stand_in, start_s, pull, chosen, code):
    stand_in.record(states_of("sensor.house", [start_s], [100]) + states_of("switch.a", [start_s], ["on"], {}))
    with pytest.raises(InputError) as caught:
        pull(stand_in, *chosen)
    assert caught.value.message.code == code
