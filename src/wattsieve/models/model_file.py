"""The model file: a zip of one JSON document and NumPy arrays. Opening it runs no code from it."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from wattsieve.core.errors import InputError
from wattsieve.core.outputs import atomic_output
from wattsieve.core.recording import FINE_PERIOD_S
from wattsieve.engines.interface import Engine
from wattsieve.engines.registry import engine_class
from wattsieve.models.migration import migrate
from wattsieve.models.verdicts import Check
from wattsieve.readings.sources import FilePath

FORMAT_VERSION = 2
LARGEST_UNPACKED_BYTES = 256 * 2**20
_DOCUMENT = "model.json"
_ARRAY_KEY = "$array"
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError, ArithmeticError,
    RuntimeError, MemoryError,
)  # fmt: skip

Contents = tuple[Engine, tuple[str, str], int, Mapping[str, Check], tuple[str, ...]]


def write(
    path: FilePath,
    engine: Engine,
    span: tuple[str, str],
    seed: int,
    checks: Mapping[str, Check],
    notes: tuple[str, ...],
) -> None:
    """Write the same bytes for the same model."""
    members: dict[str, bytes] = {}

    def store(array: Any) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        name, content = f"{len(members)}.npy", io.BytesIO()
        np.save(content, array, allow_pickle=False)
        members[name] = content.getvalue()
        return {_ARRAY_KEY: name}

    document = {
        "format_version": FORMAT_VERSION,
        "engine": engine.name,
        "appliances": list(engine.appliances_),
        "inputs": list(engine.inputs_),
        "period_s": engine.period_s_,
        "span": span,
        "seed": seed,
        "checks": {name: asdict(check) for name, check in checks.items()},
        "notes": notes,
        "state": engine.state(),
    }
    text = json.dumps(document, default=store, indent=1)
    with atomic_output(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in {_DOCUMENT: text.encode(), **members}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)


def read(path: FilePath) -> Contents:
    try:
        with zipfile.ZipFile(path) as archive:
            return _unpack(archive)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(
            f"{path}: cannot open the model ({error.strerror}). Make one with `wattsieve train`."
        ) from error
    except _DAMAGE as error:
        raise InputError(
            f"{path}: this model is damaged, or is not a wattsieve model ({error}). Restore a copy, or train again."
        ) from error


def _unpack(archive: zipfile.ZipFile) -> Contents:
    if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED_BYTES:
        raise InputError(f"it unpacks to more than {LARGEST_UNPACKED_BYTES >> 20} MB, the limit for a model.")
    text = archive.read(_DOCUMENT)
    if (version := json.loads(text)["format_version"]) > FORMAT_VERSION:
        raise InputError(
            f"a newer wattsieve wrote this model (format {version}; this one reads up to {FORMAT_VERSION}). "
            "Upgrade wattsieve, or train again."
        )
    unread = set(archive.namelist())

    def fetch(item: dict[str, Any]) -> Any:
        if item.keys() != {_ARRAY_KEY}:
            return item
        # Each array is read once, which keeps memory within the limit above.
        unread.remove(item[_ARRAY_KEY])
        return np.lib.format.read_array(io.BytesIO(archive.read(item[_ARRAY_KEY])), allow_pickle=False)

    document = migrate(json.loads(text, object_hook=fetch))
    engine = engine_class(document["engine"]).from_state(document["state"])
    names = [*engine.appliances_, *engine.inputs_]
    if not all(isinstance(name, str) for name in names) or len({*names, "other", "time"}) != len(names) + 2:
        raise ValueError("its appliances' names are not distinct words")
    if not 1 <= engine.period_s_ <= FINE_PERIOD_S:
        raise ValueError("its period is out of range")
    start, end = document["span"]
    checks = {name: Check(**check) for name, check in document["checks"].items()}
    return engine, (str(start), str(end)), int(document["seed"]), checks, tuple(map(str, document["notes"]))
