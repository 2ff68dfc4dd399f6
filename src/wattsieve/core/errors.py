"""The exception for bad input, which is the only one that users should see."""

import importlib
from types import ModuleType
from typing import Any

from wattsieve.core.messages import Message


class InputError(ValueError):
    """Bad input, as a `ValueError` whose text names the file, the cause and the remedy.

    `message.code` and `message.fields` tell one cause from another. A remedy spells options as the command line does:
    for `--date-order`, give `date_order`.
    """

    def __init__(self, code: str, source: object = "", /, **fields: Any) -> None:
        """Takes the arguments of a `Message`, or a finished one."""
        self.message = code if isinstance(code, Message) else Message(code, source, **fields)
        super().__init__(self.message)

    def about(self, source: object) -> "InputError":
        """The same error, about another file or place."""
        return type(self)(self.message.code, source, **self.message.fields)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an optional extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError("missing_extra", extra=extra, error=str(error)) from error
