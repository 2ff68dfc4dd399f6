"""What a split shows of its own quality, with no submeters to compare it with."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Floats, Int32s, Ints
from wattsieve.core.kernels import exact_kernel
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.interface import Estimate
from wattsieve.signal import windows
from wattsieve.signal.steps import step_sizes

# Smaller steps are lost in the mains' noise.
_LEAST_STEP_WATTS = 25


class Diagnostics(NamedTuple):
    """Sums over one appliance's estimate.

    `seconds` is the time that was split, and `export_seconds` the time that a net meter hid by exporting. `energy` is
    all of the estimate, `on_energy` its part while on, and `doubtful_energy` the error that the engine expects, in
    joules. `step_watts` totals the estimate's steps, and `unmatched_watts` how far the mains' own steps differ.
    """

    seconds: float = 0.0
    export_seconds: float = 0.0
    energy: float = 0.0
    on_energy: float = 0.0
    doubtful_energy: float = 0.0
    step_watts: float = 0.0
    unmatched_watts: float = 0.0

    @property
    def mean_watts(self) -> float:
        """The estimate's mean power."""
        return self.energy / self.seconds if self.seconds else 0.0

    @property
    def doubt(self) -> float | None:
        """The expected error as a share of the energy found. None if it never ran, or the engine has no measure."""
        return self.doubtful_energy / self.on_energy if self.on_energy and np.isfinite(self.doubtful_energy) else None

    @property
    def mismatch(self) -> float | None:
        """From 0, where the mains steps just as the estimate does, to 1. None if the estimate never steps."""
        return self.unmatched_watts / self.step_watts if self.step_watts else None


@dataclass(frozen=True)
class DailyDiagnostics:
    """The fields of `Diagnostics` under each (appliance, UTC day) that has readings. Those of blocks add up."""

    sums: dict[tuple[str, int], Doubles] = field(default_factory=dict)

    def __iadd__(self, other: "DailyDiagnostics") -> Self:
        # In place, so that a running total does not copy every earlier day for each block.
        self.sums.update({key: more + self.sums.get(key, 0) for key, more in other.sums.items()})
        return self

    def __add__(self, other: "DailyDiagnostics") -> "DailyDiagnostics":
        return DailyDiagnostics(dict(self.sums)).__iadd__(other)

    def parts(self, name: str, count: int = 1) -> list[Diagnostics]:
        """An appliance's totals over each of `count` equal stretches of days, in order."""
        keys = sorted(key for key in self.sums if key[0] == name)
        days = np.reshape([self.sums[key] for key in keys], (-1, len(Diagnostics())))
        return [Diagnostics(*part.sum(axis=0).tolist()) for part in np.array_split(days, count)]

    def first_third(self) -> "DailyDiagnostics":
        """Only the earliest third of the days."""
        days = sorted({day for _, day in self.sums})
        return DailyDiagnostics({key: line for key, line in self.sums.items() if key[1] <= days[len(days) // 3]})

    def total(self, name: str) -> Diagnostics:
        """An appliance's totals over all the days."""
        return self.parts(name)[0]


@exact_kernel
def _daily_sums(watts: Int32s, is_on: Bools, doubt: Floats, counts: Bools, bounds: Ints) -> Doubles:
    """Days × the sums of the watts, of those while on, and of the doubt, over the rows that count."""
    sums = np.zeros((len(bounds) - 1, 3))
    for day in range(len(sums)):
        total, while_on, doubtful = 0, 0, 0.0
        for row in range(np.uint64(bounds[day]), np.uint64(bounds[day + 1])):
            total += watts[row] * counts[row]
            while_on += watts[row] * (counts[row] & is_on[row])
            doubtful += doubt[row] * counts[row]
        sums[day, 0], sums[day, 1], sums[day, 2] = total, while_on, doubtful
    return sums


def diagnose(names: list[str], estimate: Estimate, block: Recording, rows: slice) -> DailyDiagnostics:
    """The sums over `rows` of the block that `estimate` is for. Gaps do not count."""
    counts, exports = np.zeros((2, len(block)), bool)
    counts[rows] = ~np.isnan(block.consumption[rows])
    exports[rows] = ~counts[rows] & (block.net_use[rows] < 0)
    days = np.arange(block.start_s // DAY_S, (block.end_s - block.period_s) // DAY_S + 1)
    firsts = np.maximum(block.row_at(days * DAY_S - 1) + 1, 0)
    mains, near = windows.gaps_filled(block.consumption, block.period_s), 1 if block.period_s > 20 else 2
    sums: dict[tuple[str, int], Doubles] = {}
    limit = mains.astype(estimate.watts.dtype)
    seconds = np.add.reduceat([counts, exports], firsts, axis=1, dtype=float).T * block.period_s
    for name, watts, is_on, doubt in zip(names, estimate.watts, estimate.is_on, estimate.doubt, strict=True):
        whole = windows.to_whole(np.fmin(np.fmax(watts, 0), limit))
        at = np.flatnonzero((np.abs(step_sizes(whole)) >= _LEAST_STEP_WATTS) & counts)
        own, seen = (one.take(at + near, mode="clip") - one.take(at - near - 1, mode="clip") for one in (whole, mains))
        by_step, day_of_step = (abs(own), np.minimum(abs(seen - own), abs(own))), firsts.searchsorted(at, "right") - 1
        energies = _daily_sums(whole, is_on, doubt, counts, np.append(firsts, len(block))) * block.period_s
        table = np.column_stack([seconds, energies, *(np.bincount(day_of_step, one, len(days)) for one in by_step)])
        sums |= {(name, day): line for day, line in zip(days.tolist(), table, strict=True) if line[:2].any()}
    return DailyDiagnostics(sums)
