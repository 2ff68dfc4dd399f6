"""The exception for bad input, which is the only one that users should see."""

import importlib
from types import ModuleType
from typing import Any

from wattsieve.core.messages import Message, as_flag

_KEYWORDS = {"name": "names"}


class InputError(ValueError):
    """Bad input, as a `ValueError` whose text names the file, the cause and the remedy.

    `message.code` and `message.fields` tell one cause from another. The text spells options as the command line does,
    and a traceback adds their keywords: `--date-order` is `date_order=`.
    """

    def __init__(self, code: str, source: object = "", /, **fields: Any) -> None:
        """Takes the arguments of a `Message`, or a finished one."""
        self.message = code if isinstance(code, Message) else Message(code, source, **fields)
        super().__init__(self.message)
        # Only a traceback shows a note, so the command line and the app never do.
        if spellings := [f"{as_flag(name)} is {_KEYWORDS.get(name, name)}=" for name in self.message.options]:
            self.add_note(str(Message("options_as_keywords", spellings=", ".join(spellings))))

    def about(self, source: object) -> "InputError":
        """The same error, about another file or place."""
        return type(self)(self.message.code, source, **self.message.fields)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an optional extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError("missing_extra", extra=extra, error=str(error)) from error
