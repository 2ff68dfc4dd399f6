"""A spreadsheet's cells as text, so that they follow the same rules as CSV."""

import re
import zipfile
import zlib
from datetime import datetime, timedelta
from pathlib import Path

from wattsieve.core.errors import InputError
from wattsieve.readings.limits import MOST_WORKBOOK_BYTES, MOST_WORKBOOK_CELLS


def workbook_rows(path: Path) -> list[list[str]]:
    """The longest sheet, since the others hold notes or charts. A formula gives the value that was saved with it."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        with CalamineWorkbook.from_path(path) as book:
            sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
            rows = max((sheet.to_python() for sheet in sheets), key=len, default=[])
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError("unreadable_workbook", path, error=str(error)) from error
    return [[_text(cell) for cell in row] for row in rows]


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_WORKBOOK_BYTES:
            raise InputError("workbook_too_large", path)
        for name in (name for name in archive.namelist() if "worksheets/" in name):
            with archive.open(name) as sheet:
                corner = re.search(r'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096).decode("latin-1"))
            if corner:
                columns = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
                if columns * int(corner[2]) > MOST_WORKBOOK_CELLS:
                    raise InputError(
                        "worksheet_too_large", path, column=corner[1], row=corner[2], most=MOST_WORKBOOK_CELLS
                    )


def _text(cell: object) -> str:
    if isinstance(cell, datetime):
        # A workbook keeps times as fractions of a day, a hair off the second.
        return (min(cell, datetime(9999, 1, 1)) + timedelta(milliseconds=500)).isoformat(" ", "seconds")
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
