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
from wattsieve.insights.tariffs.billing import Bill, Billing, Pieces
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
    - With a tariff, money: `bought`, `sold`, `standing`, and `unsplit_cost`. `bought` includes `demand`, the demand
      charges, each booked to its peak. `standing` includes monthly charges, and the `top_up` to a minimum bill.
    - Per kWh: `price` and `export_price` are what one more kWh would cost or earn, which under tiers or netting depends
      on the month. `mean_price` is what the slot's imports cost, without demand charges. `demand_price` steers
      shifting out of the hours that have those.
    - A slow reading that spans several prices is shared between them by time. `bought_least`, `bought_most`,
      `sold_least` and `sold_most` are the bounds, and `cost_spread` is their width in readings of over an hour.

    `kwh` has a column a part, NaN where the part or the mains has no reading, so that the parts add up to `used`.
    `known_s` is the time that this covers, and `cost` its price. `bill` has a tariff's details.
    """

    seconds: Ints
    home: pd.DataFrame
    kwh: pd.DataFrame
    known_s: pd.DataFrame
    cost: pd.DataFrame | None
    spans_s: Ints
    bill: Bill | None = None
    billing: Billing | None = None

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
    def total_cost(self) -> float:
        """The bill, with each slow reading shared between its prices by time."""
        return float(self.sums["bought"] - self.sums["sold"] + self.sums["standing"])

    @property
    def cost_range(self) -> list[float] | None:
        """The least and the most that the bill can be, where slow readings span several prices."""
        sums = self.sums
        least, most = sums["bought_least"] - sums["sold_most"], sums["bought_most"] - sums["sold_least"]
        return [float(least + sums["standing"]), float(most + sums["standing"])] if least < most else None

    @property
    def may_cost_more(self) -> bool:
        """Whether the readings are too slow or too few to show the peaks that demand is charged on."""
        peaks = self.bill.peaks if self.bill else []
        return any(peak.is_least or not (self.bill and self.bill.has_whole_month) for peak in peaks)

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

    def cost_with(self, net_kwh: Doubles) -> float:
        """The whole bill, had the home drawn `net_kwh` in each slot instead: negative for export, zero in a gap."""
        assert self.bill and self.billing
        return self.billing.changed(self.bill, net_kwh - self.net_kwh).total

    def cost_of(self, imported: Doubles, exported: Doubles) -> float:
        """The whole bill for these kWh by slot."""
        assert self.billing
        return self.billing.bill(self.billing.in_pieces(imported), self.billing.in_pieces(exported)).total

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
        # These are a few sorted runs, which a stable sort merges many times faster than `np.unique` hashes them.
        edges_s = np.sort(np.clip(edges_s, spans_s[0, 0], spans_s[-1, 1]), kind="stable")
        edges_s = edges_s[np.r_[True, edges_s[1:] != edges_s[:-1]]]
        self.starts_s = edges_s[:-1]
        self.ends_s = np.where(within(spans_s, self.starts_s), edges_s[1:], self.starts_s)
        self._firsts = np.searchsorted(self.starts_s, self.seconds)
        self._is_uncut = np.array_equal(self._firsts, np.arange(len(self.starts_s)))
        self.numbers = np.searchsorted(self.seconds[1:], self.starts_s, side="right")
        self.is_untimed = within(readings_s[readings_s[:, 1] - readings_s[:, 0] > HOUR_S], self.starts_s)
        self._is_slow = within(readings_s, self.starts_s)
        self._readings = np.searchsorted(readings_s[:, 0], self.starts_s[self._is_slow], side="right")
        self.reading_s = np.zeros(len(self.starts_s), np.int64)
        self.reading_s[self._is_slow] = np.diff(readings_s).ravel()[self._readings - 1]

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
        return pieces.astype(np.float64) if self._is_uncut else np.add.reduceat(pieces, self._firsts, dtype=np.float64)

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

    if tariff is None:
        kwh, seen_s, _ = _part_totals(parts, slots, np.zeros(len(used)), used, imported, known_s, wall)
        return Ledger(slots.seconds, home, kwh, seen_s, None, spans_s)
    price, export_price = slots.priced(buying, known_s > 0), np.nan_to_num(slots.priced(selling, exported > 0))
    pieces = Pieces(slots.starts_s, lengths_s, known_s, slots.reading_s, slots.numbers, price, export_price)
    billing = Billing(tariff, pieces, recording.zone)
    bill = billing.bill(imported, exported)
    paid = np.nan_to_num(bill.price) + np.divide(bill.demand, imported, out=np.zeros(len(used)), where=imported > 0)
    kwh, seen_s, cost = _part_totals(parts, slots, paid, used, imported, known_s, wall)
    home["unsplit_cost"] = slots.total(paid * slots.pieces(np.where(is_split, gap, recording.imported))[0])
    home["cost_spread"] = 0.0
    for name, per_kwh, energy in (("bought", bill.price, imported), ("sold", export_price, exported)):
        least, most = slots.bounds(per_kwh, energy)
        home[name] = slots.total(getattr(bill, name))
        # Demand charges and netting lie beside what the energy costs at these prices.
        beside = home[name] - slots.total(np.nan_to_num(per_kwh) * energy)
        is_open = (least < most).any()
        for bound, values in (("least", least), ("most", most)):
            home[f"{name}_{bound}"] = slots.total(values) + beside if is_open else home[name]
        home["cost_spread"] += slots.total((most - least) * slots.is_untimed)
    home["standing"], home["demand"], home["top_up"] = map(slots.total, (bill.standing, bill.demand, bill.top_up))
    prices = {"price": bill.marginal, "export_price": bill.marginal_export, "mean_price": bill.price}
    for name, per_kwh in (prices | {"demand_price": bill.demand_price}).items():
        home[name] = slots.total(np.where(lengths_s > 0, per_kwh, 0) * lengths_s) / home["span_s"]
    ledger = Ledger(slots.seconds, home, kwh, seen_s, cost, spans_s, bill, billing)
    if ledger.has_only_cost_bounds and not bill.has_simple_bounds:
        raise InputError("readings_too_slow_for_terms", tariff.files[0])
    return ledger


def _part_totals(
    parts: Parts, slots: _Slots, price: Doubles, used: Doubles, imported: Doubles, used_s: Ints, wall: pd.DatetimeIndex
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """kWh, known seconds and cost by slot. The remainder is what the appliances leave of the home's."""
    # Each row's share that came from the grid: less than all of it with solar or a battery.
    has_supply = parts.recording.has_own_supply
    bought_share = np.minimum(parts.recording.imported / np.maximum(parts.used, 1e-6), 1) if has_supply else None
    kwh, seen_s, cost = {}, {}, {}
    unexplained, unexplained_bought = used.copy(), imported.copy()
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
    energy, times_s, money = (pd.DataFrame(table, wall) for table in (kwh, seen_s, cost))
    return energy.where(times_s.to_numpy() > 0), times_s, money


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
