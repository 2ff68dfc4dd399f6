"""What the data sets share: the choice of a house, and reading its channels one at a time."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from wattsieve.core.arrays import Ints
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.progress import track
from wattsieve.core.recording import Recording
from wattsieve.readings.columns.headers import MAINS_ROLES, USER_NAMED, Column
from wattsieve.readings.context import ReadContext
from wattsieve.readings.parsed import ParsedTable, Values
from wattsieve.readings.pipeline import read_series, table_series
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.series.grid import Span, chosen_span, empty_span_error
from wattsieve.readings.series.merging import in_order, without_strays
from wattsieve.readings.series.power_series import PowerSeries

House = TypeVar("House")


@dataclass(frozen=True)
class Channel:
    """One meter's column in a research data set, not yet loaded.

    `load` gives Unix milliseconds and values, covering the span and a row either side. An auxiliary input, such as
    apparent power, names the header of the `meter` that it belongs to.
    """

    column: Column
    load: Callable[[Span], tuple[Ints, Values]]
    silent_is_off: bool = False
    meter: str = ""


def house_number(name: str, pattern: str) -> int | None:
    """The number in the first group of `pattern`, or None unless it matches the whole name."""
    match = re.fullmatch(pattern, name, re.IGNORECASE)
    return int(match[1]) if match else None


def choose_house(houses: Mapping[int, House], context: ReadContext) -> House:
    """The house that the user asked for, or the only one. Otherwise stop, and list them."""
    asked = context.options.house
    numbers = ", ".join(map(str, sorted(houses)))
    if asked is None:
        if len(houses) > 1:
            raise InputError("house_not_chosen", context.source, houses=numbers)
        return next(iter(houses.values()))
    number = house_number(str(asked), r"\D*(\d{1,6})")
    if number not in houses:
        raise InputError("no_such_house", context.source, house=asked, houses=numbers)
    return houses[number or 0]


def read_channels(channels: Sequence[Channel], context: ReadContext, zone: str, period_s: int | None) -> Recording:
    """Read a house's channels, with the data set's own `zone` and `period_s` as defaults.

    Only the chosen channels are opened, and only one submeter's rows are in memory at a time.
    """
    zone = context.zone or zone
    span = chosen_span(context, zone)
    columns = context.apply([channel.column for channel in channels])
    context.require_named_columns()
    channels = [replace(channel, column=column) for channel, column in zip(channels, columns, strict=True)]
    repairs: list[str] = []

    def load_series(group: Sequence[Channel]) -> list[PowerSeries]:
        found: list[PowerSeries] = []
        for channel in group:
            is_off = channel.silent_is_off and channel.column.role == Role.SUBMETER
            ms, values = channel.load(span)
            table = ParsedTable(
                context.source, ms, (channel.column,), (values,), period_s=period_s, silent_is_off=is_off
            )
            del ms, values
            if len(table.times):
                (table,) = without_strays([in_order(table, repairs)], context.notes)
                found += table_series(table, context)
        return found

    def others(meters: set[str]) -> Iterator[list[PowerSeries]]:
        groups = defaultdict(list)
        for channel in channels:
            # A meter's other readings are of use only beside its own power.
            if channel.column.role == Role.SUBMETER or (channel.column.role == Role.INPUT and channel.meter in meters):
                groups[channel.column.name].append(channel)
        yield from map(load_series, track(groups.values(), "Reading channels", len(groups)))
        if repairs:
            context.notes.append(Message("channel_rows_sorted"))

    draws = [channel for channel in channels if channel.column.role in MAINS_ROLES]
    ranks = sorted({channel.column.rank for channel in draws}, reverse=True)
    ranks = [USER_NAMED] if USER_NAMED in ranks else ranks
    meters = (load_series([channel for channel in draws if channel.column.rank == rank]) for rank in ranks)
    # The best meter may not have been installed yet in this span.
    mains = next((legs for legs in meters if any(t.edges[0] < span.end and t.edges[-1] > span.start for t in legs)), [])
    if not mains:
        raise _no_mains_error([channel for channel in draws if channel.column.rank in ranks], context.source)
    later = others({series.column.header for series in mains})
    mains += next(meters, [])
    loaded = {series.column.header for series in mains}
    for channel in (channel for channel in draws if channel.column.header not in loaded):
        context.draft.set_aside(channel.column, "Another site meter covers this span.")
    mains += load_series([channel for channel in channels if channel.column.role == Role.SOLAR])
    return read_series(mains, context, zone, span, later)


def _no_mains_error(draws: Sequence[Channel], source: str) -> InputError:
    """The error for a span with no mains. It looks up the meters' first and last rows, which were not loaded."""
    ends = (Span(end=Span().start + 1), Span(start=Span().end - 1))
    ms = [int(time) for channel in draws for end in ends for time in channel.load(end)[0]]
    if ms:
        return empty_span_error(source, min(ms), max(ms))
    return InputError("no_site_meter_readings", source)
