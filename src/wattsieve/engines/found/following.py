"""Follow a load of known watts through the mains. Each pulse is settled by the readings near it alone.

Saved models depend on the constants here.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Floats, Int32s, Ints
from wattsieve.core.kernels import exact_kernel
from wattsieve.core.recording import FINE_PERIOD_S, Recording
from wattsieve.signal import windows
from wattsieve.signal.pulses import means_over
from wattsieve.signal.steps import step_sizes

# Slow enough that a motor's inrush and a soft start each make one step.
_WORKING_PERIOD_S = 30
# Longer than a pool pump's day or a car's night.
LONGEST_S = 10 * 3600
_NOISE_WATTS = 8.0
# Shares of a load's watts: what the mains must hold while it runs, and the least of a step that another load blurs.
_HELD, _BLURRED = 0.75, 0.6
# A pulse belongs to the named appliances if they rise by this share of it.
_CLAIMED = 0.4


def at_working_period(recording: Recording) -> Recording:
    """The recording averaged to the rows in which loads are found and followed."""
    return recording.coarsened(max(_WORKING_PERIOD_S // recording.period_s, 1))


@dataclass(frozen=True)
class Level:
    """A load that switches by `watts`, give or take a share `tolerance`, for `shortest_s` to `longest_s`."""

    watts: float
    tolerance: float
    shortest_s: float = 0.0
    longest_s: float = LONGEST_S

    def __post_init__(self) -> None:
        if self.spread >= self.watts or self.longest_s > LONGEST_S:
            raise ValueError("a found load is out of range")

    @property
    def spread(self) -> float:
        """By how many watts a step may differ and still be its own."""
        return self.tolerance * self.watts + _NOISE_WATTS

    @property
    def reach_s(self) -> int:
        """How far from a row the readings can decide whether it is on."""
        return int(self.longest_s) + windows.GAP_REACH_S + 8 * FINE_PERIOD_S


@dataclass(frozen=True)
class Scene:
    """On the `rows` of the working period: the `mains`, its `steps`, and the watts of all `named` appliances."""

    rows: Recording
    mains: Int32s
    steps: Int32s
    named: Int32s
    floor: float

    @classmethod
    def of(cls, block: Recording, named: Floats, floor: float) -> Self:
        """From a block and the named appliances' total in its rows. `floor` is the always-on load, in watts."""
        mains = block.consumption
        rows = at_working_period(block.with_channels({"mains": mains, "named": np.minimum(named, mains)}))
        filled, total = (windows.gaps_filled(rows.channels[name], rows.period_s) for name in ("mains", "named"))
        return cls(rows, filled, step_sizes(filled), total, floor)

    def pulses(self, level: Level) -> Ints:
        """Pulses × (row of the rise, row of the fall), in order. One clear step can carry another that is blurred."""
        length, limits = len(self.mains), (level.watts, level.spread, self.floor, self._rows(level.longest_s))
        forward = follow_rises(self.steps, self.mains, *limits)
        # With time reversed, falls are rises.
        backward = length - follow_rises(-np.roll(self.steps[::-1], 1), self.mains[::-1].copy(), *limits)[:, ::-1]
        pulses = np.column_stack(np.divmod(np.unique(np.vstack([forward, backward]) @ [length + 1, 1]), length + 1))
        seconds = (pulses[:, 1] - pulses[:, 0]) * self.rows.period_s
        return np.asarray(pulses[(pulses[:, 1] < length) & (seconds >= level.shortest_s)])

    def is_clean(self, pulses: Ints, level: Level) -> Bools:
        """Which pulses both rise and fall by the load's watts."""
        return np.asarray((np.abs(np.abs(self.steps[pulses]) - level.watts) <= level.spread).all(axis=1))

    def is_claimed(self, pulses: Ints, watts: float | Doubles) -> Bools:
        """Which pulses, of so many watts, the named appliances already explain."""
        named, mains = (means_over(values, pulses) for values in (self.named, self.mains))
        risen = named - _beside(self.named, pulses).min(axis=1, initial=windows.LARGEST)
        return np.asarray((risen > _CLAIMED * watts) | (mains - named < (1 - _CLAIMED) * watts))

    def watts(self, level: Level, block: Recording) -> Floats:
        """The load's watts in the rows of the block that the scene was made from."""
        pulses = self.pulses(level)
        pulses = pulses[~self.is_claimed(pulses, level.watts)]
        sizes = np.abs(self.steps[pulses]).astype(np.float64)
        is_clear = np.abs(sizes - level.watts) <= level.spread
        heights = (sizes * is_clear).sum(axis=1) / is_clear.sum(axis=1)
        edges, bases = block.row_at(self.rows.time_of(pulses)), _beside(self.mains, pulses)
        return draw_pulses(block.consumption, edges, heights, bases, self.rows.period_s // block.period_s)

    def is_on_at_end(self, level: Level) -> bool:
        """Whether the load has switched on and not yet off by the last row."""
        # A fall after the end closes whatever is still running.
        steps, mains = np.append(self.steps, np.int32(-level.watts)), np.append(self.mains, np.int32(0))
        ends = follow_rises(steps, mains, level.watts, level.spread, self.floor, self._rows(level.longest_s))[:, 1]
        return bool((ends == len(self.mains)).any() and self.mains[-1] >= _HELD * level.watts)

    def _rows(self, seconds: float) -> int:
        return int(seconds // self.rows.period_s)


def _beside(watts: Int32s, pulses: Ints) -> Int32s:
    """Pulses × (the watts just before, and just after). A row next to a step may hold part of it."""
    outer, inner = (watts.take(pulses + np.array(offsets), mode="clip") for offsets in ((-2, 1), (-1, 0)))
    return np.asarray(np.minimum(outer, inner))


@exact_kernel
def follow_rises(steps: Int32s, mains: Int32s, watts: float, spread: float, floor: float, longest: int) -> Ints:
    """Pulses × (rise, fall) for each rise of about `watts`, in order.

    A pulse ends at the first fall of the same size, or where the mains falls too low to hold it. One that fades away
    instead, or lasts over `longest` rows, is dropped.
    """
    length = len(steps)
    pulses = np.empty((length, 2), np.int64)
    count = 0
    for start in range(1, length):
        if abs(steps[start] - watts) > spread:
            continue
        needed = _HELD * watts + min(floor, mains[max(start - 2, 0)], mains[start - 1])
        for row in range(start + 1, min(start + longest + 1, length)):
            # The row of a step may be on for only part of its time.
            is_low = min(mains[row], mains[min(row + 1, length - 1)]) < needed
            if abs(steps[row] + watts) <= spread or (is_low and steps[row] < -_BLURRED * watts):
                pulses[count, 0], pulses[count, 1] = start, row
                count += 1
                break
            if mains[row] < needed and mains[row - 1] < needed and row > start + 1:
                break
    return pulses[:count]


@exact_kernel
def draw_pulses(mains: Floats, edges: Ints, heights: Doubles, bases: Int32s, blur: int) -> Floats:
    """Watts for pulses × (first row, end). Within `blur` rows of an edge, they are the mains above its base."""
    watts = np.zeros(len(mains), np.float32)
    for pulse in range(len(edges)):
        first, end, height = edges[pulse, 0], edges[pulse, 1], heights[pulse]
        for row in range(max(first - blur, 0), min(end + blur, len(mains))):
            drawn = height
            if row < first + blur or row >= end - blur:
                drawn = min(mains[row] - bases[pulse, 0 if 2 * row < first + end else 1], height)
            if drawn > watts[row]:
                watts[row] = drawn
    return watts
