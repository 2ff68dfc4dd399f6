"""Which traces make up the home's draw, its export and its generation, when a file offers several.

A meter is a list of traces whose sum is one flow. Of several, the best is used, and the others fill its gaps.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.core.errors import InputError
from wattsieve.readings.choices import Choices, listed
from wattsieve.readings.clocks import usual_spacing
from wattsieve.readings.grid import onto_grid
from wattsieve.readings.headers import CHOSEN, DRAW_ROLES, VAGUE, Role, names_an_appliance
from wattsieve.readings.quantities import POWER, REGISTER, SWITCH
from wattsieve.readings.times import HOUR_MS
from wattsieve.readings.traces import Trace, lies_mostly_outside, span_of
from wattsieve.readings.units import IDLE_W

Meter = list[Trace]

# A meter that shows less than this share of another measures only a part, such as a socket or one leg of two.
_LEAST_RATIO = 2 / 3
_MOST_RATIO = 5
_COMPARED_ROWS = 500


def _best_kind(traces: Sequence[Trace]) -> list[Trace]:
    """Of one thing's measurements, power says more than a running total, and either says more than on and off."""
    kinds = {trace.kind for trace in traces}
    worse = {SWITCH} if kinds - {SWITCH} else set()
    if POWER in kinds:
        worse.add(REGISTER)
    return [trace for trace in traces if trace.kind not in worse]


def _total_or_parts(traces: Sequence[Trace]) -> list[Trace]:
    """A total and its phases or tariffs must not both be counted."""
    forms = defaultdict(list)
    for trace in traces:
        forms[bool(trace.column.phase), bool(trace.column.tariff) and trace.column.role != Role.INPUT].append(trace)
    total, *detailed = (forms[form] for form in sorted(forms))
    # A "total" that is well under the sum of the parts is some other meter, such as a socket's.
    is_too_small = detailed and _mean_watts(detailed[0]) > 1.2 * abs(_mean_watts(total))
    return detailed[0] if is_too_small else total


def _mean_watts(traces: Sequence[Trace]) -> float:
    return sum({trace.column.part: trace.mean_watts for trace in traces}.values())


def _overlap(groups: Sequence[Sequence[Trace]]) -> bool:
    spans = sorted(map(span_of, groups))
    return any(start + (end - start) / 2 < earlier[1] for earlier, (start, end) in pairwise(spans))


def _works(trace: Trace) -> bool:
    """A total that was never set up reads zero throughout."""
    return bool(np.fmax.reduce(trace.watts) > 0 or np.fmin.reduce(trace.watts) < 0)


def _without(traces: Sequence[Trace], meter: Meter) -> list[Trace]:
    return [trace for trace in traces if not any(trace is used for used in meter)]


def _drawn(meter: Meter, rows: range) -> Floats:
    """The meter's mean in each row, with flow the other way counted as nothing."""
    parts: dict[object, Floats] = {}
    for trace in meter:
        watts = onto_grid(replace(trace, kind=POWER, watts=np.maximum(trace.watts, 0)), rows)[0]
        parts[trace.column.part] = np.fmax(parts.get(trace.column.part, watts), watts)
    return np.asarray(np.sum(list(parts.values()), axis=0))


