"""Energy and money in five-minute slots, from which every total follows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattsieve.appliances.activations import find_runs
from wattsieve.insights.bands import Timetable
from wattsieve.insights.clock import iso_time, time_text, wall_times
from wattsieve.insights.energy import JOULES_PER_KWH, kwh_between
from wattsieve.insights.parts import Parts
from wattsieve.insights.prices import Prices
from wattsieve.insights.tariff import Tariff
from wattsieve.readings.names import REMAINDER
from wattsieve.readings.recording import DAY_S, Recording
from wattsieve.runtime.arrays import Bools, Doubles, Floats, Ints
from wattsieve.runtime.errors import InputError

SLOT_S = 300
SLOT_WATTS_PER_KWH = JOULES_PER_KWH / SLOT_S
_HOLES_NAMED = 3


@dataclass(frozen=True)
class Ledger:
    """A row a slot, under the wall-clock time at which it starts. `seconds` has the same times as Unix time.

    `home` has `span_s`, `known_s` and `unsplit_s`, and `used`, `imported`, `exported` and `unsplit` in kWh. With a
    tariff it also has `bought`, `sold`, `standing`, `unsplit_cost`, and the mean `price` and `export_price`. `kwh` has
    a column a part, NaN where the part has no reading. `known_s` is the time that this covers, and `cost` its price.
    """

    seconds: Ints
    home: pd.DataFrame
    kwh: pd.DataFrame
    known_s: pd.DataFrame
    cost: pd.DataFrame | None

    @property
    def wall(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.home.index)

    @property
    def known_days(self) -> float:
        return float(self.home["known_s"].sum()) / DAY_S

    @property
    def net_watts(self) -> "pd.Series[float]":
        """The draw from the grid, negative while exporting."""
        return self.watts(self.home["imported"] - self.home["exported"])

    def watts(self, kwh: "pd.Series[float]") -> "pd.Series[float]":
        """Mean watts over the time that has readings, and NaN where none has."""
        return kwh * JOULES_PER_KWH / self.home["known_s"].where(self.home["known_s"] > 0)

    def running_share(self, runs_s: Ints) -> Doubles:
        """The share of each slot that lies in one of `runs_s`, which are (start, end) in Unix time, in order."""
        lengths_s = runs_s[:, 1] - runs_s[:, 0]
        so_far_s = np.cumsum(lengths_s)
        edges_s = np.r_[self.seconds, self.seconds[-1] + SLOT_S]
        running_s = np.interp(edges_s, runs_s.ravel(), np.c_[so_far_s - lengths_s, so_far_s].ravel())
        return np.asarray(np.diff(running_s) / SLOT_S)


class _Slots:
    """The slots, cut again wherever a price changes, so that each piece has one price."""

    def __init__(self, recording: Recording, price_edges_s: list[Ints]) -> None:
        self.recording = recording
        self.seconds = np.arange(recording.start_s // SLOT_S * SLOT_S, recording.end_s, SLOT_S, dtype=np.int64)
        edges_s = np.concatenate([self.seconds, [recording.end_s], *price_edges_s])
        edges_s = np.unique(np.clip(edges_s, recording.start_s, recording.end_s))
        self.starts_s, self.ends_s = edges_s[:-1], edges_s[1:]
        self._firsts = np.searchsorted(self.starts_s, self.seconds)

    def pieces(self, watts: Floats) -> tuple[Doubles, Ints]:
        return kwh_between(self.recording, watts, self.starts_s, self.ends_s)

    def total(self, pieces: Doubles | Ints) -> Doubles:
        return np.add.reduceat(pieces, self._firsts, dtype=np.float64)

    def priced(self, prices: Prices | None, is_needed: Bools) -> Doubles:
        """Each piece's price, or zero with no prices. Stops if one that is needed is missing."""
        if prices is None:
            return np.zeros(len(self.starts_s))
        per_kwh = prices.at(self.starts_s)
        if len(holes := find_runs(np.isnan(per_kwh) & is_needed)):
            zone = self.recording.zone
            spans = [
                " to ".join(time_text(iso_time(second, zone)) for second in (self.starts_s[a], self.ends_s[b - 1]))
                for a, b in holes[:_HOLES_NAMED]
            ]
            more = f"; and {len(holes) - len(spans):,} more spans" if len(holes) > len(spans) else ""
            raise InputError(
                f"{prices.source}: there are readings but no price from {'; from '.join(spans)}{more} ({zone}). "
                "Add those prices, or leave the readings out with --start and --end."
            )
        return per_kwh


