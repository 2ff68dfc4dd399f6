"""Simulated weather, houses, tanks, cars and households, for up to a year.

A trace is mean watts in each quarter of an hour, from midnight in local standard time.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.signal import lfilter
from shipped.drawing import BATHING, CHORES, DINNER, EVENING, MEALS, MINUTE, WAKING, Draw, Hours, thermostat

from wattsieve.core.arrays import Doubles

HOUR, DAY = 4, 96
# Thermostats take this many steps in a row.
_STEPS = 5


@dataclass
class Span:
    """Some `days` of one home, from `first_day` after the Unix epoch. `south` puts its summer in January."""

    d: Draw
    first_day: int
    days: int
    south: bool = False

    def __len__(self) -> int:
        return self.days * DAY

    @cached_property
    def hour(self) -> Doubles:
        return np.arange(len(self)) % DAY / HOUR

    @cached_property
    def summer(self) -> Doubles:
        """1 in high summer, and -1 in deep winter."""
        days = self.first_day + np.arange(len(self)) / DAY
        return np.cos(2 * np.pi * (days - self.d.between(190, 210)) / 365.25) * (-1 if self.south else 1)

    @cached_property
    def at_home(self) -> Doubles:
        """0 during holidays."""
        present = np.ones(len(self))
        for _ in range(self.d.random.poisson(self.days / 110)):
            first = self.d.count(0, len(self))
            present[first : first + int(self.d.scale(2, 16) * DAY)] = 0
        return present

    def wander(self, hours: float) -> Doubles:
        return self.d.wander(hours * HOUR / MINUTE, len(self))

    def within(self, first_hour: float, hours: float) -> Doubles:
        return ((self.hour - first_hour) % 24 < hours).astype(float)

    def starts(self, a_day: float, hours: Hours) -> Doubles:
        """Hours from the span's start at which a household with its own habits switches something on."""
        random = self.d.random
        centres, spreads, weights = np.array(hours, float).T
        weights = weights * random.gamma(2, size=len(weights))
        habit = random.choice(len(centres), count := random.poisson(a_day * self.days), p=weights / weights.sum())
        hour = random.normal((centres + random.normal(0, 0.8, len(centres)))[habit], spreads[habit])
        starts = np.sort((24 * random.integers(self.days, size=count) + hour) % (24 * self.days))
        return starts[self.at_home[(starts * HOUR).astype(int)] > 0]

    def pulses(self, starts: Doubles, hours: Doubles | float, watts: Doubles | float) -> Doubles:
        """Rectangles of `watts` that last `hours`."""
        steps = np.zeros(len(self) + 2)
        for edges, sign in ((starts, 1), (starts + hours, -1)):
            rows, late = np.divmod(np.clip(edges * HOUR, 0, len(self)), 1)
            np.add.at(steps, rows.astype(int), sign * watts * (1 - late))
            np.add.at(steps, rows.astype(int) + 1, sign * watts * late)
        return np.maximum(steps.cumsum()[:-2], 0)

    def runs(self, a_day: float, habits: Hours, hours: float, watts: float, spread: float = 0.1) -> Doubles:
        starts = self.starts(a_day, habits)
        lengths, sizes = self.d.random.lognormal(0, [[0.45], [spread]], (2, len(starts)))
        return self.pulses(starts, hours * lengths, watts * sizes)

    def duty(self, demand: Doubles, band_minutes: float, allowed: Doubles | float = 1.0) -> Doubles:
        """The share of each row for which a machine runs to meet `demand`, which is a share of its output."""
        fine = (np.repeat(one * np.ones(len(self)), _STEPS) for one in (demand, allowed))
        band = band_minutes * _STEPS * HOUR / 60 / MINUTE
        return (thermostat(next(fine), band, next(fine)) > 0).reshape(-1, _STEPS).mean(axis=1)


def weather(span: Span, is_hot: bool) -> Doubles:
    """Outdoor °C, in a climate that calls for cooling if it `is_hot`."""
    d = span.d
    warmest, coldest = (d.between(21, 32), d.between(-5, 16)) if is_hot else (d.between(14, 24), d.between(-8, 11))
    swing = d.between(2, 7) * (1 + 0.3 * span.summer) * (1 + 0.35 * span.wander(24)).clip(0.2)
    spells = (
        d.between(2, 4) * (1 - 0.25 * span.summer) * (span.wander(70) + 0.5 * span.wander(250) + 0.3 * span.wander(12))
    )
    seasons = (warmest + coldest) / 2 + (warmest - coldest) / 2 * span.summer
    return seasons + spells + swing * np.cos((span.hour - 15) * np.pi / 12)


