"""The one error that users are meant to see."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """Bad input. The message names the file, the cause and the remedy; the command line prints it and exits 2."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an optional extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs the '{extra}' extra ({error}). In wattsieve's source folder, run: pip install '.[{extra}]'"
        ) from error
