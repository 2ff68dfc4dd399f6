"""Type aliases for NumPy arrays, and the runs of true values in one."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int64]
Int32s = NDArray[np.int32]
Int16s = NDArray[np.int16]
Bools = NDArray[np.bool_]


def true_runs(rows: Bools) -> Ints:
    """[first, end) of each run of true rows."""
    return np.flatnonzero(np.diff(rows, prepend=False, append=False)).reshape(-1, 2)
