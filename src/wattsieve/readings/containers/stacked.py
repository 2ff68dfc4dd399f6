"""Blocks of rows over the same times, each under a copy of one header, as SmartHub gives import, export and net."""

from collections.abc import Iterator

from wattsieve.readings.containers.base import MemoryTable, Table, text_columns
from wattsieve.readings.containers.layout import Row, cell_kind


def side_by_side(table: Table, header: Row, rows: Iterator[Row]) -> Table | None:
    """`table` with each later block's numbers as further columns, or None if its `rows` are not such blocks."""
    blocks: list[list[Row]] = []
    for row in filter(None, rows):
        if row == header:
            blocks.append([])
        elif blocks and row[0].lstrip()[:1].isdigit():
            blocks[-1].append(row)
    if len(blocks) < 2 or not blocks[0] or any(block == blocks[0] for block in blocks[1:]):
        return None
    if len({len(block) for block in blocks}) > 1 or cell_kind(blocks[0][0][0]) != "moment":
        return None
    width = range(len(table.names))
    numeric = [at for at in width if any(cell_kind(row[at]) == "number" for row in blocks[0] if row[at:])]
    first, *later = (text_columns(block, width) for block in blocks)
    # Blocks that differ in anything but their numbers are other days, or have labels.
    if any(not columns[at].equals(first[at]) for columns in later for at in width if at not in numeric):
        return None
    names = table.names + [table.names[at] for at in numeric] * len(later)
    wide = MemoryTable(table.source, names, first + [columns[at] for columns in later for at in numeric])
    wide.titles, wide.separator = table.titles, table.separator
    return wide
