"""Features for live power: what the mains did up to each row, and nothing after it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wattsieve.core.arrays import Int16s, Int32s, Ints
from wattsieve.core.recording import Recording
from wattsieve.features.registry import Columns, Feature, Registry
from wattsieve.signal import windows
from wattsieve.signal.levels import BUSY_WATTS, FLOOR_S, HEATER_WATTS
from wattsieve.signal.open_loads import last_lower, open_loads

# The least watts of each band of loads. The first three hold compressors and pumps, and the last two heaters.
_BANDS = np.array([30, 65, 140, 300, 800, 1800, 2600])
_INRUSH_S = 20


@dataclass(frozen=True)
class Past:
    """A block's whole `watts`, their `excess` above the low of the last hours, and the meter's other `inputs`.

    Features are for its `rows` alone, which ascend.
    """

    watts: Int32s
    excess: Int32s
    inputs: dict[str, Int32s]
    period_s: int
    rows: Ints

    @classmethod
    def of(cls, block: Recording, inputs: Sequence[str] = ("mains",)) -> Self:
        """For the block's last row."""
        period_s = block.period_s
        watts = windows.gaps_filled(block.consumption, period_s)
        others = {name: windows.gaps_filled(block.channels[name], period_s) for name in inputs[1:]}
        excess = watts - windows.lowest(watts, windows.rows_in(FLOOR_S, period_s), 0)
        return cls(watts, excess, others, period_s, np.array([len(block) - 1]))

    @classmethod
    def blank(cls, inputs: Sequence[str]) -> Self:
        """One row of zeros."""
        return cls.of(Recording(0, 60, {name: np.zeros(1, np.float32) for name in inputs}), inputs)

    def table(self, ids: Sequence[str], rows: Ints | None = None) -> Int16s:
        """The features in `ids` × its rows, or other `rows`, packed."""
        past = self if rows is None else replace(self, rows=rows)
        table = np.empty((len(ids), len(past.rows)), np.int16)
        LIVE.fill(table, past, ids)
        return table

    def count(self, seconds: float) -> int:
        """How many rows last about so long: one at least."""
        return windows.rows_in(seconds, self.period_s)

    def at(self, values: Int32s, ago: int | Int32s = 0) -> Int32s:
        """The `values` in its rows, or so many rows `ago`."""
        return windows.looked_up(values, np.maximum(self.rows - ago, 0))

    def lowest(self, values: Int32s, seconds: int) -> Int32s:
        """In its rows, over the last so many seconds."""
        return self.at(windows.lowest(values, self.count(seconds), 0))

    def mean(self, values: Int32s, seconds: int) -> Int32s:
        """In its rows, over the last so many seconds."""
        return self.at(windows.mean(values, self.count(seconds), 0))

    @cached_property
    def change(self) -> Int32s:
        """The size of the change into every row."""
        return np.asarray(np.abs(self.watts - windows.shifted(self.watts, -1)))

    @cached_property
    def ripple(self) -> Int32s:
        """In every row. It is capped, so that one switch of a heater does not hide a motor's."""
        return np.minimum(np.minimum(self.change, windows.shifted(self.change, -1)), 200)


LIVE = Registry(Past.blank)


@LIVE.register
def _levels(past: Past) -> Columns:
    now = past.at(past.watts)
    yield Feature("period"), np.full_like(now, past.period_s)
    yield Feature("watts"), now
    for rows in (1, 2, 3):
        yield Feature(f"change_{rows}"), now - past.at(past.watts, rows)
    lows = {seconds: past.lowest(past.watts, seconds) for seconds in (45, 150, 420, 1200, 3600)}
    lows[FLOOR_S] = now - past.at(past.excess)
    for seconds, low in lows.items():
        yield Feature(f"above_low_{seconds}s"), now - low
        if seconds <= 1200:
            yield Feature(f"swing_{seconds}s"), past.at(windows.highest(past.watts, past.count(seconds), 0)) - low
    for short, long in ((150, 1200), (420, 3600), (420, FLOOR_S), (1200, FLOOR_S), (3600, FLOOR_S)):
        yield Feature(f"low_{short}s_above_low_{long}s"), lows[short] - lows[long]
    for seconds in (60, 300):
        yield Feature(f"above_mean_{seconds}s"), now - past.mean(past.watts, seconds)


