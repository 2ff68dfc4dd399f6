"""The fleet's two tables: a row for each home, and load by appliance and hour of day."""

import csv
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from wattsieve.appliances.names import is_found_name
from wattsieve.core.arrays import Doubles
from wattsieve.core.outputs import spreadsheet_text
from wattsieve.core.recording import REMAINDER
from wattsieve.models.checks import GOOD, ROUGH, UNRELIABLE
from wattsieve.services.fleet.locations import Location
from wattsieve.services.fleet.outcomes import HOURS, Outcome

Row = dict[str, str | float]
VERDICTS = (GOOD, ROUGH, UNRELIABLE)
# One home's `load_1` has nothing to do with another's, so the fleet's tally has them all as one part.
FOUND_LOADS = "found_loads"
LOAD_COLUMNS = ("appliance", "hour", "homes", "kwh", "fleet_kw", "watts_per_home", *(f"homes_{v}" for v in VERDICTS))


@contextmanager
def table_writer(place: Location, columns: Sequence[str]) -> Iterator[Callable[[Row], None]]:
    """Yield a function that adds a row to a CSV file. The file appears once the block ends."""

    def cell(value: str | float) -> str | float:
        return spreadsheet_text(value) if isinstance(value, str) else round(value, 6)

    with place.writing() as path, path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(cell, columns))
        yield lambda row: writer.writerow(cell(row.get(column, "")) for column in columns)


def summary_columns(appliances: Iterable[str]) -> list[str]:
    """The header of `summary.csv`, for a model with these appliances."""
    parts = [f"{name}_{column}" for name in appliances for column in ("kwh", "verdict")]
    readings = ["start", "end", "zone", "period_s", "coverage", "split_coverage", "mains_kwh", "peak_kw"]
    solar = ["solar_kwh", "solar_verdict", "solar_peak_kw"]
    return ["home", "status", *readings, *parts, "other_kwh", *solar, "cause", "notes"]


def summary_row(outcome: Outcome) -> Row:
    """One home's row of `summary.csv`, by column name."""
    if outcome.cause:
        return {"home": outcome.home, "status": "failed", "cause": outcome.cause}
    kwh = {f"{name}_kwh": sum(by_hour) for name, by_hour in outcome.kwh_by_hour.items()}
    verdicts = {f"{name}_verdict": verdict for name, verdict in outcome.verdicts.items()}
    return {"home": outcome.home, "status": "ok", **outcome.facts, **kwh, **verdicts}


def _pooled(name: str) -> str:
    return FOUND_LOADS if is_found_name(name) else name


class FleetLoad:
    """The fleet's load by part and local hour, summed as homes finish.

    Each home adds its mean power in an hour, so a longer recording weighs no more.
    """

    def __init__(self) -> None:
        self._kwh: dict[str, Doubles] = defaultdict(lambda: np.zeros(HOURS))
        self.verdicts: dict[str, Counter[str]] = defaultdict(Counter)
        self._kw: dict[str, Doubles] = defaultdict(lambda: np.zeros(HOURS))
        self._homes = np.zeros(HOURS)

    def add(self, outcome: Outcome) -> None:
        """Add one home's energy and verdicts. A failed home adds nothing."""
        hours = np.array(outcome.hours_split or np.zeros(HOURS))
        self._homes += hours > 0
        for name, kwh in outcome.kwh_by_hour.items():
            self._kwh[_pooled(name)] += kwh
            self._kw[_pooled(name)] += np.divide(kwh, hours, out=np.zeros(HOURS), where=hours > 0)
        # From the best verdict down, so that a home's found loads count once, by their worst.
        ranked = sorted(outcome.verdicts.items(), key=lambda item: VERDICTS.index(item[1]))
        for name, verdict in {_pooled(name): verdict for name, verdict in ranked}.items():
            self.verdicts[name][verdict] += 1

    @property
    def kwh(self) -> dict[str, Doubles]:
        """Energy by hour, for `other` and for each part that some home has."""
        names = [name for name in self._kwh if self.verdicts.get(name)]
        names = [*sorted(names, key=lambda name: name == FOUND_LOADS), *[REMAINDER] * bool(self._kwh)]
        return {name: self._kwh[name] for name in names}

    def rows(self) -> Iterator[Row]:
        """The rows of `load_by_hour.csv`: 24 for each part."""
        for name, kwh in self.kwh.items():
            trust = {f"homes_{verdict}": self.verdicts[name][verdict] for verdict in VERDICTS if name != REMAINDER}
            for hour in range(HOURS):
                homes, kw = int(self._homes[hour]), float(self._kw[name][hour])
                load = {"fleet_kw": kw, "watts_per_home": 1000 * kw / homes} if homes else {}
                yield {"appliance": name, "hour": hour, "homes": homes, "kwh": float(kwh[hour]), **load, **trust}
