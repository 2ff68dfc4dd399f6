"""What a split shows of its own quality, with no submeters to compare it with."""

from dataclasses import astuple, dataclass

import numpy as np

from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.recording import Recording
from wattsieve.engines.interface import Estimate
from wattsieve.signal import edges, windows

# Smaller steps are lost in the mains' noise.
_LEAST_STEP_WATTS = 25


@dataclass(frozen=True)
class Diagnostics:
    """Sums over one appliance's estimate, which add up from block to block.

    `seconds` is the time that was split. `energy` is all of the estimate, `on_energy` its part while on, and
    `doubtful_energy` the error that the engine expects, in joules. `step_watts` totals the estimate's steps, and
    `unmatched_watts` how far the mains' own steps differ from them.
    """

    seconds: float = 0.0
    energy: float = 0.0
    on_energy: float = 0.0
    doubtful_energy: float = 0.0
    step_watts: float = 0.0
    unmatched_watts: float = 0.0

    def __add__(self, other: "Diagnostics") -> "Diagnostics":
        return Diagnostics(*(one + more for one, more in zip(astuple(self), astuple(other), strict=True)))

    @property
    def mean_watts(self) -> float:
        return self.energy / self.seconds if self.seconds else 0.0

    @property
    def doubt(self) -> float | None:
        """The expected error as a share of the energy found. None if it never ran, or the engine has no measure."""
        return self.doubtful_energy / self.on_energy if self.on_energy and np.isfinite(self.doubtful_energy) else None

    @property
    def mismatch(self) -> float | None:
        """From 0, where the mains steps just as the estimate does, to 1. None if the estimate never steps."""
        return self.unmatched_watts / self.step_watts if self.step_watts else None


def diagnose(estimate: Estimate, block: Recording, rows: slice) -> list[Diagnostics]:
    """Each appliance's sums over `rows` of the block that `estimate` is for. Gaps do not count."""
    consumption, period_s = block.consumption, block.period_s
    counts = np.zeros(len(block), bool)
    counts[rows] = ~np.isnan(consumption[rows])
    mains, near = windows.bridged(consumption, period_s), 1 if period_s > 20 else 2

    def of_one(watts: Floats, is_on: Bools, doubt: Floats) -> Diagnostics:
        whole = windows.to_whole(np.clip(np.nan_to_num(watts), 0, mains))
        at = np.flatnonzero((np.abs(edges.step_sizes(whole)) >= _LEAST_STEP_WATTS) & counts)
        own, seen = (one.take(at + near, mode="clip") - one.take(at - near - 1, mode="clip") for one in (whole, mains))
        over_time = [period_s * one.sum(where=counts, dtype=float) for one in (counts, whole, whole * is_on, doubt)]
        return Diagnostics(*map(float, [*over_time, np.abs(own).sum(), np.minimum(abs(seen - own), abs(own)).sum()]))

    return [of_one(*one) for one in zip(estimate.watts, estimate.is_on, estimate.doubt, strict=True)]
