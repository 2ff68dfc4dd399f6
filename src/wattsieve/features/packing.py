"""Features in 16 bits, which the trees read twice as fast as 32."""

import numpy as np

from wattsieve.core.arrays import Int16s, Int32s
from wattsieve.core.kernels import exact_kernel

# Values are exact up to the knee. Above it they keep their order in steps of 16, up to 164 kW.
_KNEE, _STEP, _LARGEST = 24_000, 16, 2**15 - 1


@exact_kernel
def _pack(values: Int32s, packed: Int16s) -> None:
    for row in range(len(values)):
        size = abs(values[row])
        size = min(size, _KNEE + (size - _KNEE) // _STEP, _LARGEST) if size > _KNEE else size
        packed[row] = size if values[row] >= 0 else -size


def pack(values: Int32s, packed: Int16s) -> None:
    """Write `values` into `packed`, which is as long."""
    if len(values) != len(packed):
        raise ValueError("a feature needs one value for each row")
    _pack(np.ascontiguousarray(values, np.int32), packed)


def unpacked(value: float) -> float:
    """The value that a packed one stands for."""
    return value + float(np.sign(value)) * max(abs(value) - _KNEE, 0) * (_STEP - 1)
