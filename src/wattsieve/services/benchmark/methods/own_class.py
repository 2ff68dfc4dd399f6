"""A user's class as a method, with `fit` and `predict`, or with NILMTK's `partial_fit` and `disaggregate_chunk`."""

import importlib
import importlib.util
import os
import random
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.appliances.catalogue import kind_of
from wattsieve.appliances.names import display_name
from wattsieve.core.errors import InputError
from wattsieve.core.recording import Recording
from wattsieve.services.benchmark.methods.interface import Estimate, Method, Splitter
from wattsieve.services.benchmark.methods.predictions import estimate_from

_NILMTK_COLUMNS = pd.MultiIndex.from_tuples([("power", "active")], names=["physical_quantity", "type"])


@dataclass(frozen=True)
class OwnClass(Method):
    """`target` is `file.py:Class`, `module:Class` or the class itself. `folder` is where such a file is looked for."""

    target: str | type
    folder: Path
    params: Mapping[str, Any] = field(default_factory=dict)
    seeded: bool = True

    @property
    def uses_seed(self) -> bool:
        return self.seeded

    def files(self) -> list[Path] | None:
        """The Python files around the class, and any file that a parameter names."""
        if not isinstance(self.target, str):
            return None
        return [*self._sources(), *_files_named(self.params)]

    def _sources(self) -> list[Path]:
        where = str(self.target).rpartition(":")[0]
        if where.endswith(".py"):
            return _python_files((self.folder / where).parent)
        found = importlib.util.find_spec(where.partition(".")[0]) if isinstance(self.target, str) else None
        if found and found.submodule_search_locations:
            return [file for root in found.submodule_search_locations for file in sorted(Path(root).rglob("*.py"))]
        return [Path(found.origin)] if found and found.origin and found.has_location else []

    @contextmanager
    def _running(self, modules: dict[str, ModuleType]) -> Iterator[None]:
        """Let a file import those beside it, and forget them afterwards, so that an edit to one is seen next time.

        `modules` keeps them from one step of a cell to the next. What the class prints goes to stderr.
        """
        where = self.target.rpartition(":")[0] if isinstance(self.target, str) else ""
        beside = [str((self.folder / where).parent)] if where.endswith(".py") else []
        known, sys.path[:0] = set(sys.modules), beside
        sys.modules.update(modules)
        try:
            with redirect_stdout(sys.stderr):
                yield
        finally:
            for folder in beside:
                sys.path.remove(folder)
                own = set(map(str, self._sources()))
                for name in set(sys.modules) - known:
                    if getattr(sys.modules[name], "__dict__", {}).get("__file__") in own:
                        modules[name] = sys.modules.pop(name)

    def _class(self) -> Any:
        if not isinstance(self.target, str):
            return self.target
        where, _, name = self.target.rpartition(":")
        if where.endswith(".py"):
            # A listed module, so that the class can save itself or start workers, which look it up by name.
            path = self.folder / where
            sys.modules.setdefault(path.stem, module := ModuleType(path.stem))
            module.__file__ = str(path)
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        else:
            module = importlib.import_module(where)
        if not hasattr(module, name):
            raise ImportError(f"it defines no {name}")
        return getattr(module, name)

    def check(self, readings: Recording, appliances: Sequence[str]) -> None:
        try:
            with self._running({}):
                kind = self._class()
        # Importing runs the user's code, which can raise anything.
        except (Exception, SystemExit) as error:
            raise InputError("class_unloadable", self.target, error=f"{type(error).__name__}: {error}") from error
        if not (_is_nilmtk(kind) or (hasattr(kind, "fit") and hasattr(kind, "predict"))):
            raise InputError("class_without_methods", self.target)

    def fit(self, homes: Sequence[Recording], appliances: Sequence[str], seed: int) -> Splitter:
        params = {name: seed if _is_seed(value) else value for name, value in self.params.items()}
        modules: dict[str, ModuleType] = {}
        with self._running(modules):
            kind = self._class()
            _seed_globals(seed)
            split = (_fit_nilmtk if _is_nilmtk(kind) else _fit_plain)(kind, params, homes, appliances)

        def splitter(readings: Recording) -> Estimate:
            with self._running(modules):
                return split(readings)

        return splitter


def _is_seed(value: Any) -> bool:
    return isinstance(value, str) and value == "{seed}"


def _is_nilmtk(kind: Any) -> bool:
    return hasattr(kind, "partial_fit") and hasattr(kind, "disaggregate_chunk")


def _python_files(folder: Path) -> list[Path]:
    """Those in a folder and in its packages."""
    packages = [marker.parent for marker in folder.glob("*/__init__.py")]
    return sorted([*folder.glob("*.py"), *(file for package in packages for file in package.rglob("*.py"))])


def _files_named(value: Any) -> Iterator[Path]:
    # Unlike `Path.is_file`, this does not raise for text that is too long to be a name.
    if isinstance(value, str) and os.path.isfile(value):  # noqa: PTH113
        yield Path(value)
    elif isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _files_named(inner)


def _seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _table(recording: Recording) -> pd.DataFrame:
    """The channels, with the home's use as `mains`."""
    table = recording.to_frame().drop(columns=["solar", "battery", "mains_use"], errors="ignore")
    return table.assign(mains=recording.consumption)


def _estimate(table: Any, index: pd.Index, appliances: Sequence[str], readings: Recording) -> Estimate:
    """Many classes number their rows, which are then those of `index`."""
    if not isinstance(table, pd.DataFrame):
        raise InputError("class_gave_no_table", kind=type(table).__name__)
    if not isinstance(table.index, pd.DatetimeIndex):
        if len(table) != len(index):
            raise InputError("class_gave_other_rows", given=len(index), returned=len(table))
        table = table.set_axis(index)
    return estimate_from(table, appliances, readings)


def _fit_plain(kind: Any, params: dict[str, Any], homes: Sequence[Recording], appliances: Sequence[str]) -> Splitter:
    method = kind(**deepcopy(params))
    method.fit([_table(home) for home in homes])
    return lambda readings: _estimate(method.predict(_table(readings)), readings.index, appliances, readings)


def _meter(watts: pd.Series) -> pd.DataFrame:
    return watts.to_frame().set_axis(_NILMTK_COLUMNS, axis=1)


def _fit_nilmtk(kind: Any, params: dict[str, Any], homes: Sequence[Recording], appliances: Sequence[str]) -> Splitter:
    """NILMTK's classes take no gaps, and need every appliance in every home. So one is fitted for each set of homes."""
    groups, fitted = defaultdict(list), []
    for name in appliances:
        groups[tuple(number for number, home in enumerate(homes) if name in home.channels)].append(name)
    for numbers, names in groups.items():
        tables = [_table(homes[number])[["mains", *names]].dropna() for number in numbers]
        meters = [(kind_of(one).nilmtk_name or display_name(one), [_meter(t[one]) for t in tables]) for one in names]
        method = kind(deepcopy(params))
        method.partial_fit([_meter(table["mains"]) for table in tables], meters)
        fitted.append((method, names))

    def split(readings: Recording) -> Estimate:
        mains = _table(readings)["mains"].dropna()
        parts = [
            _estimate(one.disaggregate_chunk([_meter(mains)])[0], mains.index, own, readings) for one, own in fitted
        ]
        return Estimate({name: watts for part in parts for name, watts in part.watts.items()})

    return split
