"""Detects a table's form: a column for each series, or label columns that say which series each row belongs to."""

import re
from collections.abc import Sequence
from itertools import groupby

import pyarrow as pa

from wattsieve.appliances.names import snake_case
from wattsieve.core.errors import InputError
from wattsieve.readings.columns.headers import GENERIC, MAINS_ROLES, english_words, parse_header
from wattsieve.readings.columns.other_things import NOT_ELECTRICITY
from wattsieve.readings.columns.units import find_unit
from wattsieve.readings.containers.cells import as_text, is_text, listed
from wattsieve.readings.containers.tables import Table
from wattsieve.readings.plans.plan import FormPlan, Role
from wattsieve.readings.plans.stating import positions_of

Positions = tuple[int, ...]

_LABEL_NAME = re.compile(
    r"(entity|statistic|sensor|channel|appliance|device|circuit|meter)(_id|_name)?|name|label|variable|field|series"
    r"|(read_|reading_)?type|direction"
)
# Australia's flags are letters: actual, estimated, final and substituted.
_QUALITY = re.compile(
    r"([aefs]|(actual|estimated?|measured|substituted?|interpolated|real)( read(ing)?)?)?", re.IGNORECASE
)
_MOST_DIRECTIONS = 24
_SAMPLE_ROWS = 2000


def _cells(table: Table, position: int) -> list[str]:
    return list(as_text(table.sample[position].slice(0, _SAMPLE_ROWS)).to_pylist())


def units_column(table: Table, form: FormPlan, others: Sequence[int]) -> int | None:
    """The position, among `others`, of the column whose cells are the rows' units."""
    if form.units is not None:
        return positions_of([form.units], table.names, table.source)[0]
    named = (at for at in others if english_words(table.names[at]) in ("unit", "units", "uom"))
    # A lone letter may as well be a flag.
    spelt = (
        at
        for at in others
        if is_text(table.sample[at]) and all(len(cell) > 1 and find_unit(cell) for cell in set(_cells(table, at)))
    )
    return next(named, next(spelt, None))


