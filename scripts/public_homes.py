"""The labelled public recordings in the folder that WATTSIEVE_DATA names. docs/data-credits.md credits them."""

import os
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from synthetic_homes import DISTRACTOR, Background, Device, Library

from wattsieve.appliances.catalogue import KINDS, kind_of, shipped_names
from wattsieve.appliances.kind import Kind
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
# What the shipped model learns from. REDD is left out on purpose: the tests and benchmarks need unseen homes.
HOME_FILES = (
    "ampds_60s", "ideal65_60s", "refit2_30s", "refit2_8s", "ukdale1_2014-12-07_22s", "ukdale1_6s", "ukdale2_30s",
    "ukdale2_6s", "ukdale3_6s", "ukdale4_6s",
)  # fmt: skip
# Names in the recordings. One that the catalogue gives a pulse prior is learnt instead.
_DISTRACTORS = (
    "coffee_maker", "hair_dryer", "iron", "stove", "toaster", "tumble_dryer", "vacuum_cleaner", "shower", "heat_pump",
    "water_heater",
)  # fmt: skip
# Plugs whose traces are plainly not what the data set's list says.
_MISLABELLED = {"refit13": ["freezer"], "refit15": ["washing_machine", "dishwasher"], "refit21": ["kettle"]}
# REFIT metered the large appliances of each house, and North American homes seldom have an electric kettle.
_ABSENT_IF_UNMETERED = {"refit": {"dishwasher", "washing_machine"}, "ampds": {"kettle"}}
_UNNAMED_PLUGS = ("refit12",)
# Their motors ripple too fast for a plug and a mains that are read at different moments.
_RIPPLING = ("washing_machine", "microwave")


def data_folder() -> Path:
    """The folder of public recordings. Exits if WATTSIEVE_DATA does not name one."""
    if not os.environ.get("WATTSIEVE_DATA"):
        sys.exit("Set WATTSIEVE_DATA to the folder of public recordings.")
    return Path(os.environ["WATTSIEVE_DATA"]).resolve()


def read_home(name: str, **options: str) -> Recording:
    """A file in homes/, by its stem. `options` are those of `ReadOptions`."""
    return read_recording(data_folder() / "homes" / f"{name}.parquet", ReadOptions(**options))


def _recordings() -> list[tuple[str, Recording]]:
    data = data_folder()
    homes = [(file.split("_")[0], data / "homes" / f"{file}.parquet") for file in HOME_FILES]
    homes += [(f"refit{path.stem.split('_')[1]}", path) for path in sorted((data / "formats/refit").glob("*.csv"))]
    homes += [("ukdale1", data / "formats/ukdale/house_1")]
    return [(home, subsample_days(read_recording(path), 200_000)) for home, path in homes]


def _learnt_as(name: str) -> str:
    return kind_of(name).counts_as or kind_of(name).name


def _whole_cycles(kind: Kind, device: Device) -> Device | None:
    """The device with only its plausible runs, if it has any."""
    part, watts = device.recorded, device.recorded.traces[0]
    if kind.behaviour == "cycling":
        duty = float((watts > 30).mean())
        return device if 0.08 < duty < 0.8 and len(watts) * device.period_s > DAY_S / 4 else None
    peak, (shortest, longest) = kind.least_peak_watts, kind.run_minutes
    runs = [
        (first, end)
        for first, end in part.runs
        if watts[first:end].max() >= peak and shortest <= (end - first) * device.period_s / 60 <= longest
    ]
    return replace(device, recorded=ApplianceTraces(part.traces, 0.0, np.array(runs))) if runs else None


def _with_ripple_unknown(home: SeparatedHome) -> SeparatedHome:
    """Mark the runs of rippling kinds unknown: their ripple stays in the background, and must not count as off."""
    unknown = {name: rows.copy() for name, rows in home.unknown.items()}
    for name, part in home.appliances.items():
        if (kind := _learnt_as(name)) in _RIPPLING:
            ran = np.flatnonzero(~home.unknown[name])[rows_in_runs(part.runs, part.traces.shape[1])]
            unknown.setdefault(kind, np.zeros(home.background.shape[1], bool))[ran] = True
    return replace(home, unknown=unknown)


def read_library() -> Library:
    """Every background load and device in the public recordings, for the kinds that have a pulse prior."""
    backgrounds, kinds, targets = [], defaultdict(list), shipped_names()
    columns = [name for kind in KINDS if _learnt_as(kind.name) in targets for name in (kind.name, *kind.aliases)]
    for home, recording in _recordings():
        wrong = _MISLABELLED.get(home, [])
        names = [name for name in columns if name in recording.channels]
        parts = separate_home(recording, [name for name in names if name not in wrong])
        for name, part in parts.appliances.items():
            kinds[_learnt_as(name)].append(Device(home, parts.period_s, part))
        for name in ({"shower", "heat_pump"} & recording.channels.keys()) - set(targets):
            kinds[name].append(Device.from_plug(home, recording.period_s, known_labels(recording, name)))
        unmetered = set(targets) - {_learnt_as(name) for name in parts.appliances}
        if home not in _UNNAMED_PLUGS:
            unmetered -= _ABSENT_IF_UNMETERED.get(home.rstrip("0123456789"), set())
        parts = _with_ripple_unknown(parts)
        days = parts.background.shape[1] * parts.period_s / DAY_S
        # A home where few appliances are known to be absent from the background has little to teach.
        weight = min(days, 16) ** 0.5 * (1 - len(unmetered) / len(targets))
        backgrounds.append(Background(home, parts, frozenset(unmetered), weight))
    circuits = read_recording(data_folder() / "formats/exports/emporia_1min.csv")
    for name in ("heat_pump", "water_heater", "dryer"):
        kinds[_learnt_as(name)].append(Device.from_plug("emporia", circuits.period_s, known_labels(circuits, name)))
    signatures = pd.read_parquet(data_folder() / "signatures/tracebase_6s.parquet")
    for (name, _), rows in signatures.groupby(["appliance", "device"], observed=True):
        kinds[_learnt_as(name)].append(Device.from_plug("tracebase", 6, rows["watts"].to_numpy(np.float32)))

    def usable(name: str, kind: Kind) -> list[Device]:
        return [whole for device in kinds[name] if (whole := _whole_cycles(kind, device))]

    devices = {name: usable(name, kind_of(name)) for name in targets}
    for name in targets:
        if not devices[name] or all(name in background.unmetered for background in backgrounds):
            sys.exit(f"{name} needs a home that submeters it through a whole run. Add one to HOME_FILES.")
    return Library(
        backgrounds, devices, {name: usable(name, DISTRACTOR) for name in _DISTRACTORS if name not in targets}
    )
