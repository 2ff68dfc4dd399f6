"""The hours in which a timer should keep a tank or a car charger off.

What the appliance drew is its demand. While the timer is off that builds up as a backlog, which the appliance works
off at full power once it is on again. Where the backlog would pass its limit, the appliance runs regardless.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Bools, Doubles, Ints
from wattsieve.core.clock import DAY_MINUTES, HOUR_S
from wattsieve.core.kernels import kernel
from wattsieve.core.recording import DAY_S
from wattsieve.insights.advice.flexibility import Flexibility
from wattsieve.insights.advice.slot_prices import SlotPrices
from wattsieve.insights.advice.start_times import ADVICE_MINUTES
from wattsieve.insights.usage.ledger import SLOT_S, Ledger
from wattsieve.signal.runs import find_runs, rows_in_runs

# A 150-litre tank holds 7 kWh between 15 and 55 °C, so this leaves it over a quarter full.
_MOST_STORE_KWH = 5.0
# A smaller tank, or a heat pump's, shows in how little it ever heats in this time.
_REFILL_S = 3 * HOUR_S
# Tanks have elements of up to 6 kW. A heater that draws more heats the water as it flows.
_INSTANT_WATTS = 7000
# A timer may leave the tank in need of a boost on this share of days.
_BOOSTED_DAYS = 0.05
# A shorter time off wins if it saves this share of the most, and a second must add this share to the first.
_AS_GOOD, _WORTH_A_SECOND = 0.99, 0.1
# Less time on between two times off is a top-up that fits only these readings.
_LEAST_TIMES_ON = 4
_TIMES = DAY_MINUTES // ADVICE_MINUTES
_ROUNDING_KWH = 1e-6


@dataclass(frozen=True)
class Timer:
    """A timer that `is_off` in those half hours of the day, the appliance's `kwh` by slot, and its `boosted_days`."""

    is_off: Bools
    kwh: Doubles
    boosted_days: int


