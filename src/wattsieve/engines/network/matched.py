"""Rises matched with their falls. A U-Net is poor at comparing two steps that lie hours apart."""

import numpy as np

from wattsieve.core.arrays import Int32s
from wattsieve.signal.pulses import Pulses, covering
from wattsieve.signal.steps import Steps, step_sizes
from wattsieve.signal.windows import LARGEST

LEAST_STEP_WATTS, LONGEST_MINUTES = 30, 720
# Pulses overlap, so each minute gets one of each sort: (least watts, most watts, least minutes, most minutes).
_SORTS = (
    (LEAST_STEP_WATTS, 300, 4, 180),
    (300, 1500, 0, LONGEST_MINUTES),
    (1500, LARGEST, 0, 40),
    (1500, LARGEST, 40, LONGEST_MINUTES),
)
SORTS = len(_SORTS)


def matched_pulses(watts: Int32s) -> Pulses:
    """The pulses in each minute's mean `watts`."""
    return Pulses.find(Steps(watts, step_sizes(watts), watts, 60), LEAST_STEP_WATTS, longest_s=60 * LONGEST_MINUTES)


def best_matched(watts: Int32s) -> Int32s:
    """(Watts, minutes, mismatch in thousandths) × `SORTS` × minutes, of the best matched pulse over each, or 0."""
    pulses = matched_pulses(watts)
    heights, lengths = pulses.watts, pulses.seconds / 60
    mismatch = 1000 * np.abs(pulses.rises - pulses.falls) / heights
    facts = np.pad(np.array([heights, lengths, mismatch], np.int32), ((0, 0), (0, 1)))
    order, owners = np.argsort(-mismatch, kind="stable"), []
    for least, most, shortest, longest in _SORTS:
        is_of_sort = (heights >= least) & (heights < most) & (lengths >= shortest) & (lengths < longest)
        owners.append(covering(pulses.rows, order[is_of_sort[order]], 0, len(watts)))
    return np.asarray(facts[:, owners])
