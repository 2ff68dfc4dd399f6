"""From an engine's estimates to parts that fit the input's own rows and add up to the mains."""

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.core.recording import Recording


def _local_range(watts: Floats) -> Floats:
    """The spread of each value and its two neighbours, along the last axis."""
    padded = np.concatenate([watts[..., :1], watts, watts[..., -1:]], axis=-1)
    before, after = padded[..., :-2], padded[..., 2:]
    return np.asarray(np.fmax(np.fmax(before, after), watts) - np.fmin(np.fmin(before, after), watts))


def onto_finer_rows(estimates: Floats, coarse: Recording, fine: Recording) -> Floats:
    """Spread estimates over finer rows. The mains' detail goes to each appliance by its part in the change there."""
    if coarse.period_s == fine.period_s:
        return estimates
    mains = coarse.consumption
    estimates = np.where(np.isnan(mains), np.float32(np.nan), estimates)
    movement = _local_range(estimates)
    total = movement.sum(axis=0) + _local_range(mains - estimates.sum(axis=0)) + np.float32(1)
    group = (fine.seconds - coarse.start_s) // coarse.period_s
    # An appliance that is off all through a row takes none of its detail.
    share = np.minimum(movement / total, estimates / (_local_range(mains) + np.float32(1)) * np.float32(8))
    return np.asarray(estimates[:, group] + share[:, group] * (fine.consumption - mains[group]))


def within_mains(estimates: Floats, consumption: Floats) -> tuple[Floats, Floats]:
    """The estimates, scaled down together where they exceed the consumption, and what is left. Gaps stay NaN."""
    parts = np.fmax(estimates, np.float32(0))
    parts *= np.minimum(consumption / np.maximum(parts.sum(axis=0), np.float32(1e-6)), np.float32(1))
    return parts, np.maximum(consumption - parts.sum(axis=0), np.float32(0))