@LIVE.register
def _activity(past: Past) -> Columns:
    for name, values, spans in (
        ("ripple", past.ripple, (90, 300, 900, 2700)),
        ("fine_ripple", np.minimum(past.ripple, 20) * np.int32(16), (30, 120, 600)),
        ("busy", (past.excess > BUSY_WATTS) * np.int32(1000), (900, 2700, 5400)),
        ("large_steps", (past.change > 600) * np.int32(60_000 // past.period_s), (900, 2700)),
    ):
        for seconds in spans:
            yield Feature(f"{name}_{seconds}s"), past.mean(values, seconds)


@LIVE.register
def _age_of_the_level(past: Past) -> Columns:
    """How long the mains has stood this high. Unlike an open load, it needs no clean step."""
    drops = np.array([30, 60, 120, 250, 600, 1400])
    for drop, age, rise in zip(drops, *last_lower(past.watts, past.rows, drops, past.count(FLOOR_S)), strict=True):
        yield Feature(f"since_{drop}w_lower"), age * past.period_s
        yield Feature(f"rise_since_{drop}w_lower"), rise
        for name, values in past.inputs.items():
            yield Feature(f"{name}.change_since_{drop}w_lower"), past.at(values) - past.at(values, age)


@LIVE.register
def _loads(past: Past) -> Columns:
    """Small loads are also followed in a copy that holds each low, where a drum's turns do not hide them."""
    smooth = windows.lowest(past.watts, past.count(2 * _INRUSH_S), 0)
    for kind, watts, bands, inrush_rows in (
        ("load", past.watts, _BANDS, past.count(_INRUSH_S)),
        ("smooth_load", smooth, _BANDS[:3], 1),
    ):
        excess = past.excess - (past.watts - watts)
        loads = open_loads(watts, excess, past.rows, _BANDS, inrush_rows, past.count(FLOOR_S))
        for band, least in enumerate(bands):
            name = f"{kind}_{least}w"
            yield Feature(f"{name}_size"), loads.size[band]
            yield Feature(f"{name}_age"), loads.age[band] * past.period_s
            yield Feature(f"{name}_since_closed"), loads.since_closed[band] * past.period_s
            yield Feature(f"{name}_closed_length"), loads.closed_length[band] * past.period_s
            if kind == "load":
                yield Feature(f"{name}_inrush"), loads.inrush[band]
                yield Feature(f"{name}_closed_size"), loads.closed_size[band]


@LIVE.register
def _last_heating(past: Past) -> Columns:
    """The last long spell of heating marks where a dishwasher or a washing machine is in its programme."""
    limit, ripple = past.count(7200), np.minimum(past.ripple, 60) * np.int32(16)
    for seconds in (240, 600):
        rows, name = past.count(seconds), f"heating_{seconds}s"
        held, mean_ripple = windows.lowest(past.excess, rows, 0), windows.mean(ripple, rows, 0)
        is_heating = held > HEATER_WATTS
        rows_since = windows.rows_since(is_heating, limit)
        since = past.at(rows_since)
        is_recent = since < limit
        length = past.at(windows.rows_since(~is_heating, limit), since) * is_recent
        began = since + length + rows
        before = past.at(past.watts, began + 1)
        yield Feature(f"{name}_share"), past.mean(is_heating * np.int32(1000), 7200)
        yield Feature(f"{name}_since"), since * past.period_s
        yield Feature(f"{name}_since_start"), began * past.period_s
        for part, values in (
            ("length", length * past.period_s),
            ("pause_before", past.at(rows_since, began) * past.period_s),
            ("watts", past.at(held, since)),
            ("rise", past.at(past.watts, np.maximum(began - 2, 0)) - before),
            ("change_since_start", past.at(past.watts) - before),
            ("ripple", past.at(mean_ripple, since)),
            ("ripple_before", past.at(mean_ripple, began + 1)),
        ):
            yield Feature(f"{name}_{part}"), values * is_recent


@LIVE.register
def _other_inputs(past: Past) -> Columns:
    """Reactive power, apparent power and the phases."""
    for name, values in past.inputs.items():
        now = past.at(values)
        yield Feature(f"{name}.change"), now - past.at(values, 1)
        for seconds in (420, 3600):
            yield Feature(f"{name}.above_low_{seconds}s"), now - past.lowest(values, seconds)
