"""Totals by day and month, the weekly pattern, peaks and gaps."""

from typing import Any

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Bools, Ints
from wattsieve.core.clock import HOUR_S, iso_time
from wattsieve.insights.usage.energy import JOULES_PER_KWH
from wattsieve.insights.usage.ledger import SLOT_S, Ledger
from wattsieve.insights.usage.local_days import true_edges
from wattsieve.insights.usage.parts import Parts
from wattsieve.insights.usage.spans import slow_readings
from wattsieve.readings.summary import share_hidden_at_zero
from wattsieve.signal.runs import find_runs, rows_in_runs

_PEAK_S, _PEAKS = 1800, 5
_STUCK_S = 6 * HOUR_S


def totals(parts: Parts, ledger: Ledger, unit: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The home's figures and each part's kWh, by local day (`D`) or month (`M`). With no readings, kWh are NaN."""
    keys = ledger.wall.to_numpy().astype(f"datetime64[{unit}]").view(np.int64)
    sums = ledger.home.groupby(keys).sum().query("span_s > 0")
    home = pd.DataFrame({"total_kwh": sums["used"], "import_kwh": sums["imported"], "export_kwh": sums["exported"]})
    home = home.where(home.gt(0).add(sums["known_s"] > 0, axis=0))
    if ledger.cost is not None:
        home["cost"] = sums["bought"] - sums["sold"] + sums["standing"]
        home["cost"] = home["cost"].mask((sums["cost_spread"] > 0) & ledger.has_only_cost_bounds)
    home["known_hours"] = sums["known_s"] / HOUR_S
    home["missing_hours"] = (sums["span_s"] - sums["known_s"]) / HOUR_S
    home["unsplit_hours"] = sums["unsplit_s"] / HOUR_S
    labels = pd.Index(sums.index.to_numpy().view(f"datetime64[{unit}]").astype(str))
    kwh = ledger.kwh.groupby(keys).sum(min_count=1).loc[sums.index]
    if parts.is_export_only:
        home[home.columns.intersection(["total_kwh", "import_kwh", "cost"])] = np.nan
        kwh = kwh.iloc[:, :0]
    return home.set_axis(labels), kwh.set_axis(labels)


def weekly_pattern(ledger: Ledger) -> pd.DataFrame:
    """Each part's mean watts in each of the week's 168 hours, from Monday at midnight."""
    hours = ledger.wall.day_of_week * 24 + ledger.wall.hour
    # In a sunny hour, only the minutes in which something large runs can be split. They are no sample of that hour.
    unsplit_s = ledger.home["unsplit_s"].groupby(ledger.wall.floor("h")).transform("sum")
    is_fair = (unsplit_s.to_numpy() == 0) & (ledger.home["untimed_s"].to_numpy() == 0)
    kwh, known_s = (table[is_fair].groupby(hours[is_fair]).sum() for table in (ledger.kwh, ledger.known_s))
    return pd.DataFrame(kwh * JOULES_PER_KWH / known_s.where(known_s > 0)).reindex(range(7 * 24))


def has_unmetered_generation(parts: Parts, ledger: Ledger) -> bool:
    """Whether the home generates with no record of it, so that some of its use never reaches the meter."""
    grid = parts.recording
    if parts.has_mains and share_hidden_at_zero(grid):
        return True
    return not grid.shows_all_use and bool(grid.kwh(grid.unrecorded_surplus) > 0.001 * ledger.sums["imported"])


def stuck_slots(parts: Parts, ledger: Ledger) -> Bools:
    """Slots in which the mains holds one value for hours, as from a logger that repeats its last reading."""
    watts = ledger.net_watts.to_numpy()
    is_same = (
        np.isclose(watts[1:], watts[:-1], rtol=1e-9, atol=0) & parts.has_mains & (parts.recording.period_s <= HOUR_S)
    )
    if parts.recording.has_own_supply or share_hidden_at_zero(parts.recording):
        # A battery can hold the grid at zero all night, and so can the sun all day.
        is_same &= watts[1:] != 0
    return rows_in_runs(find_runs(is_same, shortest_run=_STUCK_S // SLOT_S) + np.array([0, 1]), len(watts))


def find_peaks(parts: Parts, ledger: Ledger) -> list[dict[str, Any]]:
    """The highest half hour of each of the highest days, and what ran in it. Slower readings give longer spans."""
    grid, is_timed = parts.recording, (ledger.home["known_s"] > ledger.home["untimed_s"]).any()
    width_s = HOUR_S if grid.coarse_spans else _PEAK_S
    width_s, origin_s = (grid.period_s, grid.start_s) if grid.period_s > width_s else (width_s, 0)
    starts_s = (ledger.seconds - origin_s) // width_s * width_s + origin_s
    if not is_timed:
        # Each span is then one reading, which may cover many rows.
        readings_s = slow_readings(grid)[:, 0]
        starts_s = readings_s[np.searchsorted(readings_s[1:], ledger.seconds, side="right")]
    home = ledger.home[["used", "span_s", "known_s", "untimed_s"]].groupby(starts_s).sum()
    kwh = ledger.kwh.groupby(starts_s).sum(min_count=1)
    if is_timed:
        # A mean stands for its span only if readings fill half of it, and are no longer than it.
        timed_s = home["known_s"] - home["untimed_s"]
        home = home[timed_s > timed_s.max() / 2]
        home = home[home["span_s"] == home["span_s"].max()]
    else:
        # A single row between two long readings mixes them, and is no reading itself.
        is_mixed = grid.coarse_rows[grid.row_at(home.index + grid.period_s // 2).clip(max=len(grid) - 1)] & (
            home["known_s"] <= grid.period_s
        )
        home = home[~is_mixed | is_mixed.all()].assign(span_s=home["known_s"])
    watts_per_kwh = JOULES_PER_KWH / home["known_s"]
    watts = (home["used"] * watts_per_kwh).sort_values(ascending=False, kind="stable")
    days = ledger.wall.normalize()[np.searchsorted(ledger.seconds, watts.index).clip(max=len(starts_s) - 1)]

    return [
        {
            "start": iso_time(max(start_s, int(ledger.spans_s[0, 0])), grid.zone),
            "minutes": float(home["span_s"][start_s]) / 60,
            "watts": float(watts[start_s]),
            "appliances": (kwh.loc[start_s].dropna().clip(lower=0) * watts_per_kwh[start_s]).to_dict(),
        }
        for start_s in watts.index[~days.duplicated()][:_PEAKS]
    ]


def longest_gaps(parts: Parts, ledger: Ledger, most: int) -> list[dict[str, Any]]:
    """The `most` longest gaps in the mains, in order of time, within the spans that the report covers."""
    grid = parts.recording
    gaps_s = true_edges(grid, grid.time_of(find_runs(np.isnan(parts.used))))
    gaps_s = np.vstack([np.clip(gaps_s, *span_s) for span_s in ledger.spans_s])
    gaps_s = gaps_s[gaps_s[:, 0] < gaps_s[:, 1]]
    longest = np.sort(np.argsort(gaps_s[:, 0] - gaps_s[:, 1], kind="stable")[:most])
    return [span_figures(span_s, grid.zone) for span_s in gaps_s[longest]]


def span_figures(span_s: Ints, zone: str) -> dict[str, Any]:
    """A (start, end) in Unix time as `start` and `end` in ISO 8601, and `hours`."""
    start_s, end_s = span_s
    return {"start": iso_time(start_s, zone), "end": iso_time(end_s, zone), "hours": float(end_s - start_s) / HOUR_S}