def _lagged(values: Doubles, hours: float) -> Doubles:
    keep = np.exp(-1 / (hours * HOUR))
    return lfilter([1 - keep], [1, -keep], values - values[0]) + values[0]


def _scheduled(span: Span, need: Doubles, weights: list[float]) -> Doubles:
    """The need under a setback, with the recovery after it, or with the machine switched on by hand."""
    d = span.d
    kind = d.pick(["steady", "night", "twice", "by hand"], weights)
    if kind == "steady":
        return need
    if kind == "night":
        wanted = span.within(d.between(4, 7.5), d.between(14, 18))
    elif kind == "twice":
        wanted = span.within(d.between(5, 7), d.between(1.5, 3.5)) + span.within(d.between(14, 18), d.between(4, 7))
    else:
        wanted = span.runs(d.scale(0.7, 2.5), d.pick([EVENING, WAKING]), d.scale(2, 6), 1, 0).clip(0, 1)
    kept = wanted + (1 - wanted) * (0 if kind == "by hand" else d.between(0, 0.7))
    return need * (kept * d.between(1, 1.4) + d.between(0, 2) * np.maximum(kept - _lagged(kept, d.scale(0.5, 2)), 0))


def _compressor(span: Span, need: Doubles, band_minutes: float, allowed: Doubles | float, modulates: bool) -> Doubles:
    """Its draw as a share of full power."""
    d = span.d
    if not modulates:
        return span.duty(need.clip(0, 1), band_minutes, allowed) * (
            1 + d.scale(0.01, 0.08) * span.wander(d.scale(0.5, 6))
        )
    least = d.between(0.15, 0.45)
    speed = (need * (1 + d.scale(0.04, 0.3) * span.wander(d.scale(0.3, 2)))).clip(least, 1.1)
    return span.duty((need / least).clip(0, 1), band_minutes, allowed) * speed


def heating(span: Span, celsius: Doubles) -> Doubles:
    """A heat pump, which may heat the tank too, or room heaters, or storage heaters."""
    d = span.d
    balance, sun = d.between(12, 19), np.maximum(np.cos((span.hour - 13) * np.pi / 12), 0)
    felt = _lagged(celsius + d.between(0, 7) * sun * (1 + span.wander(24)).clip(0, 2), d.scale(1, 16))
    need = (balance - felt + d.scale(0.3, 1.5) * span.wander(d.scale(3, 40))).clip(0) / d.between(18, 36)
    need = need * (1 - (1 - span.at_home) * d.between(0, 0.8))
    kind = d.pick(["wet", "air", "rooms", "storage"], [1, 6, 2, 0] if d.american else [6, 1.5, 1.5, 1])
    if kind == "storage":
        allowed = span.within(d.between(22, 25.5), d.between(6.5, 8))
        return sum(
            d.between(1000, 3400) * span.duty((need * d.between(0.25, 0.5)).clip(0, 0.3), 12, allowed)
            for _ in range(d.count(2, 4))
        )
    if kind == "rooms":
        rooms = [_scheduled(span, need * d.between(0.6, 1.4), [4, 2, 2, 2]) for _ in range(d.count(1, 3))]
        return sum(d.between(800, 2600) * span.duty(room.clip(0, 1), d.scale(1, 10)) for room in rooms)
    # A heat pump's efficiency falls with the cold.
    need = need * (0.7 + 0.6 * need)
    if kind == "air":
        need, watts = _scheduled(span, need, [4, 3, 1.5, 1.2]), d.scale(900, 5000)
        backup = d.pick([0, d.scale(3000, 10_000)]) * (need - d.between(0.8, 1.2)).clip(0, 0.8)
        return watts * _compressor(span, need, d.scale(2, 12), 1.0, d.chance(0.45)) + backup + d.between(0, 30)
    need, watts, allowed = _scheduled(span, need, [6, 3.5, 0.7, 0]), d.scale(1300, 6500), np.ones(len(span))
    for hour in (11, 17, 22, 7)[: d.pick([0, 1, 2, 3, 4], [4, 2, 2, 1, 0.5])]:
        # Some suppliers cut heat pumps off at peak times.
        allowed *= 1 - span.within(hour + d.between(-1, 1), d.between(1, 2))
    trace = watts * _compressor(span, need, d.scale(6, 70), allowed, d.chance(0.35)) * (1 + d.between(-0.2, 0.3) * need)
    if d.chance(0.75):
        timed = (
            span.within(d.pick([d.between(21, 29), d.between(0, 24)]), d.between(1.5, 4)) if d.chance(0.5) else allowed
        )
        top = watts * d.between(0.9, 1.4)
        tank = span.duty(_draws(span) / (2.7 * top), d.between(15, 50), timed)
        trace = trace * (1 - tank) + top * tank
    if d.chance(0.3):
        weekly = np.arange(d.between(0, 168), 24 * span.days, 168)
        trace += span.pulses(weekly, d.between(0.7, 2.5), d.between(2000, 6000))
    return trace + d.scale(8, 70) + d.pick([0, d.scale(30, 180)]) * (_lagged(need, 24) > 0.03)


