"""Simulated kitchen and laundry appliances, and showers. The ranges span the ratings and programmes on sale."""

import numpy as np

from shipped.drawing import (
    AFTER_MEALS,
    BATHING,
    CHORES,
    DINNER,
    HOUR,
    HOUR_OF_ROW,
    MEALS,
    WAKING,
    WEEK,
    Draw,
    compressor,
    ramp,
    rows,
    spells,
    thermostat,
)
from wattsieve.core.arrays import Doubles

# Raising a litre of water to the boil, with losses, in watt minutes.
_BOIL = 6500


def kettle(d: Draw) -> Doubles:
    watts = d.between(1150, 1500) if d.american else d.pick([d.between(1750, 2350), d.between(2450, 3100)], [2, 3])
    litres, droop = d.scale(0.5, 1.3), d.between(0.97, 1)

    def run() -> Doubles:
        minutes = min(d.about(litres, 0.35), 1.8) * _BOIL / watts * (d.between(0.1, 0.5) if d.chance(0.15) else 1)
        return ramp(minutes, 1, droop) * d.about(watts, 0.012)

    return d.week(run, d.starts(d.scale(1.2, 9), WAKING), 0.12, 6)


def microwave(d: Draw) -> Doubles:
    watts = d.between(1150, 1950) if d.american else d.between(1000, 1650)
    usual, pulsed, droop = d.scale(0.9, 3.5), d.pick([0.03, 0.15, 0.4]), d.between(0, 0.012)
    fan, period, grill = d.between(30, 110), d.between(0.3, 0.55), d.pick([0, 0.15], [5, 1])

    def run() -> Doubles:
        minutes = min(d.about(usual, 0.8), 15) + 0.15
        if d.chance(pulsed):
            duty = d.between(0.25, 0.8)
            return fan + d.cycling(2 * minutes + 1, period * duty, period * (1 - duty), 0.02) * (watts - fan)
        if d.chance(grill):
            return fan + d.cycling(d.between(4, 20), d.between(0.3, 3), 0.3) * watts * d.between(0.8, 1.6)
        return ramp(minutes, 1, max(1 - droop * minutes, 0.88)) * d.about(watts, 0.02)

    return d.week(run, d.starts(d.scale(0.7, 5), MEALS), 0.4, 1.5)


def oven(d: Draw) -> Doubles:
    watts = d.between(2300, 4200) if d.american else d.between(1700, 3200)
    fan, on = d.pick([0, d.between(20, 80)], [1, 3]), d.scale(0.35, 3)
    off, preheat = on * d.between(0.9, 3.2), d.between(5, 14)
    boost = d.pick([1, d.between(1.1, 1.6)], [3, 1])

    def run() -> Doubles:
        if d.chance(0.12):
            return fan + watts * d.between(0.7, 1.1) * d.cycling(d.between(5, 22), d.between(3, 15), 0.8)
        warming = ramp(d.about(preheat, 0.25), 1, 0.985) * boost
        if d.american and boost > 1:
            warming *= 0.65 + 0.35 * d.cycling(len(warming) / 10 + 1, 0.7, 0.3)[: len(warming)]
        holding = d.cycling(min(d.about(32, 0.65), 200), d.about(on, 0.15), d.about(off, 0.15), 0.22)
        parts = [warming, np.zeros(rows(off)), holding, np.zeros(rows(d.between(0, 12)))]
        return fan + np.concatenate(parts) * d.about(watts, 0.012)

    return d.week(run, d.starts(d.scale(0.25, 1.5), DINNER))


def shower(d: Draw) -> Doubles:
    watts, usual, half = d.between(6800, 10_600), d.scale(4, 12), d.pick([0, 0.3], [6, 1])

    def run() -> Doubles:
        return ramp(min(d.about(usual, 0.4), 35), 1, 0.995) * d.about(watts, 0.015) * (0.55 if d.chance(half) else 1)

    return d.week(run, d.starts(d.scale(0.5, 3.5), BATHING), 0.2, 8)


