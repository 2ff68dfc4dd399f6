"""Features by id. A model stores the ids that it reads, so adding a feature changes no saved model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from wattsieve.core.arrays import Int16s, Int32s, Ints
from wattsieve.features.packing import pack, unpacked
from wattsieve.signal.sparse import Lazy

Source = TypeVar("Source")


def in_words(value: float, unit: str) -> str:
    """A value to about two figures, in the unit that a person would say."""
    if unit == "s":
        unit, value = ("s", value) if abs(value) < 90 else ("min", value / 60)
    elif unit in ("W", "var", "VA") and abs(value) >= 995:
        unit, value = f"k{unit}", value / 1000
    elif unit == "‰":
        unit, value = "%", value / 10
    return f"{float(f'{value:.2g}') if abs(value) >= 1 else 0:g}{'' if unit == '%' else ' '}{unit}"


@dataclass(frozen=True)
class Feature:
    """One whole number for each row. Once released, an `id` always gives the same values.

    `words` describe it in a rule, with a slot for its value in `unit`. A `retired` one is kept for saved models, and
    new ones do not learn from it. One with a `least` is that much at least, or else 0 for none.
    """

    id: str
    words: str = ""
    unit: str = "W"
    retired: bool = False
    least: int = 0

    def describe(self, packed: float) -> str:
        """The feature at a value from a table, as a rule's condition."""
        return self.words.format(f"about {in_words(unpacked(packed), self.unit)}")


# A `Lazy` feature is computed only if a model reads it, and only in the rows that it reads.
Columns = Iterator[tuple[Feature, Int32s | Lazy]]


class Registry(Generic[Source]):
    """Functions that each yield some features of a `Source`. `blank` makes a one-row source from a meter's inputs."""

    def __init__(self, blank: Callable[[Sequence[str]], Source]) -> None:
        self._blank = blank
        self._functions: list[Callable[[Source], Columns]] = []

    def register(self, function: Callable[[Source], Columns]) -> Callable[[Source], Columns]:
        """A decorator that adds a function's features to those that new models learn from."""
        self._functions.append(function)
        return function

    def features(self, inputs: Sequence[str] = ("mains",)) -> dict[str, Feature]:
        """Every feature by its id, for a meter that has these `inputs`."""
        return {feature.id: feature for feature, _ in self._columns(self._blank(inputs))}

    def fill(self, table: Int16s, source: Source, ids: Sequence[str], at: Ints | None = None) -> None:
        """Write the features named by `ids` into the rows of `table`, in that order; with `at`, for only those rows."""
        targets, rows = dict(zip(ids, table, strict=True)), np.arange(table.shape[1]) if at is None else at
        for feature, values in self._columns(source) if table.size else ():
            if feature.id not in targets:
                continue
            if callable(values):
                pack(values(rows), targets[feature.id])
            else:
                pack(values, targets[feature.id], at)

    def _columns(self, source: Source) -> Columns:
        return (column for function in self._functions for column in function(source))
