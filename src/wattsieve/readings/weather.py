"""Read a table of outdoor temperatures."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from wattsieve.appliances.names import snake_case
from wattsieve.core.clock import HOUR_S, date_text, iso_time
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.core.weather import Weather
from wattsieve.readings.containers.cells import listed
from wattsieve.readings.containers.small_tables import SmallTable, read_small_table
from wattsieve.readings.containers.tables import frame_table
from wattsieve.readings.options import GivenWeather

_TIMES = ("time", "timestamp", "datetime", "date", "start")
_TEMPERATURE = re.compile(r"(^|_)(temp(erat[a-z]*|[cf])?|tavg|tmean|t2m|tmin|tmax|celsius|fahrenheit)(_|$)")
_NOT_THE_AIR = re.compile(r"(^|_)(apparent|feels?|dew|dewpoint|wet|soil|indoors?|inside|room|water)(_|$)")
_LOWEST, _HIGHEST = re.compile(r"(^|_)t?(min|minimum|low)(_|$)"), re.compile(r"(^|_)t?(max|maximum|high)(_|$)")
_FAHRENHEIT, _KELVIN = re.compile(r"(^|_)((deg|temp)?f|fahrenheit)(_|$)"), re.compile(r"(^|_)(k|kelvin)(_|$)")
# Weather services write such numbers for a missing reading.
_MISSING = (-99, -99.9, -999, -999.9, -9999, 999, 999.9, 9999, 9999.9)
_COLDEST, _HOTTEST = -70, 57
_COVERED = 0.95


def read_weather(given: GivenWeather, zone: str = "UTC", date_order: str | None = None) -> Weather:
    """Read `time,temperature`, in °C unless the header says °F or K. Times with no offset are in `zone`."""
    if isinstance(given, pd.Series):
        given = given.to_frame(f"temperature {given.name}")
    if isinstance(given, pd.DataFrame):
        table = SmallTable(
            frame_table(given.rename_axis("time") if isinstance(given.index, pd.DatetimeIndex) else given)
        )
    else:
        table = read_small_table(given)
    columns = _temperature_columns(table)
    if not len(table):
        raise InputError("weather_empty", table.source)
    (seconds,) = table.seconds(table.require(*_TIMES), zone=zone, date_order=date_order)
    celsius = pd.Series(np.mean([_celsius(table, name) for name in columns], axis=0)).groupby(seconds).mean()
    times = celsius.index.to_numpy(np.int64)
    if len(times) > 1 and np.median(np.diff(times)) >= DAY_S - HOUR_S:
        # A date stands for the mean of its day.
        times = times + DAY_S // 2
    if not (is_known := celsius.notna().to_numpy()).any():
        raise InputError("weather_empty", table.source)
    return Weather(times[is_known], celsius.to_numpy(np.float32)[is_known])


def _temperature_columns(table: SmallTable) -> list[str]:
    """The column of temperatures, or else those of each day's lowest and highest."""
    words = {name: snake_case(name) for name in table.names}
    found = [name for name, one in words.items() if _TEMPERATURE.search(one) and not _NOT_THE_AIR.search(one)]
    lowest, highest = ([name for name in found if end.search(words[name])] for end in (_LOWEST, _HIGHEST))
    means = [name for name in found if name not in (*lowest, *highest)]
    if len(means) == 1 or (not means and len(lowest) == len(highest) == 1):
        return means or lowest + highest
    code = "weather_columns_ambiguous" if means else "weather_column_missing"
    raise InputError(code, table.source, columns=listed(means or table.names))


def _celsius(table: SmallTable, name: str) -> np.ndarray:
    values = table.numbers(name)
    values[np.isin(values, _MISSING)] = np.nan
    if _FAHRENHEIT.search(snake_case(name)):
        values = (values - 32) / 1.8
    elif _KELVIN.search(snake_case(name)):
        values -= 273.15
    if (is_absurd := (values < _COLDEST) | (values > _HOTTEST)).any():
        raise table.error(name, int(is_absurd.argmax()), Message("temperature_out_of_range"))
    return values


def with_weather(recording: Recording, given: GivenWeather | None, date_order: str | None = None) -> Recording:
    """The recording with its `weather`, and a note if that misses some of it. With none, it stays as it is."""
    if given is None:
        return recording
    weather = read_weather(given, recording.zone, date_order)
    rows = np.arange(0, len(recording), max(HOUR_S // recording.period_s, 1))
    covered = float(np.mean(~np.isnan(weather.at(recording.time_of(rows)))))
    if not covered:
        times = (weather.seconds[0], weather.seconds[-1], recording.start_s, recording.end_s)
        first, last, start, end = (date_text(iso_time(one, recording.zone)) for one in times)
        raise InputError("weather_of_other_days", recording.source, first=first, last=last, start=start, end=end)
    notes = [Message("weather_covers_part", share=covered)] if covered < _COVERED else []
    return replace(recording, weather=weather, notes=(*recording.notes, *notes))