def _dishwasher_programme(d: Draw, pump: float, heater: float) -> list[tuple[float, float]]:
    change = [(d.between(0.5, 1.5), d.between(15, 70)), (d.between(0.7, 2), 6)]
    hot = pump + heater
    if d.american:
        phases = [*change, (d.between(3, 10), pump), *change] * d.count(1, 2)
        if d.chance(0.25):
            phases += [(d.between(2, 5), hot), (d.between(2, 5), pump)] * d.count(2, 4)
        phases += [(d.between(0, 8), pump), (d.between(6, 38), hot), (d.scale(2, 60), pump), *change]
        phases += [(d.between(3, 8), pump), *change] * d.count(0, 2)
        phases += [(d.between(5, 35), hot if d.chance(0.8) else pump), (d.between(0, 6), pump), *change]
        if d.chance(0.7):
            drying = [(d.between(0.7, 3), 4), (d.between(0.7, 3), heater)] * d.pick([0, d.count(3, 8)])
            phases += [(d.between(1, 6), 4), (d.between(6, 14 if drying else 32), heater), *drying]
        return phases
    phases = [*change, (d.between(3, 18), pump)] * d.count(1, 2)
    phases += [(d.between(7, 22), hot), (d.scale(5, 60), pump)]
    if d.chance(0.3):
        phases += [(d.between(1, 7), hot), (d.between(3, 20), pump)]
    phases += [*change, (d.between(3, 12), pump)] * d.count(1, 2)
    if d.chance(0.15):
        phases += [(d.between(2, 7), hot), (2, pump), *change]
    return [*phases, (d.between(7, 21), hot), (d.between(0.5, 5), pump), change[0], (d.between(1, 30), 3), change[0]]


def dishwasher(d: Draw) -> Doubles:
    if d.american:
        pump, heater = d.scale(50, 380), d.between(480, 1100)
    else:
        pump, heater = d.scale(22, 140), d.pick([d.between(1750, 2300), d.between(1100, 2900)], [5, 1])
    programmes = [np.array(_dishwasher_programme(d, pump, heater)) for _ in range(2)]
    ripple = d.scale(0.01, 0.25) * pump

    def run() -> Doubles:
        phases = d.pick(programmes, [5, 1]).copy()
        phases[:, 0] *= np.exp(d.random.normal(0, 0.08, len(phases)))
        watts = spells(phases) * d.about(1, 0.012)
        return watts + ripple * d.wander(1, len(watts)) * (watts >= pump * 0.9)

    starts = (
        d.timer(d.between(22, 28))[:: d.count(1, 2)] if d.chance(0.1) else d.starts(d.scale(0.25, 1.4), AFTER_MEALS)
    )
    return d.week(run, starts)


def _top_loader(d: Draw) -> Doubles:
    motor, wash, ripple = d.between(300, 700), d.between(7, 16), d.scale(0.01, 0.12)

    def run() -> Doubles:
        parts = []
        for minutes in (d.about(wash, 0.2), d.between(2, 5)):
            parts += [ramp(d.between(2.5, 6), 12, 12), ramp(minutes, motor, motor * 0.95), ramp(d.between(0, 1), 5, 5)]
            parts += [ramp(2, motor * 0.8, motor * 0.7), ramp(1, motor * 1.3, motor)]
            parts += [ramp(d.between(2, 6), motor * 0.9, motor * 0.7)]
        watts = np.concatenate(parts) * d.about(1, 0.06)
        return watts * (1 + ripple * d.random.standard_normal(len(watts)))

    return d.week(run, d.starts(d.scale(0.2, 0.8), CHORES), 0.35, 25)


def washing_machine(d: Draw) -> Doubles:
    if d.american and d.chance(0.5):
        return _top_loader(d)
    heater = d.pick([0, d.between(800, 1100)], [5, 1]) if d.american else d.between(1650, 2350)
    drum, spin, on, off = d.scale(55, 260), d.between(230, 650), d.between(0.12, 0.5), d.between(0.05, 0.25)
    heating, washing, rinses = d.scale(6, 22), d.scale(12, 70), d.count(2, 3)
    cold, top_ups = d.pick([0.05, 0.3, 0.9], [6, 3, 1]), d.pick([0, 1, 3], [3, 1, 1])

    def tumbling(minutes: float) -> Doubles:
        turning = d.cycling(minutes, on, off, 0.08)
        return 8 + turning * d.about(drum, 0.1) * (1 + 0.22 * d.random.standard_normal(len(turning))).clip(0.2)

    def spinning(minutes: float, watts: float) -> Doubles:
        trace = np.r_[
            ramp(1.2, 35, 45), tumbling(1.5), ramp(minutes / 2, watts / 3, watts), ramp(minutes / 2, watts, watts * 0.8)
        ]
        return trace * (1 + 0.08 * d.wander(0.3, len(trace)))

    def run() -> Doubles:
        element = 0 if d.chance(cold) else d.about(heater, 0.012)
        parts = [ramp(d.between(0.5, 3), 10, 10), tumbling(d.between(1.5, 10))]
        parts += [tumbling(min(d.about(heating, 0.4), 45)) + element]
        for _ in range(d.count(0, top_ups)):
            parts += [tumbling(d.between(1, 9)), tumbling(d.between(0.7, 4)) + element]
        parts += [tumbling(d.about(washing, 0.35))]
        for _ in range(rinses):
            parts += [spinning(d.between(1, 3), spin * 0.65), ramp(d.between(1, 2), 12, 12), tumbling(d.between(3, 8))]
        return np.concatenate([*parts, spinning(d.between(4, 11), spin), tumbling(1)])

    return d.week(run, d.starts(d.scale(0.2, 1.1), CHORES), 0.25, 30)


