"""Building blocks of simulated devices. A trace is a week of watts at 6 s, from local midnight."""

from collections.abc import Callable, Sequence

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.core.kernels import exact_kernel

MINUTE, DAYS = 10, 7
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = DAYS * DAY
HOUR_OF_ROW = np.arange(WEEK) % DAY / HOUR

# When things are switched on, as (hour, spread in hours, weight).
Hours = Sequence[tuple[float, float, float]]
WAKING: Hours = ((7.5, 1, 1), (13, 3, 2), (19.5, 2, 2))
MEALS: Hours = ((7.7, 1, 1), (12.7, 1, 1), (18.3, 1.3, 2.5))
DINNER: Hours = ((8, 1, 0.3), (12.5, 1.5, 1), (18, 1.2, 4))
CHORES: Hours = ((9.5, 2, 2), (14, 2.5, 1.5), (19.5, 2, 1.2), (2, 2, 0.2))
AFTER_MEALS: Hours = ((8.5, 1.5, 1), (14, 2, 1), (20.5, 1.5, 2.5), (24.5, 2, 0.8))
BATHING: Hours = ((7.2, 1, 3), (13, 3, 0.8), (20.5, 1.7, 2))
EVENING: Hours = ((7, 0.8, 1), (14, 3, 1), (19.3, 2, 4))


class Draw:
    """Random numbers for one device. `american` says that its home has a 120 V supply."""

    def __init__(self, seed: int | Sequence[int], american: bool = False) -> None:
        self.random, self.american = np.random.default_rng(seed), american

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.random.random()

    def scale(self, low: float, high: float) -> float:
        """Between the two, evenly in the logarithm."""
        return low * (high / low) ** self.random.random()

    def about(self, value: float, spread: float) -> float:
        """Log-normal around `value`."""
        return value * float(np.exp(spread * self.random.standard_normal()))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def count(self, least: int, most: int) -> int:
        return int(self.random.integers(least, most + 1))

    def pick(self, options: Sequence, weights: Sequence[float] | None = None):
        edges = np.cumsum(weights or [1] * len(options))
        return options[int(np.searchsorted(edges, self.random.random() * edges[-1]))]

    def wander(self, minutes: float, length: int = WEEK) -> Doubles:
        """Noise of about unit size that changes over `minutes`."""
        step = max(minutes * MINUTE, 1)
        knots = self.random.standard_normal(int(length / step) + 2)
        return np.interp(np.arange(length), np.arange(len(knots)) * step, knots)

    def levels(self, minutes: float, length: int = WEEK) -> Doubles:
        """Noise from 0 to 1 that jumps to a new level about every `minutes`."""
        count = int(length / (minutes * MINUTE)) + 1
        edges = np.sort(self.random.integers(0, length + 1, count))
        return np.repeat(self.random.random(count + 1), np.diff(edges, prepend=0, append=length))

    def cycling(self, minutes: float, on: float, off: float, jitter: float = 0.15, fade: float = 1) -> Doubles:
        """1 and 0 in turn, for `on` and `off` minutes. By the end the spells on are `fade` times as long."""
        count = int(1.5 * minutes / (on * min(fade, 1) + off)) + 2
        lengths = np.array([on, off]) * np.exp(jitter * self.random.standard_normal((count, 2)))
        lengths[:, 0] *= np.interp(np.arange(count) * (on + off), [0, minutes], [1, fade])
        return spells(np.column_stack([lengths.ravel(), np.tile([1.0, 0.0], count)]))[: rows(minutes)]

    def starts(self, a_day: float, hours: Hours) -> list[int]:
        """The rows at which a household with habits of its own switches something on, in order."""
        centres, spreads, weights = np.array(hours, float).T
        centres += self.random.normal(0, 0.8, len(centres))
        weights *= self.random.gamma(2, size=len(weights))
        count = max(self.random.poisson(a_day * DAYS), 1)
        habit = self.random.choice(len(centres), count, p=weights / weights.sum())
        hour = self.random.normal(centres[habit], spreads[habit] * self.between(0.5, 1.3))
        return np.sort((self.random.integers(DAYS, size=count) * DAY + hour * HOUR).astype(int) % WEEK).tolist()

    def timer(self, hour: float) -> list[int]:
        """The same row of each day."""
        return [day * DAY + int(hour % 24 * HOUR) for day in range(DAYS)]

    def week(self, run: Callable[[], Doubles], starts: Sequence[int], again: float = 0, pause: float = 20) -> Doubles:
        """A `run` at each start. With chance `again` another follows, about `pause` minutes later."""
        watts, free = np.zeros(WEEK + 2 * DAY), 0
        for start in starts:
            while (start := max(start, free)) < WEEK:
                one = run()[: 2 * DAY]
                watts[start : start + len(one)] = one
                free = start + len(one) + 3
                if not self.chance(again):
                    break
                start = free + rows(self.about(pause, 0.8))
        watts[: 2 * DAY] = np.maximum(watts[: 2 * DAY], watts[WEEK:])
        return watts[:WEEK]


def rows(minutes: float) -> int:
    return max(round(minutes * MINUTE), 1)


def spells(phases: Sequence[tuple[float, float]] | Doubles) -> Doubles:
    """Watts from (minutes, watts) phases."""
    minutes, watts = np.asarray(phases, float).T
    return np.repeat(watts, np.diff(np.rint(np.cumsum(minutes) * MINUTE).astype(int), prepend=0))


def ramp(minutes: float, first: float, last: float) -> Doubles:
    return np.linspace(first, last, rows(minutes))


def within(first_hour: float, hours: float) -> Doubles:
    """1 for some hours of each day."""
    return ((HOUR_OF_ROW - first_hour) % 24 < hours).astype(float)


@exact_kernel
def thermostat(demand: Doubles, band: float, allowed: Doubles) -> Doubles:
    """Minutes for which a store's heater or compressor has run, or 0 while it rests.

    The store loses `demand`, as a share of the machine's output. The machine starts when the store is `band` minutes
    of output short, if `allowed`, and stops when it is full.
    """
    running, short, age = np.zeros(len(demand)), band / 2, 0.0
    for row in range(len(demand)):
        short = min(max(short + demand[row] / MINUTE, -band), band + 300)
        if allowed[row] and short > (0 if age else band):
            age += 1 / MINUTE
            short -= 1 / MINUTE
        else:
            age = 0.0
        running[row] = age
    return running


def compressor(draw: Draw, age: Doubles, watts: float, settling: tuple[float, float]) -> Doubles:
    """A compressor's watts from its `age`: an inrush, then a share within `settling` that dies away."""
    trace, on = np.zeros(len(age)), np.flatnonzero(age)
    trace[on] = watts * (1 + draw.between(*settling) * np.exp(-age[on] / draw.scale(0.7, 12)))
    firsts = on[age[on] < 1.5 / MINUTE]
    # A meter catches the inrush only now and then.
    caught = draw.random.random(len(firsts)) < draw.pick([0, 0.15, 0.5, 1])
    trace[firsts] += caught * draw.random.random(len(firsts)) * min(watts * draw.scale(1, 12), 3000)
    return trace
