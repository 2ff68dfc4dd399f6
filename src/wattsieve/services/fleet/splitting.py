"""Split one home into a file, and take its parts from that file, in this run or a later one."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from wattsieve.appliances.usage import Description
from wattsieve.core.messages import Message
from wattsieve.core.recording import REMAINDER, Recording
from wattsieve.engines.state import restore
from wattsieve.insights.usage.parts import Parts, estimated_parts
from wattsieve.models.model import Model
from wattsieve.readings.writing import write_blocks
from wattsieve.services.fleet.outcomes import DailyProfile, Outcome
from wattsieve.solar.sun import Place


@dataclass(frozen=True)
class SplitRecord:
    """What a split says beside its watts and verdicts, as a receipt stores it.

    `is_presence_judged` says that the model chose which of its `appliances` this home has. The rest are as on a
    `Split`, with `descriptions` as dicts.
    """

    appliances: list[str] = field(default_factory=list)
    is_presence_judged: bool = False
    only_in_fine_rows: list[str] = field(default_factory=list)
    descriptions: dict[str, dict[str, Any]] = field(default_factory=dict)


def split_home(
    home: str, readings: Recording, model: Model, appliances: str | None, location: Place, target: Path
) -> tuple[SplitRecord, Outcome]:
    """Write the file that `disaggregate` would. The `readings` have any estimated solar already."""
    profile, record, verdicts = DailyProfile(), SplitRecord(), {}
    if model.routes[-1].engine.periods_.needs_weather and not model.can_split(readings):
        # Daily and monthly readings still have a total.
        whole = readings.with_channels({"mains": readings.net_use, REMAINDER: readings.consumption})
        write_blocks(map(profile.add, whole.segments()), target)
        notes: list[str] = [Message("too_coarse_without_weather", readings.source)]
    else:
        split = model.split(readings, appliances, location=location)
        write_blocks(map(profile.add, split.blocks()), target)
        readings, notes = split.readings, list(split.notes)
        verdicts = {name: split.verdicts[name] for name in split.shown}
        is_presence_judged = model.route_for(readings.period_s).engine.can_adapt and not appliances
        descriptions = {name: asdict(one) for name, one in split.route.engine.descriptions.items()}
        record = SplitRecord(split.appliances, is_presence_judged, split.only_in_fine_rows, descriptions)
    outcome = Outcome(
        home,
        facts={"split_coverage": profile.seconds / (readings.end_s - readings.start_s)},
        notes=[*readings.notes, *notes],
        verdicts=verdicts,
        kwh_by_hour={name: by_hour.tolist() for name, by_hour in profile.kwh.items()},
        untimed_kwh=profile.untimed_kwh,
        hours_split=profile.hours.tolist(),
    )
    return record, outcome


def read_parts(readings: Recording, path: Path, record: SplitRecord, verdicts: Mapping[str, str]) -> Parts:
    """The parts that `report` finds in the same mains, from the file that `split_home` wrote of these `readings`."""
    channels = {name: np.full(len(readings), np.nan, np.float32) for name in (*verdicts, REMAINDER)}
    # The empty row that stands for a skipped span is not in the file.
    is_written = np.ones(len(readings), bool)
    is_written[[row - 1 for row, _ in readings.skips]] = False
    with pq.ParquetFile(path) as file:
        for name, watts in channels.items():
            watts[is_written] = file.read([name], use_threads=False)[name].to_numpy()
    descriptions = {name: restore(Description, one) for name, one in record.descriptions.items()}
    return estimated_parts(readings, channels, verdicts, record.only_in_fine_rows, descriptions)
