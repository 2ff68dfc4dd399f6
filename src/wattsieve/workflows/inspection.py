"""Say what reading understood and repaired, and what the readings can support."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from wattsieve.core.arrays import Floats
from wattsieve.core.clock import iso_time
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.outputs import refuse_overwriting
from wattsieve.core.recording import FINE_PERIOD_S, Recording, is_input
from wattsieve.engines.periods import DAYS, INTERVALS, LEAST_DAYS
from wattsieve.readings.containers.listing import files_read
from wattsieve.readings.keywords import Listed, Options, read_options, takes_options
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.own_outputs import SPLIT_NOTE
from wattsieve.readings.plans.draft import Draft
from wattsieve.readings.plans.saving import is_saved_plan, plan_dict, save_plans
from wattsieve.readings.sources import FilePath, Source, read_recording
from wattsieve.readings.summary import (
    always_on_watts,
    blocks,
    coarse_rounding_watts,
    coverage,
    daily_profile,
    used_watts,
)


@takes_options
def inspect(
    source: Source, *, appliances: Listed = None, save_plan: FilePath | None = None, **options: Unpack[Options]
) -> dict[str, Any]:
    """Say what reading understood and repaired, and which jobs the readings can support.

    - `save_plan`: a TOML file to write the plan to, which can be edited and given as `plan`.

    The other arguments are as for `read`.

    Returns what `wattsieve inspect --json` prints. Energy is in kWh, power in watts, and times are in UTC.
    """
    return inspect_source(source, read_options(options, appliances), None if save_plan is None else Path(save_plan))


def inspect_source(source: Source, options: ReadOptions, save_plan: Path | None = None) -> dict[str, Any]:
    """Read `source`, and describe it and its `plans`. Those are also written to `save_plan`, if it is given.

    If reading stops with a question, what is known by then is written, unless that would replace a file.
    """
    if save_plan:
        _check_plan_path(save_plan, source, options)
    draft = Draft()
    try:
        recording = read_recording(source, options, whole_span=True, draft=draft)
    except InputError as error:
        if not (save_plan and draft.plans()) or save_plan.exists():
            raise
        save_plans(draft.plans(), save_plan)
        note = Message("plan_saved_unfinished", path=str(save_plan))
        raise InputError("error_with_note", error=error.message, note=note) from error
    if save_plan:
        save_plans(draft.plans(), save_plan)
    return describe(recording) | {"plans": [plan_dict(plan) for plan in draft.plans()]}


def _check_plan_path(path: Path, source: Source, options: ReadOptions) -> None:
    refuse_overwriting(path, files_read(source, options))
    if path.suffix.lower() != ".toml":
        raise InputError("plan_suffix", path)
    if path.is_file() and not is_saved_plan(path):
        raise InputError("plan_over_other_file", path)


def describe(recording: Recording) -> dict[str, Any]:
    """A recording's span, totals, channels and notes, and the jobs that it supports, as `inspect` returns them.

    `start` and `end` are the UTC times of the first and the last row. Energy is in kWh, and power in watts.
    `consumption_kwh` is None where generation that is not recorded hides some use.
    `skipped` has the start and end of each long empty span, which counts in neither `rows` nor `coverage`.
    """
    has_mains = "mains" in recording.channels
    has_export = has_mains or "mains_export" in recording.channels
    profile = daily_profile(recording) if has_mains else None
    return {
        "source": recording.source,
        "rows": len(recording) - len(recording.skips),
        "period_s": recording.period_s,
        "start": iso_time(recording.start_s),
        "end": iso_time(recording.end_s - recording.period_s),
        "skipped": [list(map(iso_time, recording.time_of([row - 1, row]).tolist())) for row, _ in recording.skips],
        "zone": recording.zone,
        "coverage": coverage(recording, "mains" if has_mains else next(iter(recording.channels))),
        "import_kwh": _kwh(recording, lambda block: block.imported) if has_mains else 0.0,
        "export_kwh": _kwh(recording, lambda block: block.exported) if has_export else 0.0,
        "consumption_kwh": _kwh(recording, used_watts) if has_mains and _shows_use(recording) else None,
        "always_on_w": always_on_watts(recording) if has_mains else None,
        "daily_profile_w": None if profile is None else profile.tolist(),
        "channels": {name: _channel(recording, name) for name in recording.channels},
        "columns": [asdict(origin) for origin in recording.origins],
        "notes": list(recording.notes),
        "supports": _supports(recording),
    }


def _shows_use(recording: Recording) -> bool:
    return recording.shows_all_use or not _kwh(recording, lambda block: block.unrecorded_surplus) > 0


def _kwh(recording: Recording, watts: Callable[[Recording], Floats]) -> float:
    return sum(block.kwh(watts(block)) for block in blocks(recording))


def _channel(recording: Recording, name: str) -> dict[str, Any]:
    role = "mains" if name == "mains" else "input" if is_input(name) else "submeter"
    total = _kwh(recording, lambda block: block.channels[name])
    if name in recording.switches:
        # A switch is 1 while on, so its "watt-hours" are hours.
        return {"role": "switch", "kwh": None, "on_hours": total * 1000, "coverage": coverage(recording, name)}
    role = role if is_input(name) or name in recording.appliances else "remainder"
    return {"role": role, "kwh": total, "coverage": coverage(recording, name)}


def _supports(recording: Recording) -> dict[str, Any]:
    """Whether each job can be done, with the `reasons` for those that cannot and the `limits` of those that can."""
    reasons, limits, is_coarse = {}, {}, recording.period_s > FINE_PERIOD_S
    try:
        (INTERVALS if INTERVALS.admits(recording) else DAYS).require(recording)
    except InputError as error:
        reasons["split"] = error.about("").message
    if not reasons and is_coarse:
        limits["split"] = _coarse_split_limit(recording)
    if reasons or not INTERVALS.admits(recording):
        reasons["train"] = Message("training_needs_split")
    if not reasons and SPLIT_NOTE in recording.notes:
        reasons["train"] = Message("training_needs_measurements")
    if not reasons and not any(np.fmax.reduce(recording.channels[name]) > 0 for name in recording.appliances):
        reasons["train"] = Message("training_needs_submeters" if is_coarse else "training_needs_labels")
    if "mains" not in recording.channels or recording.period_s > 3_600:
        reasons["profile"] = Message("profile_needs_mains")
    jobs = {job: job not in reasons for job in ("totals", "profile", "split", "train")}
    return jobs | {"reasons": reasons, "limits": limits}


def _coarse_split_limit(recording: Recording) -> Message:
    if not INTERVALS.admits(recording):
        return Message("split_shows_only_climate")
    if recording.days_read < LEAST_DAYS:
        return Message("too_few_days_for_parts", days=LEAST_DAYS)
    if step := coarse_rounding_watts(recording):
        return Message("too_rounded_for_parts", watts=step)
    return Message("split_shows_only_large_loads")
