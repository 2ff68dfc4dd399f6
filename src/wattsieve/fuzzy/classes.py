"""From rule outputs to classes."""

import numpy as np

from wattsieve.core.arrays import Floats, Ints


def class_ranks(outputs: Floats, classes: int) -> Ints:
    """Each row's class, from 0. One output is a class number from 1, to be rounded; several are the classes' logits."""
    if len(outputs) == 1:
        return np.asarray(np.rint(outputs[0]).clip(1, classes) - 1, np.int64)
    return np.asarray(outputs.argmax(axis=0), np.int64)
