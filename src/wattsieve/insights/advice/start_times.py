"""Appliances that move in whole runs: when each run could start, and the time of day to advise."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from wattsieve.appliances.thresholds import learn_threshold
from wattsieve.core.arrays import Doubles, Ints
from wattsieve.core.clock import DAY_MINUTES, HOUR_S
from wattsieve.core.recording import DAY_S
from wattsieve.insights.advice.flexibility import Flexibility
from wattsieve.insights.advice.scheduling import Job
from wattsieve.insights.advice.slot_prices import SlotPrices
from wattsieve.insights.usage.energy import kwh_between
from wattsieve.insights.usage.ledger import SLOT_S, SLOT_WATTS_PER_KWH, Ledger
from wattsieve.insights.usage.parts import Parts
from wattsieve.signal.runs import find_runs

# Delay timers are no finer than this, and advice is easier to remember on the half hour.
_START_MINUTES, ADVICE_MINUTES = 15, 30
# A smaller run is a stray estimate or a quick rinse, and a longer one is not a single cycle.
_LEAST_KWH, _LONGEST_RUN_S = 0.05, DAY_S
_NEARLY_AS_GOOD = 0.95
_SLACK_KWH = 1e-6


def working_kwh(name: str, ledger: Ledger) -> Doubles:
    """An appliance's kWh by slot, without its standby and without readings too long to show the time of day."""
    kwh = np.where(ledger.home["untimed_s"] == 0, ledger.kwh[name].fillna(0), 0)
    watts = (kwh * SLOT_WATTS_PER_KWH).astype(np.float32)
    return np.where(watts >= learn_threshold(watts[ledger.kwh[name].notna().to_numpy()]), kwh, 0)


def recorded_jobs(number: int, name: str, parts: Parts, ledger: Ledger, activations: pd.DataFrame) -> list[Job]:
    """The runs of `name`, as kWh by slot, for the appliance `number`. A smart meter's runs fill whole readings."""
    if parts.recording.is_coarse:
        kwh = working_kwh(name, ledger)
        loads = [(first, kwh[first:end]) for first, end in find_runs(kwh > 0)]
    else:
        loads = _timed_runs(name, parts, ledger, activations)
    return [
        Job(number, load, np.array([first]), np.zeros(1))
        for first, load in loads
        if load.sum() >= _LEAST_KWH and len(load) * SLOT_S <= _LONGEST_RUN_S
    ]


def _timed_runs(name: str, parts: Parts, ledger: Ledger, activations: pd.DataFrame) -> list[tuple[int, Doubles]]:
    """Each run's first slot, and its kWh by slot. Runs that share a slot become one."""
    spans: list[list[int]] = []
    for start_s, end_s in activations.loc[activations["appliance"] == name, ["start_s", "end_s"]].to_numpy().tolist():
        if spans and start_s // SLOT_S <= (spans[-1][1] - 1) // SLOT_S:
            spans[-1][1] = end_s
        else:
            spans.append([start_s, end_s])
    runs, watts = [], parts.counted_watts(name)
    for start_s, end_s in spans:
        edges_s = np.arange(start_s // SLOT_S * SLOT_S, end_s + SLOT_S, SLOT_S)
        clipped_s = np.clip(edges_s, start_s, end_s)
        kwh = np.maximum(kwh_between(parts.recording, watts, clipped_s[:-1], clipped_s[1:])[0], 0)
        runs.append((int(np.searchsorted(ledger.seconds, edges_s[0])), kwh))
    return runs


def placed(jobs: Sequence[Job], choices: Sequence[int] | Ints, slots: int) -> Doubles:
    """The kWh in each of `slots` if each job takes the start that its choice numbers."""
    kwh = np.zeros(slots)
    for job, choice in zip(jobs, choices, strict=True):
        kwh[job.slots(job.starts[choice])] += job.load
    return kwh


def with_later_starts(job: Job, flexibility: Flexibility, ledger: Ledger, minutes: Ints, prices: SlotPrices) -> Job:
    """The job with every later start that its flexibility allows, and the cost of each."""
    first, steps = job.starts[0], np.arange(len(job.load))
    latest_s = ledger.seconds[first] + int(flexibility.longest_delay_hours * HOUR_S)
    last = min(int(np.searchsorted(ledger.seconds, latest_s, side="right")) - 1, len(minutes) - len(steps))
    later = np.arange(first + 1, last + 1)
    later = later[minutes[later] % _START_MINUTES == 0]
    covered = minutes[later[:, None] + steps]
    is_allowed = flexibility.minutes[covered] & flexibility.minutes[(covered + SLOT_S // 60 - 1) % DAY_MINUTES]
    starts = np.r_[first, later[is_allowed.all(axis=1)]]
    costs = prices.cost(job.load, starts[:, None] + steps)
    # A run cannot move to or from a time that has no price.
    if np.isnan(costs[0]):
        return job
    # Rounding error is no saving.
    costs[np.isclose(costs, costs[0], rtol=1e-9, atol=0)] = costs[0]
    return replace(job, starts=starts[~np.isnan(costs)], costs=costs[~np.isnan(costs)])


def best_window(jobs: Sequence[Job], minutes: Ints) -> tuple[int, int]:
    """The minutes of the day to advise: the start that saves most, and the last after it that is nearly as good.

    Every run that can wait for a start counts towards it, also on the days when that costs more.
    """
    count = DAY_MINUTES // ADVICE_MINUTES
    savings = np.full((len(jobs), count), np.nan)
    for row, job in zip(savings, jobs, strict=True):
        times, past = np.divmod(minutes[job.starts[1:]], ADVICE_MINUTES)
        # A time may come twice within the delay, and the run waits for the first.
        times, firsts = np.unique(times[past == 0], return_index=True)
        row[times] = (job.costs[0] - job.costs[1:])[past == 0][firsts]
    totals = np.nansum(savings, axis=0)
    first = last = int(totals.argmax())
    # Of equal times, begin with the earliest, which may be before midnight.
    while last - first < count - 1 and totals[(first - 1) % count] >= totals.max() * (1 - 1e-9):
        first -= 1
    changed = savings[np.abs(savings[:, first % count]) > 0]
    while last - first < count - 1:
        pairs = changed[:, [first % count, (last + 1) % count]]
        at_first, at_next = pairs[~np.isnan(pairs[:, 1])].sum(axis=0)
        if at_first <= 0 or at_next < _NEARLY_AS_GOOD * at_first:
            break
        last += 1
    return first % count * ADVICE_MINUTES, last % count * ADVICE_MINUTES


def follow_window(jobs: Sequence[Job], window: tuple[int, int], minutes: Ints, headroom: Doubles) -> list[int]:
    """The start that each of one appliance's jobs takes, for a person who keeps to `window` and sees no prices.

    A run that begins outside it waits for the first start in it at which the appliance is free and its kWh fit
    `headroom`. With none, it stays.
    """
    is_busy, choices = np.zeros(len(minutes), np.bool_), []
    for job in jobs:
        is_busy[job.slots(job.starts[0])] = True
    for job in jobs:
        is_within = (minutes[job.starts] - window[0]) % DAY_MINUTES <= (window[1] - window[0]) % DAY_MINUTES
        is_busy[job.slots(job.starts[0])] = False
        options = ((int(n), job.slots(job.starts[n])) for n in np.flatnonzero(is_within & ~is_within[0]))
        fitting = (n for n, at in options if not is_busy[at].any() and (job.load <= headroom[at] + _SLACK_KWH).all())
        choices.append(next(fitting, 0))
        is_busy[job.slots(job.starts[choices[-1]])] = True
    return choices
