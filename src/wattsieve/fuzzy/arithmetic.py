"""Arithmetic that vectorises, and rounds alike in a loop's vector body and in its scalar tail."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from wattsieve.core.kernels import inlined

# exp(-(d / s)²) = 2^-(d · ROOT_LOG2_E / s)²
ROOT_LOG2_E = np.float32(np.sqrt(np.log2(np.e)))

# Far under float32's precision, yet far over the denormals, which are slow.
_LEAST_POWER = np.float32(-60)
# Adding 1.5 · 2²³ rounds to a whole number, and leaves it in the lowest bits.
_ROUNDER = np.float32(12582912)
# Minimax fit of 2^x on [-½, ½], within 3e-7 of it.
_C1, _C2, _C3, _C4, _C5 = np.array([0.693147, 0.24022242, 0.055507336, 0.009671513, 0.0013264727], np.float32)


@intrinsic  # type: ignore[untyped-decorator]
def multiply_add(typing_context: Any, first: Any, second: Any, addend: Any) -> Any:
    """first · second + addend in float32, as one instruction where the processor has it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        single = ir.FloatType()
        function = builder.module.declare_intrinsic("llvm.fmuladd", [single], ir.FunctionType(single, [single] * 3))
        return builder.call(function, arguments)

    return types.float32(types.float32, types.float32, types.float32), generate


@intrinsic  # type: ignore[untyped-decorator]
def _shift_exponent(typing_context: Any, value: Any, rounded: Any) -> Any:
    """`value` times 2 to the whole number in the lowest bits of `rounded`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits, power = (builder.bitcast(argument, ir.IntType(32)) for argument in arguments)
        return builder.bitcast(builder.add(bits, builder.shl(power, ir.IntType(32)(23))), ir.FloatType())

    return types.float32(types.float32, types.float32), generate


@inlined
def power_of_two(power: np.float32) -> np.float32:
    """2^power for power ≤ 0, and never under 2^-60. Only for `exact_kernel`s: fast arithmetic undoes the rounding."""
    power = power if power > _LEAST_POWER else _LEAST_POWER
    rounded = power + _ROUNDER
    fraction = power - (rounded - _ROUNDER)
    # Estrin's order: its chain of dependent steps is shorter than Horner's.
    square = fraction * fraction
    high = multiply_add(multiply_add(_C5, fraction, _C4), square, multiply_add(_C3, fraction, _C2))
    result: np.float32 = _shift_exponent(multiply_add(high, square, multiply_add(_C1, fraction, 1.0)), rounded)
    return result
