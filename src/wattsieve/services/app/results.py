"""What was worked out for a home. Each result is filed under a digest of its inputs, so an undo finds it again."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np

from wattsieve.readings.options import ReadOptions
from wattsieve.services.app.state import State
from wattsieve.services.app.store import Home, read_json

release = cache(lambda: version("wattsieve"))


def digest(*inputs: object) -> str:
    """A short name that differs whenever the inputs do. They may hold arrays and dataclasses."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=_as_json).encode()).hexdigest()[:16]


def _as_json(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value.item() if isinstance(value, np.generic) else vars(value)


def newest_first(folder: Path) -> list[Path]:
    """The folders in `folder`, by when they were last used."""
    times = {}
    for path in folder.glob("*/"):
        # The worker may be removing an old one.
        with suppress(FileNotFoundError):
            times[path] = path.stat().st_mtime_ns
    return sorted(times, key=lambda path: -times[path])


@dataclass(frozen=True)
class Inputs:
    """A home at one moment: its `state`, and the name, size and time of each file that a source has `fed` it."""

    home: Home
    state: State
    fed: tuple[tuple[str, int, int], ...]

    @classmethod
    def of(cls, home: Home) -> Self:
        """The home as it is now."""
        stats = {str(path.relative_to(home.folder)): path.stat() for path in home.fed_files}
        return cls(home, home.state, tuple((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats.items()))

    @property
    def files(self) -> list[Path]:
        """All its readings."""
        return [*map(self.home.path, self.state.readings), *(self.home.folder / name for name, _, _ in self.fed)]

    @property
    def reading(self) -> ReadOptions:
        """How they are read."""
        given: dict[str, Any] = {key: value for key, value in self.state.options.items() if key != "location"}
        tables = {"weather": self.state.weather, "plan": self.state.plan}
        given |= {key: self.home.path(kept) for key, kept in tables.items() if kept}
        return ReadOptions(**given)

    @property
    def location(self) -> str | None:
        """The home's latitude and longitude, if they were given."""
        return self.state.options.get("location")

    @property
    def _readings_key(self) -> str:
        return digest(self.state.readings, self.state.options, self.state.weather, self.state.plan)

    @property
    def adapting_key(self) -> str:
        """A digest of what adapting the shipped model depends on."""
        return digest(self._readings_key, self.fed, release())

    @property
    def training_key(self) -> str:
        """A digest of what a training depends on. A source's new readings are left out, or each would start one."""
        taught = [one for one in self.state.names if one.teaches]
        return digest(self._readings_key, self.state.marks, taught, self.state.retrainings)

    @property
    def key(self) -> str:
        """A digest of all that a result depends on."""
        return digest(vars(self.state) | {"name": ""}, self.fed, release())

    @property
    def result(self) -> "Result":
        """Where their result is, or will be."""
        return Result(self.home.folder / "results" / self.key)


@dataclass(frozen=True)
class Result:
    """A folder of outputs. Its summary is written last, and so marks it as whole."""

    folder: Path

    @classmethod
    def latest(cls, home: Home) -> Self | None:
        """The newest result with a report, to show while the next is worked out."""
        results = (cls(folder) for folder in newest_first(home.folder / "results"))
        return next((one for one in results if one.is_done and one.body.exists()), None)

    @property
    def summary_path(self) -> Path:
        """What the app's pages show."""
        return self.folder / "summary.json"

    @property
    def page(self) -> Path:
        """The report, as `wattsieve report` writes it."""
        return self.folder / "report.html"

    @property
    def body(self) -> Path:
        """The same, to be set inside the app's page."""
        return self.folder / "body.html"

    @property
    def model(self) -> Path:
        """The model that splits the home, with the user's names. Readings that cannot be split have none."""
        return self.folder / "home.model"

    @property
    def is_done(self) -> bool:
        """Whether the work has ended, with a report or with a question."""
        return self.summary_path.exists()

    @property
    def summary(self) -> dict[str, Any]:
        """Its summary, which is empty until it is done."""
        return dict(read_json(self.summary_path)) if self.is_done else {}
