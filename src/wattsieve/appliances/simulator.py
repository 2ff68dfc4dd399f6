"""A simulated household, for the demo and the tests. Nothing here was recorded."""

from collections.abc import Callable, Sequence

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.core.recording import DAY_S, Recording

_MONDAY_4_MARCH_2024 = 1_709_510_400
Generator = np.random.Generator


def _phases(random: Generator, *phases: tuple[float, float]) -> Doubles:
    """Watts each second, from (minutes, watts) phases that vary a little from run to run."""
    supply = random.normal(1, 0.015)
    return np.concatenate(
        [np.full(int(minutes * 60 * random.uniform(0.9, 1.1)), watts * supply) for minutes, watts in phases]
    )


def _kettle(random: Generator) -> Doubles:
    return _phases(random, (random.uniform(1.5, 4), 2900))


def _microwave(random: Generator) -> Doubles:
    return _phases(random, (random.uniform(1, 5), 1250))


def _dishwasher(random: Generator) -> Doubles:
    return _phases(random, (8, 110), (16, 2100), (35, 110), (13, 2100), (6, 110))


def _washing_machine(random: Generator) -> Doubles:
    watts = _phases(random, (5, 0), (random.uniform(10, 20), 1850), (45, 0), (7, 350))
    seconds = np.arange(len(watts))
    return watts + 40 + (seconds % 25 < 16) * random.uniform(100, 220, len(watts))


def _oven(random: Generator) -> Doubles:
    return _phases(random, (9, 2400), *[(4, 0), (1.5, 2400)] * int(random.integers(3, 8)))


def _toaster(random: Generator) -> Doubles:
    return _phases(random, (2.5, 900))


def _television(random: Generator) -> Doubles:
    watts = _phases(random, (random.uniform(40, 200), 120))
    return np.asarray(watts + 25 * np.sin(np.cumsum(random.normal(0, 0.05, len(watts)))))


def _lights(random: Generator) -> Doubles:
    return _phases(random, (random.uniform(10, 150), random.uniform(15, 160)))


# What draws one run, the hours around which runs start, and the chance of a run at each of those hours.
_Schedule = tuple[Callable[[Generator], Doubles], Sequence[float], float]
_SUBMETERED: dict[str, _Schedule] = {
    "kettle": (_kettle, (7, 8, 11, 15, 18, 21), 0.7),
    "microwave": (_microwave, (8, 12.5, 18.5), 0.6),
    "dishwasher": (_dishwasher, (19,), 0.75),
    "washing_machine": (_washing_machine, (10, 17), 0.35),
}
_UNMETERED: list[_Schedule] = [
    (_oven, (18,), 0.5), (_toaster, (7.5,), 0.6), (_television, (19.5,), 0.9), (_lights, (6.5, 18, 20, 21), 0.9),
]  # fmt: skip


def _scheduled(random: Generator, days: int, schedule: _Schedule) -> Doubles:
    draw_run, hours, chance = schedule
    watts = np.zeros((days + 1) * DAY_S)
    free_from = 0
    for day in range(days):
        for hour in hours:
            if random.random() < chance:
                start = max(int(day * DAY_S + random.normal(hour, 0.7) * 3600), free_from)
                run = draw_run(random)
                watts[start : start + len(run)] = run
                free_from = start + len(run) + 60
    return watts[: days * DAY_S]


def _fridge(random: Generator, days: int) -> Doubles:
    cycles = [_phases(random, (0.1, 260), (2, 105), (18, 90), (random.uniform(28, 40), 0)) for _ in range(days * 36)]
    return np.concatenate(cycles)[: days * DAY_S]


def simulate_home(days: int, period_s: int = 10, seed: int = 0) -> Recording:
    """A simulated home of `days` days, in mean watts every `period_s` seconds.

    It has five submeters, unmetered and always-on loads, meter noise, and a gap about every three days.
    """
    random = np.random.default_rng(seed)
    rows = days * DAY_S // period_s

    def sampled(watts: Doubles) -> Doubles:
        return np.asarray(watts[: rows * period_s].reshape(rows, period_s).mean(axis=1))

    parts = {"fridge": sampled(_fridge(random, days))}
    parts |= {name: sampled(_scheduled(random, days, schedule)) for name, schedule in _SUBMETERED.items()}
    unmetered = sum(sampled(_scheduled(random, days, schedule)) for schedule in _UNMETERED)
    mains = (85 + unmetered + sum(parts.values())) * random.normal(1, 0.004, rows) + random.normal(0, 2, rows)
    channels = {name: watts.astype(np.float32) for name, watts in {"mains": mains, **parts}.items()}
    for start in random.integers(0, rows, days // 3):
        length = int(random.uniform(600, 5400)) // period_s
        for watts in channels.values():
            watts[start : start + length] = np.nan
    return Recording(_MONDAY_4_MARCH_2024, period_s, channels, source="the simulated home")