def cooling(span: Span, celsius: Doubles) -> Doubles:
    """A central, window or inverter air conditioner."""
    d = span.d
    sun = np.maximum(np.cos((span.hour - d.between(13, 17)) * np.pi / 12), 0) * (1 + 0.3 * span.wander(24))
    outside = celsius + d.between(0, 6) * sun
    # In a humid climate, a flat or a heavy house, much of the need lasts through the night.
    lasting = d.pick([0, d.between(0.3, 0.9)])
    felt = (1 - lasting) * _lagged(outside, d.scale(0.7, 10)) + lasting * _lagged(outside, 30)
    felt += d.scale(0.3, 2) * span.wander(d.scale(3, 40))
    need = (
        (felt - d.between(17.5, 26.5) + 4 * lasting).clip(0)
        / d.between(7, 24)
        * (1 - (1 - span.at_home) * d.between(0.3, 1))
    )
    if d.chance(0.4):
        # The windows are opened instead on some days.
        need *= _lagged(need, 12) + 0.08 * span.wander(30) > d.between(0.03, 0.2)
    need = _scheduled(span, need, [6, 1.5, 0.7, 2.5])
    if d.chance(0.2):
        # Bedrooms are cooled for the night, or the house is left to warm up while people are out or power is dear.
        resting = span.within(*d.pick([(d.between(6, 8), d.between(9, 14)), (d.between(14, 17), d.between(3, 5))]))
        need = need * (1 - d.between(0.5, 1) * resting) * d.between(1.1, 1.8)
    kind = d.pick(["central", "window", "inverter"], [7, 2, 1.5] if d.american else [2, 2, 5])
    watts = d.scale(*{"central": (900, 5500), "window": (500, 1800), "inverter": (800, 3500)}[kind])
    running = _compressor(span, need, d.scale(2, 25), 1.0, kind == "inverter" or d.chance(0.12))
    return watts * running * (1 + d.between(0.005, 0.02) * (celsius - 28))


def _draws(span: Span) -> Doubles:
    """The watts of heat that leave a tank."""
    people = span.d.scale(0.8, 4)
    draws = span.runs(people, BATHING, 0.15, 10_000, 0.3) + span.runs(4 * people, WAKING, 0.05, 3500, 0.4)
    return draws * (1 - 0.17 * span.summer) + span.d.scale(40, 130)


def water_heater(span: Span) -> Doubles:
    """An element in a tank, on its thermostat alone or on a timer too."""
    d, allowed = span.d, 1.0
    watts = (
        d.pick([3800, 4500, 5500], [2, 7, 1])
        if d.american
        else d.pick([1100, 1500, 2000, 2400, 3000, 3600, 4800], [1, 1, 2, 2, 4, 2, 1])
    )
    watts *= d.about(1, 0.05)
    if d.chance(0.07 if d.american else 0.6):
        allowed = span.within(d.between(21.5, 27), d.between(4.5, 8)) + d.chance(0.3) * span.within(
            d.between(12, 16), 2
        )
    return watts * span.duty(_draws(span) / watts, d.scale(150, 800) * 60 / watts, allowed)


def car_charger(span: Span) -> Doubles:
    """Charges at one power, from plugging in or on a timer. The car may arrive part way through."""
    d = span.d
    if d.american:
        watts = d.pick([1400, 3300, 3800, 5800, 6600, 7400, 9600, 11_500], [1, 2, 1.5, 1.5, 2, 3, 1, 1])
    else:
        watts = d.pick([2300, 3000, 3600, 4600, 7200, 11_000], [1.3, 0.7, 7, 0.5, 4, 2])
    watts, a_day = watts * d.about(1, 0.04), d.scale(0.22, 1.5)
    usual, is_hybrid = d.scale(3, 19) * (watts / 5000) ** 0.4, d.chance(0.35)
    if d.chance(0.25):
        starts = 24 * np.flatnonzero(d.random.random(span.days) < a_day) + round(2 * d.between(21, 27)) / 2
    else:
        starts = span.starts(a_day, ((12, 3, 1), (16.5, 1.7, 2), (20.5, 2, 2.5)))
    if d.chance(0.15):
        starts = starts[starts > d.between(0, 0.7) * 24 * span.days]
    kwh = np.minimum(usual * d.random.lognormal(0, d.between(0.4, 0.9), len(starts)), 1.2 * usual if is_hybrid else 70)
    hours = np.minimum(1000 * kwh / watts, 16)
    trace = span.pulses(starts, hours, watts)
    if d.chance(0.4):
        trace += span.pulses(starts + hours, d.between(0.2, 0.8), watts * d.between(0.2, 0.6))
    return np.minimum(trace, watts) * (1 + d.pick([0, 0.01, 0.025], [3, 2, 1]) * span.wander(1))


