"""How well a fleet's summary says which homes have a car, a heat pump or solar. WATTSIEVE_DATA names the recordings.

    python benchmarks/fleet_loads.py INTERVAL_FOLDER SOLAR_FOLDER

Each home is split by the models that never saw it: scripts/build_interval_model.py and scripts/build_solar_model.py
leave those in their --left-out folders. It is read in UTC, with no weather, and is scored only on what its truth knows.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))

from interval.checking import cases
from solar_homes import meter_homes, region_of

from wattsieve.readings.options import ReadOptions
from wattsieve.services.fleet.claim import claimed
from wattsieve.services.fleet.job import Job
from wattsieve.services.fleet.locations import Location
from wattsieve.services.fleet.tables import summary_row
from wattsieve.solar.model import SOLAR_MODEL, SolarModel

COLUMNS = {"car_charger": "has_car_charger", "heat_pump": "has_heating", "solar": "has_solar"}


def recorded_cases():
    """Each case's home, name, and table of `mains` and true loads. A load that is 0 W throughout is absent."""
    for file, recorded in meter_homes().items():
        home = file.split("_")[0]
        for case, readings in cases([home]):
            table = readings.to_frame()
            if case == home:
                table = table.assign(mains=recorded["mains"], solar=recorded.get("solar", 0.0))
            yield home, case, table


def summary(all_cases, interval_folder: Path, solar_folder: Path) -> pd.DataFrame:
    """Each case's row of `summary.csv`, beside whether it truly has each load."""
    rows = []
    with TemporaryDirectory() as folder, claimed(Location.parse(f"{folder}/out")) as claim:
        for home, case, table in all_cases:
            [model] = [path for path in interval_folder.glob("without-*.model") if home in path.stem.split("-")]
            # Only regions with arrays have a model of their own. The others lent the shipped one some loads.
            solar = SolarModel.load(next(solar_folder.glob(f"{region_of(home)}.npz"), SOLAR_MODEL))
            table[["mains"]].to_parquet(Path(folder, f"{case}.parquet"))
            with mock.patch.object(SolarModel, "load", return_value=solar):
                outcome = Job(Location.parse(folder), claim, ReadOptions(), model.read_bytes()).run(f"{case}.parquet")
            rows.append(summary_row(outcome) | {load: bool(table[load].any()) for load in COLUMNS if load in table})
    return pd.DataFrame(rows).set_index("home")


def print_scores(table: pd.DataFrame) -> None:
    rows = {}
    for load, column in COLUMNS.items():
        known = table[table[load].notna()]
        true = known[load].astype(bool)
        ways = {"yes": known[column] == "yes", "yes or unreliable": known[column].isin(["yes", "unreliable"])}
        for way, found in (ways | {"always yes": pd.Series(True, known.index)}).items():
            right = np.sum(found & true)
            counts = {"with": true.sum(), "without": (~true).sum(), "right": right, "wrong": found.sum() - right}
            rows[load, way] = counts | {"precision": right / max(found.sum(), 1), "recall": right / true.sum()}
        wrong = known.loc[ways["yes or unreliable"] != true, column]
        print(f"{load}, wrong:", ", ".join(f"{case} ({answer})" for case, answer in wrong.items()))
    print(pd.DataFrame.from_dict(rows, orient="index").round(2).to_string())
    print("Target: precision and recall of 0.9.")


if __name__ == "__main__":
    print_scores(summary(recorded_cases(), *map(Path, sys.argv[1:])))
