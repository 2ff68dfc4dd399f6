"""Context features: what the mains did around each row. Windows are in seconds, so they carry across periods."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from wattsieve.core.arrays import Bools, Floats, Int16s, Int32s, Ints
from wattsieve.core.recording import FINE_PERIOD_S, Recording
from wattsieve.features.packing import pack_into, unpacked
from wattsieve.signal import edges, windows
from wattsieve.signal.windows import rows_in

FLOOR_S = 10_800
_LONGEST_PULSE_S = 5400
_STEP_REACH_S = 5400
# The floor, then a window over it; a pulse, then its neighbour. The rest is rounding to whole rows.
LOOK_BACK_S = LOOK_AHEAD_S = windows.GAP_REACH_S + FLOOR_S + 5400 + 4 * FINE_PERIOD_S

_PULSE_WIDTHS_S = (18, 45, 90, 180, 360, 720, 1500, 3000, 6000)
_BANDS = {"small": (35, 300), "medium": (300, 1600), "large": (1600, windows.LARGEST)}


def in_words(value: float, unit: str) -> str:
    """A value to about two figures, in the unit that a person would say."""
    if unit == "s":
        unit, value = ("s", value) if abs(value) < 90 else ("min", value / 60)
    elif unit in ("W", "var", "VA") and abs(value) >= 995:
        unit, value = f"k{unit}", value / 1000
    elif unit == "‰":
        unit, value = "%", value / 10
    return f"{float(f'{value:.2g}') if abs(value) >= 1 else 0:g}{'' if unit == '%' else ' '}{unit}"


@dataclass(frozen=True)
class Feature:
    """`words` has a slot for the value. A `causal` feature uses nothing after its row."""

    words: str
    unit: str = "W"
    causal: bool = False

    @property
    def name(self) -> str:
        return self.words.format("…")

    def describe(self, value: float) -> str:
        return self.words.format(f"about {in_words(unpacked(value), self.unit)}")


Columns = Iterator[tuple[Feature, Int32s]]


@dataclass(frozen=True)
class Signal:
    watts: Int32s
    excess: Int32s
    steps: Int32s
    calm_sizes: Int32s
    sharp_sizes: Int32s
    extras: dict[str, Int32s]
    period_s: int

    @classmethod
    def of(cls, block: Recording, inputs: Sequence[str] = ("mains",)) -> "Signal":
        watts = windows.bridged(block.consumption, block.period_s)
        # Small steps are read off a calmer trace, without a compressor's inrush or a drum's turning.
        calm_rows = rows_in(40, block.period_s)
        calm = edges.step_sizes(windows.closing(windows.opening(watts, calm_rows), calm_rows))
        sharp = edges.step_sizes(watts)
        steps = np.where(_is_small(calm), calm, sharp * (np.abs(sharp) >= _BANDS["medium"][0]))
        extras = {name: windows.bridged(block.channels[name], block.period_s) for name in inputs if name != "mains"}
        excess = watts - windows.opening(watts, rows_in(FLOOR_S, block.period_s))
        return cls(watts, excess, steps, calm, sharp, extras, block.period_s)

    def rows(self, seconds: float) -> int:
        return rows_in(seconds, self.period_s)

    def seconds(self, rows: Int32s | Ints) -> Int32s:
        return np.asarray(rows * self.period_s, np.int32)


def _is_small(sizes: Int32s) -> Bools:
    return (np.abs(sizes) >= _BANDS["small"][0]) & (np.abs(sizes) < _BANDS["small"][1])


def _span(seconds: int) -> str:
    return in_words(seconds, "s")


def _levels(signal: Signal) -> Columns:
    watts = signal.watts
    yield Feature("readings come every {}", "s", causal=True), np.full(len(watts), signal.period_s, np.int32)
    yield Feature("the mains is {} above its floor"), signal.excess
    yield Feature("the mains steps by {} here"), signal.steps
    yield Feature("the mains is {}", causal=True), watts
    for seconds in (30, 150):
        rows = signal.rows(seconds)
        after = windows.shifted(windows.mean(watts, 0, rows - 1), 1)
        before = windows.shifted(windows.mean(watts, rows - 1, 0), -2)
        yield Feature(f"the mean over {_span(seconds)} shifts by {{}} here"), after - before
    for rows in (1, 2, 3):
        ago = "reading" if rows == 1 else f"{rows} readings"
        yield Feature(f"the change over the last {ago} is {{}}", causal=True), watts - windows.shifted(watts, -rows)
        yield Feature(f"the change over the next {ago} is {{}}"), windows.shifted(watts, rows) - watts
    for seconds in (45, 150, 420, 1200, 3600, 9000):
        rows, span = signal.rows(seconds), _span(seconds)
        low_before, low_after = windows.lowest(watts, rows, 0), windows.lowest(watts, 0, rows)
        yield Feature(f"the mains is {{}} above its low of the last {span}", causal=True), watts - low_before
        yield Feature(f"the mains is {{}} above its low of the next {span}"), watts - low_after
        if seconds <= 1200:
            high_before, high_after = windows.highest(watts, rows, 0), windows.highest(watts, 0, rows)
            yield Feature(f"the mains swung {{}} in the last {span}", causal=True), high_before - low_before
            yield Feature(f"the mains swings {{}} in the next {span}"), high_after - low_after


def _pulses_by_width(signal: Signal) -> Columns:
    openings = [windows.opening(signal.watts, signal.rows(seconds) + 1) for seconds in _PULSE_WIDTHS_S]
    for seconds, opened in zip(_PULSE_WIDTHS_S, openings, strict=True):
        yield Feature(f"a pulse of {{}} lasts under {_span(seconds)}"), signal.watts - opened
    for short, long in ((1, 4), (2, 5), (4, 6), (4, 7), (5, 8)):
        between = f"{_span(_PULSE_WIDTHS_S[short])} to {_span(_PULSE_WIDTHS_S[long])}"
        yield Feature(f"a pulse of {{}} lasts {between}"), openings[short] - openings[long]
    for width in (2, 5):
        steady = openings[width] - (signal.watts - signal.excess)
        yield Feature(f"a load of {{}} lasts over {_span(_PULSE_WIDTHS_S[width])}"), steady
    for seconds in (45, 180, 900):
        closed = windows.closing(signal.watts, signal.rows(seconds) + 1)
        yield Feature(f"a dip of {{}} lasts under {_span(seconds)}"), closed - signal.watts


def _ripple(signal: Signal) -> Columns:
    # Capped, so that one switch of a heater does not drown a motor.
    change = np.abs(signal.watts - windows.shifted(signal.watts, -1))
    ripple = np.minimum(np.minimum(change, windows.shifted(change, -1)), 200)
    for seconds in (90, 300, 900, 2700):
        rows, span = signal.rows(seconds), _span(seconds)
        yield Feature(f"ripple was {{}} in the last {span}", causal=True), windows.mean(ripple, rows, 0)
        yield Feature(f"ripple is {{}} in the next {span}"), windows.mean(ripple, 0, rows)
    for seconds in (150, 600, 1800):
        rows = signal.rows(seconds)
        around = np.minimum(windows.mean(ripple, rows, 0), windows.mean(ripple, 0, rows))
        yield Feature(f"ripple is {{}} for {_span(seconds)} on both sides"), around


def _time_high(signal: Signal) -> Columns:
    is_high = (signal.watts - windows.lowest(signal.watts, signal.rows(FLOOR_S), 0) > 1500) * np.int32(1000)
    for seconds in (900, 2700, 5400):
        rows, span = signal.rows(seconds), _span(seconds)
        yield (
            Feature(f"over 1.5 kW was drawn {{}} of the last {span}", "‰", causal=True),
            windows.mean(is_high, rows, 0),
        )
        yield Feature(f"over 1.5 kW is drawn {{}} of the next {span}", "‰"), windows.mean(is_high, 0, rows)


def _change_across(values: Int32s) -> Int32s:
    """The change over the step into each row, with a row to spare on each side."""
    return windows.shifted(values, 1) - windows.shifted(values, -2)


def _steps(signal: Signal, band: str, sizes: Int32s) -> Columns:
    least, most = _BANDS[band]
    for kind, signed in (("rise", sizes), ("fall", -sizes)):
        in_band = (signed >= least) & (signed < most)
        for side, later, when in (("last", False, "was {} ago"), ("next", True, "comes in {}")):
            distance, size = windows.nearest(in_band, signed, signal.rows(_STEP_REACH_S), later)
            yield Feature(f"the {side} {band} {kind} {when}", "s", causal=not later), signal.seconds(distance)
            yield Feature(f"the {side} {band} {kind} is {{}}", causal=not later), size


def _pulse_here(signal: Signal, band: str, sizes: Int32s, pulses: Ints, extras: dict[str, Int32s]) -> Columns:
    starts, ends = pulses.T
    owners = edges.covering(pulses, np.argsort(ends - starts, kind="stable"), 1, len(sizes))

    def spread(values: Int32s) -> Int32s:
        return np.append(values, np.int32(0))[owners]

    since = (np.arange(len(sizes)) - np.append(starts, 0)[owners] + 2) * (owners >= 0)
    overshoot = signal.watts - windows.opening(signal.watts, signal.rows(100) + 1)
    yield Feature(f"a {band} pulse here rises by {{}}"), spread(sizes[starts])
    yield Feature(f"a {band} pulse here falls by {{}}"), spread(-sizes[ends])
    yield Feature(f"a {band} pulse here lasts {{}}", "s"), spread(signal.seconds(ends - starts))
    yield Feature(f"a {band} pulse here began {{}} ago", "s"), signal.seconds(since)
    yield Feature(f"a {band} pulse here overshoots by {{}}"), spread(windows.highest(overshoot, 2, 2)[starts])
    for name, other in extras.items():
        change = _change_across(other)
        yield Feature(f"{name} rises by {{}} with a {band} pulse", _unit_of(name)), spread(change[starts])
        yield Feature(f"{name} falls by {{}} with a {band} pulse", _unit_of(name)), spread(-change[ends])


def _heating_nearby(signal: Signal) -> Columns:
    """Long spells of heating mark where a dishwasher or a washing machine is in its cycle."""
    heat = windows.opening(signal.watts, signal.rows(330) + 1) - windows.opening(signal.watts, signal.rows(3600))
    is_heating = heat > 1400
    limit, longest = signal.rows(_STEP_REACH_S), signal.rows(3600)
    length = signal.seconds(windows.rows_since(~is_heating, longest) + windows.rows_until(~is_heating, longest))
    for side, later, when in (("last", False, "ended {} ago"), ("next", True, "starts in {}")):
        distance, lasts = windows.nearest(is_heating, length, limit, later)
        yield Feature(f"the {side} long heating {when}", "s"), signal.seconds(distance)
        yield Feature(f"the {side} long heating lasts {{}}", "s"), lasts
        yield Feature(f"the {side} long heating draws {{}}"), windows.nearest(is_heating, heat, limit, later)[1]
    yield Feature("this long heating lasts {}", "s"), length


def _unreturned(signal: Signal, small_steps: Int32s) -> Columns:
    for seconds in (600, 1500, 3000):
        level = windows.level_since(small_steps, signal.rows(seconds))
        yield Feature(f"small loads of {{}} came on in the last {_span(seconds)}", causal=True), level


def _unit_of(channel: str) -> str:
    return {"mains_reactive": "var", "mains_apparent": "VA"}.get(channel, "W")


def _other_input(signal: Signal, name: str, values: Int32s) -> Columns:
    unit = _unit_of(name)
    yield Feature(f"{name} changed by {{}}", unit, causal=True), values - windows.shifted(values, -1)
    yield Feature(f"{name} changes next by {{}}", unit), windows.shifted(values, 1) - values
    change = _change_across(values)
    yield Feature(f"{name} steps by {{}} here", unit), change
    for kind, sign in (("rise", 1), ("fall", -1)):
        for side, later in (("last", False), ("next", True)):
            _, found = windows.nearest(sign * signal.steps > 0, change, signal.rows(_STEP_REACH_S), later)
            yield Feature(f"{name} steps by {{}} with the {side} {kind}", unit), found
    for seconds in (180, 1500, 6000):
        width, span = signal.rows(seconds) + 1, _span(seconds)
        yield Feature(f"a pulse of {{}} in {name} lasts under {span}", unit), values - windows.opening(values, width)
        yield Feature(f"a dip of {{}} in {name} lasts under {span}", unit), windows.closing(values, width) - values


def _columns(signal: Signal) -> Columns:
    for group in (_levels, _pulses_by_width, _ripple, _time_high, _heating_nearby):
        yield from group(signal)
    for band, (least, most) in _BANDS.items():
        sizes = signal.calm_sizes if band == "small" else signal.sharp_sizes
        yield from _steps(signal, band, sizes)
        pulses = edges.pair_steps(sizes, signal.excess, least, most, signal.rows(_LONGEST_PULSE_S))
        yield from _pulse_here(signal, band, sizes, pulses, signal.extras)
    yield from _unreturned(signal, signal.calm_sizes * _is_small(signal.calm_sizes))
    for name, values in signal.extras.items():
        yield from _other_input(signal, name, values)


@cache
def describe_features(inputs: tuple[str, ...] = ("mains",)) -> tuple[Feature, ...]:
    blank = Recording(0, 60, {name: np.zeros(1, np.float32) for name in inputs})
    return tuple(feature for feature, _ in _columns(Signal.of(blank, inputs)))


def feature_table(signal: Signal, spare_rows: int = 0) -> Int16s:
    """Features × rows, in the order of `describe_features`, then `spare_rows` for the caller to fill."""
    count = len(describe_features(("mains", *signal.extras)))
    table = np.empty((count + spare_rows, len(signal.watts)), np.int16)
    pack_into(table[:count], (values for _, values in _columns(signal)))
    return table


def context_features(block: Recording) -> Floats:
    """The mains' features × rows, in the order of `FEATURES`."""
    return feature_table(Signal.of(block)).astype(np.float32)


FEATURES = describe_features()
