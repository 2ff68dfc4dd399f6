"""Simulated loads that the shipped model must not mistake for those that it names."""

import numpy as np

from shipped.drawing import (
    BATHING,
    CHORES,
    DINNER,
    EVENING,
    MEALS,
    WAKING,
    WEEK,
    Draw,
    compressor,
    ramp,
    spells,
    thermostat,
    within,
)
from wattsieve.core.arrays import Doubles

_ALWAYS = np.ones(WEEK)


def _plug_watts(d: Draw, least: float, most: float) -> float:
    """A 120 V socket gives 1.8 kW at most."""
    return d.between(min(least, 900), min(most, 1750)) if d.american else d.between(least, most)


def lights(d: Draw) -> Doubles:
    largest, trace = d.scale(25, 450), np.zeros(WEEK)
    for _ in range(d.count(3, 8)):
        watts, usual = largest * d.scale(0.12, 1), d.scale(4, 160)
        starts = d.starts(d.scale(0.7, 2 + 60 / usual), d.pick([EVENING, WAKING], [3, 1]))
        trace += watts * d.week(lambda usual=usual: ramp(min(d.about(usual, 0.9), 600), 1, 1), starts)
    return trace


def electronics(d: Draw) -> Doubles:
    watts, usual, noise, pace = d.scale(30, 330), d.scale(50, 400), d.scale(0.01, 0.3), d.scale(0.1, 8)
    is_on = d.week(lambda: ramp(d.about(usual, 0.7), 1, 1), d.starts(d.scale(0.6, 3), d.pick([EVENING, WAKING])))
    return is_on * watts * (1 + noise * (d.wander(pace) if d.chance(0.5) else 2 * d.levels(3 * pace))).clip(0.2)


def standby(d: Draw) -> Doubles:
    trace = d.scale(1, 14) * d.wander(d.scale(0.1, 20)) + d.scale(2, 50) * d.levels(d.scale(20, 900))
    if d.chance(0.2):
        trace += d.scale(8, 120) * np.resize(d.cycling(1440, d.scale(0.2, 4), d.scale(0.5, 15)), WEEK)
    return trace - trace.min()


def hob(d: Draw) -> Doubles:
    period, is_induction = d.scale(0.15, 1.2), d.chance(0.3)
    rings = [d.between(900, 2500) for _ in range(3)]

    def ring() -> Doubles:
        watts, duty, minutes = d.pick(rings), d.between(0.15, 0.75), d.about(13, 0.7)
        if is_induction:
            return spells([(d.about(4, 0.6), watts), *((minutes / 2, watts * d.between(0.1, 0.7)) for _ in range(2))])
        return watts * np.r_[ramp(d.about(3.5, 0.8), 1, 1), d.cycling(minutes, period * duty, period * (1 - duty))]

    starts = d.starts(d.scale(0.4, 2.2), d.pick([DINNER, MEALS]))
    return d.week(ring, starts) + d.week(ring, [row + d.count(0, 150) for row in starts if d.chance(0.5)])


def toaster(d: Draw) -> Doubles:
    watts, usual = d.between(650, 1150) if d.chance(0.7) else _plug_watts(d, 1200, 1900), d.between(1.5, 3.5)
    return d.week(lambda: ramp(d.about(usual, 0.25), 1, 0.985) * watts, d.starts(d.scale(0.3, 2), MEALS), 0.25, 2)


def small_heater(d: Draw) -> Doubles:
    """An iron, a coffee maker, a fryer or a grill: it warms up, then its thermostat cycles."""
    watts, first, on = _plug_watts(d, 700, 2300), d.scale(0.6, 7), d.scale(0.12, 0.9)
    off, usual = on * d.scale(1, 8), d.scale(4, 40)

    def run() -> Doubles:
        return watts * np.r_[ramp(d.about(first, 0.2), 1, 0.98), 1 - d.cycling(d.about(usual, 0.5), off, on, 0.35)]

    return d.week(run, d.starts(d.scale(0.15, 2), d.pick([MEALS, CHORES])))