def is_identifier(table: Table, position: int) -> bool:
    """Whether a column with no unit repeats one or two numbers that are too long to be readings.

    Under a header such as `Meter`, a shorter one will do if it never changes.
    """
    first = as_text(table.sample[position].slice(0, 1)).to_pylist()
    if first and _LABEL_NAME.fullmatch(snake_case(table.names[position])) and re.fullmatch(r"\d{4,}", first[0]):
        cells = _cells(table, position)
        if len(cells) > _MOST_DIRECTIONS and len(set(cells)) == 1:
            return True
    if not (first and re.fullmatch(r"\d{7,}|\d(\.\d+)?e\+?[1-9]\d", first[0])):
        return False
    cells = _cells(table, position)
    column = parse_header("", table.names[position], False)
    # An idle register may have as many digits as a customer's number.
    is_unlike_reading = not column.unit and (len(first[0]) >= 10 or "e" in first[0] or column.role == Role.SUBMETER)
    return is_unlike_reading and len(set(cells)) <= min(2, len(cells) // 2)


def find_form(
    table: Table, form: FormPlan, times: Positions, others: list[int], numeric: list[int], is_wide: bool
) -> tuple[Positions, Positions]:
    """The positions of the labels, of which wide form has none, and of the values.

    `others` are the columns that are not `times`, and `numeric` those of them that may hold readings.
    """
    labels, values = (positions_of(names or (), table.names, table.source) for names in (form.labels, form.values))
    if form.labels == () or (is_wide and not labels and not values):
        return (), values or tuple(numeric)
    numeric = [at for at in numeric if at not in labels]
    named = {snake_case(table.names[at]): at for at in others}
    if "entity_id" in named and "state" in named:
        return labels or (named["entity_id"],), values or (named["state"],)
    columns = {at: parse_header(table.names[at], table.names[at], False) for at in numeric}
    generic = tuple(at for at, column in columns.items() if column.role in MAINS_ROLES and column.rank == GENERIC)
    if labels:
        values = values or generic or tuple(numeric)
        if not form.values and len(values) != 1:
            raise InputError("plan_values_open", table.source, columns=listed([table.names[at] for at in numeric]))
        return labels, values
    offered = [at for at in others if _LABEL_NAME.fullmatch(snake_case(table.names[at]))]
    possible = tuple(at for at in numeric if columns[at].role != Role.IGNORED and at not in offered)
    # An empty column of remarks passes for numbers.
    readings = values or tuple(at for at in possible if columns[at].role != Role.SUBMETER or any(_cells(table, at)))
    # So does a number that describes the connection, such as its capacity.
    readings = values or tuple(at for at in readings if not _is_constant(table, at)) or readings
    worded = [at for at in others if at not in numeric]
    directions = tuple(at for at in worded if _holds_directions(table, at))
    if directions and len(readings) == 1:
        labels, values = directions, readings
    elif len(values or generic) == 1 and (
        by_name := [at for at in offered if at in worded and not _holds_qualities(table, at)]
    ):
        labels, values = (max(by_name, key=lambda at: len(set(_cells(table, at)))),), values or generic
    elif len(readings) > 1:
        # Beside several readings, a direction is a label only if it changes.
        labels = tuple(at for at in directions if len(set(_cells(table, at))) > 1 and generic)
        values = values or (generic if labels else ())
    spare = [at for at in others if at not in (*labels, *(values or readings))]
    labels = _told_apart(table, times, labels, sorted(spare, key=lambda at: (at not in offered, at not in worded)))
    return (labels, values or readings) if labels and (values or readings) else ((), values or tuple(numeric))


def _is_constant(table: Table, position: int) -> bool:
    cells = _cells(table, position)
    return len(cells) > _MOST_DIRECTIONS and len(set(cells)) == 1 and re.fullmatch(r"[1-9]\d*", cells[0]) is not None


def _holds_qualities(table: Table, position: int) -> bool:
    """Whether a column says only how each reading was got, which does not make it another series."""
    return all(_QUALITY.fullmatch(cell) for cell in set(_cells(table, position)))


def _holds_directions(table: Table, position: int) -> bool:
    """Whether a column's cells say what each row measures, as `Offtake Night`, `1.8.0` and `Gas` do."""
    cells = set(_cells(table, position)) - {""}

    def is_direction(cell: str) -> bool:
        column = parse_header(cell, cell, False)
        if column.role in (Role.IGNORED, Role.SUBMETER):
            return column.reason == NOT_ELECTRICITY
        is_use = re.search("consum|usage", english_words(cell))
        return not column.name and (column.role not in (Role.USE, Role.GRID) or bool(is_use))

    is_remark = re.search(r"note|comment|descri|omschrijving|remark|tariff|plan|name", table.names[position].lower())
    return not is_remark and 0 < len(cells) <= _MOST_DIRECTIONS and 2 * sum(map(is_direction, cells)) >= len(cells)


def _told_apart(table: Table, times: Positions, labels: Positions, spare: Sequence[int]) -> Positions:
    """`labels`, and those of the `spare` columns that it takes to tell apart the rows that share a time."""
    samples = {at: set(_cells(table, at)) for at in spare}
    few = [at for at in spare if 1 < len(samples[at]) <= len(table.sample[at]) / 2]
    few = [at for at in few if not any(re.fullmatch(r"-?\d+[.,]\d+", cell) for cell in samples[at])]
    # Each series may have a block of rows to itself, so that no sample shows a time twice.
    has_blocks = any(len(list(groupby(_cells(table, at)))) == len(samples[at]) for at in few)
    keys = list(zip(*(_cells(table, at) for at in (*times, *labels)), strict=True)) if few else []
    if not has_blocks and len(set(keys)) == len(keys):
        return labels
    positions = list(dict.fromkeys((*times, *labels, *few)))
    cells = pa.table(list(map(as_text, table.read(dict.fromkeys(positions)))), list(map(str, positions)))

    def repeats(positions: Positions) -> int:
        return len(cells) - len(cells.group_by(list({str(at) for at in (*times, *positions)})).aggregate([]))

    before = repeats(labels)
    if before < max(2, len(cells) / 10):
        return labels
    more = labels
    for at in few:
        if repeats((*more, at)) < 0.7 * repeats(more):
            more = (*more, at)
    return tuple(sorted(more)) if repeats(more) <= before / 10 else labels
