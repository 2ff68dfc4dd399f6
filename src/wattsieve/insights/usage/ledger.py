"""Energy and money in five-minute slots, from which every total follows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Bools, Doubles, Floats, Ints
from wattsieve.core.clock import HOUR_S, iso_time, time_text, wall_times
from wattsieve.core.errors import InputError
from wattsieve.core.recording import REMAINDER, Recording
from wattsieve.insights.tariffs.bands import TimeOfUse
from wattsieve.insights.tariffs.prices import Prices
from wattsieve.insights.tariffs.tariff import Tariff
from wattsieve.insights.usage.energy import JOULES_PER_KWH, kwh_between
from wattsieve.insights.usage.parts import Parts
from wattsieve.insights.usage.spans import covered_spans, slow_readings, within
from wattsieve.signal.runs import find_runs

SLOT_S = 300
SLOT_WATTS_PER_KWH = JOULES_PER_KWH / SLOT_S
_HOLES_NAMED = 3
# A cost that slow readings leave open by less than this share is still worth giving.
_MOST_COST_SPREAD = 0.02


@dataclass(frozen=True)
class Ledger:
    """A home's energy and money in five-minute slots.

    Its tables have a row for each slot, indexed by the wall-clock time of its start. `seconds` has those as Unix time.

    The slots fill `spans_s`, the time that the report covers. One empty slot, whose `span_s` is 0, stands for each
    break between those.

    `home` has these columns:

    - Seconds: `span_s` in the slot, `known_s` with a reading, `unsplit_s` that the model could not split, and
      `untimed_s` in readings of over an hour, which do not show the time of day.
    - kWh: `used`, `imported`, `exported` and `unsplit`.
    - With a tariff, money: `bought`, `sold`, `standing`, `unsplit_cost`, and the mean `price` and `export_price`.
    - A slow reading that spans several prices is shared between them by time. `bought_least`, `bought_most`,
      `sold_least` and `sold_most` are the bounds, and `cost_spread` is their width in readings of over an hour.

    `kwh` has a column a part, NaN where the part or the mains has no reading, so that the parts add up to `used`.
    `known_s` is the time that this covers, and `cost` its price. `imported_by_price` is kWh at each price.
    """

    seconds: Ints
    home: pd.DataFrame
    kwh: pd.DataFrame
    known_s: pd.DataFrame
    cost: pd.DataFrame | None
    spans_s: Ints
    imported_by_price: dict[float, float]

    @cached_property
    def sums(self) -> "pd.Series[float]":
        """The total of each column of `home`."""
        return self.home.sum()

    @property
    def wall(self) -> pd.DatetimeIndex:
        """The wall-clock time at which each slot starts."""
        return pd.DatetimeIndex(self.home.index)

    @property
    def has_only_cost_bounds(self) -> bool:
        """Whether the readings are too long for the tariff's prices, so that only bounds on the cost are known."""
        if self.cost is None:
            return False
        return bool(
            self.home["cost_spread"].sum() > _MOST_COST_SPREAD * self.home[["bought", "sold"]].abs().sum().sum()
        )

    @property
    def timed_watts(self) -> "pd.Series[float]":
        """The home's use, but NaN where readings are too long to tell one hour from the next."""
        return self.watts(self.home["used"]).where(self.home["untimed_s"].to_numpy() == 0)

    @property
    def net_watts(self) -> "pd.Series[float]":
        """The draw from the grid, negative while exporting."""
        return self.watts(self.home["imported"] - self.home["exported"])

    @property
    def net_kwh(self) -> Doubles:
        """The draw from the grid by slot: negative while exporting, and zero in a gap."""
        return np.asarray(self.home["imported"] - self.home["exported"], np.float64)

    def watts(self, kwh: "pd.Series[float]") -> "pd.Series[float]":
        """`kwh` by slot as mean watts over the time that has readings, and NaN where none has."""
        return kwh * JOULES_PER_KWH / self.home["known_s"].where(self.home["known_s"] > 0)

    def running_share(self, runs_s: Ints) -> Doubles:
        """The share of each slot that lies in one of `runs_s`, which are (start, end) in Unix time, in order."""
        lengths_s = runs_s[:, 1] - runs_s[:, 0]
        so_far_s = np.cumsum(lengths_s)
        edges_s = np.r_[self.seconds, self.seconds[-1] + SLOT_S]
        running_s = np.interp(edges_s, runs_s.ravel(), np.c_[so_far_s - lengths_s, so_far_s].ravel())
        return np.asarray(np.diff(running_s) / SLOT_S)


