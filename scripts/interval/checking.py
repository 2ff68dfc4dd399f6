"""Score the interval engine on recorded homes that it has not seen."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from public_homes import data_folder

from interval.recorded import COOLING_FROM_CELSIUS, meter_homes, zone_of
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.core.weather import Weather
from wattsieve.engines.interval.engine import COOLING, HEATING
from wattsieve.engines.interval.home import CAR, WATER
from wattsieve.models.checks import OTHER_HOMES, ROUGH, UNRELIABLE, Check, verdict_for
from wattsieve.models.model import Model
from wattsieve.scoring.metrics import score_watts

HEAT_PUMP = "heat_pump"
# A median of fewer homes says little of the next one.
_LEAST_HOMES_FOR_ROUGH = 5
_UNSEEN_FINE_HOMES = ("emporia1_60s", "redd2_3s", "redd6_3s", "ukdale4_6s")


def _recording(table: pd.DataFrame) -> Recording:
    """In UTC, as a file with no zone would be read."""
    seconds = table.index.as_unit("s").asi8
    period_s, weather = int(seconds[1] - seconds[0]), None
    if "temperature" in table:
        known = table["temperature"].notna().to_numpy()
        weather = Weather(seconds[known] + period_s // 2, table["temperature"].to_numpy(np.float32)[known])
    channels = {name: table[name].to_numpy(np.float32) for name in table if name != "temperature"}
    return Recording(int(seconds[0]), period_s, channels, weather=weather)


def _with_car(home: pd.DataFrame, sessions: pd.DataFrame, zone: str) -> pd.DataFrame:
    """The home until a driver's recorded sessions end, with those moved by whole weeks to its start."""
    plugged = pd.to_datetime(sessions["start"])
    wall = home.index.tz_convert(zone).tz_localize(None)
    shift = (wall[0] - plugged.iloc[0]).ceil("7D")
    hours, starts = ((times - wall[0]) / pd.Timedelta("1h") for times in (wall, pd.DatetimeIndex(plugged + shift)))
    lengths, step = (sessions["kwh"] / sessions["kw"]).to_numpy(), hours[1] - hours[0]
    within = np.subtract.outer(hours.to_numpy(), starts.to_numpy())
    kw = ((within + step).clip(0, lengths) - within.clip(0, lengths)) @ sessions["kw"].to_numpy() / step
    car = 1000 * np.minimum(kw, sessions["kw"].max())
    return pd.DataFrame({"mains": home["mains"] + car, CAR: car})[hours < starts.max() + 24]


def cases(homes: Collection[str]) -> Iterator[tuple[str, Recording]]:
    """Each home as recorded, with a car, and without its heat pump. A part that is all 0 W is known to be absent."""
    drivers = [rows for _, rows in pd.read_csv(data_folder() / "signatures/car_sessions.csv").groupby("driver")]
    for number, (name, home) in enumerate(meter_homes().items()):
        if name not in homes:
            continue
        yield f"{name} with a car", _recording(_with_car(home, drivers[number % len(drivers)], zone_of(name)))
        if name == "rhced1":
            is_warm = home["temperature"].groupby(home.index.date).transform("mean") > COOLING_FROM_CELSIUS
            home = home.assign(cooling=home[HEAT_PUMP] * is_warm)
        if name.startswith("swisshp"):
            yield f"{name} without", _recording(home.assign(mains=home["mains"] - home[HEAT_PUMP], heat_pump=0.0))
        # These were recorded before electric cars were common.
        yield name, _recording(home.assign(**{CAR: 0.0}) if name.startswith(("ausgrid", "uci", "rhced")) else home)


def scores(model: Model, homes: Collection[str]) -> list[dict]:
    """A row for each case, way of reading it, and metered part. Errors are shares of the part's true energy."""
    rows = []
    for case, home in cases(homes):
        ways = {"no weather": replace(home, weather=None)}
        if home.weather:
            ways |= {"weather": home, "daily, weather": home.coarsened(DAY_S // home.period_s)}
        for way, readings in ways.items() if home.appliances else ():
            split = model.split(readings.only(["mains"]))
            parts = {**split.watts.channels, HEAT_PUMP: split.watts.channels[HEATING] + split.watts.channels[COOLING]}
            for name in parts.keys() & readings.appliances:
                true, row = readings.labels(name), {"part": name, "way": way, "case": case}
                largest = max((HEATING, COOLING), key=lambda one: np.nansum(parts[one])) if name == HEAT_PUMP else name
                verdict = split.verdicts[largest] if np.nansum(parts[name]) else "not found"
                row |= {"verdict": verdict, "proved": UNRELIABLE}
                if not np.nansum(true):
                    rows.append(
                        row | {"part": f"no {name}", "invented": np.nansum(parts[name]) / np.nansum(readings.mains)}
                    )
                    continue
                errors = score_watts(true, parts[name], readings.seconds // DAY_S, 500)
                total = abs(np.nansum(parts[name] - true)) / np.nansum(true)
                row |= {
                    "watts": errors.mae_of_zero,
                    "row": errors.mae / errors.mae_of_zero,
                    "daily": errors.energy_error,
                    "proved": verdict_for(errors.mae, errors.mae_of_zero, errors.energy_error),
                }
                rows.append(row | {"total": total})
    return rows


def averaged_down(model: Model) -> pd.DataFrame:
    """Each part's share of the use at 30 minutes, and each submeter's, in fine homes that training never uses."""
    rows = {}
    for file in _UNSEEN_FINE_HOMES:
        table = pd.read_parquet(data_folder() / "homes" / f"{file}.parquet").resample("30min").mean()
        split = model.split(_recording(table[["mains"]])).to_frame()
        true = table.filter([HEAT_PUMP, "air_conditioner", WATER]).add_prefix("true ")
        rows[file] = split[[HEATING, COOLING, CAR, WATER]].join(true).sum() / table["mains"].sum()
    return pd.DataFrame(rows).T


def checks(table: pd.DataFrame, way: str) -> dict[str, Check]:
    """Each part's median errors in the `scores` of one way of reading, and the verdict that they support."""
    result = {}
    for name, part in {HEATING: HEAT_PUMP, COOLING: COOLING, CAR: CAR, WATER: WATER}.items():
        rows = table[(table["part"] == part) & (table["way"] == way)]
        result[name] = Check(learnt_from=OTHER_HOMES)
        if len(rows) >= _LEAST_HOMES_FOR_ROUGH:
            watts, row, daily = (float(rows[column].median()) for column in ("watts", "row", "daily"))
            verdict = UNRELIABLE if verdict_for(row * watts, watts, daily) == UNRELIABLE else ROUGH
            result[name] = Check(verdict, row * watts, watts, daily, learnt_from=OTHER_HOMES)
    return result
