"""What a run writes in its output folder, and the check that none of it lands on what the run reads."""

from collections.abc import Iterator
from pathlib import Path

from wattsieve.core.errors import InputError
from wattsieve.services.fleet.locations import Location, storage_errors

SUMMARY, LOAD_BY_HOUR = "summary.csv", "load_by_hour.csv"
SPLITS, RECEIPTS = "splits", "receipts"


def is_results_folder(place: Location) -> bool:
    """Whether a run has written here. An object store keeps no empty folders, so not all may be there."""
    return (place / SPLITS).is_folder() and ((place / RECEIPTS).is_folder() or (place / SUMMARY).exists())


def refuse_mixing(output: Location, source: Location, model: Location | None) -> None:
    """Stop if `source` is results, or if anything written would be, lie in or hold anything read, through any link."""
    with storage_errors(str(source)):
        if is_results_folder(source) or (source.name in (SPLITS, RECEIPTS) and is_results_folder(source.parent)):
            raise InputError(f"{source}: these are a fleet's results. Keep the homes' readings in a separate folder.")
        read = {real for place in (source, model) if place for real in _real_places(place)}
    around_read = {folder for place in read for folder in place.parents}
    with storage_errors(str(output)):
        for name in (SUMMARY, LOAD_BY_HOUR, SPLITS, RECEIPTS):
            for place in _real_places(output / name):
                if place in around_read or not read.isdisjoint([place, *place.parents]):
                    raise InputError(
                        f"{output}: results at {place} would mix with or replace the homes or the model. Choose a "
                        "separate folder."
                    )


def _real_places(place: Location) -> Iterator[Location]:
    """Where `place` really is, and where the links in it lead."""
    pending, seen = [place.real], set()
    while pending:
        if (real := pending.pop()) not in seen:
            seen.add(real)
            yield real
            inside = Path(real.path).rglob("*") if real.is_local else ()
            pending += [Location.parse(str(path)) for path in inside if path.is_symlink()]
