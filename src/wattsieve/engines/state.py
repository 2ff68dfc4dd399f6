"""Learnt state as a model file holds it."""

from dataclasses import is_dataclass
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np

# Dicts, lists, strings, numbers and NumPy arrays.
State = dict[str, Any]
Settings = TypeVar("Settings")

# Watts, seconds and weights all lie well within this, which keeps a damaged file from asking for a vast window.
_LARGEST = 1_000_000


def restore(kind: type[Settings], state: State) -> Settings:
    """The dataclass of settings that `dataclasses.asdict` gave `state` for. Raises ValueError on a wild number.

    Every field must be there, so that a default can change without changing any saved model.
    """
    hints = get_type_hints(kind)
    return kind(**{name: _restored(hints[name], state[name]) for name in kind.__dataclass_fields__ if name != "name"})  # type: ignore[attr-defined]


def _restored(hint: Any, value: Any) -> Any:
    if type(None) in get_args(hint):
        return None if value is None else _restored(get_args(hint)[0], value)
    if isinstance(hint, type) and is_dataclass(hint):
        return restore(hint, value)
    if hint not in (int, float, bool):
        return np.asarray(value, np.float32)
    if not 0 <= value <= _LARGEST:
        raise ValueError("a setting is out of range")
    return hint(value)
