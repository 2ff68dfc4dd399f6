"""A plan is obeyed, may be partial, says what is wrong with it, and carries over to the next download."""

import csv
import re
import shlex
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import wattsieve
from wattsieve.core.errors import InputError
from wattsieve.readings.plans.keys import KEYS

MANUAL = (Path(__file__).parents[3] / "docs" / "plans.md").read_text()
ROWS = 96
WATTS = 300.0 + 50 * (np.arange(ROWS) % 7)
SUN = np.where(np.abs(np.arange(ROWS) - 48) < 20, 2000.0, 0)


def table(start="2025-01-01", **columns):
    return pd.DataFrame({"when": pd.date_range(start, periods=ROWS, freq="15min"), **columns})


def series(**entries):
    return {"series": [{"column": column, **entry} for column, entry in entries.items()]}


@pytest.fixture
def saved(tmp_path):
    """Save the plan of tables that are given by file name."""

    def saved(options=None, **tables):
        for name, frame in tables.items():
            frame.to_csv(tmp_path / f"{name}.csv", index=False)
        files = [tmp_path / f"{name}.csv" for name in tables]
        wattsieve.inspect(files, save_plan=tmp_path / "plan.toml", **(options or {}))
        return tmp_path / "plan.toml"

    return saved


def test_every_readable_sample_is_read_alike_by_its_saved_plan(data, tmp_path):
    formats = data / "formats"
    with (formats / "downloads/answers.csv").open() as file:
        words = {row["file"]: shlex.split(row["options"]) for row in csv.DictReader(file)}
    words["uci_household.txt"] = ["--unit", "kW"]
    samples = [*formats.glob("exports/*"), *formats.glob("downloads/*"), *formats.glob("nilmtk/*")]
    samples += [formats / "refit/House_2.csv", formats / "ukdale/house_1", sorted(formats.glob("exports/shelly*"))]
    compared = 0
    for sample in samples:
        given = words.get(getattr(sample, "name", ""), [])
        options = {flag[2:].replace("-", "_"): value for flag, value in zip(given[::2], given[1::2], strict=True)}
        try:
            detected = wattsieve.read(sample, **options)
        except InputError:
            continue
        wattsieve.inspect(sample, save_plan=tmp_path / "plan.toml", **options)
        planned = wattsieve.read(sample, plan=tmp_path / "plan.toml")
        pd.testing.assert_frame_equal(planned, detected, check_exact=True, obj=str(sample))
        assert planned.attrs["zone"] == detected.attrs["zone"], sample
        compared += 1
    assert compared >= 25


def test_the_manuals_example_is_read_and_every_key_is_in_the_manual(read):
    text, plan = (re.search(rf"```{kind}\n(.*?)```", MANUAL, re.DOTALL)[1] for kind in ("text", "toml"))
    home = read(text, plan=tomllib.loads(plan))
    assert (str(home.index[0]), home.mains.tolist()) == ("2025-02-28 23:00:00+00:00", [500, 800])
    assert all(f"`{key}`" in MANUAL for keys in KEYS.values() for key in keys)


def test_a_plan_describes_what_nothing_would_detect(read):
    text = "made by;a logger\nx~y~z\n" + "".join(f"{n:02}h 05|2025|03~1.{n:03}~7\n" for n in range(24))
    plan = {
        "container": {"separator": "~", "header_row": 2, "decimal": ",", "encoding": "cp437"},
        "time": {"columns": "x", "format": "%Hh %d|%Y|%m", "clock": "UTC", "zone": "Asia/Tokyo"},
        **series(y={"role": "grid", "unit": "W"}, z={"name": "Säge", "unit": "W"}),
    }
    home = read(text.replace("logger", "loggér").encode("cp437"), plan=plan)
    assert (str(home.index[0]), home.zone) == ("2025-03-05 00:00:00+00:00", "Asia/Tokyo")
    assert (home.mains.tolist(), home.appliances) == (list(range(1000, 1024)), ["säge"])


def test_several_label_columns_name_a_series(read):
    parts = {("in", "day"): 0.1, ("in", "night"): 0.2, ("out", "day"): 0.05}
    frame = pd.concat(table(way=way, rate=rate, amount=kwh) for (way, rate), kwh in parts.items())
    entries = [{"match": "in (.*)", "role": "import", "tariff": r"\1"}, {"match": "out .*", "role": "export"}]
    entries = [entry | {"unit": "kWh", "kind": "interval"} for entry in entries]
    home = read(frame, plan={"form": {"labels": ["way", "rate"], "values": "amount"}, "series": entries})
    assert_allclose([home.imported.mean(), home.exported.mean()], [1200, 200], rtol=1e-5)


