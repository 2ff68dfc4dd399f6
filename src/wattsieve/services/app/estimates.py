"""An engine's estimates, kept on disk, so that a new tariff or name does not run the engine again."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, cast

import numpy as np
import pyarrow as pa

from wattsieve.core.errors import InputError
from wattsieve.core.outputs import atomic_output
from wattsieve.core.recording import Recording
from wattsieve.engines.interface import Engine, Estimate
from wattsieve.engines.registry import engine_from_state
from wattsieve.engines.renamed import RenamedEngine
from wattsieve.models.model import Model
from wattsieve.services.app.results import digest, release

_CHECKSUM_BYTES = sha256().digest_size


@dataclass(frozen=True)
class Estimates:
    """A folder of estimates. Each is filed under a digest of its engine and its readings, so none can be stale."""

    folder: Path
    used: set[Path] = field(default_factory=set)

    def keeping(self, model: Model) -> Model:
        """The same model, whose engines look here first, also once they are adapted or renamed."""
        return replace(model, routes=[replace(one, engine=_keeping(one.engine, self)) for one in model.routes])

    def of(self, engine: Engine, block: Recording, key: str) -> Estimate:
        """The engine's estimate of the block, from the file named `key` if that is whole."""
        self.used.add(path := self.folder / f"{key}.estimate")
        with suppress(OSError):
            if estimate := _unpacked(path.read_bytes()):
                return estimate
        estimate = engine.estimate(block)
        # With no room for it, the report can still be made.
        with suppress(InputError), atomic_output(path) as scratch:
            scratch.write_bytes(_packed(estimate))
        return estimate

    def drop_unused(self) -> None:
        """Remove all but those that were asked for."""
        for path in set(self.folder.glob("*.estimate")) - self.used:
            path.unlink(missing_ok=True)


def _packed(estimate: Estimate) -> bytes:
    """A checksum, then a compressed `.npz`. NumPy acts on the arrays' headers before it reaches their own checksums."""
    np.savez(arrays := io.BytesIO(), **vars(estimate))
    content: bytes = pa.compress(arrays.getbuffer(), "zstd", asbytes=True)
    return sha256(content).digest() + content


def _unpacked(stored: bytes) -> Estimate | None:
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    if sha256(content).digest() != checksum:
        return None
    arrays = pa.input_stream(pa.py_buffer(content), "zstd").read()
    return Estimate(**np.load(io.BytesIO(arrays), allow_pickle=False))


def _keeping(engine: Engine, estimates: Estimates) -> Engine:
    return cast(Engine, _KeepingEngine(engine, estimates))


class _KeepingEngine:
    """Stands for an engine in all things, and is saved as that engine."""

    def __init__(self, engine: Engine, estimates: Estimates) -> None:
        self._engine, self._estimates = engine, estimates
        # A name must not move the cuts between blocks.
        self.block_rows = RenamedEngine(engine, {}).block_rows

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine, name)

    @cached_property
    def _key(self) -> str:
        # As a later job loads it, when a setting of 5 may have become 5.0.
        loaded = engine_from_state(self._engine.named_state())
        return digest(loaded.named_state(), loaded.appliances_, release())

    def adapted(self, samples: Sequence[Recording], owned: Sequence[str] = ()) -> Engine:
        return _keeping(self._engine.adapted(samples, owned), self._estimates)

    def estimate(self, block: Recording) -> Estimate:
        # These only describe the files, and change with each new one.
        readings = replace(block, notes=(), source="", origins=())
        return self._estimates.of(self._engine, block, digest(self._key, readings))
