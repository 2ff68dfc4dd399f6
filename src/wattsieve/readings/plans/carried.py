"""Plans that files carry: a Parquet file may hold its own, as JSON in its metadata."""

import glob
import json
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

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
        text = None
        # What is wrong with a damaged file is said when it is opened.
        with suppress(OSError, pa.ArrowException), unpacked(path) if archive_of(path) else nullcontext(path) as copy:
            text = (pq.read_schema(copy).metadata or {}).get(PLAN_KEY)
        if text:
            with reading_errors(path):
                document = dict(json.loads(text))
            yield replace(parse_plan(document, str(path)), files=(glob.escape(path.name),))


def with_carried_plans(options: ReadOptions, paths: Sequence[Path]) -> ReadOptions:
    """The options with the files' own plans. A given plan replaces one if it names that file, or no other is read."""
    carried = tuple(_carried(paths))
    if not carried or (options.plan and len(carried) == len(paths)):
        return options
    given = load_plans(options.plan)
    named, general = [one for one in given if one.files], [one for one in given if not one.files]
    return replace(options, plan=(*named, *carried, *(general if given else [Plan()])))
