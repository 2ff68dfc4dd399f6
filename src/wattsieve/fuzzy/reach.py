"""Which rules can fire on a stretch of one input. On sorted rows most cannot, and are skipped."""

import numpy as np

from wattsieve.core.arrays import Floats, Ints
from wattsieve.core.kernels import exact_kernel
from wattsieve.fuzzy.arithmetic import ROOT_LOG2_E

# A rule that fires under 2^-24 of the nearest is lost in float32's rounding.
_NEGLIGIBLE = np.float32(24)


@exact_kernel
def within_reach(
    centres: Floats, widths: Floats, low: np.float32, high: np.float32, nearest: Floats, found: Ints
) -> int:
    """List in `found` the rules that matter between `low` and `high`, and return their count. `nearest` is scratch."""
    # No row in the stretch is farther than this from its nearest rule.
    farthest = np.float32(np.inf)
    for rule in range(len(centres)):
        scale = ROOT_LOG2_E / widths[rule]
        below, above = (low - centres[rule]) * scale, (centres[rule] - high) * scale
        near, far = max(below, above, np.float32(0)), min(below, above)
        nearest[rule], farthest = near * near, min(farthest, far * far)
    count = 0
    for rule in range(len(centres)):
        found[count] = rule
        count += nearest[rule] <= farthest + _NEGLIGIBLE
    return count
