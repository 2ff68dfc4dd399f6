"""Runs of an appliance, as pairs of rows."""

import numpy as np

from wattsieve.core.arrays import Bools, Ints, true_runs


def find_runs(is_on: Bools, longest_pause: int = 0, shortest_run: int = 1) -> Ints:
    """Runs × (first row, row after the last). Pauses of up to `longest_pause` rows do not end a run."""
    runs = true_runs(is_on)
    if longest_pause and len(runs):
        is_break = runs[1:, 0] - runs[:-1, 1] > longest_pause
        runs = np.column_stack([runs[np.r_[True, is_break], 0], runs[np.r_[is_break, True], 1]])
    return runs[runs[:, 1] - runs[:, 0] >= shortest_run]


def rows_in_runs(runs: Ints, length: int) -> Bools:
    """Which of `length` rows lie in any of `runs`."""
    bounds = np.clip(runs, 0, length)
    depth = np.bincount(bounds[:, 0], minlength=length + 1) - np.bincount(bounds[:, 1], minlength=length + 1)
    return np.cumsum(depth[:-1]) > 0
