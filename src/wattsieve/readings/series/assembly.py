"""Assembles one home's power series into a `Recording`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from wattsieve.core.arrays import true_runs
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.recording import FINE_PERIOD_S, Recording
from wattsieve.readings.columns.headers import MAINS_ROLES, USER_NAMED
from wattsieve.readings.containers.cells import listed
from wattsieve.readings.context import ReadContext
from wattsieve.readings.plans.plan import Role
from wattsieve.readings.series.channels import ChannelBuilder, listed_headers
from wattsieve.readings.series.flow_ends import with_flow_ends
from wattsieve.readings.series.grid import Grid, Span, choose_grid
from wattsieve.readings.series.mains import add_whole_home
from wattsieve.readings.series.power_series import PowerSeries, by_channel, meters_of
from wattsieve.readings.series.submeters import add_submeter
from wattsieve.readings.time.times import SECOND_MS, format_time


def home_grid(group: Sequence[PowerSeries], context: ReadContext, span: Span) -> Grid:
    """The grid for a home's planned series, within `span`."""
    if not group:
        raise InputError("all_readings_empty", context.source)
    ends = with_flow_ends(group)
    meters = meters_of(ends, MAINS_ROLES) or meters_of(ends, [Role.EXPORT])
    return choose_grid(meters or [group], context, span, group)


def assemble(
    all_series: list[PowerSeries], grid: Grid, context: ReadContext, zone: str, later: Iterable[list[PowerSeries]] = ()
) -> Recording:
    """Put one home's planned series on `grid`, as a recording in `zone`. `later` is as in `read_series`.

    Phases and tariffs are summed, and overlapping files count once.
    """
    builder = ChannelBuilder(grid, context)
    add_whole_home(builder, all_series)
    _note_unused(all_series, context)
    named = by_channel(all_series)
    all_series.clear()
    for group in chain(named, later):
        if group:
            add_submeter(builder, group)
        group.clear()
    if builder.cut:
        code = "cut_to_fit_period" if context.whole_span else "cut_to_mains"
        context.notes.append(Message("data_set_cut_to_mains" if later else code, channels=listed(builder.cut)))
    return _recording(builder, zone)


def _note_unused(group: Sequence[PowerSeries], context: ReadContext) -> None:
    columns = [*(series.column for series in group), *context.spare_meters]
    for roles in (MAINS_ROLES, [Role.SOLAR], [Role.EXPORT]):
        meters = meters_of(group, roles)
        headers = [column.header for column in columns if column.role in roles]
        unused = [header for header in headers if context.origins[header].channel is None]
        if unused and meters and meters[0][0].column.rank != USER_NAMED:
            context.notes.append(Message("spare_meter_unused", used=listed_headers(meters[0]), unused=listed(unused)))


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
