"""Load shifting: a habit or a timer to advise for each appliance, and what it would have saved."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.appliances.names import display_name
from wattsieve.core.arrays import Doubles
from wattsieve.core.clock import clock_text, iso_time, minute_of_day
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, REMAINDER
from wattsieve.insights.advice.evidence import doubt_of_car, doubt_of_saving, full_charges
from wattsieve.insights.advice.flexibility import Flexibility, default_flexibility
from wattsieve.insights.advice.scheduling import Job, schedule
from wattsieve.insights.advice.slot_prices import SlotPrices, bill_saving
from wattsieve.insights.advice.start_times import (
    ADVICE_MINUTES,
    best_window,
    follow_window,
    placed,
    recorded_jobs,
    with_later_starts,
    working_kwh,
)
from wattsieve.insights.advice.timers import best_timer, judged_store_kwh
from wattsieve.insights.tariffs.calendar_ranges import hours_text
from wattsieve.insights.tariffs.tariff import Tariff
from wattsieve.insights.usage.ledger import SLOT_WATTS_PER_KWH, Ledger
from wattsieve.insights.usage.parts import MEASURED, Parts
from wattsieve.models.checks import ROUGH

# Advice must be worth this share of what the appliance's runs cost.
_WORTH_SAYING = 0.02
# A smaller saving would print as 0.00.
_LEAST_SAVING = 0.005
# Advice speaks of the sun if this share of what it moves turns from bought to home-made.
_SUNNY = 0.25
_ROUNDING_KWH = 1e-6


@dataclass(frozen=True)
class Advice:
    """The `shifting` figures, and what following their advice does in each of the ledger's slots.

    `moved_kwh` is what each advised appliance's use gains by slot, so it adds up to zero. `net_kwh` is then the home's
    draw from the grid: negative while it exports, and zero in a gap.
    """

    figures: dict[str, Any]
    moved_kwh: dict[str, Doubles]
    net_kwh: Doubles


@dataclass
class _Load:
    """A flexible appliance: its `kwh` by slot, its runs, its figures, and its runs' `moves` as (job, new start).

    With a `doubt` of what it is, it gets no advice.
    """

    name: str
    flexibility: Flexibility
    kwh: Doubles
    jobs: list[Job]
    doubt: Message | None = None
    figures: dict[str, Any] = field(default_factory=dict)
    moves: list[tuple[Job, int]] = field(default_factory=list)


def shows_hours(parts: Parts, ledger: Ledger) -> bool:
    """Whether the readings show the time of day at which the home used energy, as advice needs."""
    is_timed = ledger.sums["known_s"] > ledger.sums["untimed_s"]
    return bool(is_timed) and not parts.is_export_only


def advise(parts: Parts, ledger: Ledger, activations: pd.DataFrame, tariff: Tariff | None) -> Advice:
    """Advice for each trusted, flexible appliance. `activations` is the table from `find_activations`.

    Each saving is on top of those before it, so that they add up. With no tariff, costs are the kWh bought, and
    there is no best schedule.
    """
    home = _Home(parts, ledger, tariff)
    flexibility = tariff.flexibility if tariff else default_flexibility
    flexible = {name: found for name in parts.watts if (found := flexibility(name))}
    names = [name for name in flexible if parts.is_trusted(name)]
    loads = [home.load(number, name, flexible[name], activations) for number, name in enumerate(names)]
    # The largest loads have the first call on the sun and on the cap.
    loads.sort(key=lambda load: (not load.flexibility.stores, -load.kwh.sum()))
    for load in (load for load in loads if load.flexibility.stores):
        home.set_timer(load)
    whole_runs = [load for load in loads if not load.flexibility.stores]
    best_kwh = home.schedule(whole_runs if tariff else [])
    for load in whole_runs:
        home.set_habit(load)

    def move(name: str, job: Job, start: int) -> dict[str, Any]:
        was, now = (iso_time(ledger.seconds[slot], parts.recording.zone) for slot in (job.starts[0], start))
        return {"appliance": name, "from": was, "to": now, "kwh": float(job.load.sum())}

    advised = [load.figures for load in loads if load.figures["advice"]]
    figures = {
        "saving": sum((load.figures.get("saving", 0) for load in loads), 0.0),
        "advice_saving": sum((figures["advice_saving"] for figures in advised), 0.0),
        "days": max((load.figures["days"] for load in loads), default=0.0),
        "cap_watts": home.cap * SLOT_WATTS_PER_KWH,
        **_peaks(home.drawn, ledger, names, "before"),
        **_peaks(best_kwh, ledger, names, "after"),
        **_peaks(home.drawn + home.moved, ledger, names, "advised"),
        "appliances": {load.name: load.figures for load in sorted(loads, key=_rank)},
        "left_out": [name for name in flexible if name not in names],
        "moves": [move(load.name, *one) for load in loads for one in load.moves],
    }
    return Advice(figures, home.moved_kwh, home.net_kwh + home.moved)


def _rank(load: _Load) -> float:
    return -float(load.figures["advice_saving"] or 0)


class _Home:
    """A home that takes advice, one appliance after another. `moved` is what that has changed so far, by slot."""

    def __init__(self, parts: Parts, ledger: Ledger, tariff: Tariff | None) -> None:
        self.parts, self.ledger = parts, ledger
        self.minutes = minute_of_day(ledger.wall)
        self.net_kwh = ledger.net_kwh
        # A slot that is partly a gap draws less than its watts suggest, and a cap is on the watts.
        self.drawn = np.asarray(ledger.net_watts.fillna(0) / SLOT_WATTS_PER_KWH, np.float64)
        self.stated_cap = tariff.cap_watts / SLOT_WATTS_PER_KWH if tariff and tariff.cap_watts else None
        self.cap = float(self.stated_cap or max(self.drawn.max(), 0))
        self.moved = np.zeros(len(self.drawn))
        self.moved_kwh: dict[str, Doubles] = {}

    def load(self, number: int, name: str, flexibility: Flexibility, activations: pd.DataFrame) -> _Load:
        jobs = recorded_jobs(number, name, self.parts, self.ledger, activations)
        if not flexibility.stores:
            return _Load(name, flexibility, placed(jobs, [0] * len(jobs), len(self.drawn)), jobs)
        kwh = working_kwh(name, self.ledger)
        if flexibility.stores == "heat" and flexibility.store_kwh is None:
            watts = self.parts.watts[name]
            flexibility = replace(flexibility, store_kwh=judged_store_kwh(watts[watts > 0].astype(np.float64), kwh))
        if flexibility.stores == "heat" or self.parts.verdicts[name] == MEASURED:
            return _Load(name, flexibility, kwh, jobs)
        charges = full_charges(kwh)
        doubt = doubt_of_car(kwh.sum(), charges.sum(), self._days(name, flexibility))
        jobs = [job for job in jobs if charges[job.slots(job.starts[0])].any()]
        return _Load(name, flexibility, charges, jobs, doubt)

    def _prices(self, kwh: Doubles) -> SlotPrices:
        return SlotPrices.beside(self.net_kwh + self.moved - kwh, self.parts, self.ledger)

    def _headroom(self, kwh: Doubles, cap: float) -> Doubles:
        """The most that loads which now draw `kwh` may draw. Where the home is over `cap` already, it may stay so."""
        return np.asarray(kwh + np.maximum(cap - self.drawn - self.moved, 0))

    def set_timer(self, load: _Load) -> None:
        """Advise a timer. It cannot see the rest of the home, so only a cap that the user stated holds it back."""
        limits, headroom = load.flexibility, self._headroom(load.kwh, self.stated_cap or np.inf)
        prices = self._prices(load.kwh).with_demand(self.ledger)
        timer = best_timer(load.kwh, limits, self.ledger, self.minutes, prices, headroom)
        spans = hours_text(timer.is_off.repeat(ADVICE_MINUTES))
        when = "from " + spans.replace("-", " to ").replace(", ", ", and from ")
        self._advise(load, timer.kwh, f"Keep the {display_name(load.name)} off {when}", ", so that it runs in the sun")
        saving = load.figures["advice_saving"]
        if saving:
            # A run has moved to the slot in which the demand from before it is made up.
            firsts = np.array([job.starts[0] for job in load.jobs], np.int64)
            before = (np.cumsum(load.kwh) - load.kwh)[firsts]
            starts = np.searchsorted(np.cumsum(timer.kwh), before + _ROUNDING_KWH).clip(max=len(load.kwh) - 1)
            is_late = np.cumsum(load.kwh - timer.kwh)[firsts] > _ROUNDING_KWH
            load.moves = [(load.jobs[n], int(starts[n])) for n in np.flatnonzero(is_late & (starts > firsts))]
        load.figures |= {"saving": saving or 0.0, "moved": len(load.moves), "off_hours": spans if saving else None}
        if limits.stores == "heat":
            load.figures |= {"store_kwh": limits.store_kwh, "boosted_days": timer.boosted_days if saving else None}
        else:
            load.figures["ready_by"] = clock_text(limits.ready_by)

    def schedule(self, loads: Sequence[_Load]) -> Doubles:
        """Find the best schedule of whole runs, which knows the future, and return the home's draw under it."""
        before = sum((load.kwh for load in loads), np.zeros(len(self.drawn)))
        prices = self._prices(before).with_demand(self.ledger)
        jobs = [[self._with_starts(job, load, prices) for job in load.jobs] for load in loads]
        choices = schedule([job for own in jobs for job in own], self._headroom(before, self.cap))
        moved = self.moved.copy()
        for load, own in zip(loads, jobs, strict=True):
            chosen, choices = np.split(choices, [len(own)])
            after = placed(own, chosen, len(moved))
            saving = bill_saving(self.net_kwh + moved, load.kwh, after, self.parts, self.ledger)
            # The search sees prices by the kWh, and the whole bill may disagree.
            if saving > 0:
                load.moves = [(job, job.starts[choice]) for job, choice in zip(own, chosen, strict=True) if choice]
                moved += after - load.kwh
            load.figures |= {"saving": max(saving, 0.0), "moved": len(load.moves)}
        return self.drawn + moved

    def _with_starts(self, job: Job, load: _Load, prices: SlotPrices) -> Job:
        return with_later_starts(job, load.flexibility, self.ledger, self.minutes, prices)

    def set_habit(self, load: _Load) -> None:
        """Advise the time of day at which to start an appliance's runs."""
        prices = self._prices(load.kwh).with_demand(self.ledger)
        jobs = [self._with_starts(job, load, prices) for job in load.jobs]
        window = best_window(jobs, self.minutes)
        choices = follow_window(jobs, window, self.minutes, self._headroom(load.kwh, self.cap))
        first, last = map(clock_text, window)
        when = f"at {first}" if first == last else f"after {first}, and by {last}{' the next day' * (last < first)}"
        after = placed(jobs, choices, len(self.drawn))
        self._advise(load, after, f"Start the {display_name(load.name)} {when}", ", in the sun")

    def _advise(self, load: _Load, after: Doubles, words: str, sunny_words: str) -> None:
        """Give a load its figures, and take the advice that makes it draw `after` if that is worth saying."""
        prices, change = self._prices(load.kwh), after - load.kwh
        cost = prices.total(load.kwh)
        saving = bill_saving(self.net_kwh + self.moved, load.kwh, after, self.parts, self.ledger)
        is_worthwhile = saving > max(_WORTH_SAYING * abs(cost), _LEAST_SAVING)
        verdict, doubt = self.parts.verdicts[load.name], None
        if is_worthwhile and verdict != MEASURED:
            bought = abs(self.ledger.sums["imported" if self.ledger.cost is None else "bought"])
            doubt = load.doubt or doubt_of_saving(len(load.jobs), saving / max(bought, saving), verdict == ROUGH)
            is_worthwhile = doubt is None
        moved_kwh, sun_kwh = float(change[change > 0].sum()), prices.own_kwh(after) - prices.own_kwh(load.kwh)
        load.figures = {
            "days": self._days(load.name, load.flexibility),
            "runs": len(load.jobs),
            "cost": cost,
            "advice": words + sunny_words * (sun_kwh > _SUNNY * moved_kwh) if is_worthwhile else None,
            "advice_saving": saving if is_worthwhile else None,
            "advice_kwh": moved_kwh if is_worthwhile else None,
            "withheld": doubt,
            "hours": hours_text(load.flexibility.minutes),
            "longest_delay_hours": load.flexibility.longest_delay_hours,
            **dict.fromkeys(["off_hours", "store_kwh", "boosted_days", "ready_by"]),
            **load.figures,
        }
        if is_worthwhile:
            self.moved_kwh[load.name] = change
            self.moved += change

    def _days(self, name: str, flexibility: Flexibility) -> float:
        """Days of readings that can show its use. Hours of export count, because they are part of such a day."""
        parts, home = self.parts, self.ledger.home
        if flexibility.stores or parts.recording.is_coarse:
            known_s = self.ledger.known_s[name] + home["unsplit_s"].where(home["exported"].to_numpy() > 0, 0)
            return float(known_s[home["untimed_s"].to_numpy() == 0].sum()) / DAY_S
        is_timed = (~np.isnan(parts.counted_watts(name)) | parts.unsplit_rows) & ~parts.recording.coarse_rows
        return int(np.count_nonzero(is_timed)) * parts.recording.period_s / DAY_S


def _peaks(drawn: Doubles, ledger: Ledger, names: list[str], when: str) -> dict[str, float]:
    watts = pd.Series(np.maximum(drawn, 0) * SLOT_WATTS_PER_KWH, ledger.wall)
    # Days in which the appliances are unknown have no peak to compare.
    is_timed = ledger.known_s[names or [REMAINDER]].any(axis=1).to_numpy()
    daily = watts.where(is_timed).groupby(ledger.wall.normalize()).max()
    daily_peak = float(daily.mean() if is_timed.any() else 0)
    return {f"peak_watts_{when}": float(watts.max()), f"daily_peak_watts_{when}": daily_peak}
