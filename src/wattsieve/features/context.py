"""Context features: what the mains did around each row. Windows are in seconds, so they carry across periods."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from wattsieve.core.arrays import Int16s, Int32s, Ints
from wattsieve.core.recording import FINE_PERIOD_S
from wattsieve.features.mains import Mains
from wattsieve.features.registry import Columns, Feature, Registry, in_words
from wattsieve.signal import windows
from wattsieve.signal.levels import BUSY_WATTS, FLOOR_S, HEATER_WATTS, LONGEST_PULSE_S, SMALL_STEP_WATTS
from wattsieve.signal.pulses import Pulses
from wattsieve.signal.sparse import Events, Lazy, Means, combined, distances

CONTEXT = Registry(Mains.blank)
# No feature may look further from its row. The furthest fill a gap, find the floor, then look over a pulse's length.
# The last term is for rounding to whole rows.
REACH_S = windows.GAP_REACH_S + FLOOR_S + LONGEST_PULSE_S + 4 * FINE_PERIOD_S

_PULSE_WIDTHS_S = (18, 45, 90, 180, 360, 720, 1500, 3000, 6000)
_BANDS = {"small": SMALL_STEP_WATTS, "medium": (SMALL_STEP_WATTS[1], 1600), "large": (1600, windows.LARGEST)}
_SIDES = (("last", False), ("next", True))


def context_table(mains: Mains, ids: Sequence[str], rows: Ints | None = None) -> Int16s:
    """The features in `ids` × rows, packed: for every row, or for `rows`, which ascend."""
    table = np.empty((len(ids), len(mains.watts if rows is None else rows)), np.int16)
    CONTEXT.fill(table, mains, ids, rows)
    return table


def _shifted(series: Lazy, rows: int, mains: Mains) -> Lazy:
    """Its value `rows` later, with the ends held."""
    return lambda at: series(np.minimum(np.maximum(at + rows, 0), len(mains.watts) - 1))


@cache
def _span(seconds: int) -> str:
    return in_words(seconds, "s")


@CONTEXT.register
def _levels(mains: Mains) -> Columns:
    watts = mains.watts
    yield Feature("period", "readings come every {}", "s"), np.full_like(watts, mains.period_s)
    yield Feature("excess", "the mains is {} above its floor"), mains.excess
    yield Feature("step", "the mains steps by {} here"), mains.steps.sizes
    yield Feature("watts", "the mains is {}"), watts
    means = Means(watts)
    for seconds in (30, 150):
        rows = mains.rows(seconds) - 1
        after, before = _shifted(means.over(0, rows), 1, mains), _shifted(means.over(rows, 0), -2, mains)
        words = f"the mean over {_span(seconds)} shifts by {{}} here"
        yield Feature(f"shift_{seconds}s", words), combined(np.subtract, after, before)
    for rows in (1, 2, 3):
        span = "reading" if rows == 1 else f"{rows} readings"
        for side, later in _SIDES:
            change = windows.shifted(watts, rows) - watts if later else watts - windows.shifted(watts, -rows)
            words = f"the change over the {side} {span} is {{}}"
            yield Feature(f"change_{side}_{rows}", words), change
    for seconds in (45, 150, 420, 1200, 3600, 9000):
        rows, span = mains.rows(seconds), _span(seconds)
        lows = windows.lowest(watts, rows, 0), windows.lowest(watts, 0, rows)
        for (side, _), low in zip(_SIDES, lows, strict=True):
            words = f"the mains is {{}} above its low of the {side} {span}"
            yield Feature(f"above_low_{side}_{seconds}s", words), watts - low
        if seconds <= 1200:
            swung, swings = windows.highest(watts, rows, 0) - lows[0], windows.highest(watts, 0, rows) - lows[1]
            yield Feature(f"swing_last_{seconds}s", f"the mains swung {{}} in the last {span}"), swung
            yield Feature(f"swing_next_{seconds}s", f"the mains swings {{}} in the next {span}"), swings


@CONTEXT.register
def _pulses_by_width(mains: Mains) -> Columns:
    opened = {seconds: windows.opening(mains.watts, mains.rows(seconds) + 1) for seconds in _PULSE_WIDTHS_S}
    for seconds, rest in opened.items():
        yield Feature(f"pulse_under_{seconds}s", f"a pulse of {{}} lasts under {_span(seconds)}"), mains.watts - rest
    for short, long in ((45, 360), (90, 720), (360, 1500), (360, 3000), (720, 6000)):
        words = f"a pulse of {{}} lasts {_span(short)} to {_span(long)}"
        yield Feature(f"pulse_{short}_to_{long}s", words), opened[short] - opened[long]
    for seconds in (90, 720):
        words = f"a load of {{}} lasts over {_span(seconds)}"
        yield Feature(f"load_over_{seconds}s", words), opened[seconds] - mains.floor
    for seconds in (45, 180, 900):
        closed = windows.closing(mains.watts, mains.rows(seconds) + 1)
        yield Feature(f"dip_under_{seconds}s", f"a dip of {{}} lasts under {_span(seconds)}"), closed - mains.watts


@CONTEXT.register
def _ripple(mains: Mains) -> Columns:
    # Capped, so that one switch of a heater does not hide a motor's ripple.
    change = np.abs(mains.watts - windows.shifted(mains.watts, -1))
    ripple = Means(np.minimum(np.minimum(change, windows.shifted(change, -1)), 200))

    def means(seconds: int) -> tuple[Lazy, Lazy]:
        return ripple.over(mains.rows(seconds), 0), ripple.over(0, mains.rows(seconds))

    for seconds in (90, 300, 900, 2700):
        before, after = means(seconds)
        yield Feature(f"ripple_last_{seconds}s", f"ripple was {{}} in the last {_span(seconds)}"), before
        yield Feature(f"ripple_next_{seconds}s", f"ripple is {{}} in the next {_span(seconds)}"), after
    for seconds in (150, 600, 1800):
        words = f"ripple is {{}} for {_span(seconds)} on both sides"
        yield Feature(f"ripple_around_{seconds}s", words), combined(np.minimum, *means(seconds))


@CONTEXT.register
def _time_busy(mains: Mains) -> Columns:
    busy = Means((mains.watts - windows.lowest(mains.watts, mains.rows(FLOOR_S), 0) > BUSY_WATTS) * np.int32(1000))
    for seconds in (900, 2700, 5400):
        for (side, later), verb in zip(_SIDES, ("was", "is"), strict=True):
            words, rows = f"over 1.5 kW {verb} drawn {{}} of the {side} {_span(seconds)}", mains.rows(seconds)
            share = busy.over(0, rows) if later else busy.over(rows, 0)
            yield Feature(f"busy_{side}_{seconds}s", words, "‰"), share


@CONTEXT.register
def _heating_nearby(mains: Mains) -> Columns:
    """Long spells of heating mark where a dishwasher or a washing machine is in its programme."""
    limit, longest = mains.rows(LONGEST_PULSE_S), mains.rows(3600)
    heat = windows.opening(mains.watts, mains.rows(330) + 1) - windows.opening(mains.watts, longest)
    is_heating = heat > HEATER_WATTS
    length = combined(np.add, *distances(~is_heating, longest, mains.period_s))
    draws = Events.of(heat, is_heating)
    lasts = Events(draws.rows, length(draws.rows))
    for (side, later), when in zip(_SIDES, ("ended {} ago", "starts in {}"), strict=True):
        name, words = f"heating_{side}", f"the {side} long heating"
        yield Feature(f"{name}_distance", f"{words} {when}", "s"), draws.distance(limit, later, mains.period_s)
        yield Feature(f"{name}_length", f"{words} lasts {{}}", "s", least=1), lasts.nearest(limit, later)
        yield Feature(f"{name}_watts", f"{words} draws {{}}", least=HEATER_WATTS), draws.nearest(limit, later)
    yield Feature("heating_length", "this long heating lasts {}", "s", least=1), length


@CONTEXT.register
def _steps_and_pulses(mains: Mains) -> Columns:
    overshoot = windows.highest(mains.watts - windows.opening(mains.watts, mains.rows(100) + 1), 2, 2)
    limit = mains.rows(LONGEST_PULSE_S)
    for band, (least, most) in _BANDS.items():
        steps = mains.smooth if band == "small" else mains.sharp
        events = Events.of(steps.sizes, np.abs(steps.sizes) >= least)
        for kind, signed in (("rise", events.values), ("fall", -events.values)):
            in_band = Events(events.rows, signed).where((signed >= least) & (signed < most))
            for (side, later), when in zip(_SIDES, ("was {} ago", "comes in {}"), strict=True):
                name, words = f"{band}_{kind}_{side}", f"the {side} {band} {kind}"
                distance = in_band.distance(limit, later, mains.period_s)
                yield Feature(f"{name}_distance", f"{words} {when}", "s"), distance
                yield Feature(f"{name}_size", f"{words} is {{}}", least=least), in_band.nearest(limit, later)
        yield from _pulse_here(mains, band, Pulses.find(steps, least, most), overshoot)


def _pulse_here(mains: Mains, band: str, pulses: Pulses, overshoot: Int32s) -> Columns:
    """The longest pulse of this band over each row."""
    (starts, ends), owners = pulses.rows.T, pulses.owners(pulses.seconds, len(mains.watts))
    name, words = f"{band}_pulse", f"a {band} pulse here"

    def spread(values: Int32s | Ints) -> Lazy:
        return lambda rows: windows.looked_up(np.append(0, values).astype(np.int32), owners[rows] + 1)

    def age(rows: Ints) -> Int32s:
        return mains.seconds((rows + 2 - spread(starts)(rows)) * (owners[rows] >= 0))

    yield Feature(f"{name}_rise", f"{words} rises by {{}}", least=_BANDS[band][0]), spread(pulses.rises)
    yield Feature(f"{name}_fall", f"{words} falls by {{}}", least=1), spread(pulses.falls)
    yield Feature(f"{name}_length", f"{words} lasts {{}}", "s", least=1), spread(mains.seconds(ends - starts))
    yield Feature(f"{name}_age", f"{words} began {{}} ago", "s"), age
    yield Feature(f"{name}_overshoot", f"{words} overshoots by {{}}"), spread(overshoot[starts])
    for channel, values in mains.inputs.items():
        change = _change_across(values)
        for kind, sizes in (("rise", change[starts]), ("fall", -change[ends])):
            words = f"{channel} {kind}s by {{}} with a {band} pulse"
            yield Feature(f"{channel}.{name}_{kind}", words, _unit_of(channel)), spread(sizes)


@CONTEXT.register
def _small_loads_on(mains: Mains) -> Columns:
    steps = Events.of(mains.small_steps)
    for seconds in (600, 1500, 3000):
        level = steps.level(mains.rows(seconds), later=False)
        words = f"small loads of {{}} came on in the last {_span(seconds)}"
        yield Feature(f"small_loads_on_{seconds}s", words), level


@CONTEXT.register
def _other_inputs(mains: Mains) -> Columns:
    """Reactive power, apparent power and the phases."""
    for name, values in mains.inputs.items():
        unit, change = _unit_of(name), _change_across(values)
        before, after = values - windows.shifted(values, -1), windows.shifted(values, 1) - values
        yield Feature(f"{name}.change_last", f"{name} changed by {{}}", unit), before
        yield Feature(f"{name}.change_next", f"{name} changes next by {{}}", unit), after
        yield Feature(f"{name}.step", f"{name} steps by {{}} here", unit), change
        for kind, sign in (("rise", 1), ("fall", -1)):
            changes = Events.of(change, sign * mains.steps.sizes > 0)
            for side, later in _SIDES:
                found = changes.nearest(mains.rows(LONGEST_PULSE_S), later)
                yield Feature(f"{name}.{kind}_{side}", f"{name} steps by {{}} with the {side} {kind}", unit), found
        for seconds in (180, 1500, 6000):
            width = mains.rows(seconds) + 1
            pulse, dip = values - windows.opening(values, width), windows.closing(values, width) - values
            for kind, sizes in (("pulse", pulse), ("dip", dip)):
                words = f"a {kind} of {{}} in {name} lasts under {_span(seconds)}"
                yield Feature(f"{name}.{kind}_under_{seconds}s", words, unit), sizes


def _change_across(values: Int32s) -> Int32s:
    """The change over the step into each row, with a row to spare on each side."""
    return windows.shifted(values, 1) - windows.shifted(values, -2)


def _unit_of(channel: str) -> str:
    return {"mains_reactive": "var", "mains_apparent": "VA"}.get(channel, "W")
