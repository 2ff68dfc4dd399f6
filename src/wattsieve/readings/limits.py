"""How much reading accepts. Each limit is far above a year at 1 s or ten years at 6 s."""

from wattsieve.core.errors import InputError

MOST_ROWS = 200_000_000
MOST_COLUMNS = 1_000
MOST_VALUES = 1_500_000_000
MOST_WORKBOOK_BYTES = 1_000_000_000
MOST_WORKBOOK_CELLS = 50_000_000
MOST_SMALL_TABLE_ROWS = 2_000_000
# A 400 A service at 240 V carries 96 kW.
MOST_WATTS = 100_000.0


def check_size(source: str, rows: int, columns: int, code: str = "file_too_large") -> None:
    """Stop before a table or grid that is too large is built. `code` is the error's, and so chooses its remedy."""
    limits = (columns, MOST_COLUMNS, "columns"), (rows, MOST_ROWS, "rows"), (rows * columns, MOST_VALUES, "values")
    for count, most, what in limits:
        if count > most:
            raise InputError(code, source, count=count, what=what, most=most)
