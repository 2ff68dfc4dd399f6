"""Each question of the reader, answered as the app offers it, and its messages in the app's words."""

import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wattsieve import readings
from wattsieve.core.errors import InputError
from wattsieve.core.messages import as_flag, catalogue
from wattsieve.readings.plans.draft import Draft
from wattsieve.readings.sources import read_recording
from wattsieve.services.app.questions import QUESTIONS, question
from wattsieve.services.app.results import Inputs
from wattsieve.services.app.settings import answered, worded
from wattsieve.services.app.store import Store

RANDOM, HOURS = np.random.default_rng(0), np.arange(864) / 12 % 24
FRIDGE = 85.5 * (np.arange(864) % 9 < 4)
USE = np.round(120 + 20 * RANDOM.random(864) + 2000 * (RANDOM.random(864) < 0.04) + FRIDGE, 1)
SOLAR = np.round(np.maximum(3000 * np.sin((HOURS - 6) / 12 * np.pi), 0))
NET = USE - SOLAR
DRAWN, SENT = np.maximum(NET, 0), np.maximum(-NET, 0)
TIMES = pd.date_range("2025-06-14", periods=864, freq="5min", tz="UTC")
AUTUMN = pd.date_range("2025-11-01", periods=864, freq="5min", tz="America/New_York").tz_localize(None)
QUARTERS = 3 * USE.reshape(-1, 3).mean(axis=1)


def table(*columns, times=TIMES):
    """CSV of headers and values in turn. A header may repeat."""
    frame = pd.DataFrame({at: np.asarray(values)[: len(times)] for at, values in enumerate(columns[1::2])})
    return frame.set_axis(columns[::2], axis=1).set_index(pd.Index(times, name="time")).to_csv()


def case(*files, **options):
    return files, options


