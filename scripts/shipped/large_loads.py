"""Simulated heating, cooling, water heaters and car chargers: a thermostat on a house or a tank, and a battery."""

import numpy as np

from shipped.drawing import (
    BATHING,
    DAY,
    DAYS,
    HOUR_OF_ROW,
    MINUTE,
    WAKING,
    WEEK,
    Draw,
    compressor,
    ramp,
    rows,
    thermostat,
    within,
)
from wattsieve.core.arrays import Doubles

_ALWAYS = np.ones(WEEK)


def _weather(d: Draw, peak_hour: float, swing: tuple[float, float]) -> Doubles:
    """A house's need for heat or cold, as a share of its machine's output."""
    # In mild weather it runs only now and then.
    mean = d.pick([d.between(0.08, 0.75), d.between(-0.05, 0.15)], [2, 1])
    daily = d.between(*swing) * np.cos((HOUR_OF_ROW - d.between(peak_hour - 2, peak_hour + 2)) * np.pi / 12)
    return np.asarray(mean + daily * (0.3 + mean) + d.scale(0.04, 0.25) * d.wander(1500) + 0.04 * d.wander(100))


def _schedule(d: Draw, demand: Doubles) -> Doubles:
    """The demand under a programmed setback, or with the machine switched on by hand."""
    kind = d.pick(["steady", "night", "twice", "by hand"], [4, 3, 1.5, 2])
    if kind == "steady":
        return demand
    if kind == "by hand":
        wanted = d.week(lambda: ramp(d.about(150, 0.8), 1, 1), d.starts(d.scale(0.3, 2), WAKING))
    elif kind == "night":
        wanted = within(d.between(4.5, 8), d.between(14, 17))
    else:
        wanted = within(d.between(5, 7), d.between(1.5, 3.5)) + within(d.between(15, 18), d.between(4, 7))
    demand = demand * (wanted + (1 - wanted) * (0 if kind == "by hand" else d.between(0, 0.6)))
    recovery = rows(d.scale(15, 120))
    for first in np.flatnonzero(np.diff(wanted) > 0):
        demand[first : first + recovery] += 0.9
    return demand


def _fixed_speed(d: Draw, demand: Doubles, watts: float, by_demand: float) -> tuple[Doubles, Doubles]:
    """The watts and age of a compressor that is on or off. Its draw changes by `by_demand` with the weather."""
    age = thermostat(demand, d.scale(2.5, 45), _ALWAYS)
    trace = compressor(d, age, watts, (-0.3, 0.05)) * (1 + by_demand * demand.clip(0, 1) + 0.025 * d.wander(200))
    if d.chance(0.2):
        trace *= np.where(age > d.between(6, 20), 1, d.between(0.6, 0.75))
    return trace * (1 + d.scale(0.002, 0.02) * d.wander(0.5)), age


def _inverter(d: Draw, demand: Doubles, watts: float) -> tuple[Doubles, Doubles]:
    """The watts and age of a compressor that follows the demand, and cycles when that is below its least speed."""
    least = d.between(0.15, 0.42)
    age = thermostat(np.minimum(demand / least, 1.03), d.scale(3, 25), _ALWAYS)
    speed = demand * (1 + d.scale(0.03, 0.3) * d.wander(d.scale(6, 60))) + d.scale(0.02, 0.3) * (
        d.levels(d.scale(10, 90)) - 0.5
    )
    speed = speed.clip(least, 1.1)
    if d.chance(0.4):
        steps = d.count(5, 14)
        speed = np.ceil(speed * steps) / steps
    on = np.flatnonzero(age)
    overshoot = d.between(-0.1, 0.6) * np.exp(-((age[on] / d.scale(4, 25)) ** 2))
    trace = np.zeros(WEEK)
    trace[on] = watts * (speed[on] + overshoot).clip(0.08) * (1 - np.exp(-age[on] / d.scale(0.3, 4)))
    return trace * (1 + d.scale(0.004, 0.05) * d.wander(d.scale(0.3, 3))), age


