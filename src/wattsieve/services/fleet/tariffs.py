"""A fleet's tariffs, as they travel to the workers."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from wattsieve.insights.tariffs.loading import comparable
from wattsieve.insights.tariffs.price_check import check_prices
from wattsieve.insights.tariffs.tariff import read_tariff
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import FilePath


@dataclass(frozen=True)
class FleetTariffs:
    """The tariffs' `paths` by name, the one in use first, and the contents of all their `files`. Paths are absolute.

    Workers get the files and not the prices, because each home reads a table of prices on its own clock.
    """

    paths: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    currency: str = ""

    @classmethod
    def read(cls, paths: Sequence[FilePath], options: ReadOptions) -> Self:
        """Stops at a tariff that could price no home, or at two that cannot be compared."""
        zone = options.zone or "UTC"
        tariffs = [read_tariff(path, zone, options.date_order) for path in paths]
        # What prices are likely depends on the zone, which may be each home's own.
        for tariff in tariffs if options.zone else ():
            check_prices(tariff, zone)
        return cls(
            {tariff.name: _absolute(tariff.files[0]) for tariff in comparable(tariffs)},
            {_absolute(file): file.read_bytes() for tariff in tariffs for file in tariff.files},
            next((tariff.currency for tariff in tariffs if tariff.currency), ""),
        )

    @cached_property
    def digest(self) -> str:
        """A hash of all that a price can depend on."""
        return hashlib.sha256(repr([*self.paths, *self.files.values()]).encode()).hexdigest()

    @contextmanager
    def copies(self) -> Iterator[dict[str, Path]]:
        """Yield `paths` as local copies, with their tables of prices where they expect them."""
        with TemporaryDirectory(prefix="wattsieve-") as folder:
            copies = {path: Path(folder, *Path(path).parts[1:]) for path in self.files}
            for path, copy in copies.items():
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(self.files[path])
            yield {name: copies[path] for name, path in self.paths.items()}


def _absolute(path: FilePath) -> str:
    # Links stay, since a tariff's tables lie beside its link.
    return os.path.abspath(path)  # noqa: PTH100
