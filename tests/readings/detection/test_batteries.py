import numpy as np
import pytest
from numpy.testing import assert_allclose

import wattsieve
from wattsieve.insights.tariffs.tariff import read_tariff
from wattsieve.insights.usage.ledger import make_ledger
from wattsieve.insights.usage.parts import find_parts
from wattsieve.readings.sources import read_recording
from wattsieve.readings.writing import write_blocks


def roles(**columns):
    return {"series": [{"column": name, "role": role} for name, role in columns.items()]}


def positive(watts):
    return np.maximum(watts, 0)


@pytest.mark.parametrize("grid_sign", [1, -1])
@pytest.mark.parametrize("battery_sign", [1, -1])
def test_a_tidy_table_gives_the_use_whatever_its_signs(read, home, grid_sign, battery_sign):
    found = read(home.table(mains=grid_sign * home.grid, solar=home.solar, battery=battery_sign * home.battery))
    assert_allclose(found.consumption, home.use, atol=0.01)
    assert_allclose(found.mains, home.grid, atol=0.01)
    assert not found.appliances


@pytest.mark.parametrize("grid_sign", [1, -1])
@pytest.mark.parametrize("battery_sign", [1, -1])
def test_a_stated_use_settles_the_signs_within_hours(read, home, grid_sign, battery_sign):
    table = home.table(
        home_w=home.use, grid_w=grid_sign * home.grid, solar_w=home.solar, store_w=battery_sign * home.battery
    )
    found = read(table[:200], plan=roles(store_w="battery"))
    assert_allclose([found.mains, found.channels["battery"]], [home.grid[:200], home.battery[:200]], atol=0.01)
    assert set(found.channels) == {"mains", "solar", "battery"}


@pytest.mark.parametrize("sign", [1, -1])
def test_the_use_and_a_battery_give_the_grid(read, home, sign):
    table = home.table(home_w=home.use, solar_w=home.solar, store_w=sign * home.battery)
    assert_allclose(read(table, plan=roles(store_w="battery")).mains, home.grid, atol=0.01)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_battery_beside_unrecorded_solar_gives_the_use_by_night(read, home, sign):
    found = read(home.table(mains=home.grid, battery=sign * home.battery))
    assert_allclose(found.consumption[home.solar == 0], home.use[home.solar == 0], atol=0.01)
    assert np.isnan(found.consumption[home.solar > home.use + 1]).all()


@pytest.mark.parametrize("columns", [("solar",), ("solar", "battery"), ()])
def test_a_stated_use_is_the_consumption_despite_losses_and_missing_meters(read, home, columns, tmp_path):
    others = {"solar_w": 1.05 * home.solar, "battery_w": home.battery}
    table = home.table(home_w=home.use, grid_w=home.grid, **{f"{name}_w": others[f"{name}_w"] for name in columns})
    found = read(table, plan=roles(battery_w="battery") if "battery" in columns else None)
    write_blocks([found], tmp_path / "again.parquet")
    for each in (found, read_recording(tmp_path / "again.parquet")):
        assert_allclose([each.consumption, each.mains], [home.use, home.grid], atol=0.01)


def test_a_use_that_does_not_add_up_is_a_question(answers, home):
    table = home.table(home_w=5 * home.use, grid_w=home.use - home.solar, solar_w=home.solar)
    as_use, left_out = answers(table, "use_does_not_add_up")
    assert_allclose([as_use.consumption, left_out.consumption], [5 * home.use, home.use], atol=0.01)
    assert_allclose([as_use.mains, left_out.mains], [home.use - home.solar] * 2, atol=0.01)


def test_charge_and_discharge_are_one_battery(read, home):
    table = home.table(grid_w=home.grid, solar_w=home.solar, a_w=positive(-home.battery), b_w=positive(home.battery))
    assert_allclose(read(table, plan=roles(a_w="charge", b_w="discharge")).consumption, home.use, atol=0.01)


@pytest.mark.parametrize("metered", [{}, {"solar_grid_w": "export", "solar_battery_w": "charge"}])
def test_flows_add_up_and_a_blank_one_is_zero(read, home, metered):
    flows = {
        "solar_use_w": np.minimum(home.solar, home.use),
        "solar_battery_w": positive(-home.battery),
        "solar_grid_w": positive(-home.grid),
        "battery_use_w": positive(home.battery),
        "grid_use_w": positive(home.grid),
    }
    ends = {name: dict(zip(("source", "target"), name.split("_"), strict=False)) for name in flows.keys() - metered}
    plan = {"series": roles(**metered)["series"] + [{"column": name, "role": "flow", **ends[name]} for name in ends]}
    found = read(
        home.table(**flows | {name: np.where(flows[name] > 0, flows[name], np.nan) for name in ends}), plan=plan
    )
    assert_allclose([found.consumption, found.mains], [home.use, home.grid], atol=0.01)
    assert_allclose(found.channels["solar"], home.solar, atol=0.01)


def test_a_plug_called_battery_stays_an_appliance(read, home):
    found = read(home.table(mains=home.use, **{"battery (W)": home.kettle}))
    assert found.appliances == ["circuit_battery"]
    assert_allclose(found.consumption, home.use, atol=0.01)


def test_a_battery_that_only_discharges_is_no_plug(read, home):
    found = read(home.table(mains=home.use - home.kettle, battery=home.kettle))
    assert_allclose(found.consumption, home.use, atol=0.01)


@pytest.mark.parametrize("full", [100, 3300])
def test_a_level_of_charge_or_a_voltage_is_no_battery(read, home, full):
    assert list(read(home.table(mains=home.use, battery=full - home.hours)).channels) == ["mains"]


def test_the_split_is_of_the_consumption(home):
    alone = wattsieve.disaggregate(home.table(mains=home.use.round()))
    battery = home.battery.round()
    table = home.table(mains=home.use.round() - home.solar - battery, solar=home.solar, battery=battery)
    assert_allclose(wattsieve.disaggregate(table), alone, atol=0.01)


def test_an_appliance_pays_for_the_charge_that_runs_it(read, home, tmp_path):
    charge = (home.hours < 2) * home.kettle[home.hours >= 2].sum() / (home.hours < 2).sum()
    kettle = home.kettle * (home.hours >= 2)
    found = read(home.table(mains=100 + charge, battery=kettle - charge, kettle=kettle))
    (tmp_path / "flat.toml").write_text("price = 0.5")
    ledger = make_ledger(find_parts(found), read_tariff(tmp_path / "flat.toml"))
    assert ledger.cost["kettle"].sum() == pytest.approx(0.5 * found.kwh(kettle), rel=1e-4)
    assert_allclose(ledger.cost["other"], 0.5 * ledger.kwh["other"], atol=1e-4)
