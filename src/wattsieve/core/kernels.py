"""Decorators that compile functions with Numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Gaps are NaN, so the no-NaN and no-infinity assumptions stay off.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def _compile(function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Where neither the install folder nor the user's cache folder is writable, it compiles on every run.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile with fast arithmetic, cached on disk. It releases the GIL, so `threads.parallel_map` threads it."""
    # Unless inlined, a caller runs one copy when freshly compiled and another from the cache, and they round apart.
    return _compile(function, fastmath=_FAST_MATH, forceinline=True)


def exact_kernel(function: Function) -> Function:
    """As `kernel`, but sums keep their written order, so a row's result cannot depend on its place in a block."""
    return _compile(function, fastmath=False)


def inlined(function: Function) -> Function:
    """A small helper that kernels inline, so that the loop around it still vectorises."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))