@kernel
def run_timers(steps: Doubles, times: Ints, days: Ints, is_on: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """Each timer's cost and its days with a boost, and the first timer's kWh in each step.

    A row of `steps` has the demand, the most that can be drawn, the most backlog, the price, the export price and the
    surplus. `times` picks its row of `is_on`, which is times × timers. Running regardless is a boost on its day in
    `days`, unless that is negative.
    """
    count = is_on.shape[1]
    backlog, costs, boosts, last_day = np.zeros(count), np.zeros(count), np.zeros(count), np.full(count, -1.0)
    drawn = np.zeros(len(steps))
    for step in range(len(steps)):
        demand, power, limit = steps[step, 0], steps[step, 1], steps[step, 2]
        price, export_price, surplus = steps[step, 3], steps[step, 4], steps[step, 5]
        on, day, before = is_on[times[step]], float(days[step]), backlog[0]
        for timer in range(count):
            due = backlog[timer] + demand
            timed = min(due, power * on[timer])
            kwh = max(timed, min(due - limit, power))
            is_boost = (kwh > timed + _ROUNDING_KWH) & (day > last_day[timer])
            boosts[timer] += 1.0 if is_boost else 0.0
            last_day[timer] = day if is_boost else last_day[timer]
            backlog[timer] = due - kwh
            costs[timer] += kwh * price - min(kwh, surplus) * (price - export_price)
        drawn[step] = before + demand - backlog[0]
    return costs, boosts, drawn


def working_level(values: Doubles, quantile: float = 0.9) -> float:
    """The level below which a load draws that `quantile` of its energy. 0 if it never draws."""
    drawn = values[values > 0]
    return float(np.quantile(drawn, quantile, weights=drawn, method="inverted_cdf")) if len(drawn) else 0.0


def judged_store_kwh(watts: Doubles, kwh: Doubles) -> float:
    """How far the heating of a water heater, with these `watts` by row and `kwh` by slot, may fall behind."""
    if working_level(watts, 0.5) > _INSTANT_WATTS:
        return 0.0
    return min(round(float(pd.Series(kwh).rolling(_REFILL_S // SLOT_S, min_periods=1).sum().max()), 1), _MOST_STORE_KWH)


def best_timer(
    kwh: Doubles, flexibility: Flexibility, ledger: Ledger, minutes: Ints, prices: SlotPrices, headroom: Doubles
) -> Timer:
    """The cheapest timer with up to two times off, the same each day, for an appliance that drew `kwh` by slot.

    `minutes` are the slots' times of day. It catches up only within `headroom`, in kWh by slot.
    """
    steps, days = _steps(kwh, flexibility, ledger, minutes, prices, headroom)
    times = minutes // ADVICE_MINUTES
    # The search is by the half hour, which is six times as fast. Its winner is then run slot by slot.
    firsts = np.flatnonzero(np.diff(times, prepend=-1) | np.diff(days, prepend=-2))
    ends = np.r_[firsts[1:], len(steps)]
    halves = np.add.reduceat(steps, firsts)
    halves[:, 2] = steps[ends - 1, 2]
    halves[:, 3:5] /= (ends - firsts)[:, None]
    most_boosts = _BOOSTED_DAYS * np.count_nonzero(steps[:, 1]) * SLOT_S / DAY_S

    def search(kept: Bools) -> tuple[Bools, float]:
        """The best timer that adds a time off to those `kept`, and what it saves beyond them."""
        near = np.any([np.roll(kept, shift) for shift in range(-_LEAST_TIMES_ON, _LEAST_TIMES_ON + 1)], axis=0)
        is_off = _ONE_TIME_OFF[~(_ONE_TIME_OFF & near).any(axis=1)] | kept
        costs, boosts, _ = run_timers(halves, times[firsts], days[firsts], np.ascontiguousarray(~is_off.T, np.float64))
        savings = np.where(boosts <= most_boosts, costs[0] - costs, 0)
        best = int(np.argmax(savings >= _AS_GOOD * savings.max()))
        return is_off[best], float(savings[best])

    is_off, saving = search(_ONE_TIME_OFF[0])
    if saving > 0:
        both, more = search(is_off)
        is_off = both if more > _WORTH_A_SECOND * saving else is_off
    _, boosts, drawn = run_timers(steps, times, days, (~is_off[:, None]).astype(np.float64))
    return Timer(is_off, np.maximum(drawn, 0), round(boosts[0]))


# Timers × half hours: never off, and then every single time off, from the shortest.
_ONE_TIME_OFF = np.array(
    [np.zeros(_TIMES, np.bool_)]
    + [(np.arange(_TIMES) - first) % _TIMES < length for length in range(1, _TIMES) for first in range(_TIMES)]
)


def _steps(
    kwh: Doubles, flexibility: Flexibility, ledger: Ledger, minutes: Ints, prices: SlotPrices, headroom: Doubles
) -> tuple[Doubles, Ints]:
    """The `steps` and `days` of `run_timers`, by slot."""
    home = ledger.home
    may_catch_up = (home["known_s"] > home["untimed_s"]).to_numpy() & flexibility.minutes[minutes]
    power = np.maximum(kwh, np.minimum(working_level(kwh), headroom) * may_catch_up)
    # Nothing is left undone at the end of the readings or at a break, nor by a car in the morning.
    is_due = home["span_s"].to_numpy() == 0
    is_due[-1] = True
    if flexibility.stores == "charge":
        is_due |= (flexibility.ready_by - 1 - minutes) % DAY_MINUTES < SLOT_S // 60
        # A charge that was still going by then has no time to spare.
        charges, dues_before = find_runs(kwh > 0), np.r_[0, np.cumsum(is_due)]
        is_due |= rows_in_runs(charges[np.diff(dues_before[charges]).ravel() > 0], len(kwh))
    dues, spare = np.flatnonzero(is_due), np.cumsum(power - kwh)
    in_time = spare[dues[np.searchsorted(dues, np.arange(len(kwh)))]] - spare
    # The oldest demand is met first, so none waits too long if the backlog is no more than the latest hours'.
    so_far = np.r_[0, np.cumsum(kwh)]
    recent = np.searchsorted(ledger.seconds, ledger.seconds - flexibility.longest_delay_hours * HOUR_S, side="right")
    limit = so_far[1:] - so_far[recent]
    days = np.full(len(kwh), -1)
    if flexibility.stores == "heat":
        limit = np.minimum(limit, flexibility.store_kwh or 0)
        dates = ledger.wall.to_numpy().astype("datetime64[D]").view(np.int64)
        days = np.where(in_time < (flexibility.store_kwh or 0), -1, dates - dates.min())
    columns = kwh, power, np.minimum(limit, in_time), prices.price, prices.export_price, prices.surplus
    return np.nan_to_num(np.column_stack(columns)), days
