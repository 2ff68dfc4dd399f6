"""The fleet's two tables: a row for each home, and load by appliance and hour of day."""

import csv
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.core.outputs import spreadsheet_text
from wattsieve.core.recording import REMAINDER
from wattsieve.models.checks import GOOD, ROUGH, UNRELIABLE
from wattsieve.services.fleet.facts import is_named_load
from wattsieve.services.fleet.hours import AVERAGE_DAY, COINCIDENT
from wattsieve.services.fleet.locations import Location
from wattsieve.services.fleet.outcomes import FOUND_LOADS, HOURS, Outcome, Row, pooled

VERDICTS = (GOOD, ROUGH, UNRELIABLE)
LOAD_COLUMNS = (
    *("appliance", "hour", "homes", "kwh", "fleet_kw", "watts_per_home"),
    *(f"homes_{verdict}" for verdict in VERDICTS),
    *("unreliable_kwh", "unreliable_kw"),
)
# The summary's column for a home's draw in each of the fleet's peak hours.
PEAK_COLUMNS = {COINCIDENT: "coincident_peak_kw", AVERAGE_DAY: "average_day_peak_kw"}


@contextmanager
def table_writer(place: Location, columns: Sequence[str]) -> Iterator[Callable[[Row], None]]:
    """Yield a function that adds a row to a CSV file. The file appears once the block ends."""

    def cell(value: str | float) -> str | float:
        return spreadsheet_text(value) if isinstance(value, str) else round(value, 6)

    with place.writing() as path, path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(cell, columns))
        yield lambda row: writer.writerow(cell(row.get(column, "")) for column in columns)


def summary_columns(appliances: Sequence[str], tariffs: int = 0) -> list[str]:
    """The header of `summary.csv`, for a model with these appliances and so many tariffs."""
    parts = [f"{name}_{column}" for name in appliances for column in ("kwh", "verdict")]
    readings = ["start", "end", "zone", "period_s", "coverage", "split_coverage", "mains_kwh", "peak_kw"]
    solar = ["solar_kwh", "solar_verdict", "solar_peak_kw"]
    loads = [f"has_{name}" for name in (*filter(is_named_load, appliances), "solar")]
    demand = ["import_kwh", "export_kwh", *PEAK_COLUMNS.values(), "shiftable_kwh", "flexible_unreliable_kwh"]
    money = ["cost", "cost_least", "cost_most", "shifting_saving"]
    if tariffs > 1:
        money += [*(f"cost_{number}" for number in range(2, tariffs + 1)), "cheapest_tariff", "switching_saving"]
    columns = [*readings, *parts, "other_kwh", *solar, *loads, *demand, *money, "cost_cause", "cost_notes"]
    # An appliance may be called `export`, and then keeps its column.
    return list(dict.fromkeys(["home", "status", *columns, "cause", "notes"]))


def summary_row(outcome: Outcome) -> Row:
    """One home's row of `summary.csv`, by column name."""
    if outcome.cause:
        return {"home": outcome.home, "status": "failed", "cause": outcome.cause}
    kwh = {f"{name}_kwh": sum(by_hour) for name, by_hour in outcome.kwh_by_hour.items()}
    verdicts = {f"{name}_verdict": verdict for name, verdict in outcome.verdicts.items()}
    loads = {f"has_{name}": answer for name, answer in outcome.loads.items()}
    figures = {**outcome.facts, **outcome.pricing, **loads, **kwh, **verdicts}
    return {"home": outcome.home, "status": "ok", **figures, "notes": " ".join(outcome.notes)}


class FleetLoad:
    """The fleet's load by part and local hour, summed as homes finish.

    Each home adds its mean power in an hour, so a longer recording weighs no more.
    """

    def __init__(self) -> None:
        self.verdicts: dict[str, Counter[str]] = defaultdict(Counter)
        self._sums: dict[tuple[str, str], Doubles] = defaultdict(lambda: np.zeros(HOURS))
        self._homes = np.zeros(HOURS)

    def add(self, outcome: Outcome) -> None:
        """Add one finished home's energy and verdicts."""
        hours = np.array(outcome.hours_split)
        self._homes += hours > 0
        for name, kwh in outcome.kwh_by_hour.items():
            timed_kwh = np.maximum(np.array(kwh) - outcome.untimed_kwh.get(name, 0) / HOURS, 0)
            kw = np.divide(timed_kwh, hours, out=np.zeros(HOURS), where=hours > 0)
            for prefix in ("", "unreliable_") if name in outcome.unreliable else ("",):
                self._sums[pooled(name), f"{prefix}kwh"] += kwh
                self._sums[pooled(name), f"{prefix}kw"] += kw
        # From the best verdict down, so that a home's found loads count once, by their worst.
        ranked = sorted(outcome.verdicts.items(), key=lambda item: VERDICTS.index(item[1]))
        for name, verdict in {pooled(name): verdict for name, verdict in ranked}.items():
            self.verdicts[name][verdict] += 1

    @property
    def kwh(self) -> dict[str, Doubles]:
        """Energy by hour, for `other` and for each part that some home has."""
        names = [name for name, unit in self._sums if unit == "kwh" and self.verdicts.get(name)]
        names = [*sorted(names, key=lambda name: name == FOUND_LOADS), *[REMAINDER] * bool(self._sums)]
        return {name: self._sums[name, "kwh"] for name in names}

    def figures(self) -> dict[str, dict[str, Any]]:
        """Each part's energy, its homes by verdict, and its load in each hour of an average day."""
        return {
            name: {
                **{unit: float(self._sums[name, unit].sum()) for unit in ("kwh", "unreliable_kwh")},
                "verdicts": dict(self.verdicts[name]),
                **{f"{unit}_by_hour": self._sums[name, unit].tolist() for unit in ("kw", "unreliable_kw")},
            }
            for name in self.kwh
        }

    def rows(self) -> Iterator[Row]:
        """The rows of `load_by_hour.csv`: 24 for each part."""
        for name in self.kwh:
            trust = {f"homes_{verdict}": self.verdicts[name][verdict] for verdict in VERDICTS if name != REMAINDER}
            for hour in range(HOURS):
                homes = int(self._homes[hour])
                units = ["kwh", "unreliable_kwh", *["kw", "unreliable_kw"] * bool(homes)]
                sums = {unit: float(self._sums[name, unit][hour]) for unit in units}
                load = {"fleet_kw": sums["kw"], "watts_per_home": 1000 * sums["kw"] / homes} if homes else {}
                yield {"appliance": name, "hour": hour, "homes": homes, **sums, **load, **trust}