HISTORY = "entity_id,state,last_changed\n" + "".join(
    f"sensor.house_power,{watts},{time:%Y-%m-%dT%H:%M:%S}.000Z\n" for time, watts in zip(TIMES[::12], USE, strict=False)
)
OFFSETS = [
    f"{time:%Y-%m-%d %H:%M}+0{at // 200 * 2}:00"
    for at, time in enumerate(TIMES + pd.to_timedelta(np.arange(864) // 200 * 2, "h"))
]
CASES = {
    "ambiguous_date_order": case("time,mains\n01/02/2024 00:00,300\n01/02/2024 00:01,310"),
    "ambiguous_stamp": case(table("Usage (kWh)", USE / 1000, times=TIMES[12::12].tz_localize(None)[:48])),
    "undated_hourly_means": case(HISTORY),
    "ambiguous_unit": case(table("power", USE / 1000)),
    "home_uses_too_little": case(table("Power, total (W)", USE / 1000, "fridge", FRIDGE / 2)),
    "power_too_high": case(table("Power (kW)", 5 * USE)),
    "plan_contradicts_balance": case(
        table("grid_w", USE - SOLAR / 20, "solar_w", SOLAR / 20), plan='series = [{column = "grid_w", sign = -1}]'
    ),
    "watts_are_watt_hours": case(
        table(
            "Import (kWh)", 7000 + (QUARTERS.cumsum() - QUARTERS) / 4000, "Import (W)", QUARTERS / 4, times=TIMES[::3]
        )
    ),
    "watts_only_rise": case(table("Import (W)", 900 + USE.cumsum() / 12)),
    "register_or_interval": case(
        table("Electricity (kWh)", [5000, 5310, 5590, 5900], times=pd.date_range("2025-01-01", periods=4, freq="MS"))
    ),
    "unknown_beside_meter": case(table("Import (kWh)", DRAWN / 12_000, "Tootmine (kWh)", SENT / 12_000)),
    "unknown_beside_net_meter": case(table("Net (Wh)", NET / 12, "Tarbimine (Wh)", DRAWN / 12)),
    "same_header_twice": case(table("Load (W)", DRAWN, "Load (W)", SENT)),
    "same_header_by_sign": case(
        "".join(f"====\nDetailed usage\n{table('Usage (kWh)', flow / 12_000)}\n" for flow in (DRAWN, -SENT))
    ),
    "discharge_without_charge": case(
        table("Import (W)", DRAWN / 2, "Solar (W)", SOLAR, "Battery discharge (W)", DRAWN / 2)
    ),
    "use_does_not_add_up": case(table("home_w", 5 * USE, "grid_w", NET, "solar_w", SOLAR)),
    "mains_never_dips": case(table("mains", USE + 900 * (SOLAR > 300), "solar", SOLAR)),
    "mains_never_positive": case(table("Grid (W)", -USE)),
    "mains_exports_at_night": case(table("grid_w", -NET), zone="Africa/Abidjan"),
    "submeter_exceeds_mains": case(table("Power (W)", FRIDGE + 60, "Villa Rosa (W)", USE)),
    "solar_flows_both_ways": case(table("Grid (W)", USE, "Solar, roof (W)", -NET)),
    "ambiguous_export": case(table("Import (W)", DRAWN, "Export (W)", SENT, "Feed in (W)", SENT / 3 + FRIDGE)),
    "ambiguous_mains": case(table("Mains, house (W)", USE, "Main (W)", USE[::-1])),
    "mains_not_named": case(table("left, upper (W)", USE, "right (W)", USE[::-1])),
    "no_power_column": case(table("Voltage", USE)),
    "local_times_without_zone": case(table("mains", USE, times=AUTUMN)),
    "mixed_utc_and_local": case(
        table("mains", USE, times=TIMES[:400]), table("mains", USE, times=TIMES[500:].tz_localize(None))
    ),
    "offsets_fit_no_zone": case(table("mains", USE, times=OFFSETS)),
    "repeated_intervals_differ": case(
        table("Import (kWh)", 1 + np.arange(99) % 2, times=TIMES[::12].insert(5, TIMES[48]))
    ),
    "unknown_zone": case(table("mains", USE), zone="Atlantis"),
    "zone_contradicts_offsets": case(
        table("mains", USE, times=TIMES.tz_convert("Europe/Paris")), zone="America/Chicago"
    ),
    "readings_in_skipped_hour": case(
        table("mains", USE, times=pd.date_range("2025-03-29", periods=864, freq="5min")), zone="Europe/London"
    ),
}
# These answers are typed.
TYPED = {"local_times_without_zone": "America/New_York"} | dict.fromkeys(
    ("mixed_utc_and_local", "offsets_fit_no_zone", "unknown_zone"), "Europe/London"
)


def read(home, state):
    """The recording, or else the code of the error and its question."""
    inputs, draft = Inputs(home, state, ()), Draft()
    try:
        return read_recording(inputs.files, inputs.reading, draft=draft)
    except InputError as error:
        columns = dict.fromkeys(one.column for plan in draft.plans() for one in plan.series)
        return error.message.code, question(error.message, list(columns))


@pytest.mark.parametrize("code", sorted(QUESTIONS))
def test_every_answer_settles_its_question(code, tmp_path):
    home = Store(tmp_path).add("Home")
    if code == "house_not_chosen":
        # A folder stands in for an HDF5 file of several houses.
        for house in (1, 2):
            (folder := home.path(f"set/house_{house}")).mkdir(parents=True)
            (folder / "labels.dat").write_text("1 aggregate\n")
            rows = (f"{1700000000 + 6 * at} {house * watts}\n" for at, watts in enumerate(USE))
            (folder / "channel_1.dat").write_text("".join(rows))
        state = replace(home.state, readings=("set",))
    else:
        files, options = CASES[code]
        kept = tuple(home.keep(f"{at}.csv", io.BytesIO(text.encode())) for at, text in enumerate(files))
        state = replace(home.state, readings=kept)
        for option, value in options.items():
            state = answered(home, state, option, value)
    found, asked = read(home, state)
    assert found == code
    assert "--" not in worded(asked["cause"]) + worded(asked["remedy"])
    if code == "repeated_intervals_differ":
        assert (asked["settings"], "delete the old ones" in asked["remedy"]) == (["zone"], True)
        return
    answers = asked["answers"] or [("", *asked["settings"], TYPED[code])]
    results = [read(home, answered(home, state, option, value)) for _, option, value in answers]
    # A wrong answer may lead to another question, but never to the same one, and no two answers mean the same.
    stops = [one for one in results if isinstance(one, tuple)]
    assert all(other in QUESTIONS and again != asked for other, again in stops), stops
    tables = [one.to_frame().to_csv() for one in results if not isinstance(one, tuple)]
    assert len(set(tables)) == len(tables) > 0


def test_whatever_the_reader_asks_is_a_question_in_the_app():
    asking = {code for code, entry in catalogue().items() if re.search(r"\?( |$)", " ".join(entry.values()))}
    # Only a Python caller can mistype a keyword.
    asking.remove("keyword_mistyped")
    readers = "".join(path.read_text() for path in Path(readings.__file__).parent.rglob("*.py"))
    asking = {code for code in asking if f'"{code}"' in readers}
    assert "home_uses_too_little" in asking
    assert asking <= QUESTIONS.keys()


@pytest.mark.parametrize(
    "code",
    [
        "owned_appliance_unknown", "only_submeters_shown", "report_of_earlier_split", "too_coarse_for_saved_model",
        "battery_is_appliance", "mark_its_runs", "inputs_missing", "two_way_column_left_out",
    ],
)  # fmt: skip
def test_a_note_keeps_its_cause_and_loses_its_commands(code):
    text = re.sub(r"{option\.(\w+)}", lambda match: as_flag(match[1]), " ".join(catalogue()[code].values()))
    assert not re.search(r"--|wattsieve (adapt|train)|<code>train|in a plan", worded(text))
    assert worded(text).startswith(text[:12])
