"""A one-dimensional U-Net with residual blocks (after Ronneberger et al., 2015)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np

from wattsieve.core.arrays import Floats, Int16s
from wattsieve.core.kernels import exact_kernel
from wattsieve.core.threads import one_blas_thread

# Each level halves the rows, so a row of the lowest holds this many minutes.
DEPTH = 6
CELL_MINUTES = 1 << DEPTH
REACH_MINUTES = 9 * CELL_MINUTES
_WEIGHT_UNITS, _ROW_UNITS = 512, 128


def forward(rows: Any, layer: Callable[[Any, bool], Any]) -> Any:
    """Run the net on batch × minutes × inputs, in NumPy or PyTorch. `layer(rows, rectified)` applies the next layer."""

    def block(rows: Any) -> Any:
        return rows + layer(layer(rows, True), False)

    rows, skips = layer(layer(rows, True), False), []
    for _ in range(DEPTH):
        skips.append(block(rows))
        rows = layer(skips[-1].reshape(len(rows), rows.shape[1] // 2, -1), False)
    rows = block(rows)
    for skip in reversed(skips):
        rows = block(skip + layer(rows, False).reshape(skip.shape))
    return layer(layer(rows, True), False)


def layer_shapes(inputs: int, widths: Sequence[int], outputs: int) -> list[tuple[int, int, int]]:
    """Each layer's (outputs, taps, inputs), in the order of `forward`. `widths` has one for each of the levels."""
    shapes = [(2 * widths[0], 1, inputs), (widths[0], 1, 2 * widths[0])]
    for level in range(DEPTH):
        shapes += [*[(widths[level], 3, widths[level])] * 2, (widths[level + 1], 1, 2 * widths[level])]
    shapes += [(widths[DEPTH], 3, widths[DEPTH])] * 2
    for level in reversed(range(DEPTH)):
        shapes += [(2 * widths[level], 1, widths[level + 1]), *[(widths[level], 3, widths[level])] * 2]
    return [*shapes, (2 * widths[0], 1, widths[0]), (outputs, 1, 2 * widths[0])]


@dataclass(frozen=True)
class Layer:
    """`weight` is outputs × taps × inputs, in 512ths, and `bias` is in 128ths.

    Rows are kept in whole 128ths too, so every sum is exact. A result then cannot depend on the order in which the
    BLAS adds, which varies with the machine, the threads and the length of the block.
    """

    weight: Int16s
    bias: Int16s

    def __post_init__(self) -> None:
        if self.weight.ndim != 3 or self.bias.shape != self.weight.shape[:1]:
            raise ValueError("a layer has the wrong shape")

    @classmethod
    def rounded(cls, weight: Floats, bias: Floats) -> Self:
        """From the numbers that training gives."""
        return cls(np.rint(weight * _WEIGHT_UNITS).astype(np.int16), np.rint(bias * _ROW_UNITS).astype(np.int16))

    @cached_property
    def _taps(self) -> Floats:
        return np.ascontiguousarray(self.weight.transpose(1, 2, 0) / np.float32(_WEIGHT_UNITS))

    def apply(self, rows: Floats, rectified: bool) -> Floats:
        """Minutes × outputs, from minutes × inputs. Rows past the ends count as 0."""
        result = rows @ self._taps[len(self._taps) // 2]
        if len(self._taps) == 3:
            result[1:] += rows[:-1] @ self._taps[0]
            result[:-1] += rows[1:] @ self._taps[2]
        _finish(result, self.bias, rectified)
        return np.asarray(result)


@exact_kernel
def _finish(sums: Floats, bias: Int16s, rectified: bool) -> None:
    least = np.float32(0 if rectified else -np.inf)
    for row in range(len(sums)):
        for column in range(len(bias)):
            sums[row, column] = max(np.rint(sums[row, column]) + np.float32(bias[column]), least)


def _in_units(inputs: Floats, function: Callable[[Floats], Floats]) -> Floats:
    # The blocks of a split already run on every core.
    with one_blas_thread():
        return np.asarray(function(np.rint(inputs * np.float32(_ROW_UNITS))) / np.float32(_ROW_UNITS))


def run(inputs: Floats, layers: Sequence[Layer]) -> Floats:
    """The U-Net's minutes × outputs, from minutes × inputs. The minutes must fill whole cells."""
    following = iter(layers)

    def layer(rows: Floats, rectified: bool) -> Floats:
        return next(following).apply(rows[0], rectified)[None]

    return _in_units(inputs, lambda rows: np.asarray(forward(rows[None], layer)[0]))


def run_in_turn(inputs: Floats, layers: Sequence[Layer]) -> Floats:
    """Rows × outputs of a plain stack of layers, all but the last of them rectified."""
    return _in_units(inputs, lambda rows: reduce(lambda x, one: one.apply(x, one is not layers[-1]), layers, rows))
