"""Which home of a public data set some files are, and whether the shipped model has learnt from it."""

import re
from pathlib import Path

from wattsieve.readings.research.dat_folders import house_folders, is_channel_file
from wattsieve.readings.research.houses import house_number
from wattsieve.readings.research.nilmtk import HDF5_SUFFIXES
from wattsieve.services.benchmark.spec import Home

# The homes that the shipped models were trained or tuned on, as docs/data-credits.md lists them.
_LEARNT_FROM = {
    "ukdale": {1, 2, 3, 4},
    "redd": {1, 2, 4, 5, 6},
    "refit": {*range(1, 14), *range(15, 20), 21},
    "ideal": {65},
    "ampds": {1},
    "eco": {1},
    "emporia": {1},
    "uci": {1},
}
_ONE_HOME = ("ampds", "uci")


def public_name(home: Home) -> tuple[str, int] | None:
    """The data set and number: from `known_as`, or else from the layout or the file names in which it was published."""
    if home.known_as:
        name = re.sub(r"house|home|building|[\W_]", "", home.known_as.lower())
        letters = name.rstrip("0123456789")
        return letters, 1 if letters in _ONE_HOME else int(name.removeprefix(letters)[:9] or 1)
    path = home.paths[0].parent if is_channel_file(home.paths[0]) else home.paths[0]
    data_set, numbers = _data_set(path)
    asked = house_number(str(home.reading.house), r"\D*(\d{1,6})")
    number = asked or (numbers[0] if len(numbers) == 1 else None)
    return (data_set, number) if data_set and number else None


def _data_set(path: Path) -> tuple[str | None, list[int]]:
    if path.is_dir() and (houses := house_folders(path)):
        labels = (next(iter(houses.values())) / "labels.dat").read_text(errors="replace").split()
        return "redd" if labels.count("mains") > 1 else "ukdale" if "aggregate" in labels else None, list(houses)
    if path.suffix.lower() in HDF5_SUFFIXES:
        words = re.split(r"[\W\d_]+", re.sub("uk.dale", "ukdale", path.stem.lower()))
        name = next((word for word in words if word in _LEARNT_FROM), None)
        return name, [1] * (name in _ONE_HOME)
    files = list(path.iterdir()) if path.is_dir() else [path]
    numbers = [number for file in files if (number := _refit_number(file))]
    return "refit" if numbers else None, numbers


def _refit_number(file: Path) -> int | None:
    """The house in a file that has REFIT's name and columns."""
    number = house_number(file.name, r"(?:clean_|raw_)?house_?(\d+)(?:_part\d)?\.csv")
    if number is None or not file.is_file():
        return None
    with file.open("rb") as opened:
        return number if b"appliance1" in opened.readline(1000).lower() else None


def seen_by_shipped_model(home: Home) -> str:
    """`yes`, `no`, or `unknown` for a home that is not known to be of one of its data sets."""
    data_set, number = public_name(home) or ("", 0)
    return "unknown" if data_set not in _LEARNT_FROM else "yes" if number in _LEARNT_FROM[data_set] else "no"
