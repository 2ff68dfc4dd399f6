"""Which traces make up the home's draw, its export and its generation, when a file offers several."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from wattsieve.readings.choices import Choices, listed
from wattsieve.readings.headers import CHOSEN, DRAW_ROLES, Role, names_an_appliance
from wattsieve.readings.quantities import POWER, REGISTER, SWITCH
from wattsieve.readings.traces import Trace
from wattsieve.runtime.errors import InputError


def best_kind(traces: Sequence[Trace]) -> list[Trace]:
    """Of one thing's measurements, power says more than a running total, and either says more than on and off."""
    kinds = {trace.kind for trace in traces}
    worse = {SWITCH} if kinds - {SWITCH} else set()
    if POWER in kinds:
        worse.add(REGISTER)
    return [trace for trace in traces if trace.kind not in worse]


def total_or_parts(traces: Sequence[Trace]) -> list[Trace]:
    """A total and its phases or tariffs must not both be counted."""
    forms = defaultdict(list)
    for trace in traces:
        forms[bool(trace.column.phase), bool(trace.column.tariff) and trace.column.role != Role.INPUT].append(trace)
    total, *detailed = (forms[form] for form in sorted(forms))
    if detailed and not _overlap([total, detailed[0]]):
        return total + detailed[0]
    # A "total" that is well under the sum of the parts is some other meter, such as a socket's.
    is_too_small = detailed and _mean_watts(detailed[0]) > 1.2 * abs(_mean_watts(total))
    return detailed[0] if is_too_small else total


def _mean_watts(traces: Sequence[Trace]) -> float:
    return sum({trace.column.part: trace.mean_watts for trace in traces}.values())


def _overlap(groups: Sequence[Sequence[Trace]]) -> bool:
    spans = sorted((min(t.edges[0] for t in group), max(t.edges[-1] for t in group)) for group in groups)
    return any(start + (end - start) / 2 < earlier[1] for earlier, (start, end) in pairwise(spans))


def choose_meter(traces: Sequence[Trace], roles: Sequence[Role], choices: Choices) -> list[Trace]:
    """The traces whose sum is the flow that `roles` describe. Earlier roles are preferred."""
    offered = [trace for trace in traces if trace.column.role in roles]
    if not offered:
        return []
    if chosen := [trace for trace in offered if trace.column.rank == CHOSEN]:
        return chosen
    headers = [trace.column.header for trace in offered]
    offered = best_kind(offered)
    # A total that was never set up reads zero throughout.
    working = [trace for trace in offered if np.fmax.reduce(trace.watts) > 0 or np.fmin.reduce(trace.watts) < 0]
    best = max((trace.column.rank, -roles.index(trace.column.role)) for trace in working or offered)
    rivals = [trace for trace in offered if (trace.column.rank, -roles.index(trace.column.role)) == best]
    # A meter that was replaced or renamed goes on in other files.
    others = [t for t in offered if not any(t is rival for rival in rivals) and not _overlap([rivals, [t]])]
    parts = _arrays(rivals) if Role.SOLAR in roles else _one_meter(rivals + others, choices)
    used = [trace.column.header for trace in parts]
    if unused := [header for header in headers if header not in used]:
        choices.notes.append(f"Used {listed(used)} rather than {listed(unused)}.")
    return parts


def _one_meter(traces: Sequence[Trace], choices: Choices) -> list[Trace]:
    meters = defaultdict(list)
    for trace in traces:
        meters[trace.column.role, trace.column.name, trace.column.twin].append(trace)
    role = traces[0].column.role
    if len(meters) > 1 and _overlap(list(meters.values())):
        headers = listed([trace.column.header for trace in traces])
        if role == Role.EXPORT:
            raise InputError(f"{choices.source}: {headers} could each be the export. Drop one with --rename COLUMN=")
        raise InputError(
            f"{choices.source}: {headers} could each be the whole home. Name one with --mains, or several with "
            "commas between them to add them up."
        )
    parts = [trace for meter in meters.values() for trace in total_or_parts(meter)]
    return [replace(trace, column=replace(trace.column, role=role, name="")) for trace in parts]


def _arrays(traces: Sequence[Trace]) -> list[Trace]:
    """Inverters and strings that have names add up. A column with none is the total, and so is a second such."""
    totals = [trace for trace in traces if not trace.column.name and not trace.column.twin]
    return total_or_parts(totals or traces)


def choose_export(traces: Sequence[Trace], draw: Sequence[Trace], choices: Choices) -> list[Trace]:
    """The export, from the files that gave the draw if they have one."""
    sources = {trace.source for trace in draw}
    beside = [trace for trace in traces if trace.source in sources]
    return choose_meter(beside, [Role.EXPORT], choices) or choose_meter(traces, [Role.EXPORT], choices)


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
