"""A fleet's temperatures: one file for all its homes, or a folder with a file named after each."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from wattsieve.readings.weather import read_weather
from wattsieve.services.fleet.homes import home_name
from wattsieve.services.fleet.locations import Location, storage_errors


@dataclass(frozen=True)
class FleetWeather:
    """A folder at `place` with its `files` by home, or one file there, whose `content` goes to the workers."""

    place: Location
    files: Mapping[str, str] = field(default_factory=dict, repr=False)
    content: bytes | None = field(default=None, repr=False)

    @classmethod
    def at(cls, place: Location, date_order: str | None) -> Self:
        """Stops if it is one file that cannot be read, which would fail every home."""
        with storage_errors(str(place)):
            if place.is_folder():
                return cls(place, {home_name(entry): entry for entry in sorted(place.entries())})
            with place.reading() as path:
                read_weather(path, date_order=date_order)
                return cls(place, content=path.read_bytes())

    @contextmanager
    def file_of(self, home: str) -> Iterator[Path | None]:
        """Yield a home's temperatures as a local file, or None if it has none."""
        if self.content is not None:
            with TemporaryDirectory(prefix="wattsieve-") as folder:
                Path(folder, self.place.name).write_bytes(self.content)
                yield Path(folder, self.place.name)
        elif home in self.files:
            with (self.place / self.files[home]).reading() as path:
                yield path
        else:
            yield None
