"""Arguments and options that several commands share."""

import functools
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from wattsieve.core.errors import InputError
from wattsieve.readings.options import ReadOptions

Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="One home's files, merged by time.")]
ModelPath = Annotated[Path | None, typer.Option("--model", help="A trained model. Default: the shipped model.")]
NewNames = Annotated[
    list[str] | None,
    typer.Option(
        "--name",
        metavar="COLUMN=NAME",
        help="Name a found load or correct a name, as in load_1=pool_pump. Use other to dismiss it. May be repeated.",
    ),
]
Coordinates = Annotated[
    str | None,
    typer.Option("--location", metavar="LAT,LON", help="Where the home is, for estimating solar. Default: inferred."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

_READING_HELP = {
    "zone": "The home's time zone, such as Europe/London.",
    "unit": "The unit of columns that state none: W, kW, Wh or kWh. Or COLUMN=UNIT,...",
    "mains": "The column that holds the whole home. Several, separated by commas, are added up.",
    "solar": "The column that holds solar generation.",
    "date_order": "How to read 01/02/2024: dmy or mdy.",
    "stamp": "Which end of its interval a time is: start or end.",
    "start": "Read from this date or time.",
    "end": "Read up to this date or time, not including it.",
    "period": "Put the readings on this grid, such as 60s.",
    "appliances": "Only these appliances, separated by commas.",
    "rename": "Name submeters: COLUMN=NAME,... An empty name drops the column.",
    "plan": "A plan that says how to read the files. `inspect --save-plan` writes one.",
    "house": "The house to read from a research data set.",
    "weather": "A table of time,temperature in °C, which helps to split smart-meter readings.",
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `reading: ReadOptions` parameter by one option for each field."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        reading = ReadOptions(**{name: arguments.pop(name) for name in _READING_HELP})
        command(reading=reading, **arguments)

    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "reading"]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[str | None, typer.Option(help=text, rich_help_panel="Reading files")],
        )
        for name, text in _READING_HELP.items()
    ]
    wrapper.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
    return wrapper


def read_password(file: Path | None, variable: str) -> str | None:
    """The password in `file`, or with none in an environment variable. As an option, other users could see it."""
    if file is None:
        return os.environ.get(variable)
    try:
        return file.read_text(encoding="utf-8-sig").rstrip("\n")
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "it is not UTF-8 text")
        raise InputError("unreadable_password", file, error=cause) from None
