"""Synthetic training homes: a recorded or simulated household, plus recorded or simulated large loads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from shipped.drawing import Draw

from interval import simulated
from interval.recorded import Library, Trace
from interval.simulated import DAY, HOUR, Span
from wattsieve.core.arrays import Doubles, Floats
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.core.weather import Weather
from wattsieve.engines.interval.engine import COOLING, HEATING
from wattsieve.engines.interval.home import CAR, CLIMATE, WATER

_ROW_S = DAY_S // DAY
_SOUTHERN_SHARE = 0.15


@dataclass(frozen=True)
class Remix:
    """A `home` with a channel for each part, the recorded homes that it draws on, and the loads it may hide.

    `household` is the recorded home that gave the small loads, or empty if they are simulated.
    """

    home: Recording
    sources: frozenset[str]
    unmetered: frozenset[str]
    household: str

    def watts(self, load: str) -> Floats:
        channels = self.home.channels
        return channels[HEATING] + channels[COOLING] if load == CLIMATE else channels[load]

    def share(self, load: str) -> float:
        """The load's share of the home's use, or NaN if some of it may be unmetered."""
        return np.nan if load in self.unmetered else float(self.watts(load).sum() / self.home.mains.sum())


def _replayed(span: Span, trace: Trace) -> Doubles:
    """The trace's days in order, from the same season if it has that, turning back at its ends."""
    d, count = span.d, len(trace.days)
    summer_shift = 182 * (span.south != trace.home.startswith("ausgrid"))
    apart = np.abs((trace.days - span.first_day + summer_shift + 182) % 365 - 182)
    first = min(d.pick(np.flatnonzero(apart <= apart.min() + 20)), max(count - span.days, 0))
    days = np.abs((first + np.arange(span.days) + count) % (2 * count) - count).clip(0, count - 1)
    return np.roll(trace.watts[days].ravel(), HOUR * d.count(-1, 1)) * d.scale(0.6, 1.8)


def remix(seed: Sequence[int], library: Library) -> Remix:
    """One home, of four weeks to a year, at 15, 30 or 60 minutes, at any longitude."""
    d = Draw(seed)
    d.american, days = d.chance(0.35), d.pick([28, 42, 70, 120, 200, 365], [3, 2.5, 3.5, 2, 1.5, 2.7])
    climate = d.pick(["none", "recorded", "heats", "cools", "both"], [3.6, 2.6, 1.6, 1.4, 1.6])
    span = Span(d, d.count(16_000, 18_000), days, d.chance(_SOUTHERN_SHARE))
    used, parts, celsius = [], dict.fromkeys((HEATING, COOLING, CAR, WATER), 0.0), None
    if climate == "recorded":
        used.append(pump := d.pick(library.heat_pumps))
        days = min(days, len(pump.days))
        chosen = d.count(0, len(pump.days) - days) + np.arange(days)
        span = Span(d, int(pump.days[chosen[0]]) + 182 * span.south, days, span.south)
        watts = np.roll(pump.watts[chosen].ravel(), HOUR * d.count(-2, 2)) * d.scale(0.5, 1.6)
        is_cooling = np.repeat(pump.is_cooling[chosen], DAY)
        parts |= {HEATING: watts * ~is_cooling, COOLING: watts * is_cooling}
        celsius = None if pump.celsius is None else pump.celsius[chosen].ravel() + d.between(-3, 3)
    else:
        celsius = simulated.weather(span, climate in ("cools", "both") or (climate == "none" and d.chance(0.4)))
        parts[HEATING] = simulated.heating(span, celsius) if climate in ("heats", "both") else 0.0
        parts[COOLING] = simulated.cooling(span, celsius) if climate in ("cools", "both") else 0.0
    parts[CAR] = simulated.car_charger(span) if d.chance(0.45) else 0.0
    # Where a heat pump warms radiators, it mostly heats the tank too.
    if d.chance(0.06 if climate in ("recorded", "heats") and not d.american else 0.3):
        tank = d.pick(library.water_heaters) if d.chance(0.1) else None
        used += [tank] if tank else []
        parts[WATER] = _replayed(span, tank) if tank else simulated.water_heater(span)
    household = ""
    if d.chance(0.68):
        # The many homes of one street must not outweigh the rest.
        weights = [0.5 if one.home.startswith("fontana") else 1 for one in library.backgrounds]
        used.append(d.pick(library.backgrounds, weights))
        household = used[-1].home
        rest = _replayed(span, used[-1]) * (1 - d.pick([0, d.between(0, 0.2)]) * span.summer)
        # There are few recorded households, so each must pass for many.
        rest *= np.exp(d.pick([0, d.between(0, 0.25)]) * span.wander(d.scale(6, 200)))
        rest += d.pick([0, d.scale(20, 400)]) + (simulated.decoys(span) if d.chance(0.4) else 0)
    else:
        rest = simulated.household(span) + simulated.decoys(span)
    if d.chance(0.12):
        rest += simulated.household(span)
    if d.chance(0.04):
        # Flats behind one meter, which may share a large tank.
        flats = d.count(2, 5)
        rest += sum(simulated.household(span) for _ in range(flats))
        parts[WATER] = flats * simulated.water_heater(span) if d.chance(0.7) else parts[WATER]
    channels = {name: np.maximum(watts + 0 * rest, 0).astype(np.float32) for name, watts in parts.items()}
    channels["mains"] = rest.astype(np.float32) + sum(channels.values())
    start_s = span.first_day * DAY_S + 3600 * d.count(-12, 12)
    weather = None
    if celsius is not None and d.chance(0.4):
        step = d.pick([HOUR, DAY], [5, 1])
        means = celsius.reshape(-1, step).mean(axis=1).astype(np.float32)
        weather = Weather(start_s + _ROW_S * (step * np.arange(len(means)) + step // 2), means)
    # With no zone, the product says that it takes the home to be northern, so few of those homes are not.
    zone = d.pick(["UTC", "Australia/Sydney"], [1, 2]) if span.south else d.pick(["UTC", "Europe/Paris"], [2, 1])
    minutes = max([d.pick([15, 30, 60], [4, 3, 2]), *(one.minutes for one in used)])
    home = Recording(start_s, _ROW_S, channels, zone, weather=weather).coarsened(minutes * 60 // _ROW_S)
    unmetered = frozenset().union(*(one.unmetered for one in used))
    return Remix(home, frozenset(one.home for one in used), unmetered, household)
