"""A home's use, in parts that come from a model or from submeters."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from wattsieve.appliances.names import display_name
from wattsieve.appliances.usage import Description
from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.core.packed import LazyChannels
from wattsieve.core.recording import REMAINDER, Recording
from wattsieve.insights.usage.nesting import find_nesting, without_plugs
from wattsieve.models.checks import GOOD, ROUGH
from wattsieve.models.model import Model
from wattsieve.models.naming import Names
from wattsieve.models.split import Split
from wattsieve.readings.summary import used_watts
from wattsieve.solar.net_meter import with_solar
from wattsieve.solar.sun import Place
from wattsieve.workflows.models import load

# Beside a model's own verdicts: read from a submeter, read from an earlier split, and what no appliance explains.
MEASURED, UNCHECKED, REST = "measured", "unchecked", "remainder"
# No rounding puts a split's parts this far above its mains, in this share of rows.
_LAG_WATTS, _LAG_SHARE = 50, 1e-4
# A split that has lost a column still adds up while that appliance is off.
_ADDING_UP_SHARE = 0.2


@dataclass(frozen=True)
class Parts:
    """A home's use, divided among its appliances.

    `used` and each appliance's `watts` are on the grid of `recording`. `model` made them, if they are estimates.
    Where the readings hold only what the home exported, `used` is that instead, and `is_export_only` says so.
    `reasons` has a sentence for an appliance's verdict: why it fell, and what would raise it. `circuits` names, for a
    submeter that lies behind another, that other one, whose `watts` then leave it out. `descriptions` are of the
    loads that were found in the mains. `rest` is a split's `other`, which is unknown where it could not be made.
    `guessed` is as on a `Split`. A model's `watts` are unpacked on each look-up, so take one at a time.
    """

    recording: Recording
    used: Floats
    watts: Mapping[str, Floats]
    verdicts: Mapping[str, str]
    notes: tuple[str, ...] = ()
    model: Model | None = None
    has_mains: bool = True
    is_export_only: bool = False
    reasons: Mapping[str, str] = field(default_factory=dict)
    circuits: Mapping[str, str] = field(default_factory=dict)
    early_verdicts: Mapping[str, str] = field(default_factory=dict)
    descriptions: Mapping[str, Description] = field(default_factory=dict)
    rest: Floats | None = None
    guessed: Container[str] = ()

    @property
    def unsplit_rows(self) -> Bools:
        """Rows with a reading that the model cannot split: the home exports, or the row is a mean over too long."""
        estimate = self.used if self.rest is None else self.rest
        return np.asarray(np.isnan(estimate) & ~np.isnan(self.used))

    @property
    def shows_runs(self) -> bool:
        """Whether the rows can show single runs of appliances, which advice, alerts and marking all need."""
        return not self.recording.is_coarse and not self.is_export_only

    def counted_watts(self, name: str) -> Floats:
        """An appliance's watts, but unknown in gaps of the mains: what a submeter reads then is in no total."""
        return np.where(np.isnan(self.used), np.float32(np.nan), self.watts[name])

    def uncounted_kwh(self, name: str) -> float:
        """What a submeter read in gaps of the mains."""
        return self.recording.kwh(self.watts[name][np.isnan(self.used)])

    def timed_watts(self, name: str) -> Floats:
        """An appliance's watts, but unknown wherever the rows are means over too long to show its runs."""
        watts = self.watts[name]
        return self.recording.without_coarse_rows(watts) if self.recording.coarse_spans else watts

    def is_trusted(self, name: str) -> bool:
        """Whether advice may rest on this appliance."""
        return self.verdicts[name] in (MEASURED, GOOD, ROUGH)

    def was_trusted(self, name: str) -> bool:
        """Whether alerts may rest on it. A fault can itself lower the verdict, so `early_verdicts` count too."""
        return self.is_trusted(name) or self.early_verdicts.get(name) in (GOOD, ROUGH)


def find_parts(
    recording: Recording,
    model: Model | None = None,
    appliances: str | None = None,
    names: Names = None,
    location: Place = None,
    split: Split | None = None,
) -> Parts:
    """A home's `Parts`, as `model` splits it. With none, use the submeters, or else the shipped model.

    Readings that the model cannot split are left whole, beside any submeters. An appliance that adapting did not find
    is no part. `appliances` and `names` are as for `Model.adapted`, and `location` as for `with_solar`.
    `split` is the one that they would give, if it is already made.
    """
    if model or REMAINDER not in recording.channels:
        recording = with_solar(recording, location)
    metered = (name for name in recording.appliances if name not in recording.switches)
    submeters = {name: recording.channels[name] for name in metered if not np.isnan(recording.channels[name]).all()}
    is_export_only = not submeters and "mains" not in recording.channels and "mains_export" in recording.channels
    if is_export_only or (submeters and model is None) or not load(model).can_split(recording):
        if names:
            raise InputError("names_need_a_split", recording.source)
        return _from_export(recording) if is_export_only else _from_columns(recording, submeters)
    model = load(model)
    # Readings with no use stop here, with that as the cause.
    _used(recording)
    split = split or model.split(recording, appliances, names)
    channels, verdicts = split.parts, {name: split.verdicts[name] for name in split.shown}
    parts = estimated_parts(recording, channels, verdicts, split.only_in_fine_rows, split.route.engine.descriptions)
    parts = replace(parts, notes=tuple(split.notes), model=replace(model, routes=[split.route]))
    return replace(parts, reasons=split.reasons, early_verdicts=split.early_verdicts, guessed=split.guessed)


