"""Homes with known generation, and homes that export without any, remixed from the public recordings.

A remix is one home's load under another's recorded generation, or under a simulated array. pvlib simulates the array,
in the weather of the three typical years that it comes with.
"""

import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pvlib
from interval import simulated
from public_homes import data_folder, read_home
from scipy.signal import lfilter
from shipped.drawing import Draw

from wattsieve.core.recording import DAY_S, Recording

# Latitude and longitude, roughly.
PLACES = {
    "ausgrid": (-33.9, 151.1), "fontana": (34.1, -117.5), "opsd": (47.7, 9.2), "rhced": (40.0, -86.0),
    "swisshp": (47.4, 8.5), "uci": (48.8, 2.3), "refit": (52.8, -1.2), "ukdale": (51.5, -0.1), "ideal": (55.9, -3.2),
    "redd": (42.4, -71.1), "emporia": (40.0, -80.0), "simulated": (40.0, 0.0),
}  # fmt: skip
SOLAR_REGIONS = ("ausgrid", "fontana", "opsd")
_FINE_HOMES = ("refit2_30s", "ukdale2_30s", "ideal65_60s")
_HALF_YEAR_DAYS = 183


@dataclass(frozen=True)
class Source:
    """A recorded home as days × rows of watts. Its days start at local midnight, and are counted from 1970."""

    region: str
    days: np.ndarray
    load: np.ndarray
    solar: np.ndarray | None = None


@dataclass(frozen=True)
class Remix:
    """A net meter, the true generation behind it, and the regions whose recordings went into it."""

    recording: Recording
    solar: np.ndarray
    regions: frozenset[str]
    follows_the_sun: bool = False


def region_of(name: str) -> str:
    return re.match("[a-z]+", name)[0]


def meter_homes() -> dict[str, pd.DataFrame]:
    """The smart-meter homes, by name."""
    return {path.stem: pd.read_parquet(path) for path in sorted((data_folder() / "meters").glob("*.parquet"))}


def _source(name: str, load: pd.Series, solar: pd.Series | None = None) -> Source:
    region, width = region_of(name), pd.Timedelta("1D") // (load.index[1] - load.index[0])
    seconds = load.index.as_unit("s").asi8 + round(PLACES[region][1] / 15) * 3600
    days, day = np.unique(seconds // DAY_S, return_inverse=True)
    tables = np.full((2, len(days), width), np.nan)
    tables[:, day, seconds % DAY_S * width // DAY_S] = load, load if solar is None else solar
    kept = np.isnan(tables[0]).mean(axis=1) < 0.3
    return Source(region, days[kept], tables[0, kept], None if solar is None else tables[1, kept])


@cache
def sources() -> list[Source]:
    found = []
    for name, home in meter_homes().items():
        found.append(_source(name, home["mains"] + home.get("solar", 0), home.get("solar")))
        if name.startswith("swisshp"):
            found.append(_source(name, (home["mains"] - home["heat_pump"]).clip(lower=0)))
    for name in _FINE_HOMES:
        mains = pd.read_parquet(data_folder() / "homes" / f"{name}.parquet", columns=["mains"])["mains"]
        found.append(_source(name, mains.resample("5min").mean()))
    return found


@cache
def _skies() -> list[np.ndarray]:
    """Each typical year's light as a share of a clear sky's: days × hours."""
    folder, skies = Path(pvlib.__file__).parent / "data", []
    years = [pvlib.iotools.read_tmy3(folder / name, map_variables=True) for name in ("723170TYA.CSV", "703165TY.csv")]
    for table, _ in [*years, pvlib.iotools.read_tmy2(folder / "12839.tm2")]:
        table = table.rename(columns={"GHI": "ghi", "ETR": "ghi_extra"})
        height = table["ghi_extra"].to_numpy() / 1367
        clear = pvlib.clearsky.haurwitz(pd.Series(np.degrees(np.arccos(height.clip(0, 1)))))["ghi"].to_numpy()
        share = pd.DataFrame((table["ghi"].to_numpy() / np.where(height > 0.15, clear, np.nan)).reshape(365, 24))
        share = share.ffill(axis=1).bfill(axis=1).fillna(0.3).to_numpy()
        skies.append(np.minimum(share / np.quantile(share[:, 9:15], 0.93), 1.03))
    return skies


def _wander(rng: np.random.Generator, count: int, rows: float) -> np.ndarray:
    """Noise of unit variance that forgets itself over so many rows."""
    kept = np.exp(-1 / rows)
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=count))


