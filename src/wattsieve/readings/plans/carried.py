"""Plans that files carry: a Parquet file may hold its own, as JSON in its metadata."""

import glob
import json
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from wattsieve.readings.containers.archives import archive_of, unpacked
from wattsieve.readings.containers.tables import PARQUET_SUFFIXES, reading_errors
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.plans.loading import load_plans, parse_plan
from wattsieve.readings.plans.plan import Plan

PLAN_KEY = b"wattsieve.plan"


def _carried(paths: Sequence[Path]) -> Iterator[Plan]:
    for path in paths:
        if path.suffix.lower() not in PARQUET_SUFFIXES:
            continue
        import pyarrow.parquet as pq

        text = None
        # What is wrong with a damaged file is said when it is opened.
        with suppress(OSError, pa.ArrowException), unpacked(path) if archive_of(path) else nullcontext(path) as copy:
            text = (pq.read_schema(copy).metadata or {}).get(PLAN_KEY)
        if text:
            with reading_errors(path):
                document = dict(json.loads(text))
            yield replace(parse_plan(document, str(path)), files=(glob.escape(path.name),))


def with_carried_plans(options: ReadOptions, paths: Sequence[Path]) -> ReadOptions:
    """The options with the files' own plans. A given plan replaces one if it names that file, or else amends it."""
    carried = tuple(_carried(paths))
    if not carried:
        return options
    given = load_plans(options.plan)
    named, general = [one for one in given if one.files], [one for one in given if not one.files]
    if general:
        carried = tuple(_amended(one, general[0], is_alone=len(carried) == len(paths)) for one in carried)
    others = () if len(carried) == len(paths) else general if given else [Plan()]
    return replace(options, plan=(*named, *carried, *others))


def _amended(own: Plan, given: Plan, is_alone: bool) -> Plan:
    """`own`, with what `given` says of its columns. Beside other files, the rest of `given` is about those."""
    stated = {one.column: one for one in given.series if one.column}
    series = tuple(stated.pop(one.column).over(one) if one.column in stated else one for one in own.series)
    if not is_alone:
        return replace(own, series=series)
    more = [one for one in given.series if one.match or one.column in stated]
    return replace(own, time=given.time.over(own.time), form=given.form.over(own.form), series=(*more, *series))
