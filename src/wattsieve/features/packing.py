"""Features in 16 bits, which the trees read twice as fast as 32."""

import numpy as np

from wattsieve.core.arrays import Doubles, Int16s, Int32s, Ints
from wattsieve.core.kernels import exact_kernel, inlined

# Values are exact up to the knee. Above it they keep their order in steps of 16, up to 164 kW.
_KNEE, _STEP, _LARGEST = 24_000, 16, 2**15 - 1


@inlined
def _packed(value: int) -> int:
    size = abs(value)
    size = min(size, _KNEE + (size - _KNEE) // _STEP, _LARGEST) if size > _KNEE else size
    return size if value >= 0 else -size


@exact_kernel
def _pack(values: Int32s, packed: Int16s, rows: Ints | None) -> None:
    for place in range(len(packed)):
        packed[place] = _packed(values[place] if rows is None else values[np.uint64(rows[place])])


def pack(values: Int32s, packed: Int16s, rows: Ints | None = None) -> None:
    """Write `values` into `packed`: all of them, or those in `rows`, which ascend."""
    if len(values) != len(packed) if rows is None else len(rows) and rows[-1] >= len(values):
        raise ValueError("a feature needs one value for each row")
    _pack(np.ascontiguousarray(values, np.int32), packed, rows)


def unpacked(value: float) -> float:
    """The value that a packed one stands for."""
    return value + float(np.sign(value)) * max(abs(value) - _KNEE, 0) * (_STEP - 1)


def unpack(table: Int16s) -> Doubles:
    """The values that packed ones stand for."""
    values = table.astype(np.float64)
    if table.size and max(int(table.max()), -int(table.min())) > _KNEE:
        values += (values - values.clip(-_KNEE, _KNEE)) * (_STEP - 1)
    return values