def _clearness(rng: np.random.Generator, days: np.ndarray, width: int, latitude: float) -> np.ndarray:
    sky = _skies()[rng.integers(3)]
    # The brightest of several days makes a sunnier climate.
    draws = (days[:, None] + rng.integers(0, 365, rng.choice([1, 1, 2, 4]) if abs(latitude) < 45 else 1)) % 365
    hourly = sky[draws[np.arange(len(days)), sky[draws][..., 8:16].mean(axis=2).argmax(axis=1)]]
    if rng.random() < (0.6 if abs(latitude) < 40 else 0.1):
        # Clear spells, which may fill a dry season.
        dry = rng.uniform(-1.2, 0.4) * np.cos(2 * np.pi * (days - 20) / 365.2422) * np.sign(latitude)
        spells = _wander(rng, len(days), 2) + dry > rng.uniform(-1.2, 0.4)
        hourly = np.where(spells[:, None], 1 - 0.1 * (1 - hourly), hourly)
    if rng.random() < 0.2:
        # Fog or low cloud that burns off during the morning.
        lifts = np.where(_wander(rng, len(days), 3) > rng.uniform(0, 1.2), rng.normal(10, 1.5, len(days)), 0)[:, None]
        hourly = hourly * np.clip((np.arange(24) - lifts) / 2 + 1, rng.uniform(0.2, 0.5), 1)
    # Many places have duller winters than these three.
    winter = np.maximum(np.cos(2 * np.pi * days / 365.2422) * np.sign(latitude), 0)[:, None]
    hourly = hourly ** (rng.uniform(0.9, 1.4) + winter * rng.uniform(0, abs(latitude) / 50))
    share = np.interp((np.arange(len(days) * width) + 0.5) * 24 / width - 0.5, np.arange(hourly.size), hourly.ravel())
    # Broken cloud: the sun is in or out for minutes at a time, and its edge takes some seconds to pass.
    period_s = DAY_S / width
    passing = lfilter(
        [1 - np.exp(-period_s / 12)], [1, -np.exp(-period_s / 12)], _wander(rng, share.size, 300 / period_s)
    )
    swing = (
        np.clip(np.minimum(1 - share, share - 0.2), 0, None) * rng.uniform(0.5, 1.3) * min((300 / period_s) ** 0.4, 1)
    )
    return np.clip(share + swing * np.tanh(2 * passing), 0.01, 1.1)


