"""Learnt state as a model file holds it."""

from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any, TypeVar, get_args, get_type_hints

import numpy as np

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

# Dicts, lists, strings, numbers and NumPy arrays.
State = dict[str, Any]
Stored = TypeVar("Stored", bound="DataclassInstance")

# Watts, seconds and weights all lie well within this, which keeps a damaged file from asking for a vast window.
_LARGEST = 1_000_000


def restore(kind: type[Stored], state: State) -> Stored:
    """The inverse of `dataclasses.asdict`, led by the fields' types. Raises ValueError on a wild number.

    Every field must be there, so that a default can change without changing any saved model. Each dataclass checks in
    `__post_init__` that its fields fit together.
    """
    hints = get_type_hints(kind)
    return kind(**{one.name: _restored(hints[one.name], state[one.name]) for one in fields(kind)})


def _restored(hint: Any, value: Any) -> Any:
    if type(None) in get_args(hint):
        return None if value is None else _restored(get_args(hint)[0], value)
    if isinstance(hint, type) and is_dataclass(hint):
        return restore(hint, value)
    if hint == list[str]:
        return list(map(str, value))
    if hint is str:
        return str(value)
    if hint not in (int, float, bool):
        # An `NDArray`, whose last argument holds its dtype.
        return np.ascontiguousarray(value, *get_args(get_args(hint)[-1]))
    if not 0 <= value <= _LARGEST:
        raise ValueError("a setting is out of range")
    return hint(value)