def hand_tool(d: Draw) -> Doubles:
    """A vacuum cleaner, a hair dryer, a mower or a drill."""
    watts, usual, noise = _plug_watts(d, 400, 2100), d.scale(0.7, 6), d.scale(0.005, 0.1)

    def run() -> Doubles:
        trace = ramp(d.about(usual, 0.8), 1, 1) * d.pick([1, 0.55], [4, 1])
        return watts * trace * (1 + noise * d.wander(0.2, len(trace)))

    return d.week(run, d.starts(d.scale(0.15, 1.2), d.pick([CHORES, BATHING])), 0.55, 1.2)


def pump(d: Draw) -> Doubles:
    """A well, sump or booster pump."""
    watts, usual = d.scale(300, 1700), d.scale(0.3, 3)
    starts = d.starts(d.scale(3, 25), d.pick([WAKING, ((12, 12, 1),)]))
    return d.week(lambda: ramp(d.about(usual, 0.25), 1.05, 0.97) * watts, starts, 0.3, 5)


def timed_load(d: Draw) -> Doubles:
    """A pool pump, outdoor lights or a fan, on a timer."""
    trace = np.zeros(WEEK)
    for _ in range(d.count(1, 2)):
        watts = d.scale(40, 1700)
        trace += watts * within(d.between(6, 12) if watts > 500 else d.between(0, 24), d.scale(2, 11))
    return trace * (1 + 0.01 * d.wander(10))


def boiler(d: Draw) -> Doubles:
    """The fan or pump of a furnace that burns fuel."""
    wanted = within(d.between(5, 7), d.between(2, 5)) + within(d.between(14, 18), d.between(4, 8))
    demand = (d.between(0.15, 0.7) + 0.15 * d.wander(900)) * np.maximum(wanted, d.pick([0, 0.5, 1]))
    age = thermostat(demand, d.scale(1.5, 20), _ALWAYS)
    if d.american:
        return (age > 0) * d.between(60, 180) + (age > 1) * d.between(200, 650) + ((age > 0.3) & (age < 0.7)) * 300
    return (age > 0) * d.between(50, 150) * (1 + 0.15 * d.wander(2)) + wanted * d.pick([0, 45])


def dehumidifier(d: Draw) -> Doubles:
    allowed = (d.levels(900) > d.between(0, 0.6)).astype(float)
    age = thermostat(d.between(0.2, 0.9) + 0.1 * d.wander(400), d.scale(3, 30), allowed)
    return compressor(d, age, d.scale(260, 650), (-0.2, 0))


def hot_tub(d: Draw) -> Doubles:
    age = thermostat(d.between(0.04, 0.15) + 0.01 * d.wander(600), d.scale(8, 30), _ALWAYS)
    filtering = np.maximum(within(d.between(0, 12), 2) + within(d.between(12, 22), 2), age > 0)
    return (age > 1) * d.scale(1400, 5000) + filtering * d.between(200, 600)


def odd_load(d: Draw) -> Doubles:
    """Runs of no particular shape, for all that the other simulators leave out."""
    watts, usual = d.scale(60, 1300), d.scale(1, 120)
    noise, pace = d.scale(0.005, 0.4), d.scale(0.1, 15)

    def run() -> Doubles:
        trace = ramp(d.about(usual, 0.8), 1, d.between(0.7, 1.1)) * d.about(watts, 0.4)
        return trace * (1 + noise * d.wander(pace, len(trace))).clip(0)

    return d.week(run, d.starts(d.scale(0.3, 1 + 20 / usual), WAKING))


def rare_load(d: Draw) -> Doubles:
    """A large load that runs once or twice, each time unlike the last."""

    def run() -> Doubles:
        return spells([(d.scale(0.3, 25), d.scale(500, 3500)) for _ in range(d.count(1, 3))])

    return d.week(run, d.starts(0.25, WAKING))


# How many of each a home has, on average: at 230 V, and at 120 V.
OTHER_LOADS = {
    lights: (1.2, 1.5),
    electronics: (1.8, 2),
    standby: (1.2, 1.4),
    hob: (0.55, 0.55),
    toaster: (0.6, 0.6),
    small_heater: (0.9, 1),
    hand_tool: (1.1, 1.1),
    pump: (0.06, 0.25),
    timed_load: (0.15, 0.3),
    boiler: (0.35, 0.35),
    dehumidifier: (0.04, 0.12),
    hot_tub: (0.01, 0.03),
    odd_load: (1, 1.2),
    rare_load: (0.4, 0.4),
}
