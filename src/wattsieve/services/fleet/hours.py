"""A home's load by hour, which adds up over homes to the fleet's."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from wattsieve.core.arrays import Doubles
from wattsieve.core.clock import HOUR_S
from wattsieve.insights.usage.ledger import Ledger
from wattsieve.services.fleet.layout import hourly_file
from wattsieve.services.fleet.locations import Location, storage_errors
from wattsieve.services.fleet.outcomes import HOURS, pooled

COINCIDENT, AVERAGE_DAY = "coincident", "average_day"
# The prefixes of parts' columns. An unreliable estimate has a column of its own, so it stays apart in every sum.
TRUSTED_PART, UNRELIABLE_PART = "part:", "unreliable:"


@dataclass(frozen=True)
class HourlyLoad:
    """Mean kW, of one home or summed over several. It leaves out readings of over an hour.

    `coincident` has a row for each hour since the Unix epoch that readings at least half fill. `average_day` has one
    for each hour of the day, on each home's own clock. Their columns are:

    - `homes`, a count; `draw`, which is import less export; and `shifted`, the draw after the advised shifting.
    - `flexible`, the trusted loads that can wait, and `flexible_unreliable`, the others that can.
    - `supply` from solar and batteries, of which `unreliable_supply` rests on an unreliable estimate.
    - Each part, after one of the two prefixes. The parts less `supply` are the `draw`.
    """

    coincident: pd.DataFrame = field(default_factory=pd.DataFrame)
    average_day: pd.DataFrame = field(default_factory=pd.DataFrame)

    @classmethod
    def of(
        cls,
        ledger: Ledger,
        shifted_kwh: Doubles | None,
        flexible: Collection[str],
        unreliable: Collection[str],
    ) -> Self:
        """One home's load. `flexible` and `unreliable` name parts; `solar` may be among the latter."""
        home = ledger.home
        draw = (home["imported"] - home["exported"]).to_numpy()
        kwh = {"draw": draw, "shifted": draw if shifted_kwh is None else shifted_kwh}
        kwh |= dict.fromkeys(["flexible", "flexible_unreliable"], np.zeros(len(draw)))
        kwh["supply"] = home["used"].to_numpy() - draw
        kwh["unreliable_supply"] = kwh["supply"] * ("solar" in unreliable)
        for name in map(str, ledger.kwh):
            part, is_unreliable = ledger.kwh[name].to_numpy(na_value=0), name in unreliable
            total = (UNRELIABLE_PART if is_unreliable else TRUSTED_PART) + pooled(name)
            kwh[total] = kwh.get(total, 0) + part
            if name in flexible:
                column = "flexible_unreliable" if is_unreliable else "flexible"
                kwh[column] = kwh[column] + part

        is_timed = home["untimed_s"].to_numpy() == 0
        hours = home["known_s"].to_numpy() * is_timed / HOUR_S

        def means(keys: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
            read = np.bincount(keys, hours, len(labels))
            is_read, keys = read >= 0.5 - 1e-9, np.where(is_timed, keys, len(labels))
            sums = {name: np.bincount(keys, one, len(labels) + 1)[:-1] for name, one in kwh.items()}
            kw = {name: one[is_read] / read[is_read] for name, one in sums.items()}
            return pd.DataFrame({"homes": 1.0, **kw}, labels[is_read])

        places, epoch_hours = pd.factorize(ledger.seconds // HOUR_S)
        clock = ledger.wall.to_numpy().astype("datetime64[h]").view(np.int64) % HOURS
        return cls(means(places, epoch_hours), means(clock, np.arange(HOURS)))

    def __add__(self, other: HourlyLoad) -> HourlyLoad:
        return HourlyLoad(_added(self.coincident, other.coincident), _added(self.average_day, other.average_day))

    def table(self, basis: str) -> pd.DataFrame:
        """The table for `COINCIDENT` or `AVERAGE_DAY`."""
        return self.coincident if basis == COINCIDENT else self.average_day

    def save(self, path: Path) -> None:
        """Write it as one Parquet table, the average day first."""
        both = pd.concat([self.average_day, self.coincident])
        keys = {"is_coincident": np.arange(len(both)) >= len(self.average_day), "hour": both.index.to_numpy(np.int32)}
        table = pa.table(keys | dict(zip(both, both.to_numpy(np.float32).T, strict=True)))
        pq.write_table(table, path, use_dictionary=False, write_statistics=False, compression="zstd")

    @classmethod
    def load(cls, place: Location) -> Self:
        """Read what `save` wrote."""
        table = pq.ParquetFile(pa.BufferReader(place.filesystem.cat_file(place.path))).read(use_threads=False)
        is_coincident, hours, *columns = (column.to_numpy() for column in table.columns)
        kw, names = np.array(columns, np.float64).T, table.column_names[2:]
        return cls(*(pd.DataFrame(kw[rows], hours[rows], names) for rows in (is_coincident, ~is_coincident)))


def _added(one: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    if one.empty or other.empty:
        return other if one.empty else one
    hours, names = one.index.union(other.index), one.columns.union(other.columns, sort=False)
    first, second = (table.reindex(index=hours, columns=names, fill_value=0.0).to_numpy() for table in (one, other))
    return pd.DataFrame(first + second, hours, names)


def _stored(output: Location, homes: Iterable[str]) -> Iterator[HourlyLoad]:
    # A worker outlives a run, and may remember folders as they were.
    output.real.filesystem.invalidate_cache()
    for home in homes:
        with storage_errors(str(place := hourly_file(output, home))):
            load = HourlyLoad.load(place)
        yield load


def summed(output: Location, homes: Iterable[str]) -> HourlyLoad:
    """The sum of some homes' loads, which are stored in `output`."""
    return sum(_stored(output, homes), HourlyLoad())


def rows_at(output: Location, hours: dict[str, int], homes: Iterable[str]) -> list[dict[str, dict[str, float]]]:
    """For each home and basis, its stored row at that basis's hour in `hours`, if it has one."""

    def rows(load: HourlyLoad) -> dict[str, dict[str, float]]:
        found = {
            basis: table.loc[[hour]] for basis, hour in hours.items() if hour in (table := load.table(basis)).index
        }
        return {basis: dict(zip(row.columns, row.to_numpy()[0].tolist(), strict=True)) for basis, row in found.items()}

    return list(map(rows, _stored(output, homes)))
