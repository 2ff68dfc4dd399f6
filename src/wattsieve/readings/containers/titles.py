"""What a table states outside its header: a unit, a zone or a fuel in its title rows, or gas in a column of units."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from wattsieve.readings.columns.headers import header_unit, parse_header
from wattsieve.readings.columns.units import UNIT_PATTERN, find_unit
from wattsieve.readings.containers.layout import Row, cell_kind, plain_header
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.time.zones import find_zone

UNIT_LABEL = re.compile(r"uom|units?( of measure\w*)?|unit[éeà]|(ma(ß|ss))?einheit|eenheid|unidade?s?", re.IGNORECASE)
_ZONE_LABEL = re.compile(r"time ?zone|tz|zeitzone|tijdzone|fuseau horaire|zona horaria|fus[eo] h?or[aá]rio", re.I)
_FUEL_LABEL = re.compile(r"service( type)?|commodity|fuel( type)?|energy type|sparte|medium", re.IGNORECASE)
_VOLUME = re.compile(r"s?m3|ft3|[cmh]cf|therms?|gal(lons?)?|l|lit(re|er)s?|cubic (met(re|er)s?|feet)", re.IGNORECASE)
_IN_UNIT = re.compile(rf"\D*(?:\b(?:in|en|em) |[(\[])({UNIT_PATTERN}|m3)\b[^:]*", re.IGNORECASE)
_IN_ZONE = re.compile(r"\b(?:times?|timestamps?)(?: are)? in (\S+?)[.)]?$", re.IGNORECASE)


def _labelled(rows: Sequence[Row], label: re.Pattern[str]) -> Iterator[str]:
    """What follows a label: after its colon, in the next cell, or in the cell below."""
    for row, below in zip_longest(rows, rows[1:], fillvalue=()):
        for at, cell in enumerate(row):
            key, *value = re.split("[:=]", cell.lstrip("# "), maxsplit=1)
            if label.fullmatch(key.strip()):
                yield from (plain_header(text) for text in (*value, *row[at + 1 : at + 2], *below[at : at + 1]))


def _only(values: set[str | None]) -> str | None:
    values.discard(None)
    return values.pop() if len(values) == 1 else None


def _unit_name(text: str) -> str | None:
    unit = find_unit(text)
    return unit.name if unit else "m3" if _VOLUME.fullmatch(text) else None


def stated_unit(titles: Sequence[Row]) -> str | None:
    """The one unit that title rows give the readings, if any. It is `m3` for any measure of gas or water."""
    if any(re.fullmatch(r"(natural |erd)?gas|water|wasser", fuel, re.I) for fuel in _labelled(titles, _FUEL_LABEL)):
        return "m3"
    # Beside a number, a unit is that number's, as in a total.
    prose = [plain_header(cell)[:200] for row in titles if "number" not in map(cell_kind, row) for cell in row]
    said = [*_labelled(titles, UNIT_LABEL)] or [found[1] for found in map(_IN_UNIT.fullmatch, prose) if found]
    return _only(set(map(_unit_name, said)))


def stated_zone(titles: Sequence[Row]) -> str | None:
    """The one time zone that title rows name, if any."""
    prose = (found[1] for row in titles for cell in row if (found := _IN_ZONE.search(cell)))
    said = (re.sub(r" \(.*", "", text) for text in (*_labelled(titles, _ZONE_LABEL), *prose))
    # An abbreviation such as EST or GMT is often written all year round.
    return _only({find_zone(text) for text in said if "/" in text or text.upper() == "UTC"})


def with_stated_facts(names: list[str], above: Sequence[Row], data: Sequence[Row]) -> list[str]:
    """The headers, with the unit and zone that the table states elsewhere in brackets.

    `above` are the rows before the data, and `data` is a sample of the rest.
    """
    titles = [row for row in above if [plain_header(cell) for cell in row] != names]
    unit_columns = [at for at, name in enumerate(names) if UNIT_LABEL.fullmatch(name)]
    if not (titles or unit_columns):
        return names
    columns = [[row[at].strip() for row in data if at < len(row) and row[at].strip()] for at in range(len(names))]
    units = {_unit_name(plain_header(cell)) or cell for at in unit_columns for cell in columns[at]}
    unit = "m3" if units == {"m3"} else None if units else stated_unit(titles)
    stated: dict[int, str] = {}
    if unit and not any(map(header_unit, names)):
        stated = dict.fromkeys(_measurements(names, columns, unit == "m3"), unit)
    if zone := stated_zone(titles):
        times = (at for at, cells in enumerate(columns) if cells and cell_kind(cells[0]) == "moment")
        stated |= {at: zone for at in times if not re.search(r"utc|gmt|\w{4}/\w{4}.*[)\]]", names[at], re.IGNORECASE)}
    return [f"{name} ({stated[at]})" if at in stated else name for at, name in enumerate(names)]


def _measurements(names: list[str], columns: list[list[str]], is_volume: bool) -> list[int]:
    """The columns that a unit for the whole table is about: not its times, identifiers, counters or prices."""
    numeric = [
        at
        for at, cells in enumerate(columns)
        if cells and 2 * sum(cell_kind(cell) == "number" for cell in cells) > len(cells)
        if not re.fullmatch(r"1\d{9}(\d{3})?" if is_volume else r"\d{9}.*", cells[0])
        and not re.search(r"[(\[]", names[at])
        if parse_header(names[at], names[at], False).role != Role.IGNORED
    ]
    fractions = [at for at in numeric if any(re.search("[.,]", cell) for cell in columns[at])]
    if is_volume:
        # A gas meter's flags are not switches either.
        return numeric + [at for at, cells in enumerate(columns) if cells and cells[0].lower() in ("true", "false")]
    if len(numeric) == 1:
        return numeric
    if fractions:
        return [at for at in numeric if at in fractions or set(columns[at]) == {"0"}]
    return [at for at in numeric if parse_header(names[at], names[at], False).role != Role.SUBMETER]