def _agrees(other: Meter, meter: Meter) -> bool:
    """Whether `other` may measure what `meter` does, judged where both have readings."""
    starts, ends = zip(span_of(other), span_of(meter), strict=True)
    start, end = max(starts), min(ends)
    step = max((end - start) // _COMPARED_ROWS, *(usual_spacing(trace.edges) for trace in other + meter))
    least_rows = max(3, HOUR_MS // 2 // step)
    if other[0].kind == SWITCH or end - start < least_rows * step:
        return True
    theirs, ours = (_drawn(traces, range(start, end - step + 1, step)) for traces in (other, meter))
    both = ~np.isnan(theirs + ours)
    if both.sum() < least_rows:
        return True
    ratio = (theirs[both].mean() + IDLE_W) / (ours[both].mean() + IDLE_W)
    # With solar, the grid supplies only some of the home's use, and a net register runs backwards.
    is_grid = other[0].column.role != Role.USE and other[0].column.rank > VAGUE
    may_be_less = (is_grid and meter[0].column.role == Role.USE) or (
        other[0].column.role in DRAW_ROLES and np.fmin.reduce(other[0].watts) < -IDLE_W
    )
    return bool(ratio < _MOST_RATIO and (may_be_less or ratio > _LEAST_RATIO))


def _with_fillers(first: Meter, others: Sequence[Trace], best: Callable[[Sequence[Trace]], Meter]) -> list[Meter]:
    """`first`, and then each meter among `others` that measures the same. `best` picks the next."""
    meters = [first]
    while others:
        try:
            meter = best(others)
        except InputError:
            # Which of two spare meters is the home's matters only if much of the time depends on it.
            if first[0].column.rank != CHOSEN and lies_mostly_outside(others, first):
                raise
            break
        others = _without(others, meter)
        can_fill = meter[0].column.role == Role.SUBMETER or any(map(_works, meter))
        if can_fill and all(_agrees(meter, better) for better in meters):
            meters.append(meter)
    return meters


def choose_meters(
    traces: Sequence[Trace], roles: Sequence[Role], choices: Choices, beside: Sequence[Trace] = ()
) -> list[Meter]:
    """The meters of the flow that `roles` describe, best first.

    Earlier roles are preferred, and so are the files that `beside` came from.
    """

    def merit(trace: Trace) -> tuple[int, int]:
        return trace.column.rank, -roles.index(trace.column.role)

    def best(offered: Sequence[Trace]) -> Meter:
        sources = {trace.source for trace in beside}
        offered = [trace for trace in offered if trace.source in sources] or offered
        working = list(filter(_works, offered)) or offered
        kinds, top = {trace.kind for trace in _best_kind(working)}, max(map(merit, _best_kind(working)))
        rivals = [trace for trace in offered if trace.kind in kinds and merit(trace) == top]
        return _arrays(rivals) if Role.SOLAR in roles else _one_meter(rivals, choices)

    offered = [trace for trace in traces if trace.column.role in roles]
    if not offered:
        return []
    if chosen := [trace for trace in offered if trace.column.rank == CHOSEN]:
        # The user passed over the meters that ran at the same time.
        return _with_fillers(chosen, [t for t in _without(offered, chosen) if lies_mostly_outside([t], chosen)], best)
    first = best(offered)
    return _with_fillers(first, _without(offered, first), best)


def named_meters(traces: Sequence[Trace]) -> list[Meter]:
    """The meters of one appliance or input, best first."""

    def best(offered: Sequence[Trace]) -> Meter:
        return _best_kind(offered) if offered[0].column.is_native else _total_or_parts(_best_kind(offered))

    first = best(traces)
    return _with_fillers(first, _without(traces, first), best)


def _one_meter(traces: Sequence[Trace], choices: Choices) -> Meter:
    meters = defaultdict(list)
    for trace in traces:
        meters[trace.column.name, trace.column.twin].append(trace)
    if len(meters) == 1:
        return _total_or_parts(traces)
    if _overlap(list(meters.values())):
        headers = listed([trace.column.header for trace in traces])
        if traces[0].column.role == Role.EXPORT:
            raise InputError(f"{choices.source}: {headers} could each be the export. Drop one with --rename COLUMN=")
        raise InputError(
            f"{choices.source}: {headers} could each be the whole home. Name one with --mains, or several with "
            "commas between them to add them up."
        )
    # Of a meter that was replaced or renamed, the earlier ones are left to fill in.
    return _total_or_parts(max(meters.values(), key=lambda meter: span_of(meter)[1]))


def _arrays(traces: Sequence[Trace]) -> Meter:
    """Inverters and strings that have names add up. A column with none is the total, and so is a second such."""
    totals = [trace for trace in traces if not trace.column.name and not trace.column.twin]
    return _total_or_parts(totals or traces)


def require_clear_mains(traces: Sequence[Trace], choices: Choices) -> None:
    """Where no header names the whole home but some column could be it, ask."""
    unknown = [
        trace.column.header
        for trace in traces
        if trace.column.role == Role.SUBMETER and trace.kind != SWITCH and not trace.column.is_native
        if not names_an_appliance(trace.column.name)
    ]
    if unknown and not any(trace.column.role in DRAW_ROLES for trace in traces):
        raise InputError(
            f"{choices.source}: no column is named as the whole home's power. Name it with --mains; "
            f"it may be one of {listed(unknown)}."
        )
