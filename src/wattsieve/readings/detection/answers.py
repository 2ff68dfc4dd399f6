"""The answers that a question offers, as text that a user can paste."""

import json
import shlex
from collections.abc import Sequence
from functools import partial

from wattsieve.readings.series.power_series import PowerSeries


def _labels(group: Sequence[PowerSeries]) -> list[str]:
    return list(dict.fromkeys(series.column.label or series.column.header for series in group))


def planned_as(group: Sequence[PowerSeries], kept: Sequence[PowerSeries] = (), **settings: str | int) -> str:
    """A plan, in one line of TOML, that gives each of `group` the `settings`, and each of `kept` its present role."""
    quoted = partial(json.dumps, ensure_ascii=False)
    keys = ", ".join(f"{key} = {quoted(value)}" for key, value in settings.items())
    tables = [f"{{column = {quoted(label)}, {keys}}}" for label in _labels(group)]
    tables += [f"{{column = {quoted(label)}, role = {quoted(kept[0].column.role)}}}" for label in _labels(kept)]
    return f"series = [{', '.join(tables)}]"


def for_shell(text: str) -> str:
    """An option's value, in quotes if it needs them."""
    return text if shlex.quote(text) == text else f'"{text}"'


def assigned(group: Sequence[PowerSeries], value: str) -> str:
    """The value of an option such as `unit` that gives each of these series `value`."""
    headers = dict.fromkeys(series.column.header.replace(",", " ").replace("=", " ") for series in group)
    return for_shell(",".join(f"{header}={value}" for header in headers))
