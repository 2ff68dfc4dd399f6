"""Large loads that keep to one time of day, whether or not any appliance explains them."""

from typing import Any

import numpy as np
from scipy.ndimage import grey_opening, uniform_filter1d

from wattsieve.core.arrays import Doubles
from wattsieve.core.clock import minute_of_day
from wattsieve.insights.changes.days import CELL_MINUTES, CELLS, HOUR_CELLS, Days, hours_figures
from wattsieve.insights.usage.ledger import Ledger
from wattsieve.signal.runs import find_runs

# A habit is large if it draws a kilowatt, and takes a tenth of the use while it lasts.
_LEAST_WATTS, _LEAST_SHARE = 1000, 0.1
# It runs on at least half the days of three weeks, and for under six hours: anything longer is the shape of the day.
_LEAST_DAYS, _LONGEST_CELLS = 21, 6 * HOUR_CELLS + 1
_MOST = 3


def find_habits(days: Days, ledger: Ledger) -> list[dict[str, Any]]:
    """The largest habits in whole `days` that show the time of day, largest first."""
    if len(days) < _LEAST_DAYS:
        return []
    # What stands above the hours around it, through midnight too.
    flat = days.watts.ravel()
    humps = (flat - grey_opening(flat, _LONGEST_CELLS)).reshape(days.watts.shape)
    usual = uniform_filter1d(humps, _LEAST_DAYS, axis=0)
    habits = []
    for _ in range(_MOST):
        row, peak = map(int, np.unravel_index(np.argmax(usual), usual.shape))
        if usual[row, peak] < _LEAST_WATTS / 2:
            break
        cells = _cells(usual[row], peak)
        if habit := _habit(days, cells, row):
            span = days.rows(
                (days.dates >= np.datetime64(habit["start"])) & (days.dates <= np.datetime64(habit["end"]))
            )
            habits.append(habit | {"part": _part(habit["kwh"], span, cells, ledger)})
        usual[:, np.arange(cells[0] - HOUR_CELLS, cells[-1] + HOUR_CELLS + 1) % CELLS] = 0
    return sorted(habits, key=lambda habit: -habit["kwh"])


def _cells(profile: Doubles, peak: int) -> np.ndarray:
    """The quarter hours around `peak` that reach a quarter of its height. They count on past midnight."""
    is_high = np.roll(profile >= profile[peak] / 4, -peak)
    later, earlier = (int(np.cumprod(side[: CELLS // 3]).sum()) for side in (is_high[1:], is_high[::-1]))
    return (peak - earlier) % CELLS + np.arange(earlier + later + 1)


def _habit(days: Days, cells: np.ndarray, row: int) -> dict[str, Any] | None:
    """The habit in `cells`, over the unbroken weeks around `row` in which it keeps up. None if it is not large."""
    places = np.minimum(np.arange(len(days))[:, None] * CELLS + cells, days.watts.size - 1)
    beside = np.r_[-2 * HOUR_CELLS : 0, len(cells) : len(cells) + 2 * HOUR_CELLS]
    around = days.watts.ravel()[np.clip(places[:, :1] + beside, 0, days.watts.size - 1)]
    above = days.watts.ravel()[places] - np.median(around, axis=1, keepdims=True)
    daily = above.mean(axis=1)
    is_on = daily > max(uniform_filter1d(daily, _LEAST_DAYS)[row], 0) / 2
    spells = find_runs(uniform_filter1d(is_on * 1.0, _LEAST_DAYS) > 0.5, longest_pause=_LEAST_DAYS)
    for first, end in spells[(spells[:, 0] <= row) & (row < spells[:, 1])]:
        on = first + np.flatnonzero(is_on[first:end])
        if len(on) < _LEAST_DAYS / 2 or on[-1] - on[0] + 1 < _LEAST_DAYS:
            return None
        span, load = days.rows(slice(on[0], on[-1] + 1)), np.zeros_like(days.watts)
        load.flat[places[on]] = above[on]
        kwh, peak = days.kwh(load), float(np.median(above[on].max(axis=1)))
        share = kwh / span.kwh(span.watts)
        if np.median(daily[on]) >= _LEAST_WATTS and share >= _LEAST_SHARE:
            dates = {"start": str(span.dates[0]), "end": str(span.dates[-1]), "days": len(span), "days_on": len(on)}
            figures: dict[str, Any] = {"watts": float(np.median(daily[on])), "peak_watts": peak}
            figures |= {"kwh": kwh, "cost": days.cost(load), "share": share}
            return {"hours": hours_figures(int(cells[0]), len(cells), CELL_MINUTES), **dates, **figures}
    return None


def _part(kwh: float, span: Days, cells: np.ndarray, ledger: Ledger) -> str | None:
    """The trusted appliance that used most of a habit's `kwh` in its hours, if one did."""
    wall = ledger.wall
    is_inside = np.isin(minute_of_day(wall) // CELL_MINUTES, cells % CELLS)
    is_in_span = np.isin(wall.to_numpy().astype("datetime64[D]"), span.dates)
    inside, outside = (ledger.kwh[list(span.parts)][is_in_span & which].sum() for which in (is_inside, ~is_inside))
    above = inside - outside * len(cells) / (CELLS - len(cells))
    return str(above.idxmax()) if len(above) and above.max() > kwh / 2 else None