def tumble_dryer(d: Draw) -> Doubles:
    starts = d.starts(d.scale(0.15, 0.8), CHORES)
    if d.chance(0.05 if d.american else 0.25):
        watts, usual, reverses = d.between(450, 950), d.between(80, 170), d.pick([0, 0.2, 0.5])

        def heat_pump_run() -> Doubles:
            minutes = d.about(usual, 0.25)
            trace = watts * (1 - 0.4 * np.exp(-ramp(minutes, 0, minutes) / 22))
            trace *= 1 - reverses * (1 - np.resize(d.cycling(minutes, 6, 0.25), len(trace)))
            return np.r_[trace * (1 + 0.015 * d.wander(0.3, len(trace))), ramp(d.between(2, 8), 130, 120)]

        return d.week(heat_pump_run, starts, 0.2, 30)
    if d.american:
        heater, motor, first, total = d.between(4000, 5800), d.between(180, 330), d.scale(5, 35), d.between(35, 70)
        low = d.pick([0, 0.5], [6, 1])
    else:
        heater, motor, first, total = d.between(1600, 2700), d.between(110, 240), d.scale(10, 70), d.between(45, 110)
        low = d.pick([0, d.between(0.35, 0.65)])
    on, off, fade, cooling = d.scale(0.7, 6), d.scale(0.6, 3.5), d.between(0.25, 1), d.between(2, 11)
    reverses, guard = not d.american and d.chance(0.45), d.chance(0.3)
    between_turns = d.scale(1.5, 8)

    def run() -> Doubles:
        minutes = d.about(total, 0.3)
        steady = min(d.about(first, 0.4), minutes)
        share = np.r_[ramp(steady, 1, 0.99), np.zeros(rows(off)), d.cycling(minutes - steady + 1, on, off, 0.12, fade)]
        watts = np.r_[np.maximum(share, low) * d.about(heater, 0.012), np.zeros(rows(cooling))] + motor
        if reverses:
            watts *= np.resize(d.cycling(minutes + 20, between_turns, 0.2, 0.03), len(watts))
        watts += 0.03 * motor * d.random.standard_normal(len(watts)) * (watts > 0)
        return np.r_[watts, motor * (1 - d.cycling(d.between(5, 60), 4, 0.25, 0.02))] if guard else watts

    return d.week(run, starts, 0.3, 25)


def fridge(d: Draw) -> Doubles:
    inverter = d.chance(0.12)
    watts = d.between(30, 85) if inverter else d.scale(90, 230) if d.american else d.scale(52, 150)
    duty = d.between(0.5, 0.8) if inverter else d.between(0.22, 0.6)
    minutes = d.scale(25, 100) if inverter else d.scale(8, 42)
    demand = duty * (1 + 0.07 * np.sin((HOUR_OF_ROW - 12) * np.pi / 12) + d.scale(0.02, 0.15) * d.wander(90))
    opened = np.array(d.starts(d.scale(3, 30), WAKING))
    demand[opened] += d.random.exponential(d.scale(5, 35), len(opened))
    allowed, extra = np.ones(WEEK), np.zeros(WEEK)
    if d.chance(0.9 if d.american else 0.45):
        heater, every, lasts = (
            d.between(300, 600) if d.american else d.between(120, 330),
            d.scale(10, 60),
            d.between(8, 25),
        )
        for first in np.arange(d.between(0, every), WEEK / HOUR - 1, every) * HOUR:
            first, end = int(first), int(first) + rows(d.about(lasts, 0.15))
            extra[first:end], allowed[first : end + rows(6)] = heater, 0
            demand[first] += 10 * lasts
    age = thermostat(demand, minutes * (1 - duty), allowed)
    trace = compressor(d, age, watts, (0, 0.35)) * (1 + d.scale(0.005, 0.04) * d.wander(40))
    if inverter:
        trace *= 1 + 0.6 * (d.levels(70) > 0.7)
    extra[np.minimum(opened[:, None] + np.arange(3), WEEK - 1)] += d.pick([0, 15, 40])
    return trace + extra
