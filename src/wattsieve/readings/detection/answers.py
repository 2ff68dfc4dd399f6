"""The answers that a question offers, as text that a user can paste."""

import json
import shlex
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from wattsieve.readings.series.power_series import PowerSeries


def _labels(group: Sequence[PowerSeries]) -> list[str]:
    return list(dict.fromkeys(series.column.label or series.column.header for series in group))


def plan_line(tables: Iterable[Mapping[str, object]]) -> str:
    """A plan of these series, in one line of TOML."""
    quoted = partial(json.dumps, ensure_ascii=False)
    inline = (", ".join(f"{key} = {quoted(value)}" for key, value in table.items()) for table in tables)
    return f"series = [{', '.join(f'{{{keys}}}' for keys in inline)}]"


def planned_as(group: Sequence[PowerSeries], kept: Sequence[PowerSeries] = (), **settings: str | int) -> str:
    """A `plan_line` that gives each of `group` the `settings`, and each of `kept` its present role."""
    tables = [{"column": label, **settings} for label in _labels(group)]
    return plan_line(tables + [{"column": label, "role": kept[0].column.role} for label in _labels(kept)])


def for_shell(text: str) -> str:
    """An option's value, in quotes if it needs them."""
    return text if shlex.quote(text) == text else f'"{text}"'


def assigned(group: Sequence[PowerSeries], value: str) -> str:
    """The value of an option such as `unit` that gives each of these series `value`."""
    headers = dict.fromkeys(series.column.header.replace(",", " ").replace("=", " ") for series in group)
    return for_shell(",".join(f"{header}={value}" for header in headers))
