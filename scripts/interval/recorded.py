"""The public recordings as training material, a quarter of an hour to the row. docs/data-credits.md credits them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from public_homes import data_folder

from interval.simulated import DAY
from wattsieve.core.arrays import Doubles
from wattsieve.engines.interval.home import CAR, CLIMATE, WATER

ZONES = {
    "ampds": "UTC", "ausgrid": "Australia/Sydney", "fontana": "America/Los_Angeles", "ideal": "Europe/London",
    "opsd": "Europe/Berlin", "redd": "America/New_York", "refit": "Europe/London", "swisshp": "Europe/Zurich",
    "rhced": "America/Indiana/Indianapolis", "uci": "Europe/Paris", "ukdale": "Europe/London",
}  # fmt: skip
_FINE_BACKGROUNDS = ("refit2_30s", "ukdale2_30s", "ukdale1_60s", "ideal65_60s", "redd1_3s", "redd4_3s")
# Loads that a home may have with no submeter on them, by the start of its name. It teaches nothing about those.
_UNMETERED = {
    # These two draw about 3.3 kW on most nights.
    "fontana7": {CLIMATE, WATER, CAR},
    "fontana10": {CLIMATE, WATER, CAR},
    "fontana": {CLIMATE, WATER},
    "swisshp1058711": {CLIMATE, WATER, CAR},
    "swisshp1222107": {CAR},
}
COOLING_FROM_CELSIUS = 17


@dataclass(frozen=True)
class Trace:
    """Days × quarters of `watts` from one `home`, in local standard time. `days` count from the Unix epoch."""

    home: str
    days: np.ndarray
    watts: Doubles
    minutes: int
    celsius: Doubles | None = None
    unmetered: frozenset[str] = frozenset()

    @property
    def is_cooling(self) -> np.ndarray:
        """For a heat pump, on which days it cools. Only one of the recorded ones does."""
        if self.home != "rhced1":
            return np.zeros(len(self.days), bool)
        return self.celsius.mean(axis=1) > COOLING_FROM_CELSIUS


def zone_of(home: str) -> str:
    return ZONES[home.rstrip("0123456789")]


def meter_homes() -> dict[str, pd.DataFrame]:
    """Each smart-meter home, with its consumption as `mains`."""
    homes = {path.stem.split("_")[0]: pd.read_parquet(path) for path in sorted(data_folder().glob("meters/*.parquet"))}
    return {
        name: home.assign(mains=(home["mains"] + home.get("solar", 0)).clip(lower=0)).drop(
            columns="solar", errors="ignore"
        )
        for name, home in homes.items()
    }


def _trace(home: str, watts: pd.Series, celsius: pd.Series | None = None) -> Trace:
    """The days that have nearly all their readings."""
    minutes = max(round((watts.index[1] - watts.index[0]).total_seconds() / 60), 15)
    winter = pd.Timestamp("2020-07-01" if home.startswith("ausgrid") else "2020-01-01", tz=zone_of(home))
    table = (
        pd.DataFrame({"watts": watts.clip(lower=0), "celsius": celsius}).astype(float).shift(freq=winter.utcoffset())
    )
    rows = pd.date_range(table.index[0].ceil("D"), table.index[-1].floor("D"), freq="15min", inclusive="left")
    table = table.resample(f"{minutes}min").mean().reindex(rows, method="ffill")
    is_whole = table["watts"].isna().to_numpy().reshape(-1, DAY).mean(axis=1) < 0.1
    by_day = table.ffill().bfill().to_numpy().T.reshape(2, -1, DAY)[:, is_whole]
    days = rows[::DAY][is_whole].tz_localize(None).to_numpy("datetime64[D]").astype(int)
    return Trace(home, days, by_day[0], minutes, None if celsius is None else by_day[1])


@dataclass(frozen=True)
class Library:
    """Homes without their large loads, and those loads."""

    backgrounds: list[Trace]
    heat_pumps: list[Trace]
    water_heaters: list[Trace]


def read_library() -> Library:
    backgrounds, heat_pumps, water_heaters = [], [], []
    for name, home in meter_homes().items():
        rest = home["mains"] - home.get("heat_pump", 0) - home.get("water_heater", 0)
        unmetered = next((loads for start, loads in _UNMETERED.items() if name.startswith(start)), ())
        backgrounds.append(replace(_trace(name, rest), unmetered=frozenset(unmetered)))
        if "heat_pump" in home:
            heat_pumps.append(_trace(name, home["heat_pump"], home.get("temperature")))
        if "water_heater" in home:
            water_heaters.append(_trace(name, home["water_heater"]))
    for file in _FINE_BACKGROUNDS:
        home = pd.read_parquet(data_folder() / "homes" / f"{file}.parquet", columns=["mains"])
        backgrounds.append(_trace(file.split("_")[0], home["mains"]))
    ampds = pd.read_parquet(data_folder() / "signatures/ampds_60s.parquet", columns=["heat_pump"])
    return Library(backgrounds, [*heat_pumps, _trace("ampds", ampds["heat_pump"])], water_heaters)
