"""A benchmark's spec, read and checked before any work. docs/benchmarking.md describes it."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from wattsieve.appliances.names import canonical_name
from wattsieve.core.errors import InputError
from wattsieve.core.recording import Recording
from wattsieve.insights.tariffs.tariff import parse_toml
from wattsieve.readings.containers.text_files import decoded
from wattsieve.readings.options import ReadOptions, period_seconds
from wattsieve.readings.sources import FilePath, read_recording
from wattsieve.services.benchmark.entries import Entries, require_known
from wattsieve.services.benchmark.methods.engines import SavedModel
from wattsieve.services.benchmark.methods.interface import Method
from wattsieve.services.benchmark.methods.own_class import OwnClass
from wattsieve.services.benchmark.methods.predictions import Predictions
from wattsieve.services.benchmark.methods.registry import METHODS, ZERO

WITHIN, LEAVE_ONE_OUT = "within", "leave-one-out"
# A home takes these from the top of the spec unless it has its own.
_SHARED = ("path", "period", "appliances", "train", "test")
_TOP = ("protocol", "seeds", "methods", "homes", "on_watts")
_READING = ("house", "zone", "unit", "mains", "solar", "rename", "date_order", "stamp")
_FILES = ("plan", "weather")
_HOME = (*_READING, *_FILES, "known_as")
_MOST_BYTES, _MOST_SEEDS = 1 << 20, 1000
# Names go into file names and tables.
_NAME = re.compile(r"[^\W_][\w .+-]{0,59}")

# [start, end), in UTC. Empty for the whole recording.
Span = tuple[datetime, ...]


@dataclass(frozen=True)
class Home:
    """One home's files and spans. With no `train` it is never learnt from, and with no `test` never scored.

    A period of None is the files' own, and no `appliances` means all. `must_have` says that the home itself listed
    them, and `known_as` names it in a public data set.
    """

    name: str
    place: str
    paths: tuple[Path, ...]
    reading: ReadOptions
    periods: tuple[int | None, ...]
    appliances: tuple[str, ...]
    must_have: bool
    train: Span | None
    test: Span | None
    known_as: str | None

    def read(self, span: Span, period_s: int | None) -> Recording:
        """Its mains and chosen appliances over one span."""
        start, end = [time.isoformat() for time in span] or (None, None)
        appliances = ",".join(self.appliances) or None
        options = replace(self.reading, start=start, end=end, period=period_s, appliances=appliances)
        return read_recording(list(self.paths), options)


@dataclass(frozen=True)
class Spec:
    """All that a benchmark runs. `methods` begins with always-zero. `file` is None for a spec given as a dictionary."""

    source: str
    file: Path | None
    protocol: str
    homes: tuple[Home, ...]
    methods: Mapping[str, Method]
    seeds: tuple[int, ...]
    on_watts: Mapping[str, float]


@dataclass(frozen=True)
class _Folders:
    """What relative paths start from, and what `{data}` stands for."""

    spec: Path
    data: FilePath | None

    def path(self, given: FilePath, place: str) -> Path:
        text = os.fspath(given)
        if "{data}" in text:
            if not self.data:
                raise InputError("data_folder_not_given", place)
            text = text.replace("{data}", str(Path(self.data).expanduser().absolute()))
        return self.spec / os.path.expanduser(text)  # noqa: PTH111


def read_spec(given: FilePath | Mapping[str, Any], data: FilePath | None = None) -> Spec:
    """From a TOML file, or a dictionary of the same shape. It opens no other file, and runs no code."""
    file = None if isinstance(given, Mapping) else Path(given)
    top = Entries(given, "the spec") if isinstance(given, Mapping) else Entries(_document(Path(given)), str(file))
    folders = _Folders(file.absolute().parent if file else Path.cwd(), data or os.environ.get("WATTSIEVE_DATA"))
    top.refuse(_HOME, "in each home's table")
    top.allow(*_TOP, *_SHARED)
    require_known(protocol := top.values.get("protocol", WITHIN), (WITHIN, LEAVE_ONE_OUT), top.place, "protocol")
    homes, thresholds = top.table("homes"), top.table("on_watts")
    if not homes.values:
        raise top.wrong("homes", "a table for each home, such as [homes.house1]")
    _require_plain_names(homes)
    on_watts = {canonical_name(name): _number(thresholds, name, float, 0.001, 1e6) for name in thresholds.values}
    listed = tuple(_home(name, homes.table(name), top, folders, protocol) for name in homes.values)
    return Spec(top.place, file, protocol, listed, _methods(top, folders), _seeds(top), on_watts)


def _document(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise ValueError("it is over 1 MB")
        return parse_toml(decoded(content))
    except OSError as error:
        raise InputError("benchmark_file_unreadable", path, error=error.strerror) from error
    except (ValueError, RecursionError) as error:
        raise InputError("spec_not_toml", path, error=str(error)) from error


def _require_plain_names(table: Entries) -> None:
    folded = [str(name).casefold() for name in table.values]
    for name in table.values:
        if not isinstance(name, str) or not _NAME.fullmatch(name) or folded.count(name.casefold()) > 1:
            raise InputError("spec_name_unusable", table.place, name=name)


def _number(table: Entries, key: str, kind: type, least: float, most: float) -> Any:
    wanted = f"a {'whole ' * (kind is int)}number from {least:,} to {most:,.0f}"
    if not least <= (value := table.get(key, (int, kind), wanted)) <= most:
        raise table.wrong(key, wanted)
    return kind(value)


def _seeds(top: Entries) -> tuple[int, ...]:
    if not isinstance(top.values.get("seeds", [0]), list | tuple):
        return tuple(range(_number(top, "seeds", int, 1, _MOST_SEEDS)))
    seeds = top.several("seeds", (int,), wanted := "a count, or a list of different whole numbers from 0") or [0]
    if len(set(seeds)) < len(seeds) or not all(0 <= seed < 2**31 for seed in seeds):
        raise top.wrong("seeds", wanted)
    return tuple(seeds)


def _span(table: Entries, key: str) -> Span | None:
    wanted = 'a start and a later end, such as ["2014-12-15", "2014-12-20"]'
    if not (bounds := table.several(key, (str, date), wanted)):
        return None
    try:
        times = [datetime.fromisoformat(str(bound).strip()) for bound in bounds]
        start, end = (time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC) for time in times)
    except (ValueError, OverflowError):
        raise table.wrong(key, wanted) from None
    if start >= end:
        raise table.wrong(key, wanted)
    return start, end


def _periods(table: Entries) -> tuple[int | None, ...]:
    wanted = 'a period such as "60s", or a list of them'
    given = table.several("period", (str, int), wanted)
    try:
        return tuple(dict.fromkeys(map(period_seconds, given))) or (None,)
    except InputError:
        raise table.wrong("period", wanted) from None


def _home(name: str, own: Entries, top: Entries, folders: _Folders, protocol: str) -> Home:
    own.refuse(_TOP, "at the top of the spec, above the first [table]")
    own.allow(*_SHARED, *_HOME)
    holder = {key: top if key in top.values and key not in own.values else own for key in _SHARED}
    train, test = _span(holder["train"], "train"), _span(holder["test"], "test")
    if protocol == WITHIN and train and test and train[0] < test[1] and test[0] < train[1]:
        start, end = max(train[0], test[0]), min(train[1], test[1])
        raise InputError("spans_overlap", own.place, start=f"{start:%Y-%m-%d %H:%M}", end=f"{end:%Y-%m-%d %H:%M}")
    if protocol == WITHIN and train and not test:
        raise own.wrong("test", "the span to score, which must lie outside the training span")
    if not train and not test:
        train, test = (() if protocol == LEAVE_ONE_OUT else None), ()

    paths = holder["path"].get("path", (str, os.PathLike, list), wanted := "a file or folder, or a list of files")
    paths = paths if isinstance(paths, list) else [paths]
    if not paths or not all(isinstance(path, str | os.PathLike) and path for path in paths):
        raise holder["path"].wrong("path", wanted)
    options: dict[str, Any] = {key: own.get(key, (str, int) if key == "house" else (str,), "text") for key in _READING}
    for key in _FILES:
        options[key] = (file := own.get(key, (str, os.PathLike), "a file")) and folders.path(file, own.place)
    appliances = holder["appliances"].several("appliances", (str,), "a list of names")
    return Home(
        name=name,
        place=own.place,
        paths=tuple(folders.path(path, own.place) for path in paths),
        reading=ReadOptions(**options),
        periods=_periods(holder["period"]),
        appliances=tuple(dict.fromkeys(map(canonical_name, appliances))),
        must_have="appliances" in own.values,
        train=train,
        test=test,
        known_as=own.get("known_as", (str,), 'a data set and a number, such as "UK-DALE 2"'),
    )


def _methods(top: Entries, folders: _Folders) -> dict[str, Method]:
    if not isinstance(top.values.get("methods"), Mapping):
        if not (names := top.several("methods", (str,), wanted := "a list of names, or a table of methods")):
            raise top.wrong("methods", wanted)
        top = Entries({"methods": {name: {} for name in names}}, top.place)
    table = top.table("methods")
    _require_plain_names(table)
    methods = {name: _method(name, table.table(name), folders) for name in table.values}
    if methods.setdefault(ZERO, METHODS[ZERO]()) != METHODS[ZERO]():
        raise InputError("spec_name_unusable", table.place, name=ZERO)
    return {ZERO: methods[ZERO]} | methods


def _method(name: str, table: Entries, folders: _Folders) -> Method:
    if "class" in table.values:
        table.allow("class", "params", "seeded")
        target = table.get("class", (str, type), wanted := '"file.py:Class" or "module:Class"')
        if isinstance(target, str) and not re.fullmatch(r"(.+\.py|\w+(\.\w+)*):\w+", target):
            raise table.wrong("class", wanted)
        seeded = table.get("seeded", (bool,), "true or false", True)
        return OwnClass(target, folders.spec, dict(table.table("params").values), seeded)
    for key, from_file in (("predictions", Predictions), ("model", SavedModel)):
        if key in table.values:
            table.allow(key)
            return from_file(folders.path(table.get(key, (str, os.PathLike), "a file"), table.place))
    if name not in METHODS and table.values and "kind" not in table.values:
        table.allow("kind", "class", "predictions", "model", *_option_names())
    require_known(kind := table.values.get("kind", name), METHODS, table.place, "method")
    options = {one.name: one for one in fields(METHODS[kind])}  # type: ignore[arg-type]
    table.allow("kind", *options)
    given = {key: options[key] for key in table.values if key != "kind"}
    return METHODS[kind](**{key: _option(table, key, one.default, one.metadata, folders) for key, one in given.items()})


def _option_names() -> list[str]:
    return list(dict.fromkeys(one.name for kind in METHODS.values() for one in fields(kind)))  # type: ignore[arg-type]


def _option(table: Entries, key: str, default: Any, limits: Mapping[str, Any], folders: _Folders) -> Any:
    if "is_file" in limits:
        return folders.path(table.get(key, (str, os.PathLike), "a file"), table.place)
    if "range" in limits:
        return _number(table, key, type(default), *limits["range"])
    if "choices" in limits:
        require_known(table.values[key], limits["choices"], table.place, key)
        return table.values[key]
    return table.get(key, (bool,), "true or false")
