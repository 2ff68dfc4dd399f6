"""Load shifting: what the recorded runs would have cost at better times, and a start time to advise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Doubles, Ints
from wattsieve.core.clock import DAY_MINUTES, clock_text, iso_time, minute_of_day
from wattsieve.core.recording import DAY_S, REMAINDER
from wattsieve.insights.advice.flexibility import Flexibility
from wattsieve.insights.advice.scheduling import Job, schedule
from wattsieve.insights.tariffs.calendar_ranges import hours_text
from wattsieve.insights.tariffs.tariff import Tariff
from wattsieve.insights.usage.energy import kwh_between
from wattsieve.insights.usage.ledger import SLOT_S, SLOT_WATTS_PER_KWH, Ledger
from wattsieve.insights.usage.parts import Parts, display_name

# Delay timers are no finer than this, and advice is easier to remember on the half hour.
_START_MINUTES, _ADVICE_MINUTES = 15, 30
# A smaller run is a stray estimate or a quick rinse, and a longer one is not a single cycle.
_LEAST_KWH, _LONGEST_RUN_S = 0.05, DAY_S
_NEARLY_AS_GOOD = 0.95
# Advice must be worth this share of what the appliance's runs cost.
_WORTH_SAYING = 0.02
# A smaller saving would print as 0.00.
_LEAST_SAVING = 0.005


@dataclass(frozen=True)
class _SlotPrices:
    """By slot: the import price, the export price, and the kWh of generation left after the loads that cannot move."""

    price: Doubles
    export_price: Doubles
    surplus: Doubles

    def cost(self, kwh: Doubles, slots: Ints) -> Doubles:
        """What `kwh` in `slots` costs. Own generation is priced at what it would have sold for."""
        own = np.minimum(kwh, self.surplus[slots])
        return np.asarray(((kwh - own) * self.price[slots] + own * self.export_price[slots]).sum(axis=-1))

    def bills(self, loads: Doubles) -> Doubles:
        """The cost of each row of appliances × slots. Earlier rows take the surplus first."""
        slots = np.flatnonzero(~np.isnan(self.price))
        return np.diff(self.cost(np.cumsum(loads, axis=0)[:, slots], slots), prepend=0)


@dataclass(frozen=True)
class Advice:
    """The `shifting` figures, and what following their advice does in each of the ledger's slots.

    `moved_kwh` is what each advised appliance's use gains by slot, so it adds up to zero. `net_kwh` is then the home's
    draw from the grid: negative while it exports, and zero in a gap.
    """

    figures: dict[str, Any]
    moved_kwh: dict[str, Doubles]
    net_kwh: Doubles


def shift_loads(parts: Parts, ledger: Ledger, activations: pd.DataFrame, tariff: Tariff) -> dict[str, Any]:
    """The `figures` of `advise`."""
    return advise(parts, ledger, activations, tariff).figures


def advise(parts: Parts, ledger: Ledger, activations: pd.DataFrame, tariff: Tariff) -> Advice:
    """Advice for each trusted, flexible appliance. `activations` is the table from `find_activations`."""
    flexible = {name: found for name in parts.watts if (found := tariff.flexibility(name))}
    names = [name for name in flexible if parts.is_trusted(name)]
    minutes = minute_of_day(ledger.wall)
    fixed = [job for n, name in enumerate(names) for job in _recorded_jobs(n, name, parts, ledger, activations)]
    drawn = np.asarray(ledger.net_watts.fillna(0) / SLOT_WATTS_PER_KWH, np.float64)

    def loads(jobs: Sequence[Job], choices: Ints) -> Doubles:
        kwh = np.zeros((len(names), len(drawn)))
        for job, choice in zip(jobs, choices, strict=True):
            kwh[job.appliance, job.slots(job.starts[choice])] += job.load
        return kwh

    before = loads(fixed, np.zeros(len(fixed), np.int64))
    rest = drawn - before.sum(axis=0)
    generates = parts.recording.shows_all_use or ledger.sums["exported"] > 0
    surplus = np.maximum(-rest, 0) * generates
    prices = _SlotPrices(ledger.home["price"].to_numpy(), ledger.home["export_price"].to_numpy(), surplus)
    cap = tariff.cap_watts / SLOT_WATTS_PER_KWH if tariff.cap_watts else max(drawn.max(), 0)
    # Where the home was over the cap already, it may stay so.
    headroom = np.maximum(cap, drawn) - rest
    jobs = [_with_later_starts(job, flexible[names[job.appliance]], ledger, minutes, prices) for job in fixed]
    choices = schedule(jobs, headroom)
    after = loads(jobs, choices)

    windows = [_best_window([job for job in jobs if job.appliance == n], minutes) for n in range(len(names))]
    habitual = [_within(job, windows[job.appliance], minutes) for job in jobs]
    costs = prices.bills(before)
    savings = costs - prices.bills(after)
    advised = loads(habitual, schedule(habitual, headroom))
    habit_savings = costs - prices.bills(advised)
    moved = [(job, job.starts[choice]) for job, choice in zip(jobs, choices, strict=True) if choice]

    def days(name: str) -> float:
        """Days of readings that can show its runs. Hours of export count, because they are part of such a day."""
        is_timed = (~np.isnan(parts.counted_watts(name)) | parts.unsplit_rows) & ~parts.recording.coarse_rows
        return int(np.count_nonzero(is_timed)) * parts.recording.period_s / DAY_S

    def figures(number: int, name: str) -> dict[str, Any]:
        is_worthwhile = habit_savings[number] > max(_WORTH_SAYING * abs(costs[number]), _LEAST_SAVING)
        first, last = map(clock_text, windows[number])
        when = f"at {first}" if first == last else f"after {first}, and by {last}{' the next day' * (last < first)}"
        return {
            "days": days(name),
            "runs": sum(job.appliance == number for job in jobs),
            "moved": sum(job.appliance == number for job, _ in moved),
            "cost": float(costs[number]),
            "saving": float(savings[number]),
            "advice": f"Start the {display_name(name)} {when}" if is_worthwhile else None,
            "advice_saving": float(habit_savings[number]) if is_worthwhile else None,
            "hours": hours_text(flexible[name].minutes),
            "longest_delay_hours": flexible[name].longest_delay_hours,
        }

    def move(job: Job, start: int) -> dict[str, Any]:
        was, now = (iso_time(ledger.seconds[slot], parts.recording.zone) for slot in (job.starts[0], start))
        return {"appliance": names[job.appliance], "from": was, "to": now, "kwh": float(job.load.sum())}

    by_name = {name: figures(number, name) for number, name in enumerate(names)}
    moved_kwh = {name: advised[n] - before[n] for n, name in enumerate(names) if by_name[name]["advice"]}
    whole = {
        "saving": float(savings.sum()),
        "days": max(map(days, names), default=0.0),
        "cap_watts": float(cap * SLOT_WATTS_PER_KWH),
        **_peaks(drawn, ledger, names, "before"),
        **_peaks(rest + after.sum(axis=0), ledger, names, "after"),
        "appliances": by_name,
        "left_out": [name for name in flexible if name not in names],
        "moves": [move(job, start) for job, start in moved],
    }
    net_kwh = (ledger.home["imported"] - ledger.home["exported"]).to_numpy()
    return Advice(whole, moved_kwh, sum(moved_kwh.values(), net_kwh))


def _peaks(drawn: Doubles, ledger: Ledger, names: list[str], when: str) -> dict[str, float]:
    watts = pd.Series(np.maximum(drawn, 0) * SLOT_WATTS_PER_KWH, ledger.wall)
    # Days of hourly means have no five-minute peak.
    is_timed = ledger.known_s[names or [REMAINDER]].any(axis=1).to_numpy()
    daily = watts.where(is_timed).groupby(ledger.wall.normalize()).max()
    daily_peak = float(daily.mean() if is_timed.any() else 0)
    return {f"peak_watts_{when}": float(watts.max()), f"daily_peak_watts_{when}": daily_peak}


def _recorded_jobs(number: int, name: str, parts: Parts, ledger: Ledger, activations: pd.DataFrame) -> list[Job]:
    """An appliance's runs, as kWh by slot. Runs that share a slot become one."""
    spans: list[list[int]] = []
    for start_s, end_s in activations.loc[activations["appliance"] == name, ["start_s", "end_s"]].to_numpy().tolist():
        if spans and start_s // SLOT_S <= (spans[-1][1] - 1) // SLOT_S:
            spans[-1][1] = end_s
        else:
            spans.append([start_s, end_s])
    jobs, watts = [], parts.counted_watts(name)
    for start_s, end_s in spans:
        edges_s = np.arange(start_s // SLOT_S * SLOT_S, end_s + SLOT_S, SLOT_S)
        clipped_s = np.clip(edges_s, start_s, end_s)
        kwh = np.maximum(kwh_between(parts.recording, watts, clipped_s[:-1], clipped_s[1:])[0], 0)
        if kwh.sum() >= _LEAST_KWH and end_s - start_s <= _LONGEST_RUN_S:
            jobs.append(Job(number, kwh, np.searchsorted(ledger.seconds, edges_s[:1]), np.zeros(1)))
    return jobs


def _with_later_starts(job: Job, flexibility: Flexibility, ledger: Ledger, minutes: Ints, prices: _SlotPrices) -> Job:
    """The job with every later start that its flexibility allows, and the cost of each."""
    first, steps = job.starts[0], np.arange(len(job.load))
    latest_s = ledger.seconds[first] + int(flexibility.longest_delay_hours * 3600)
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


def _best_window(jobs: Sequence[Job], minutes: Ints) -> tuple[int, int]:
    """The minutes of the day to advise: the start that saves most, and the last after it that is nearly as good."""
    count = DAY_MINUTES // _ADVICE_MINUTES
    savings = np.full((len(jobs), count), np.nan)
    for row, job in zip(savings, jobs, strict=True):
        times, past = np.divmod(minutes[job.starts[1:]], _ADVICE_MINUTES)
        np.fmax.at(row, times[past == 0], (job.costs[0] - job.costs[1:])[past == 0])
    totals = np.nansum(np.maximum(savings, 0), axis=0)
    first = last = int(totals.argmax())
    # Of equal times, begin with the earliest, which may be before midnight.
    while last - first < count - 1 and totals[(first - 1) % count] >= totals.max() * (1 - 1e-9):
        first -= 1
    gaining = savings[savings[:, first % count] > 0]
    while last - first < count - 1:
        pairs = gaining[:, [first % count, (last + 1) % count]]
        at_first, at_next = pairs[~np.isnan(pairs[:, 1])].sum(axis=0)
        if not at_first or at_next < _NEARLY_AS_GOOD * at_first:
            break
        last += 1
    return first % count * _ADVICE_MINUTES, last % count * _ADVICE_MINUTES


def _within(job: Job, window: tuple[int, int], minutes: Ints) -> Job:
    """The job with only its recorded start and those in `window`, as for a person who follows the advice."""
    is_kept = (minutes[job.starts] - window[0]) % DAY_MINUTES <= (window[1] - window[0]) % DAY_MINUTES
    is_kept[0] = True
    return replace(job, starts=job.starts[is_kept], costs=job.costs[is_kept])