@pytest.mark.parametrize(
    ("columns", "plan", "channel", "expected"),
    [
        ({"grid W": -WATTS}, {"grid W": {"sign": 1}}, "mains", -WATTS),
        ({"grid W": SUN - WATTS}, {"grid W": {"sign": -1}}, "mains", WATTS - SUN),
        ({"grid Wh": np.arange(ROWS)}, {"grid Wh": {"kind": "interval"}}, "mains", 4 * np.arange(ROWS)),
        ({"grid kW": WATTS}, {"grid kW": {"unit": "W"}}, "mains", WATTS),
        ({"grid W": WATTS + SUN, "oven": SUN / 1000}, {"oven": {"unit": "W"}}, "oven", SUN / 1000),
        ({"grid W": WATTS, "pv W": SUN}, {"pv W": {"role": "submeter", "name": "sauna"}}, "sauna", SUN),
        ({"consumption W": WATTS, "pv W": SUN}, {"consumption W": {"role": "import"}}, "mains", WATTS),
        ({"usage W": WATTS * (SUN == 0), "production W": SUN}, {"production W": {"role": "solar"}}, "solar", SUN),
        ({"a W": WATTS, "b W": WATTS}, {"a W": {"role": "grid"}, "b W": {"role": "grid"}}, "mains", 2 * WATTS),
        ({"x W": WATTS, "y W": WATTS}, {"x W": {"role": "use"}, "y W": {"role": "grid"}}, "mains", WATTS),
    ],
)
def test_what_a_plan_states_is_not_guessed(read, columns, plan, channel, expected):
    assert_allclose(read(table(**columns), plan=series(**plan)).channels[channel], expected, rtol=1e-6)


def test_late_guesses_are_written_into_the_plan():
    columns = {"usage W": (WATTS + SUN[::-1]) * (SUN == 0), "production W": SUN, "pump W": -WATTS / 3, "Volts": 230}
    (plan,) = wattsieve.inspect(table(**columns))["plans"]
    found = [(entry["role"], entry.get("sign"), "reason" in entry) for entry in plan["series"]]
    assert found == [("import", 1, False), ("export", 1, False), ("submeter", -1, False), ("ignored", None, True)]


def test_a_plan_does_not_bind_the_next_month_to_what_this_one_could_not_show(read, saved):
    quiet = {"Import T1 W": WATTS, "Import T2 W": np.nan, "pv W": 0, "heater W": -2}
    busy = {"Import T1 W": WATTS, "Import T2 W": 100, "pv W": SUN, "heater W": -SUN, "kettle W": SUN}
    later = table("2025-06-01", **busy)
    planned, detected = read(later, plan=saved(january=table(**quiet))), read(later)
    pd.testing.assert_frame_equal(planned.to_frame(), detected.to_frame())
    assert_allclose(planned.mains, WATTS + 100)


def test_a_winters_offset_does_not_bind_the_summer(read, saved):
    winter, summer = (table(pd.Timestamp(day, tz="Europe/Berlin"), grid_w=WATTS) for day in ("2025-01", "2025-07"))
    assert read(summer, plan=saved(winter=winter)).zone == read(summer).zone


def test_files_with_the_same_headers_keep_their_own_plans(read, saved):
    plan = saved(grid=table(power_w=WATTS + SUN), kettle=table(power_w=SUN))
    home = read(("kettle_feb.csv", table(power_w=SUN)), ("grid_feb.csv", table(power_w=WATTS + SUN)), plan=plan)
    assert_allclose(home.mains - home.channels["kettle"], WATTS)
    with pytest.raises(InputError, match="no plan is for this file"):
        read(("oven.csv", table(power_w=SUN)), plan=plan)


def test_options_are_saved_and_override_a_plan(read, saved):
    frame = table(first=WATTS / 1000, second=WATTS / 500)
    plan = saved({"mains": "first", "unit": "kW", "zone": "Asia/Tokyo"}, home=frame)
    assert_allclose(read(frame, plan=plan).mains, WATTS, rtol=1e-6)
    home = read(frame, plan=plan, mains="second", unit="kW", zone="UTC")
    assert (home.zone, home.mains[0]) == ("UTC", pytest.approx(600))


