"""Writes each part's energy by the hour as long-term statistics, which the Energy dashboard reads.

A statistic holds a running sum, so revising one hour rewrites all later ones. Home Assistant is asked what it holds
each time, and so nothing here depends on what an earlier run remembered.
"""

import hashlib
import re
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Bools
from wattsieve.core.clock import HOUR_S, iso_time
from wattsieve.core.errors import InputError
from wattsieve.core.progress import track
from wattsieve.core.recording import REMAINDER
from wattsieve.models.checks import GOOD
from wattsieve.models.split import Split
from wattsieve.services.home_assistant.client import Client

_SOURCE = "wattsieve"
# Sums are written to a milliwatt-hour.
_DECIMALS = 6
# Under Home Assistant's 4 MB for a message. One message is one transaction, and this is over five years.
_MOST_HOURS = 50_000
_STORING_S, _POLL_S = 600, 0.2
# From this version on, a statistic says how it is averaged and converted in these words.
_UNIT_CLASSES_FROM = (2025, 11)


def hourly_kwh(split: Split) -> pd.DataFrame:
    """The kWh of each part that is shown, and of `other`, by the Unix time of each hour that has readings."""
    blocks = []
    for block in split.blocks():
        watts = pd.DataFrame({name: block.channels[name] for name in (*split.shown, REMAINDER)}, dtype=np.float64)
        blocks.append(watts.groupby(block.seconds // HOUR_S * HOUR_S).sum(min_count=1) * block.period_s / 3.6e6)
    kwh = pd.concat(blocks).groupby(level=0).sum(min_count=1).dropna(how="all").fillna(0)
    if kwh.empty:
        raise InputError("no_hours_to_send")
    return kwh


def statistic_id(home: str, part: str) -> str:
    """Such as `wattsieve:home_fridge`. `home` has only letters and digits, so that no two homes' ids can meet."""
    words = "_".join(re.findall("[a-z0-9]+", part))
    if words != part:
        words = f"{words}_{hashlib.sha256(part.encode()).hexdigest()[:8]}".lstrip("_")
    return f"{_SOURCE}:{home}_{words}"


def write_statistics(
    client: Client, home: str, title: str, verdicts: Mapping[str, str], kwh: pd.DataFrame, revise_from_s: int = 0
) -> int:
    """Make Home Assistant's statistics of `home` equal `kwh`, from `hourly_kwh`. Returns the rows written.

    Hours that `kwh` lacks stay as they are, and so do those before `revise_from_s` that Home Assistant already has.
    A part that the split no longer has is zero, or its energy would count twice. `title` begins each one's name.
    """
    listed = client.call("recorder/list_statistic_ids", statistic_type="sum")
    old_names = {
        one["statistic_id"]: one["name"] for one in listed if one["statistic_id"].startswith(f"{_SOURCE}:{home}_")
    }
    names = old_names | {statistic_id(home, part): _name(title, part, verdicts) for part in kwh.columns}
    held = {key: _sums(client, key) for key in names}
    hours = kwh.index.union(pd.Index(np.concatenate([sums.index for sums in held.values()])).unique())
    is_booked = hours.isin(held[statistic_id(home, REMAINDER)].index) & (hours < revise_from_s)
    is_kept = is_booked | ~hours.isin(kwh.index)
    new = kwh.rename(columns=lambda part: statistic_id(home, part)).reindex(hours, columns=list(names)).fillna(0)
    written, last = 0, None
    for key in track(names, "Writing statistics", len(names)):
        old = held[key].reindex(hours)
        before = np.diff(old.ffill().fillna(0), prepend=0)
        sums = pd.Series(np.where(is_kept, before, new[key]).cumsum().round(_DECIMALS), hours)
        changed = sums[~_are_same(sums, old)]
        if changed.empty and names[key] == old_names.get(key):
            continue
        for first in range(0, max(len(changed), 1), _MOST_HOURS):
            _import(client, key, names[key], changed.iloc[first : first + _MOST_HOURS])
        written, last = written + len(changed), last if changed.empty else (key, changed.iloc[-1:])
    if last:
        _await_storing(client, *last)
    return written


def _name(title: str, part: str, verdicts: Mapping[str, str]) -> str:
    verdict = verdicts.get(part, GOOD)
    return f"{title} {part.replace('_', ' ')} ({'' if verdict == GOOD else f'{verdict} '}estimate)"


def _are_same(one: "pd.Series[float]", other: "pd.Series[float]") -> Bools:
    return np.asarray((one - other).abs() < 10**-_DECIMALS / 2)


def _sums(client: Client, key: str, since_s: int = 0) -> "pd.Series[float]":
    asked = {"statistic_ids": [key], "start_time": iso_time(since_s), "types": ["sum"], "units": {"energy": "kWh"}}
    rows = client.call("recorder/statistics_during_period", period="hour", **asked).get(key, [])
    return pd.Series([row.get("sum") for row in rows], np.array([row["start"] // 1000 for row in rows], int), float)


def _import(client: Client, key: str, name: str, sums: "pd.Series[float]") -> None:
    metadata: dict[str, Any] = {"source": _SOURCE, "statistic_id": key, "name": name}
    metadata |= {"unit_of_measurement": "kWh", "has_sum": True}
    metadata |= (
        {"mean_type": 0, "unit_class": "energy"} if client.version >= _UNIT_CLASSES_FROM else {"has_mean": False}
    )
    starts = np.datetime_as_string(sums.index.to_numpy().astype("datetime64[s]"), timezone="UTC")
    rows = [{"start": start, "sum": value} for start, value in zip(starts.tolist(), sums.tolist(), strict=True)]
    client.call("recorder/import_statistics", metadata=metadata, stats=rows)


def _await_storing(client: Client, key: str, last: "pd.Series[float]") -> None:
    """Home Assistant answers before its recorder stores an import. It stores them in order, so wait for the last."""
    deadline = time.monotonic() + _STORING_S
    while not _are_same(last, _sums(client, key, int(last.index[0])).reindex(last.index)).all():
        if time.monotonic() > deadline:
            raise InputError("statistics_not_stored", client.address)
        time.sleep(_POLL_S)