def estimated_parts(
    recording: Recording,
    channels: Mapping[str, Floats],
    verdicts: Mapping[str, str],
    only_in_fine_rows: Container[str],
    descriptions: Mapping[str, Description],
) -> Parts:
    """The `Parts` in a split's `channels`: those that have `verdicts`. The other arguments are as on a `Split`."""
    watts = LazyChannels(verdicts, partial(_where_seen, recording, channels, only_in_fine_rows))
    return Parts(recording, _used(recording), watts, verdicts, descriptions=descriptions, rest=channels[REMAINDER])


def _where_seen(grid: Recording, channels: Mapping[str, Floats], only_fine: Container[str], name: str) -> Floats:
    return grid.without_coarse_rows(channels[name]) if name in only_fine else channels[name]


def _from_export(recording: Recording) -> Parts:
    grid = recording.with_channels({"mains": -recording.exported})
    charted = _used(recording.with_channels({"mains": recording.exported}))
    return Parts(grid, charted, {}, {}, (Message("report_of_export_only"),), has_mains=False, is_export_only=True)


def _used(recording: Recording) -> Floats:
    """The home's use. Where solar is unknown, as when an inverter is silent at night, it is the import.

    A battery with no reading is taken to be idle.
    """
    used = used_watts(recording)
    if {"solar", "battery"} <= recording.channels.keys():
        used = np.where(np.isnan(used), np.maximum(recording.mains + recording.channels["solar"], 0), used)
    if recording.has_own_supply:
        used = np.where(np.isnan(used), recording.imported, used)
    if np.isnan(used).all():
        raise InputError("no_mains_readings_to_report", recording.source)
    return used


def _from_columns(recording: Recording, submeters: Mapping[str, Floats]) -> Parts:
    notes = []
    has_mains = "mains" in recording.channels
    is_earlier_split = bool(submeters) and _may_be_split(recording, submeters)
    circuits = {} if is_earlier_split else find_nesting(recording, submeters)
    submeters = without_plugs(submeters, circuits)
    for circuit in dict.fromkeys(circuits.values()):
        plugs = ", ".join(display_name(plug) for plug in submeters if circuits.get(plug) == circuit)
        notes.append(Message("submeters_nested", circuit=display_name(circuit), plugs=plugs))
    if not has_mains:
        if not submeters:
            raise InputError("no_use_to_report", recording.source)
        total = pd.DataFrame(submeters).sum(axis=1, min_count=1).to_numpy(np.float32)
        recording = recording.with_channels({"mains": total})
        notes.append(Message("report_of_submeters_only"))
    if is_earlier_split:
        notes.append(Message("report_of_earlier_split"))
        # A split keeps a column of zeros for each appliance that was not found.
        submeters = {name: watts for name, watts in submeters.items() if (watts > 0).any()} or submeters
    verdicts = dict.fromkeys(submeters, UNCHECKED if is_earlier_split else MEASURED)
    return Parts(recording, _used(recording), submeters, verdicts, tuple(notes), has_mains=has_mains, circuits=circuits)


def _may_be_split(recording: Recording, submeters: Mapping[str, Floats]) -> bool:
    """Whether the columns may be a split's estimates, even if another program has rounded them or dropped some.

    A split's parts and `other` add up to the mains, and its parts never exceed the mains, as lagging plugs do.
    """
    if REMAINDER not in recording.channels or "mains" not in recording.channels:
        # Choosing appliances leaves that column unread, so there is no sum to check.
        return REMAINDER in (*recording.channels, *(origin.column for origin in recording.origins))
    if "solar" in recording.channels:
        # A split has estimated solar beside a mains that is the use, which reading may have turned into a net draw.
        wholes = recording.mains, recording.net_use
        rest = {REMAINDER: recording.channels[REMAINDER]}
        return any(_may_be_split(recording.with_channels({"mains": one, **rest}), submeters) for one in wholes)
    left = recording.mains - sum(submeters.values())
    rounding = 1 + len(submeters) / 2
    if np.mean(left < -_LAG_WATTS) > _LAG_SHARE and not (recording.mains < 0).any():
        return False
    error = np.abs(left - recording.channels[REMAINDER])
    return bool(np.sum(error <= rounding) >= _ADDING_UP_SHARE * np.sum(~np.isnan(error)))