def test_a_battery_keeps_its_role_and_is_no_appliance(read):
    home = read(table(grid_w=WATTS, store_w=SUN), plan=series(store_w={"role": "battery"}))
    assert not home.appliances
    assert_allclose(home.consumption, WATTS + SUN)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("[time", "unreadable_file"),
        ("[tiem]", "plan_key_unknown"),
        ('zone = "UTC"', "plan_key_misplaced"),
        ("time = 3", "plan_section_form"),
        ('[series]\ncolumn = "a"', "plan_section_form"),
        ('[time]\nzone = "Mars"', "plan_value_wrong"),
        ('[container]\nencoding = "hex"', "plan_value_wrong"),
        ("[container]\nheader_row = 500", "unreadable_file"),
        ('[time]\ncolumns = "whne"', "plan_column_missing"),
        ('[time]\nformat = "%Q"', "plan_format_wrong"),
        ('[time]\nformat = "%d"', "error_with_note"),
        ('vendor = "acme"', "plan_vendor_unknown"),
        ('[[series]]\nrole = "grid"', "plan_series_unnamed"),
        ('[[series]]\nmatch = "("', "plan_value_wrong"),
        ("[[series]]\nmatch = 'g.*'\nname = '\\3'", "unreadable_file"),
        ('[[series]]\ncolumn = "gird_w"\nrole = "ignored"', "plan_column_missing"),
        ('[[series]]\ncolumn = "grid_w"\nsign = true', "plan_value_wrong"),
        ('[[series]]\ncolumn = "grid_w"\nkind = "register"', "plan_kind_contradicts_unit"),
        ('[[series]]\ncolumn = "grid_w"\nkind = "switch"', "plan_switch_not_on_off"),
        ('[[series]]\ncolumn = "grid_w"\nrole = "flow"', "plan_flow_without_ends"),
        ('[[series]]\ncolumn = "grid_w"\nrole = "input"', "plan_input_unnamed"),
        ('[[series]]\ncolumn = "grid_w"\nrole = "use"', "use_and_export_alone"),
    ],
)
def test_a_mistake_is_named(read, tmp_path, text, code):
    (tmp_path / "plan.toml").write_text(text)
    with pytest.raises(InputError) as caught:
        read(table(grid_w=WATTS, export_w=SUN), plan=tmp_path / "plan.toml")
    assert caught.value.message.code == code


def test_a_question_leaves_a_plan_to_complete_but_replaces_none(read, saved, tmp_path):
    frame, path = table(power=WATTS / 1000), tmp_path / "plan.toml"
    with pytest.raises(InputError, match="known so far"):
        saved(home=frame)
    path.write_text(edited := path.read_text() + 'unit = "kW"\n')
    assert_allclose(read(frame, plan=path).mains, WATTS, rtol=1e-6)
    with pytest.raises(InputError):
        saved(home=frame)
    assert path.read_text() == edited


def test_a_plan_is_never_saved_over_an_input(saved, tmp_path):
    plan, readings = saved(home=table(grid_w=WATTS)), tmp_path / "home.csv"
    (tmp_path / "link.toml").symlink_to(readings)
    before = plan.read_bytes(), readings.read_bytes()
    for target in (plan, readings, tmp_path / "link.toml", tmp_path / "other.csv"):
        with pytest.raises(InputError):
            wattsieve.inspect(readings, plan=plan, save_plan=target)
    assert (plan.read_bytes(), readings.read_bytes()) == before


@pytest.mark.parametrize("write", ["write_page", "write_daily", "write_activations"])
def test_a_report_is_never_written_over_its_plan(saved, tmp_path, write):
    plan = saved(home=table(grid_w=WATTS, kettle_w=WATTS - 300))
    before = plan.read_bytes()
    with pytest.raises(InputError, match="also an input"):
        getattr(wattsieve.make_report(tmp_path / "home.csv", plan=plan), write)(plan)
    assert plan.read_bytes() == before


def test_a_plan_is_saved_only_over_a_saved_plan(tmp_path):
    (readings := tmp_path / "home.csv").write_text("time,mains\n2025-01-01 00:00,300\n2025-01-01 00:01,310\n")
    (tariff := tmp_path / "tariff.toml").write_text("price = 0.3")
    with pytest.raises(InputError, match="not a plan"):
        wattsieve.inspect(readings, save_plan=tariff)
    assert tariff.read_text() == "price = 0.3"
    for zone in ("Europe/Paris", "Europe/Rome"):
        wattsieve.inspect(readings, save_plan=tmp_path / "plan.toml", zone=zone)
        assert zone in (tmp_path / "plan.toml").read_text()


@pytest.mark.parametrize("plan", [{"container": {"separator": ";"}}, {"time": {"format": "%d.%m.%Y %H:%M"}}])
def test_an_error_that_a_plan_may_have_caused_names_it(read, plan):
    with pytest.raises(InputError, match=r"as the plan states: (separator|format) ="):
        read("time,mains\n2025-01-01 00:00,300\n2025-01-01 00:01,310\n", plan=plan)
