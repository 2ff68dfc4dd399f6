"""Errors and notes as a code and its fields. Their English is in `wording/`, one TOML file to a package."""

import re
import tomllib
from collections.abc import Callable
from functools import cache
from importlib import resources
from types import SimpleNamespace
from typing import Any, Self


@cache
def catalogue() -> dict[str, dict[str, str]]:
    """For each code, a template of its `cause`, and of its `remedy` if it has one."""
    files = sorted((resources.files(__package__) / "wording").iterdir(), key=str)
    return {code: entry for file in files for code, entry in tomllib.loads(file.read_text("utf-8")).items()}


def as_flag(option: str) -> str:
    """An option as the command line spells it: `date_order` is `--date-order`."""
    return f"--{option.replace('_', '-')}"


class Message(str):
    """An error or a note. As a string it is the command line's wording; a program reads `code` and `fields`.

    `source` is the file or place that it is about, if any. `fields` fill the templates under `code` in `catalogue`.
    A template names an option as `{option.zone}`, so that each interface can offer it in its own way.
    """

    code: str
    source: str
    fields: dict[str, Any]

    def __new__(cls, code: str, source: object = "", /, **fields: Any) -> Self:
        text = " ".join(_filled(template, fields, as_flag) for template in catalogue()[code].values())
        message = super().__new__(cls, f"{source}: {text}" if source else text)
        message.code, message.source, message.fields = code, str(source), fields
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str, str], dict[str, Any]]:
        return (self.code, self.source), self.fields

    @property
    def options(self) -> list[str]:
        """The options that it names, which is what an interface can ask about."""
        return _options(" ".join(catalogue()[self.code].values()))

    def worded(self, part: str, spell: Callable[[str], str] = as_flag) -> str:
        """Its `cause` or its `remedy` alone, with each option written by `spell`."""
        return _filled(catalogue()[self.code].get(part, ""), self.fields, spell)


def _options(template: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"{option\.(\w+)}", template)))


def _filled(template: str, fields: dict[str, Any], spell: Callable[[str], str]) -> str:
    return template.format(option=SimpleNamespace(**{name: spell(name) for name in _options(template)}), **fields)
