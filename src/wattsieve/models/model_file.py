"""The model file: a zip of one JSON document and NumPy arrays. Opening it runs no code from it."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.core.outputs import atomic_output
from wattsieve.core.recording import REMAINDER
from wattsieve.engines.registry import engine_from_state
from wattsieve.models.checks import Check
from wattsieve.models.migration import migrate
from wattsieve.models.route import Route
from wattsieve.readings.sources import FilePath

FORMAT_VERSION = 2
LARGEST_UNPACKED_BYTES = 256 * 2**20
_DOCUMENT = "model.json"
_ARRAY_KEY = "$array"
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError,
    RuntimeError, MemoryError,
)  # fmt: skip

# The fields of a `Model`.
Contents = tuple[Sequence[Route], tuple[str, str], int, tuple[str, ...]]


def write(path: FilePath, routes: Sequence[Route], span: tuple[str, str], seed: int, notes: tuple[str, ...]) -> None:
    """Write a model's fields. Equal arrays are stored once."""
    members: dict[str, bytes] = {}

    def store(array: Any) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        content = io.BytesIO()
        np.save(content, array, allow_pickle=False)
        name = f"{hashlib.sha256(content.getvalue()).hexdigest()[:16]}.npy"
        members[name] = content.getvalue()
        return {_ARRAY_KEY: name}

    stored = [
        {"engine": one.engine.named_state(), "checks": {name: asdict(check) for name, check in one.checks.items()}}
        for one in routes
    ]
    document = {"format_version": FORMAT_VERSION, "span": span, "seed": seed, "notes": notes, "routes": stored}
    text = json.dumps(document, default=store, indent=1)
    with atomic_output(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in {_DOCUMENT: text.encode(), **members}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def read(path: FilePath) -> Contents:
    """A model's fields, from a file of this format or an earlier one."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _unpack(archive)
    except InputError as error:
        raise error.about(path) from error
    except OSError as error:
        raise InputError("model_unreadable", path, cause=error.strerror) from error
    except _DAMAGE as error:
        raise InputError("model_damaged", path, cause=str(error)) from error


def _unpack(archive: zipfile.ZipFile) -> Contents:
    if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED_BYTES:
        raise InputError("model_too_large", megabytes=LARGEST_UNPACKED_BYTES >> 20)
    text = archive.read(_DOCUMENT)
    if (version := json.loads(text)["format_version"]) > FORMAT_VERSION:
        raise InputError("model_too_new", version=version, newest=FORMAT_VERSION)

    # Each array is read once, however often it is named, which keeps memory within the limit above.
    @cache
    def array(name: str) -> Any:
        return np.lib.format.read_array(io.BytesIO(archive.read(name)), allow_pickle=False)

    stored = json.loads(text, object_hook=lambda item: array(item[_ARRAY_KEY]) if _ARRAY_KEY in item else item)
    document = migrate(stored)
    routes = [
        Route(engine_from_state(one["engine"]), {name: Check(**check) for name, check in one["checks"].items()})
        for one in document["routes"]
    ]
    if not routes:
        raise ValueError("it has no engine")
    for names in [(*route.engine.appliances_, *route.engine.inputs_) for route in routes]:
        if not all(isinstance(name, str) for name in names) or len({*names, REMAINDER, "time"}) != len(names) + 2:
            raise ValueError("its appliances' names are not distinct words")
    start, end = document["span"]
    return routes, (str(start), str(end)), int(document["seed"]), tuple(map(str, document["notes"]))
