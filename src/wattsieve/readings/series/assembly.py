"""Assembles one home's power series into a `Recording`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from wattsieve.core.arrays import true_runs
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import FINE_PERIOD_S, Recording
from wattsieve.readings.columns.headers import MAINS_ROLES, USER_NAMED, Role
from wattsieve.readings.containers.cells import listed
from wattsieve.readings.context import ReadContext
from wattsieve.readings.series.channels import ChannelBuilder, listed_headers
from wattsieve.readings.series.grid import Span, choose_grid
from wattsieve.readings.series.mains import add_whole_home
from wattsieve.readings.series.meters import choose_meters, require_clear_mains
from wattsieve.readings.series.power_series import PowerSeries
from wattsieve.readings.series.submeters import add_submeter
from wattsieve.readings.time.times import SECOND_MS, format_time


def assemble(
    all_series: list[PowerSeries], context: ReadContext, zone: str, span: Span, later: Iterable[list[PowerSeries]] = ()
) -> Recording:
    """Put one home's power series on one grid, as a recording in `zone` that is limited to `span`.

    Phases and tariffs are summed, and overlapping files count once. `later` yields the series of each further channel,
    so that a research data set loads one submeter at a time. Each list is emptied once used, to free its memory.
    """
    require_clear_mains(all_series, context)
    if not all_series:
        raise InputError("no_power_column", context.source, columns=listed(list(context.origins)) or "only times")
    builder = _with_whole_home(all_series, context, span)
    named = defaultdict(list)
    for series in (series for series in all_series if series.column.role in (Role.INPUT, Role.SUBMETER)):
        named[series.column.name].append(series)
    all_series.clear()
    for group in chain(named.values(), later):
        if group:
            add_submeter(builder, group)
        group.clear()
    if builder.cut:
        code = "cut_to_fit_period" if context.whole_span else "cut_to_mains"
        context.notes.append(Message("data_set_cut_to_mains" if later else code, channels=listed(builder.cut)))
    return _recording(builder, zone)


def _with_whole_home(group: Sequence[PowerSeries], context: ReadContext, span: Span) -> ChannelBuilder:
    """Choose the whole-home meters and the grid, and start a builder with their channels."""
    draws, solars = choose_meters(group, MAINS_ROLES, context), choose_meters(group, [Role.SOLAR], context)
    exports = choose_meters(group, [Role.EXPORT], context, beside=draws[0] if draws else ())
    builder = ChannelBuilder(choose_grid(draws or exports or [group], context, span, group), context)
    add_whole_home(builder, draws, exports, solars)
    for roles, meters in ((MAINS_ROLES, draws), ([Role.SOLAR], solars), ([Role.EXPORT], exports)):
        headers = [series.column.header for series in group if series.column.role in roles]
        unused = [header for header in headers if context.origins[header].channel is None]
        if unused and meters[0][0].column.rank != USER_NAMED:
            context.notes.append(Message("spare_meter_unused", used=listed_headers(meters[0]), unused=listed(unused)))
    return builder


def _recording(builder: ChannelBuilder, zone: str) -> Recording:
    """The finished recording, with notes on its skipped and coarse stretches."""
    blank = builder.grid.blank
    if not any(np.fmax.reduce(watts) > -np.inf for watts in builder.channels.values()):
        raise InputError("all_readings_empty", builder.context.source)
    if blank.skips:
        builder.notes.append(_skips_note(blank))
    spans = np.empty((0, 2), np.int64) if builder.coarse is None else blank.time_of(true_runs(builder.coarse))
    if len(spans):
        code = "means_span_rows" if blank.is_coarse else "coarse_stretches"
        hours = float(np.diff(spans).sum() / 3600)
        builder.notes.append(Message(code, hours=hours, minutes=FINE_PERIOD_S // 60))
    return replace(
        blank,
        channels=builder.channels,
        zone=zone,
        switches=frozenset(builder.switches),
        notes=tuple(dict.fromkeys(builder.notes)),
        source=builder.context.source,
        coarse_spans=tuple((start, end) for start, end in spans.tolist()),
        origins=tuple(builder.context.origins.values()),
    )


def _skips_note(recording: Recording) -> Message:
    row, _ = max(recording.skips, key=lambda skip: skip[1])
    start, end = map(format_time, recording.time_of([row - 1, row]) * SECOND_MS)
    others = len(recording.skips) - 1
    return Message("empty_spans_skipped" if others else "empty_span_skipped", start=start, end=end, others=others)