def simulated_array(rng: np.random.Generator, days: np.ndarray, width: int, latitude: float) -> np.ndarray:
    """Simulated watts for each rated watt, as days × rows, with the sun highest near the middle of the day."""
    steps = max(72 // width, 1)
    day_of_year = np.repeat(days % 365.2422 + 1, width * steps)
    hours = np.tile((np.arange(width * steps) + 0.5) * 24 / width / steps, len(days)) + rng.uniform(-0.7, 0.7)
    position, place = pvlib.solarposition, np.radians(latitude)
    angle = np.radians(15 * (hours - 12) + position.equation_of_time_spencer71(day_of_year) / 4)
    declination = position.declination_spencer71(day_of_year)
    zenith = position.solar_zenith_analytical(place, angle, declination)
    azimuth = np.degrees(position.solar_azimuth_analytical(place, angle, declination, zenith))
    zenith, season = np.degrees(zenith), declination * np.sign(latitude) / 0.41
    clear = pvlib.clearsky.haurwitz(pd.Series(zenith))["ghi"].to_numpy()
    ghi = clear * np.repeat(_clearness(rng, days, width, latitude), steps)
    light = pvlib.irradiance.erbs(ghi, zenith, day_of_year)
    skyline = np.interp(azimuth, np.linspace(0, 360, 13), rng.exponential(rng.choice([2, 5, 10]), 13))
    beam = light["dni"] * np.clip((90 - zenith - skyline) / 4, 0, 1)
    facing, tilt = (180 if latitude > 0 else 0) + rng.normal(0, 35), rng.uniform(8, 45)
    planes = [facing + turn for turn in [[0], [0], [0], [-45, 45], [-90, 90]][rng.integers(5)]]
    on_panels = np.mean(
        [
            pvlib.irradiance.beam_component(tilt, one, zenith, azimuth, beam)
            * pvlib.iam.ashrae(pvlib.irradiance.aoi(tilt, one, zenith, azimuth))
            for one in planes
        ],
        axis=0,
    ) + pvlib.irradiance.isotropic(tilt, light["dhi"])
    cell = pvlib.temperature.faiman(on_panels, rng.uniform(8, 25) + rng.uniform(5, 14) * season)
    # Dust, haze and snow come and go over weeks.
    on_panels *= np.repeat(1 - rng.uniform(0, 0.35) ** 2 * np.abs(_wander(rng, len(days), 50)), width * steps)
    if abs(latitude) > 38 and rng.random() < 0.3:
        is_snowed_on = np.repeat(_wander(rng, len(days), 5), width * steps) - 3 * season > rng.uniform(3, 4)
        on_panels *= 1 - 0.95 * is_snowed_on
    watts = np.minimum(0.92 * pvlib.pvsystem.pvwatts_dc(on_panels, cell, 1, -0.004), rng.uniform(0.65, 1.3))
    return np.nan_to_num(watts).reshape(len(days), width, steps).mean(axis=2)


def _narrowed(table: np.ndarray, width: int) -> np.ndarray:
    """Means over fewer rows a day, or each row repeated for more."""
    if width > table.shape[1]:
        return np.repeat(table, width // table.shape[1], axis=1)
    return table.reshape(len(table), width, -1).mean(axis=2)


def _spells(rng: np.random.Generator, shape: tuple[int, int], hour: float, jitter: float, hours: float) -> np.ndarray:
    """1 for about `hours` each day from about `hour`, and otherwise 0."""
    start = hour + jitter * rng.normal(size=(shape[0], 1))
    length = hours * np.exp(min(jitter, 0.5) * rng.normal(size=(shape[0], 1)))
    return np.clip((length - (np.arange(shape[1]) * 24 / shape[1] - start) % 24) * shape[1] / 24, 0, 1)


def _span(rng: np.random.Generator, first_day: int, days: int, south: bool = False) -> simulated.Span:
    return simulated.Span(Draw(rng.integers(2**32), rng.random() < 0.5), first_day, days, south)


def _simulated_source(rng: np.random.Generator, length: int) -> Source:
    span = _span(rng, rng.integers(16_000, 18_000), length)
    load = simulated.household(span) + simulated.decoys(span)
    if rng.random() < 0.3:
        load += simulated.water_heater(span)
    if rng.random() < 0.25:
        load += simulated.heating(span, simulated.weather(span, rng.random() < 0.4))
    return Source("simulated", span.first_day + np.arange(length), load.reshape(length, -1))


def _draw_load(rng: np.random.Generator, short_share: float) -> tuple[Source, slice, np.ndarray]:
    regions = [one.region for one in sources()]
    weights = np.array([regions.count(one) ** -0.5 for one in regions])
    length = int(rng.choice([2, 3, 5, 7, 14, 28]) if rng.random() < short_share else rng.choice([60, 120, 200, 365]))
    source = sources()[rng.choice(len(regions), p=weights / weights.sum())]
    if rng.random() < 0.25:
        source = _simulated_source(rng, length)
    first = rng.integers(max(len(source.days) - length, 0) + 1)
    span = slice(first, first + length)
    load = source.load[span]
    load = np.roll(load, round(rng.normal(0, 1) * load.shape[1] / 24), axis=1) * rng.lognormal(0, 0.25)
    if rng.random() < 0.5:  # Other habits: some hours of the day are busier, and others quieter.
        least, hours = np.nanquantile(load, 0.05), np.arange(load.shape[1]) * 24 / load.shape[1]
        load = least + (load - least) * np.interp(hours, np.arange(0, 24, 4), rng.lognormal(0, 0.4, 6), period=24)
    if rng.random() < 0.3:  # A busier household: a second one's loads, without its base.
        more = np.roll(source.load, rng.integers(len(source.load)), axis=0)[span]
        load = load + np.roll(np.fmax(more - np.nanmedian(more), 0), -rng.integers(load.shape[1] // 3), axis=1)
    if rng.random() < 0.2:  # A car.
        charges = rng.random((len(load), 1)) < rng.uniform(0.15, 0.6)
        load = load + rng.choice([2300, 3600, 7200, 11_000]) * charges * _spells(
            rng, load.shape, rng.uniform(11, 24), 3, 2
        )
    if rng.random() < 0.15:  # A pump or a tank on a timer.
        load = load + rng.uniform(200, 1500) * _spells(rng, load.shape, rng.uniform(6, 14), 0, rng.uniform(1, 7))
    return source, span, load


def _cooling(rng: np.random.Generator, sunshine: np.ndarray, summer: np.ndarray) -> np.ndarray:
    """An air conditioner that follows the sun by some hours, on the hot days."""
    kept = np.exp(-24 / sunshine.shape[1] / rng.uniform(1.5, 5))
    warmth = lfilter([1 - kept], [1, -kept], np.nan_to_num(sunshine).ravel()).reshape(sunshine.shape)
    heat = summer + 0.4 * _wander(rng, len(summer), 4) + rng.uniform(-0.6, 0.2)
    need = np.clip(warmth / max(warmth.max(), 1e-9) + 0.6 * heat[:, None] - 0.7, 0, 1)
    # Some homes cool only while someone is in.
    in_use = _wander(rng, sunshine.size, sunshine.shape[1] / 5).reshape(sunshine.shape) > rng.uniform(-3, 0.3)
    return rng.uniform(1500, 5000) * need * in_use * rng.lognormal(0, rng.uniform(0.1, 0.5), sunshine.shape)


def _thermostat_cooling(rng: np.random.Generator, sunshine: np.ndarray, summer: np.ndarray) -> np.ndarray:
    """An air conditioner in a simulated house, which is warmer on sunny days."""
    span = _span(rng, 0, len(summer))
    span.summer = np.repeat(summer, simulated.DAY)
    light = np.nan_to_num(sunshine).mean(axis=1)
    warmer = np.repeat(rng.uniform(2, 8) * (light / max(light.max(), 1e-9) - 0.7), simulated.DAY)
    watts = simulated.cooling(span, simulated.weather(span, True) + warmer).reshape(len(summer), -1)
    return _narrowed(watts, sunshine.shape[1])


def air_conditioner(rng: np.random.Generator, sunshine: np.ndarray, summer: np.ndarray) -> np.ndarray:
    """Watts as days × rows, from either simulation. `summer` is 1 for a day in high summer, and -1 in deep winter."""
    return (_cooling if rng.random() < 0.5 else _thermostat_cooling)(rng, sunshine, summer)


def _summer(source: Source, days: np.ndarray) -> np.ndarray:
    return -np.cos(2 * np.pi * (days - 20) / 365.2422) * np.sign(PLACES[source.region][0])


def _metered(rng: np.random.Generator, days: np.ndarray, net: np.ndarray, solar: np.ndarray, regions: set) -> Remix:
    """As a meter at any longitude would record it, at times with two registers or a clock that keeps summer time."""
    width = rng.choice([one for one in (24, 48, 96, 96) if one <= net.shape[1]])
    channels = {"mains": _narrowed(net, width), "solar": _narrowed(solar, width)}
    if rng.random() < 0.5:
        channels["mains_export"] = _narrowed(np.maximum(-net, 0), width)
    is_moved = (np.abs(days % 365.2422 - 193) < 105) * (rng.random() < 0.1)
    for name, table in channels.items():
        whole = np.full((days[-1] - days[0] + 1, width), np.nan, np.float32)
        whole[days - days[0]] = np.where(is_moved[:, None], np.roll(table, width // 24, axis=1), table)
        channels[name] = whole.ravel()
    truth = channels.pop("solar")
    start_s = int(days[0] * DAY_S + rng.integers(-11, 12) * 3600)
    return Remix(Recording(start_s, int(DAY_S // width), channels), truth, frozenset(regions))


def home_with_solar(rng: np.random.Generator, short_share: float) -> Remix:
    """A remix with an array. `short_share` of them last four weeks or less."""
    source, span, load = _draw_load(rng, short_share)
    days, regions, side = source.days[span], {source.region}, np.sign(PLACES[source.region][0])
    summer, cooled_share = _summer(source, days), 0.15
    if source.solar is not None and rng.random() < 0.35:
        solar, load = source.solar[span] / np.nanmax(source.solar), source.load[span]
    elif rng.random() < 0.25:
        region = rng.choice(SOLAR_REGIONS)
        lenders = [one for one in sources() if one.region == region]
        lender = lenders[rng.integers(len(lenders))]
        days = days + _HALF_YEAR_DAYS * (np.sign(PLACES[region][0]) != side)
        nearest = np.abs((days[:, None] - lender.days + 182.6) % 365.2422 - 182.6).round().argmin(axis=1)
        width = min(lender.solar.shape[1], load.shape[1])
        solar, load = _narrowed(lender.solar[nearest], width) / np.nanmax(lender.solar), _narrowed(load, width)
        regions.add(region)
    else:
        if rng.random() < 0.2:
            days, side = days + _HALF_YEAR_DAYS, -side
        latitude = rng.triangular(10, 45, 62)
        solar = simulated_array(rng, days, load.shape[1], side * latitude)
        cooled_share = 0.7 if latitude < 42 else 0.05
    if rng.random() < cooled_share:
        load = load + air_conditioner(rng, solar, summer)
    solar = solar * np.clip(np.nanmean(load) * rng.lognormal(np.log(5), 0.65), 600, 20_000)
    return _metered(rng, days, load - solar, solar, regions)


def home_without_solar(rng: np.random.Generator, short_share: float) -> Remix:
    """A remix whose meter goes negative for another reason: a clamp on backwards, a battery or an engine."""
    source, span, load = _draw_load(rng, short_share)
    days, cause, regions = source.days[span], rng.choice([0, 1, 2, 2, 2, 3, 4, 5]), {source.region}
    if cause == 0:  # One leg of the supply is reversed.
        other, _, leg = _draw_load(rng, 0)
        leg = np.resize(_narrowed(leg, load.shape[1]), load.shape)
        net, regions = load - leg * np.nanmean(load) / np.nanmean(leg) * rng.uniform(0.2, 1.2), regions | {other.region}
    elif cause == 1:  # All but the steady loads are on the reversed leg.
        net = np.nanquantile(load, rng.uniform(0.3, 0.95)) - load
    elif cause == 2:  # The air conditioner alone is reversed, in a sum of circuits.
        sunshine = simulated_array(rng, days, load.shape[1], PLACES[source.region][0])
        net = load - air_conditioner(rng, sunshine, _summer(source, days) if len(days) > 100 else np.ones(len(days)))
    else:  # A battery sells at set hours or when prices are high, or an engine or a reversed circuit runs by day.
        watts, hours, jitter = rng.uniform(1000, 6000), rng.uniform(1, 10), rng.choice([0, 0, 0.3, 1.5])
        hour, runs = rng.uniform(6, 19), rng.random((len(days), 1)) < rng.uniform(0.4, 1.5)
        net = load - watts * runs * _spells(rng, load.shape, hour, jitter, hours)
        if cause == 3:
            net = net + watts * runs * _spells(rng, load.shape, hour + rng.uniform(10, 14), jitter, hours)
    return replace(_metered(rng, days, net, np.zeros_like(net), regions), follows_the_sun=cause == 2)


def fine_home(rng: np.random.Generator, name: str, rated_w: float) -> Remix:
    """A file in homes/, with its submeters, under a simulated array. Its period must divide a day."""
    home, (latitude, longitude) = read_home(name), PLACES[region_of(name)]
    rows = (home.seconds + round(longitude * 240)) // home.period_s
    width = DAY_S // home.period_s
    days = np.arange(rows[0] // width, rows[-1] // width + 1)
    solar = (rated_w * simulated_array(rng, days, width, latitude).ravel()[rows - days[0] * width]).astype(np.float32)
    return Remix(home.with_channels({**home.channels, "mains": home.mains - solar}), solar, frozenset())