def household(span: Span) -> Doubles:
    """Standby, cold appliances, lights, electronics, cooking and washing."""
    d = span.d
    trace = d.scale(40, 450) * (1 + 0.08 * span.wander(300) + d.scale(0.02, 0.15) * span.wander(d.scale(1, 12))).clip(
        0.3
    )
    for _ in range(d.count(1, 2)):
        trace += d.between(60, 170) * span.duty(d.between(0.25, 0.5) * (1 + 0.2 * span.summer), d.scale(6, 25))
    size, dark = d.scale(0.5, 2.5), 1 - d.between(0, 0.45) * span.summer
    trace += size * dark * span.runs(d.scale(2, 6), EVENING, 2, d.scale(40, 140), 0.6)
    trace += size * span.runs(d.scale(2, 6), WAKING, d.scale(1, 4), d.scale(40, 150), 0.6)
    trace += span.runs(d.scale(2, 9), MEALS, 0.06, 1700, 0.4) + span.runs(d.scale(0.5, 3), WAKING, 0.25, 900, 0.6)
    trace += d.chance(0.75) * span.runs(d.scale(0.5, 1.8), DINNER, 0.65, d.between(1100, 2600), 0.35)
    return trace + span.runs(d.scale(0.5, 2), CHORES, 0.45, d.between(500, 1900), 0.2)


def decoys(span: Span) -> Doubles:
    """Large loads that are none of the engine's parts."""
    d, trace = span.d, np.zeros(len(span))
    if d.chance(0.6 if d.american else 0.3):
        starts, watts = (
            span.starts(d.scale(0.15, 0.6), CHORES),
            d.between(2500, 5000) if d.american else d.between(800, 2400),
        )
        for load in range(3):
            again = starts[d.random.random(len(starts)) < 0.5**load] + load * d.between(1.1, 1.6)
            trace += span.pulses(
                again, d.random.lognormal(-0.2, 0.25, len(again)), watts * d.random.uniform(0.75, 1, len(again))
            )
    if d.chance(0.4 if d.american else 0.15):
        # A large oven, which heats at full power and then cycles.
        starts, watts = span.starts(d.scale(0.15, 0.8), DINNER), d.between(2800, 4500)
        first, later = d.random.lognormal([[np.log(d.scale(0.2, 0.7))], [-0.4]], 0.4, (2, len(starts)))
        trace += span.pulses(starts, first, watts) + span.pulses(starts + first, later, watts * d.between(0.25, 0.6))
    if d.chance(0.1):
        trace += span.runs(d.scale(0.7, 3), BATHING, 0.13, d.between(7000, 10_000), 0.02)
    if d.chance(0.14):
        # A pool's pump.
        season = np.maximum(span.summer > d.between(-0.5, 0.4), d.chance(0.5))
        trace += d.scale(300, 1800) * span.within(d.between(6, 13), d.between(3, 10)) * season
    if d.chance(0.35):
        # The fan or pump of heating that burns fuel.
        cold = (0.3 - 0.6 * span.summer + 0.15 * span.wander(70)).clip(0)
        trace += d.scale(40, 450 if d.american else 140) * span.duty(
            _scheduled(span, 0.6 * cold, [1, 1, 1, 0]).clip(0, 1), 6
        )
    if d.chance(0.1):
        # A sauna or a workshop.
        trace += span.runs(d.scale(0.03, 0.25), EVENING, d.between(1, 2), d.scale(2000, 6000), 0.3)
    if d.chance(0.25):
        # Halogen lights, a home office or a games computer, for hours on end.
        trace += span.runs(d.scale(0.7, 3), d.pick([EVENING, WAKING]), d.scale(2, 7), d.scale(200, 700), 0.4)
    if d.chance(0.25):
        # Computers, ventilation or a dehumidifier, for days on end.
        trace += d.scale(80, 700) * (span.wander(d.scale(20, 600)) > d.between(-1.5, 1))
    return trace
