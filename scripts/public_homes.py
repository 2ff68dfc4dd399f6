"""The labelled public recordings in the folder that WATTSIEVE_DATA names. docs/data-credits.md credits them."""

import os
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from synthetic_homes import Background, Device, Library

from wattsieve.appliances.catalogue import shipped_names
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.readings.options import ReadOptions
from wattsieve.readings.sources import read_recording
from wattsieve.signal.runs import rows_in_runs
from wattsieve.training.days import known_labels, subsample_days
from wattsieve.training.remix.separation import ApplianceTraces, SeparatedHome, separate_home

# The homes with a week or more, and the files that score each. The first file that has an appliance scores it.
LONG_HOMES = {
    "ukdale1": ["ukdale1_6s"],
    "ukdale2": ["ukdale2_6s"],
    "ukdale3": ["ukdale3_6s"],
    "ukdale4": ["ukdale4_6s"],
    "refit2": ["refit2_8s", "refit2_30s"],
    "ideal65": ["ideal65_60s"],
    "ampds": ["ampds_60s"],
}
_SAME_KIND = {"freezer": "fridge", "washer_dryer": "washing_machine"}
_DISTRACTORS = (
    "coffee_maker", "hair_dryer", "iron", "stove", "toaster", "tumble_dryer", "vacuum_cleaner", "shower", "heat_pump",
    "water_heater",
)  # fmt: skip
# Plugs whose traces are plainly not what the data set's list says.
_MISLABELLED = {"refit13": ["freezer"], "refit15": ["washing_machine", "dishwasher"], "refit21": ["kettle"]}
# REFIT metered the large appliances of each house, and North American homes seldom have an electric kettle.
_ABSENT_IF_UNMETERED = {"refit": {"dishwasher", "washing_machine"}, "ampds": {"kettle"}}
_UNNAMED_PLUGS = ("refit12",)
# The least peak in watts, and the shortest and longest run in minutes, of a whole cycle.
_PLAUSIBLE = {
    "kettle": (1200, 0.5, 20),
    "microwave": (600, 0.2, 60),
    "dishwasher": (600, 25, 260),
    "washing_machine": (250, 20, 260),
}


def data_folder() -> Path:
    if not os.environ.get("WATTSIEVE_DATA"):
        sys.exit("Set WATTSIEVE_DATA to the folder of public recordings.")
    return Path(os.environ["WATTSIEVE_DATA"])


def read_home(name: str, **options: str) -> Recording:
    return read_recording(data_folder() / "homes" / f"{name}.parquet", ReadOptions(**options))


def _recordings() -> list[tuple[str, Recording]]:
    data = data_folder()
    homes = [(path.stem.split("_")[0], path) for path in sorted((data / "homes").glob("*.parquet"))]
    homes += [(f"refit{path.stem.split('_')[1]}", path) for path in sorted((data / "formats/refit").glob("*.csv"))]
    homes += [("ukdale1", data / "formats/ukdale/house_1")]
    return [(home, subsample_days(read_recording(path), 200_000)) for home, path in homes]


def _whole_cycles(name: str, device: Device) -> Device | None:
    """The device with only its plausible runs, if it has any."""
    part, watts = device.part, device.part.traces[0]
    if name == "fridge":
        duty = float((watts > 30).mean())
        return device if 0.08 < duty < 0.8 and len(watts) * device.period_s > DAY_S / 4 else None
    peak, shortest, longest = _PLAUSIBLE.get(name, (300, 0, 240))
    runs = [
        (first, end)
        for first, end in part.runs
        if watts[first:end].max() >= peak and shortest <= (end - first) * device.period_s / 60 <= longest
    ]
    return replace(device, part=ApplianceTraces(part.traces, 0.0, np.array(runs))) if runs else None


def _doubting_leftovers(home: SeparatedHome) -> SeparatedHome:
    """Plug and mains are read at different moments, so a motor's ripple stays in the rest. It must not count as off."""
    unknown = {name: rows.copy() for name, rows in home.unknown.items()}
    for name, part in home.appliances.items():
        if (kind := _SAME_KIND.get(name, name)) in ("washing_machine", "microwave"):
            ran = np.flatnonzero(~home.unknown[name])[rows_in_runs(part.runs, part.traces.shape[1])]
            unknown.setdefault(kind, np.zeros(home.background.shape[1], bool))[ran] = True
    return replace(home, unknown=unknown)


def read_library() -> Library:
    backgrounds, kinds = [], defaultdict(list)
    for home, recording in _recordings():
        wrong = _MISLABELLED.get(home, [])
        names = [name for name in (*shipped_names(), *_SAME_KIND) if name in recording.channels]
        parts = separate_home(recording, [name for name in names if name not in wrong])
        for name, part in parts.appliances.items():
            kinds[_SAME_KIND.get(name, name)].append(Device(home, parts.period_s, part))
        for name in {"shower", "heat_pump"} & recording.channels.keys():
            kinds[name].append(Device.from_plug(home, recording.period_s, known_labels(recording, name)))
        unmetered = set(shipped_names()) - {_SAME_KIND.get(name, name) for name in parts.appliances}
        if home not in _UNNAMED_PLUGS:
            unmetered -= _ABSENT_IF_UNMETERED.get(home.rstrip("0123456789"), set())
        parts = _doubting_leftovers(parts)
        days = parts.background.shape[1] * parts.period_s / DAY_S
        # A home where few appliances are known to be absent from the rest has little to teach.
        weight = min(days, 16) ** 0.5 * (1 - len(unmetered) / len(shipped_names()))
        backgrounds.append(Background(home, parts, frozenset(unmetered), weight))
    circuits = read_recording(data_folder() / "formats/exports/emporia_1min.csv")
    for name, kind in (("heat_pump", "heat_pump"), ("water_heater", "water_heater"), ("dryer", "tumble_dryer")):
        kinds[kind].append(Device.from_plug("emporia", circuits.period_s, known_labels(circuits, name)))
    signatures = pd.read_parquet(data_folder() / "signatures/tracebase_6s.parquet")
    for (name, _), rows in signatures.groupby(["appliance", "device"], observed=True):
        kinds[_SAME_KIND.get(name, name)].append(Device.from_plug("tracebase", 6, rows["watts"].to_numpy(np.float32)))

    def usable(names: tuple[str, ...]) -> dict[str, list[Device]]:
        return {name: [whole for one in kinds[name] if (whole := _whole_cycles(name, one))] for name in names}

    return Library(backgrounds, usable(shipped_names()), usable(_DISTRACTORS))
