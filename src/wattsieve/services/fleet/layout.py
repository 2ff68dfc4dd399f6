"""The names in a fleet's output folder, and the check that outputs and inputs do not overlap."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from wattsieve.core.errors import InputError
from wattsieve.services.fleet.locations import Location, storage_errors

SUMMARY, LOAD_BY_HOUR, PAGE = "summary.csv", "load_by_hour.csv", "fleet.html"
# A receipt records what a split was made from, so that a rerun can skip that home.
SPLITS, RECEIPTS = "splits", "receipts"


def hourly_file(output: Location, home: str) -> Location:
    """Where a home's `HourlyLoad` is kept, beside its receipt."""
    return output / RECEIPTS / f"{home}.hours.parquet"


def is_results_folder(place: Location) -> bool:
    """Whether `place` is a fleet's output. An object store keeps no empty folders, so `receipts` may be missing."""
    return (place / SPLITS).is_folder() and ((place / RECEIPTS).is_folder() or (place / SUMMARY).exists())


def refuse_mixing(output: Location, source: Location, files: Iterable[Location]) -> None:
    """Raise `InputError` if `source` is a fleet's output, or if an output path overlaps the homes or other `files`.

    Paths overlap if they are equal or one contains the other, after following symbolic links.
    """
    with storage_errors(str(source)):
        if is_results_folder(source) or (source.name in (SPLITS, RECEIPTS) and is_results_folder(source.parent)):
            raise InputError("homes_are_results", source)
        read = {real for place in (source, *files) for real in _real_places(place)}
    around_read = {folder for place in read for folder in place.parents}
    with storage_errors(str(output)):
        for name in (SUMMARY, LOAD_BY_HOUR, PAGE, SPLITS, RECEIPTS):
            for place in _real_places(output / name):
                if place in around_read or not read.isdisjoint([place, *place.parents]):
                    raise InputError("results_overlap_inputs", output, place=str(place))


def _real_places(place: Location) -> Iterator[Location]:
    """The real path of `place`, and the targets of all symbolic links under it."""
    pending, seen = [place.real], set()
    while pending:
        if (real := pending.pop()) not in seen:
            seen.add(real)
            yield real
            inside = Path(real.path).rglob("*") if real.is_local else ()
            pending += [Location.parse(str(path)) for path in inside if path.is_symlink()]