def _heat_pump(d: Draw) -> Doubles:
    demand = _schedule(d, _weather(d, 5, (0.05, 0.4)))
    if d.chance(0.5):
        watts = d.scale(1100, 4500)
        trace, age = _fixed_speed(d, demand, watts, d.between(-0.15, 0.15))
    else:
        watts = d.scale(900, 5500)
        trace, age = _inverter(d, demand, watts)
    backup = d.scale(3000, 10_000) if d.chance(0.45 if d.american else 0.2) else 0
    if d.chance(0.65):
        run_minutes = np.cumsum(age > 0) / MINUTE
        frosty = d.wander(700) + 2 * demand > d.between(0, 1.5)
        defrosting = (run_minutes % d.between(40, 130) < d.between(2.5, 9)) & (age > 0) & frosty
        trace = np.where(defrosting, trace * d.between(0.1, 0.8) + backup * d.chance(0.7), trace)
    trace += backup * ((demand > d.between(0.9, 1.3)) & (age > d.between(3, 30)))
    if not d.american and d.chance(0.6):
        # It heats the tank too, harder as the water warms.
        minutes, top = d.between(20, 60), watts * d.between(0.9, 1.4)
        starts = d.timer(d.between(0, 24)) if d.chance(0.5) else d.starts(d.between(1, 3), BATHING)
        tank = d.week(lambda: np.r_[ramp(2, 0.2, 0.65), ramp(d.about(minutes, 0.2), 0.65, 1)] * top, starts)
        trace = np.where(tank > 0, tank, trace)
    return trace


def _room_heaters(d: Draw) -> Doubles:
    weather, trace = _weather(d, 5, (0.05, 0.3)), np.zeros(WEEK)
    for _ in range(d.pick([1, 2, 3, 5], [4, 2, 2, 1])):
        demand = _schedule(d, weather * d.between(0.5, 1.2))
        trace += (
            d.pick([500, 750, 1000, 1250, 1500, 2000, 2400])
            * d.about(1, 0.05)
            * (thermostat(demand, d.scale(0.15, 8), _ALWAYS) > 0)
        )
    return trace


def _storage_heaters(d: Draw) -> Doubles:
    allowed, trace = within(d.between(22.5, 25.5), d.between(6.5, 8)), np.zeros(WEEK)
    for _ in range(d.count(2, 4)):
        hours, watts = d.between(2, 6), d.pick([850, 1700, 2550, 3400]) * d.about(1, 0.04)

        def charge(hours: float = hours) -> Doubles:
            return np.r_[ramp(60 * d.about(hours, 0.2), 1, 1), 1 - d.cycling(300, d.between(20, 60), d.between(5, 20))]

        trace += watts * allowed * d.week(charge, np.flatnonzero(np.diff(allowed, prepend=allowed[-1]) > 0).tolist())
    return trace


def _electric_furnace(d: Draw) -> Doubles:
    age = thermostat(_schedule(d, _weather(d, 5, (0.05, 0.3)) * 0.6), d.scale(1.5, 8), _ALWAYS)
    return sum(d.between(3500, 5200) * (age > stage * d.scale(0.2, 5)) for stage in range(d.count(2, 3)))


def heating(d: Draw) -> Doubles:
    systems = [_heat_pump, _room_heaters, _electric_furnace if d.american else _storage_heaters]
    return d.pick(systems, [6.5, 2.7, 0.8])(d)


def cooling(d: Draw) -> Doubles:
    demand = _weather(d, 16.5, (0.2, 0.6)) - d.between(0, 0.2)
    demand = _schedule(d, demand) if d.chance(0.7) else demand
    kind = d.pick(["central", "window", "inverter"], [6, 2.5, 1.5] if d.american else [1, 2, 6])
    if kind == "inverter":
        return _inverter(d, demand, d.scale(700, 3500))[0]
    if kind == "central":
        return _fixed_speed(d, demand, d.scale(1100, 4800), d.between(0, 0.25))[0]
    trace = _fixed_speed(d, demand * 1.3, d.scale(420, 1500), d.between(0, 0.2))[0]
    return trace + d.pick([0, d.between(40, 150)]) * ((demand > 0.05) | (trace > 0))