def make_ledger(parts: Parts, tariff: Tariff | None = None) -> Ledger:
    """A gap adds neither energy nor cost, but the standing charge runs through it."""
    recording = parts.recording
    buying, selling = (
        source.prices(recording) if isinstance(source, Timetable) else source
        for source in ((tariff.buying, tariff.selling) if tariff else (None, None))
    )
    slots = _Slots(recording, [prices.edges_s for prices in (buying, selling) if prices])
    wall = wall_times(slots.seconds, recording.zone)
    used, known_s = slots.pieces(parts.used)
    imported, exported = slots.pieces(recording.imported)[0], slots.pieces(recording.exported)[0]
    lengths_s = slots.ends_s - slots.starts_s
    columns = {"span_s": lengths_s, "known_s": known_s, "used": used, "imported": imported, "exported": exported}
    is_split, gap = ~parts.unsplit_rows, np.float32(np.nan)
    columns["unsplit"], columns["unsplit_s"] = slots.pieces(np.where(is_split, gap, parts.used))
    home = pd.DataFrame({name: slots.total(pieces) for name, pieces in columns.items()}, index=wall)

    price = slots.priced(buying, known_s > 0)
    kwh, seen_s, cost = (
        pd.DataFrame(table, index=wall) for table in _part_totals(parts, slots, buying, used, known_s, imported)
    )
    kwh = kwh.where(seen_s.to_numpy() > 0)
    if tariff is None:
        return Ledger(slots.seconds, home, kwh, seen_s, None)
    unsplit_bought, _ = slots.pieces(np.where(is_split, gap, recording.imported))
    home["unsplit_cost"] = slots.total(np.nan_to_num(price) * unsplit_bought)
    export_price = slots.priced(selling, exported > 0)
    home["bought"] = slots.total(np.nan_to_num(price) * imported)
    home["sold"] = slots.total(np.nan_to_num(export_price) * exported)
    home["standing"] = tariff.standing_charge * home["span_s"] / _day_lengths_s(slots.seconds, recording.zone)
    home["price"] = slots.total(price * lengths_s) / home["span_s"]
    home["export_price"] = slots.total(np.nan_to_num(export_price) * lengths_s) / home["span_s"]
    return Ledger(slots.seconds, home, kwh, seen_s, cost)


def _part_totals(
    parts: Parts, slots: _Slots, buying: Prices | None, used: Doubles, used_s: Ints, imported: Doubles
) -> tuple[dict[str, Doubles], ...]:
    """kWh, known seconds and cost by slot. The remainder is what the appliances leave of the home's."""
    # Each row's share that came from the grid: less than all of it with solar, and unknown in a gap of the mains.
    has_solar = "solar" in parts.recording.channels
    bought_share = np.minimum(parts.recording.imported / np.maximum(parts.used, 1e-6), 1) if has_solar else None
    is_gap = np.isnan(parts.used)
    kwh, seen_s, cost = {}, {}, {}
    unexplained, unexplained_bought = used.copy(), imported.copy()
    for name, watts in parts.watts.items():
        pieces, known_s = slots.pieces(watts)
        # A submeter reads on while the mains is silent. That energy is the appliance's, but is not in the total.
        inside = pieces if parts.model else slots.pieces(np.where(is_gap, np.float32(0), watts))[0]
        bought = inside if bought_share is None else slots.pieces(watts * bought_share)[0]
        kwh[name], seen_s[name] = slots.total(pieces), slots.total(known_s)
        cost[name] = slots.total(np.nan_to_num(slots.priced(buying, known_s > 0)) * (bought + pieces - inside))
        unexplained -= inside
        unexplained_bought -= bought
    kwh[REMAINDER], seen_s[REMAINDER] = slots.total(unexplained), slots.total(used_s)
    cost[REMAINDER] = slots.total(np.nan_to_num(slots.priced(buying, used > 0)) * unexplained_bought)
    return kwh, seen_s, cost


def _day_lengths_s(seconds: Ints, zone: str) -> Ints:
    """The length of each slot's local day, which is not 24 hours when the clocks change."""
    margin = 2 * DAY_S // SLOT_S
    padded = seconds[0] + np.arange(-margin, len(seconds) + margin) * SLOT_S
    days = wall_times(padded, zone).to_numpy().astype("datetime64[D]").astype(np.int64)
    days -= days.min()
    return np.asarray(np.bincount(days)[days[margin:-margin]] * SLOT_S)
