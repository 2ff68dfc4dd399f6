"""A table whose column of units changes from row to row, though nothing else tells its rows apart."""

import pyarrow as pa
import pyarrow.compute as pc

from wattsieve.core.messages import Message
from wattsieve.readings.columns.headers import header_unit, parse_header
from wattsieve.readings.columns.units import find_unit
from wattsieve.readings.containers.base import MemoryTable, Table
from wattsieve.readings.containers.cells import Cells, as_text, is_text, listed
from wattsieve.readings.containers.layout import cell_kind
from wattsieve.readings.containers.titles import UNIT_LABEL
from wattsieve.readings.plans.plan import Role


def _different(cells: Cells) -> list[str]:
    return [cell for cell in pc.unique(as_text(cells)).to_pylist() if cell]


def with_row_units(table: Table) -> Table:
    """The table with each row's unit typed beside its value, and without the rows in other units, such as gas.

    A table that has one unit, or a column that labels its rows, comes back as it is.
    """
    position = next((at for at, name in enumerate(table.names) if UNIT_LABEL.fullmatch(name)), None)
    spelt = [] if position is None else _different(table.sample[position])
    if position is None or len(spelt) < 2 or not any(map(find_unit, spelt)):
        return table
    others = {at: _different(cells) for at, cells in enumerate(table.sample) if at != position and is_text(cells)}
    if any(sum(cell_kind(cell) == "text" for cell in cells) > 1 for cells in others.values()):
        return table
    columns = table.read(dict.fromkeys(range(len(table.names))))
    units = as_text(columns[position]).cast(pa.string())
    for at, name in enumerate(table.names):
        is_flow = parse_header(name, name, False).role not in (Role.IGNORED, Role.SUBMETER)
        if at != position and is_flow and not header_unit(name):
            cells = as_text(columns[at]).cast(pa.string())
            columns[at] = pc.if_else(pc.equal(cells, ""), "", pc.binary_join_element_wise(cells, units, " "))
    foreign = [unit for unit in _different(units) if not find_unit(unit)]
    kept = pc.invert(pc.is_in(units, pa.array(foreign, pa.string())))
    notes = [Message("series_not_electricity", series=listed(foreign))] if foreign else []
    even = MemoryTable(table.source, table.names, [cells.filter(kept) for cells in columns], [*table.notes, *notes])
    even.stated, even.found = table.stated, table.found
    return even
