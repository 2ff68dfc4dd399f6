"""Measure the estimate of solar generation. WATTSIEVE_DATA names the folder of public recordings.

    python benchmarks/solar.py meters FOLDER   recorded arrays, each by the model in FOLDER that left out its region
    python benchmarks/solar.py fine            simulated arrays over fast homes, and what that does to their appliances
    python benchmarks/solar.py none            homes with no array, as recorded and with a clamp or a circuit reversed
    python benchmarks/solar.py presence        new remixes: how many arrays are found, and how many are invented

scripts/build_solar_model.py --left-out FOLDER makes those models.
"""

import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))

from public_homes import data_folder, read_home
from solar_homes import PLACES, fine_home, home_with_solar, home_without_solar, meter_homes, region_of

from wattsieve.readings.sources import read_recording
from wattsieve.solar.days import LEAST_EXPORT_W
from wattsieve.solar.estimate import estimate
from wattsieve.solar.model import SolarModel
from wattsieve.solar.net_meter import with_solar
from wattsieve.solar.sun import Location
from wattsieve.workflows.models import load

_FOUR_WEEKS_S = 28 * 86_400


def errors(home, true, watts=None):
    """Shares of the true energy. With no estimate, they are always-zero's: 1."""
    watts = home.channels.get("solar", 0) if watts is None else watts
    true = np.where(np.isnan(home.mains), np.nan, true)
    wrong, total = pd.Series(np.nan_to_num(watts) - true, home.index), np.nansum(true)
    daily = wrong.resample("1D").sum().abs().sum()
    return {"row": wrong.abs().sum() / total, "daily": daily / total, "total": abs(wrong.sum()) / total}


def meters(folder):
    rows = {}
    for name, frame in meter_homes().items():
        if "solar" not in frame:
            continue
        both, model = read_recording(frame[["mains", "solar"]]), SolarModel.load(Path(folder, f"{region_of(name)}.npz"))
        months = [both.between(at, at + _FOUR_WEEKS_S) for at in range(both.start_s, both.end_s, 3 * _FOUR_WEEKS_S)]
        cases = [("whole", both, None), ("located", both, Location(*PLACES[region_of(name)]))]
        for number, (kind, home, place) in enumerate(cases + [("four weeks", one, None) for one in months]):
            started, true = time.process_time(), home.channels["solar"]
            found = estimate(home.only(["mains"]), place, model)
            row = errors(found, true) | {"seconds": time.process_time() - started, "verdict": "none"}
            if solar := found.solar_estimate:
                size = abs(solar.peak_kw * 1000 / np.nanquantile(both.channels["solar"], 0.999) - 1)
                row |= {
                    "size": size,
                    "verdict": solar.verdict,
                    "is rough": row["row"] <= 0.8 and row["daily"] <= 0.5,
                }
            rows[kind, name, number] = row
        rows["export alone", name, 0] = errors(both, both.channels["solar"], both.exported)
    table = pd.DataFrame.from_dict(rows, orient="index").sort_index()
    print(table.loc["whole"].round(2), table.groupby(level=0).median(numeric_only=True).round(3), sep="\n\n")
    print(table.groupby([table.index.get_level_values(0), "verdict"])["is rough"].value_counts(dropna=False))


def fine():
    rng, arrays, parts = np.random.default_rng(9), {}, {}
    for name in ("redd1_3s", "redd2_3s", "ukdale4_6s", "ukdale2_6s", "refit2_8s", "emporia1_60s", "ukdale1_60s"):
        remix, plain = fine_home(rng, name, 4000), read_home(name)
        home = with_solar(remix.recording)
        arrays[name] = errors(home, remix.solar) | (vars(home.solar_estimate) if home.solar_estimate else {})
        ways = {"no array": load().split(plain), "estimated": load().split(home)}
        net = load().adapted(remix.recording)
        left_blank = net.split_rows(remix.recording, 0, len(plain)).channels if not plain.skips else {}
        for part in set(plain.appliances) & set(ways["no array"].shown):
            row = {
                way: errors(plain, plain.channels[part], one.watts.channels[part])["row"] for way, one in ways.items()
            }
            row["export left blank"] = errors(plain, plain.channels[part], left_blank.get(part, np.nan))["row"]
            parts[name, part] = row | {f"verdict, {way}": one.verdicts[part] for way, one in ways.items()}
    for rows in (arrays, parts):
        table = pd.DataFrame.from_dict(rows, orient="index")
        print(table.round(2).to_string(), table.median(numeric_only=True).round(2).to_string(), sep="\n", end="\n\n")


def none():
    outcomes = Counter()
    for path in sorted([*(data_folder() / "homes").rglob("*.parquet"), *(data_folder() / "meters").glob("*.parquet")]):
        home = read_recording(path)
        use = home.net_use
        cases = {"as recorded": use, "reversed": -use}
        cases |= {f"{name} reversed": use - 2 * np.nan_to_num(home.channels[name]) for name in home.appliances}
        for case, watts in cases.items():
            kind = case if case in ("as recorded", "reversed") else "a circuit reversed"
            is_invented = bool(with_solar(home.with_channels({"mains": watts})).solar_estimate)
            outcomes[kind, "an array" if is_invented else "none"] += 1
            if is_invented:
                print("Invented:", path.stem, case)
    print(pd.Series(outcomes))


def presence():
    rng, rows = np.random.default_rng(10), []
    for draw in [home_with_solar] * 200 + [home_without_solar] * 800:
        remix = draw(rng, 0.6)
        if (remix.recording.exported > LEAST_EXPORT_W).any():
            kind = "array" if draw is home_with_solar else "air conditioner" if remix.follows_the_sun else "other"
            days = len(remix.recording) * remix.recording.period_s / 86_400
            rows.append(
                (kind, "28 days or more" if days >= 28 else "fewer", bool(with_solar(remix.recording).solar_estimate))
            )
    print(pd.DataFrame(rows, columns=["kind", "days", "found"]).groupby(["kind", "days"])["found"].agg(["sum", "size"]))


if __name__ == "__main__":
    {"meters": meters, "fine": fine, "none": none, "presence": presence}[sys.argv[1]](*sys.argv[2:])
