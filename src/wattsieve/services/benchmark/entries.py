"""A table in a spec, whose every mistake is reported with its place."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from wattsieve.core.errors import InputError


def require_known(name: object, known: Collection[str], place: str, what: str) -> None:
    """Stop unless `name` is among `known`, with the nearest of them as a hint."""
    if not isinstance(name, str) or name not in known:
        if close := get_close_matches(str(name).lower(), list(known), n=1):
            raise InputError("spec_misspelt", place, what=what, name=name, guess=close[0])
        raise InputError("spec_unknown", place, what=what, name=name, known=", ".join(known) or "none")


@dataclass(frozen=True)
class Entries:
    """The `values` of one table. `place` names the file and the table in messages."""

    values: Mapping[str, Any]
    place: str

    def allow(self, *keys: str) -> None:
        """Stop at any other key."""
        for key in self.values:
            require_known(key, keys, self.place, "key")

    def refuse(self, keys: Collection[str], where: str) -> None:
        """Stop at any of `keys`, and say where it belongs."""
        for key in self.values:
            if key in keys:
                raise InputError("spec_key_misplaced", self.place, key=key, where=where)

    def wrong(self, key: str, wanted: str) -> InputError:
        """The error for a value that is not what is `wanted`."""
        if key not in self.values:
            return InputError("spec_key_missing", self.place, key=key, wanted=wanted)
        return InputError("spec_value_wrong", self.place, key=key, wanted=wanted, value=repr(self.values[key])[:80])

    def get(self, key: str, kinds: tuple[type, ...], wanted: str, default: Any = None) -> Any:
        """The value, which must be of one of `kinds`. True and false are no numbers."""
        value = self.values.get(key, default)
        if key in self.values and (not isinstance(value, kinds) or (isinstance(value, bool) and bool not in kinds)):
            raise self.wrong(key, wanted)
        return value

    def table(self, key: str) -> "Entries":
        """The table under `key`, which is empty if there is none."""
        place = f"{self.place[:-1]}.{key}]" if self.place.endswith("]") else f"{self.place} [{key}]"
        return Entries(self.get(key, (Mapping,), "a table", {}), place)

    def several(self, key: str, kinds: tuple[type, ...], wanted: str) -> list[Any]:
        """One value or a list of them, or none without the key. Text may list several, with commas."""
        given = self.values.get(key, [])
        items = [one.strip() for one in given.split(",")] if isinstance(given, str) else given
        items = list(items) if isinstance(items, list | tuple) else [items]
        is_wrong = any(isinstance(one, bool) or not isinstance(one, kinds) or one == "" for one in items)
        if is_wrong or (key in self.values and not items):
            raise self.wrong(key, wanted)
        return items
