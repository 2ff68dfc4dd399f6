"""The reading options as keywords of the Python functions."""

import difflib
import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from datetime import date, timedelta, tzinfo
from typing import Any, ParamSpec, TypedDict, TypeVar

from wattsieve.core.messages import Message
from wattsieve.readings.options import GivenPlan, GivenWeather, ReadOptions

# Names in a list, or in text with commas between them.
Listed = str | Iterable[str] | None
_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


class Options(TypedDict, total=False):
    """The fields of `ReadOptions`, for type checkers. `appliances` is apart, since each job gives it a meaning."""

    zone: str | tzinfo | None
    unit: str | Mapping[str, str] | None
    mains: Listed
    solar: Listed
    date_order: str | None
    stamp: str | None
    start: str | date | None
    end: str | date | None
    period: str | int | timedelta | None
    rename: str | Mapping[str, str] | None
    plan: GivenPlan | None
    house: str | int | None
    weather: GivenWeather | None


def with_commas(names: Listed) -> str | None:
    """Names as the command line lists them."""
    return names if names is None or isinstance(names, str) else ",".join(map(str, names))


def read_options(options: Options, appliances: Listed = None) -> ReadOptions:
    """The options, with Python's own types written as the command line would give them."""

    def as_typed(value: Any) -> Any:
        if isinstance(value, Mapping):
            return ",".join(f"{column}={new or ''}" for column, new in value.items())
        if isinstance(value, timedelta):
            return str(value.total_seconds())
        if isinstance(value, tzinfo):
            return str(value)
        return with_commas(value) if isinstance(value, Iterable) else value

    typed: dict[str, Any] = {
        name: value if name in ("plan", "weather") else as_typed(value) for name, value in options.items()
    }
    return ReadOptions(appliances=with_commas(appliances), **typed)


def takes_options(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Spell out a function's `**options` for `help` and completion, and answer a mistyped keyword with the nearest."""
    signature = inspect.signature(function)
    own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
    added = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in Options.__annotations__]
    # Expanded, the annotations of `source` alone would fill a screen. The docstring says what each takes.
    parameters = [one.replace(annotation=one.empty) for one in (*own, *added)]
    known = [one.name for one in parameters if one.name != "self"]

    @functools.wraps(function)
    def checked(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        for name in sorted(keywords.keys() - known):
            if nearest := difflib.get_close_matches(name, known, 1):
                raise TypeError(Message("keyword_mistyped", function=function.__name__, name=name, nearest=nearest[0]))
            raise TypeError(Message("keyword_unknown", function=function.__name__, name=name, known=", ".join(known)))
        return function(*arguments, **keywords)

    checked.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return checked