class _Slots:
    """The slots, cut again wherever a price or a slow reading changes, so that each piece has one of each."""

    def __init__(self, recording: Recording, spans_s: Ints, price_edges_s: list[Ints]) -> None:
        self.recording = recording
        slots = [np.arange(start_s // SLOT_S * SLOT_S, end_s + SLOT_S, SLOT_S) for start_s, end_s in spans_s]
        self.seconds = np.concatenate(slots)[:-1]
        readings_s = slow_readings(recording)
        cuts_s = np.concatenate([readings_s.ravel(), *price_edges_s])
        edges_s = np.concatenate([self.seconds, spans_s.ravel(), cuts_s[within(spans_s, cuts_s)]])
        edges_s = np.unique(np.clip(edges_s, spans_s[0, 0], spans_s[-1, 1]))
        self.starts_s = edges_s[:-1]
        self.ends_s = np.where(within(spans_s, self.starts_s), edges_s[1:], self.starts_s)
        self._firsts = np.searchsorted(self.starts_s, self.seconds)
        self.is_untimed = within(readings_s[readings_s[:, 1] - readings_s[:, 0] > HOUR_S], self.starts_s)
        self._is_slow = within(readings_s, self.starts_s)
        self._readings = np.searchsorted(readings_s[:, 0], self.starts_s[self._is_slow], side="right")

    def bounds(self, price: Doubles, kwh: Doubles) -> tuple[Doubles, Doubles]:
        """What each piece costs if all of its reading fell in that reading's cheapest moment, and in its dearest."""
        least, most = price.copy(), price.copy()
        by_reading = pd.Series(price[self._is_slow]).groupby(self._readings)
        least[self._is_slow], most[self._is_slow] = by_reading.transform("min"), by_reading.transform("max")
        return np.nan_to_num(least) * kwh, np.nan_to_num(most) * kwh

    def pieces(self, watts: Floats) -> tuple[Doubles, Ints]:
        """The kWh of `watts`, and the seconds with a reading, in each piece."""
        return kwh_between(self.recording, watts, self.starts_s, self.ends_s)

    def total(self, pieces: Doubles | Ints) -> Doubles:
        """The sum of each slot's pieces."""
        return np.add.reduceat(pieces, self._firsts, dtype=np.float64)

    def priced(self, prices: Prices | None, is_needed: Bools) -> Doubles:
        """Each piece's price, or zero with no prices. Stops if one that is needed is missing."""
        if prices is None:
            return np.zeros(len(self.starts_s))
        per_kwh = prices.at(self.starts_s)
        if len(holes := find_runs(np.isnan(per_kwh) & is_needed)):
            zone = self.recording.zone
            times_s = np.c_[self.starts_s[holes[:, 0]], self.ends_s[holes[:, 1] - 1]][:_HOLES_NAMED]
            spans = [" to ".join(time_text(iso_time(second, zone)) for second in span_s) for span_s in times_s]
            more = f"; and {len(holes) - len(spans):,} more spans" if len(holes) > len(spans) else ""
            raise InputError("readings_without_price", prices.source, spans="; from ".join(spans) + more, zone=zone)
        return per_kwh


def make_ledger(parts: Parts, tariff: Tariff | None = None) -> Ledger:
    """The `Ledger` of `parts`, priced by `tariff` if there is one.

    A gap adds neither energy nor cost, but the standing charge runs through it. A break adds nothing.
    """
    recording, spans_s = parts.recording, covered_spans(parts)
    sources = (tariff.buying, tariff.selling) if tariff else (None, None)
    buying, selling = (one.prices(spans_s, recording.zone) if isinstance(one, TimeOfUse) else one for one in sources)
    slots = _Slots(recording, spans_s, [prices.edges_s for prices in (buying, selling) if prices])
    wall = wall_times(slots.seconds, recording.zone)
    used, known_s = slots.pieces(parts.used)
    imported, exported = slots.pieces(recording.imported)[0], slots.pieces(recording.exported)[0]
    lengths_s = slots.ends_s - slots.starts_s
    columns = {"span_s": lengths_s, "known_s": known_s, "used": used, "imported": imported, "exported": exported}
    is_split, gap = ~parts.unsplit_rows, np.float32(np.nan)
    columns["unsplit"], columns["unsplit_s"] = slots.pieces(np.where(is_split, gap, parts.used))
    columns["untimed_s"] = known_s * slots.is_untimed
    home = pd.DataFrame({name: slots.total(pieces) for name, pieces in columns.items()}, index=wall)

    price = slots.priced(buying, known_s > 0)
    paid = np.nan_to_num(price)
    kwh, seen_s, cost = (pd.DataFrame(table, wall) for table in _part_totals(parts, slots, paid, used, known_s))
    kwh = kwh.where(seen_s.to_numpy() > 0)
    if tariff is None:
        return Ledger(slots.seconds, home, kwh, seen_s, None, spans_s, {})
    home["unsplit_cost"] = slots.total(paid * slots.pieces(np.where(is_split, gap, recording.imported))[0])
    export_price = slots.priced(selling, exported > 0)
    home["cost_spread"] = 0.0
    for name, per_kwh, energy in (("bought", price, imported), ("sold", export_price, exported)):
        least, most = slots.bounds(per_kwh, energy)
        home[name] = slots.total(np.nan_to_num(per_kwh) * energy)
        home[f"{name}_least"], home[f"{name}_most"] = slots.total(least), slots.total(most)
        home["cost_spread"] += slots.total((most - least) * slots.is_untimed)
    home["standing"] = tariff.standing_charge * home["span_s"] / _day_lengths_s(wall, recording.zone)
    home["price"] = slots.total(np.where(lengths_s > 0, price, 0) * lengths_s) / home["span_s"]
    home["export_price"] = slots.total(np.nan_to_num(export_price) * lengths_s) / home["span_s"]
    by_price = pd.Series(imported[known_s > 0]).groupby(price[known_s > 0].round(9)).sum()
    return Ledger(slots.seconds, home, kwh, seen_s, cost, spans_s, dict(zip(by_price.index, by_price, strict=True)))


def _part_totals(parts: Parts, slots: _Slots, price: Doubles, used: Doubles, used_s: Ints) -> list[dict[str, Doubles]]:
    """kWh, known seconds and cost by slot. The remainder is what the appliances leave of the home's."""
    # Each row's share that came from the grid: less than all of it with solar or a battery.
    has_supply = parts.recording.has_own_supply
    bought_share = np.minimum(parts.recording.imported / np.maximum(parts.used, 1e-6), 1) if has_supply else None
    kwh, seen_s, cost = {}, {}, {}
    unexplained, unexplained_bought = used.copy(), slots.pieces(parts.recording.imported)[0]
    for name in parts.watts:
        watts = parts.counted_watts(name)
        pieces, known_s = slots.pieces(watts)
        bought = pieces if bought_share is None else slots.pieces(watts * bought_share)[0]
        kwh[name], seen_s[name], cost[name] = slots.total(pieces), slots.total(known_s), slots.total(price * bought)
        unexplained -= pieces
        unexplained_bought -= bought
    kwh[REMAINDER], seen_s[REMAINDER] = slots.total(unexplained), slots.total(used_s)
    cost[REMAINDER] = slots.total(price * unexplained_bought)
    if "battery" in parts.recording.channels:
        cost = {name: cost[name] + stored for name, stored in _stored_costs(parts, slots, price).items()}
    return [kwh, seen_s, cost]


def _stored_costs(parts: Parts, slots: _Slots, price: Doubles) -> dict[str, Doubles]:
    """What each part's cost by slot gains when charging from the grid is booked to whatever the battery later runs."""
    battery, beyond_grid = parts.recording.channels["battery"], parts.used - parts.recording.imported
    supplied = np.nan_to_num(np.maximum(np.minimum(battery, beyond_grid), 0))
    paid = slots.total(price * slots.pieces(np.maximum(np.minimum(-battery, -beyond_grid), 0))[0])
    supplied_kwh, share = slots.total(slots.pieces(supplied)[0]), supplied / np.maximum(parts.used, 1e-6)
    # Losses, and energy that is sold or still stored, stay with the remainder.
    handled_kwh = max(parts.recording.kwh(np.maximum(-battery, 0)), supplied_kwh.sum(), 1e-6)
    per_kwh = paid.sum() / handled_kwh
    costs = {name: per_kwh * slots.total(slots.pieces(parts.counted_watts(name) * share)[0]) for name in parts.watts}
    return costs | {REMAINDER: per_kwh * supplied_kwh - paid * supplied_kwh.sum() / handled_kwh - sum(costs.values())}


def _day_lengths_s(wall: pd.DatetimeIndex, zone: str) -> Ints:
    """The length of each slot's local day, which is not 24 hours when the clocks change."""
    days, places = np.unique(wall.to_numpy().astype("datetime64[D]"), return_inverse=True)
    midnights = pd.DatetimeIndex(np.r_[days, days + 1])
    midnights = midnights.tz_localize(zone, ambiguous=np.ones(len(midnights), np.bool_), nonexistent="shift_forward")
    return np.asarray((midnights[len(days) :] - midnights[: len(days)]).total_seconds(), np.int64)[places]
