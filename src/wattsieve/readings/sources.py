"""The readers' entry point: paths or a pandas table in, a `Recording` out."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd

from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.progress import track
from wattsieve.core.recording import REMAINDER, USE_NOTE, Recording
from wattsieve.readings.columns.headers import header_unit
from wattsieve.readings.containers.cells import listed
from wattsieve.readings.containers.listing import list_readings
from wattsieve.readings.containers.tables import Table, frame_table, open_table
from wattsieve.readings.context import ReadContext
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.own_outputs import (
    LIKELY_SPLIT,
    SPLIT_NOTE,
    SPLIT_OF_USE,
    UNMARKED_NOTE,
    UNMARKED_SPLIT,
    has_use_as_mains,
    is_split_frame,
    is_unmarked,
)
from wattsieve.readings.pipeline import read_tables
from wattsieve.readings.plans.carried import with_carried_plans
from wattsieve.readings.plans.draft import Draft
from wattsieve.readings.research import refit
from wattsieve.readings.research.dat_folders import is_channel_file, read_house_folder
from wattsieve.readings.research.nilmtk import HDF5_SUFFIXES, read_nilmtk
from wattsieve.readings.weather import with_weather

FilePath = str | os.PathLike[str]
Source = FilePath | Sequence[FilePath] | pd.DataFrame | pd.Series | Recording

_TIME_KEYS = ("columns", "format", "date_order")
_LAYOUT_ERRORS = (
    "no_time_column", "times_without_dates", "unreadable_times", "numbers_not_times", "no_power_column",
    "no_data_rows", "mains_not_numbers",
)  # fmt: skip


def read_recording(
    source: Source, options: ReadOptions | None = None, *, whole_span: bool = False, draft: Draft | None = None
) -> Recording:
    """Read one home. Several files, or a folder of them, are merged by time, without wattsieve's own outputs.

    The rows cover the mains. With `whole_span` they go on, with a gap in the mains, as far as any other column does.
    `draft` is given the plans by which the files are read.
    """
    options = options or ReadOptions()
    recording = _read(source, replace(options, weather=None), whole_span, draft)
    return with_weather(recording, options.weather, options.date_order)


def _read(source: Source, options: ReadOptions, whole_span: bool, draft: Draft | None) -> Recording:
    if isinstance(source, Recording):
        # Its dates are already read.
        if replace(options, date_order=None) == ReadOptions():
            return source
        again = read_recording(source.to_frame(), options, draft=draft)
        return replace(again, source=source.source, origins=source.origins, weather=source.weather)
    if isinstance(source, pd.Series):
        return _read_frame(source.to_frame(_series_header(source.name)), options, whole_span, draft)
    if isinstance(source, pd.DataFrame):
        return _read_frame(source, options, whole_span, draft)
    given = [source] if isinstance(source, str | os.PathLike) else source
    if not isinstance(given, Sequence) or not given or not all(isinstance(path, str | os.PathLike) for path in given):
        raise InputError("nothing_to_read")
    return _read_paths([Path(path) for path in given], options, whole_span, draft)


def _series_header(name: object) -> str:
    """A Series is the mains, whatever it is called. Its name may still give the unit."""
    unit = header_unit(name) if isinstance(name, str) else None
    return f"mains ({unit.name})" if unit else "mains"


def _read_frame(frame: pd.DataFrame, options: ReadOptions, whole_span: bool, draft: Draft | None) -> Recording:
    table = frame_table(frame)
    context = ReadContext(options, table.source, whole_span, draft)
    context.is_frame = True
    recording = read_tables([table], context)
    # pandas keeps `attrs` when a split's columns are replaced by measured ones.
    earlier = [
        note if isinstance(note, str) else str(note) for note in frame.attrs.get("notes", ()) if note != SPLIT_NOTE
    ]
    marks = [SPLIT_NOTE] * is_split_frame(frame) + [USE_NOTE] * has_use_as_mains(frame.attrs)
    marks += [UNMARKED_NOTE] * (SPLIT_NOTE in marks and is_unmarked(frame.attrs))
    notes = tuple(dict.fromkeys([*earlier, *recording.notes, *marks]))
    spans = tuple((int(start), int(end)) for start, end in frame.attrs.get("coarse_spans", ()))
    return _without_estimated_solar(replace(recording, notes=notes, coarse_spans=spans + recording.coarse_spans))


def _without_estimated_solar(recording: Recording) -> Recording:
    """A split's `mains` already includes its `solar`, which must not be added again."""
    is_split_of_use = USE_NOTE in recording.notes and REMAINDER in recording.channels
    return recording.only(recording.channels.keys() - {"solar"}) if is_split_of_use else recording


def _read_paths(paths: list[Path], options: ReadOptions, whole_span: bool, draft: Draft | None) -> Recording:
    listing = list_readings(paths)
    named = [path for path in paths if path not in listing.left_out]
    name = str(named[0]) if len(named) == 1 else f"{named[0]} and {len(named) - 1} more"
    notes = [Message("output_left_out", file=path.name, kind=kind) for path, kind in listing.left_out.items()]
    if listing.passed_over:
        notes.append(Message("containers_passed_over", files=listed([path.name for path in listing.passed_over])))
    context = ReadContext(with_carried_plans(options, listing.paths), name, whole_span, draft)
    context.is_own_output = SPLIT_OF_USE in listing.splits
    try:
        recording = _read_files(listing.paths, context)
    except InputError as error:
        notes += _layout_notes(error, context)
        # A column that the error asks for may be in a file that was left out.
        for note in notes:
            error = InputError("error_with_note", error=error.message, note=note)
        raise error
    notes += [SPLIT_NOTE] * bool(listing.splits) + [USE_NOTE] * (SPLIT_OF_USE in listing.splits)
    notes += [UNMARKED_NOTE] * bool(listing.splits & {LIKELY_SPLIT, UNMARKED_SPLIT})
    return _without_estimated_solar(replace(recording, notes=(*recording.notes, *notes)))


def _layout_notes(error: InputError, context: ReadContext) -> list[Message]:
    """A note on what the plans state of the cells and times, if a mistake in that would cause this error."""
    stated = {key: value for plan in context.plans for key, value in plan.container.settings().items()}
    stated |= {key: value for plan in context.plans for key, value in plan.time.settings().items() if key in _TIME_KEYS}
    settings = ", ".join(f"{key} = {value!r}" for key, value in stated.items())
    return [Message("plan_may_be_wrong", settings=settings)] if stated and error.message.code in _LAYOUT_ERRORS else []


def _read_files(files: list[Path], context: ReadContext) -> Recording:
    if all(map(is_channel_file, files)) and len({file.parent for file in files}) == 1:
        return read_house_folder(files[0].parent, context, {file.stem for file in files})
    if data_set := next((file for file in files if file.is_dir() or file.suffix.lower() in HDF5_SUFFIXES), None):
        if len(files) > 1:
            raise InputError("data_set_with_other_files", data_set)
        return (read_house_folder if data_set.is_dir() else read_nilmtk)(data_set, context)

    def opened(file: Path) -> Table:
        return open_table(file, context.plan_for(str(file)).container)

    first = opened(files[0])
    if refit.is_refit(first):
        return refit.read_refit([opened(file) for file in refit.choose_files(files, context)], context)
    others = (opened(file) for file in track(files[1:], "Reading files", len(files) - 1)) if files[1:] else ()
    return read_tables(chain([first], others), context, are_several=len(files) > 1)