def water_heater(d: Draw) -> Doubles:
    kind = d.pick(["tank", "timed", "heat pump", "instant"], [8, 0.5, 1.2, 0.3] if d.american else [4, 4.5, 0.8, 0.7])
    if kind == "instant":
        watts = d.between(12_000, 22_000)

        def tap() -> Doubles:
            trace = ramp(d.about(6, 0.4) if d.chance(0.2) else d.about(0.6, 0.7), 1, 1)
            return trace * watts * (d.between(0.35, 1) + 0.04 * d.wander(1, len(trace)))

        return d.week(tap, d.starts(d.scale(5, 20), BATHING))
    if kind == "heat pump":
        watts, output = d.between(320, 750), 1400.0
    elif d.american:
        watts = output = d.pick([3000, 3500, 3800, 4500, 5500], [1, 1, 1.5, 7, 1]) * d.about(1, 0.05)
    else:
        # Elements of 3.6 kW are on the timed circuits of Australia.
        ratings, shares = [1050, 1250, 1600, 2000, 2400, 3000, 3600], [0.6, 1, 1, 2.5, 2, 4, kind == "timed"]
        watts = output = d.pick(ratings, shares) * d.about(0.97, 0.04)
    demand = np.full(WEEK, d.scale(40, 130) / output)
    people = d.scale(0.6, 3.5)
    for a_day, hours, watt_hours in ((people, BATHING, 1700), (4 * people, WAKING, 200)):
        for first in d.starts(a_day, hours):
            demand[first : first + rows(5)] += d.about(watt_hours, 0.55) * 12 / output
    allowed = _ALWAYS
    if kind == "timed":
        allowed = within(d.between(21.5, 29.5), d.scale(1.5, 8))
        allowed = allowed + within(d.between(12, 18), d.scale(1, 3)) * d.chance(0.4)
    age = thermostat(demand, d.scale(150, 700) * 60 / output * (2 if kind == "heat pump" else 1), allowed)
    if kind == "heat pump":
        return (age > 0) * watts * (1.1 - 0.3 * np.exp(-age / 70)) + 4500 * d.american * ((age > 200) & (age < 235))
    return (age > 0) * watts * (1 + 0.006 * d.wander(60))


def car_charger(d: Draw) -> Doubles:
    if d.american:
        watts = d.pick([1400, 3300, 3700, 5800, 6600, 7300, 7700, 9600, 11_500], [2, 2, 3, 1.5, 2, 2, 2, 1, 1])
    else:
        watts = d.pick([1850, 2300, 3000, 3600, 4600, 7200, 11_000], [0.7, 2, 0.5, 6, 0.5, 5, 2.5])
    watts *= d.about(1, 0.03)
    # A plug-in hybrid has a small battery and a slow charger, and is often topped up.
    is_hybrid = d.chance(0.55 if watts < 4000 else 0.05)
    usual = d.scale(3.5, 11) if is_hybrid else d.scale(6, 24) * (watts / 5000) ** 0.3
    taper, pauses = d.pick([0, 0.5, 1], [2, 1, 1.5]), d.chance(0.08)
    tail, noise = d.scale(8, 50), d.pick([0, d.scale(0.001, 0.012)])

    def run() -> Doubles:
        kwh = min(d.about(usual, 0.7), usual * 1.5 if is_hybrid else 70)
        trace = ramp(min(kwh * 60_000 / watts, 900), 1, 1 + 2 * noise)
        if pauses:
            trace = np.repeat(trace, 2)
            trace *= d.levels(60, len(trace)) > 0.4
        if d.chance(taper):
            trace = np.r_[trace, np.exp(-ramp(d.about(tail, 0.2), 0, d.between(0.8, 2.2)))]
        return watts * trace * (1 + noise * d.wander(3, len(trace)))

    a_day = d.scale(0.4, 1.8) if is_hybrid else d.scale(0.2, 1.2)
    if d.chance(0.15 if is_hybrid else 0.35):
        starts = [row for row in d.timer(d.between(21, 27)) if d.chance(a_day)] or [d.count(0, DAYS - 1) * DAY]
    else:
        starts = d.starts(a_day, ((12, 3, 1), (16.5, 1.7, 2.5), (21, 1.7, 2)))
    return d.week(run, starts)
