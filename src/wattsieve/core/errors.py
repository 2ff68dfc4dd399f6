"""The exception for bad input, which is the only one that users should see."""

import importlib
from types import ModuleType
from typing import Any

from wattsieve.core.messages import Message


class InputError(ValueError):
    """Bad input. The text names the file, the cause and the remedy; the command line prints it and exits 2.

    It takes the arguments of a `Message`, or a finished one. `message.code` tells one cause from another.
    """

    def __init__(self, code: str, source: object = "", /, **fields: Any) -> None:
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
