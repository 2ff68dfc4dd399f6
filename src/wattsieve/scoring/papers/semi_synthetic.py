"""The paper's seven appliances, as real traces of single appliances laid over a real home's mains."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from wattsieve.core.arrays import Doubles, Floats
from wattsieve.core.errors import InputError
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.signal.runs import find_runs

# Each appliance's name in the signatures file, and its uses a day. A stove stands in for the oven.
PAPER_APPLIANCES = {
    "hair_dryer": ("hair_dryer", 1.0),
    "vacuum_cleaner": ("vacuum_cleaner", 0.7),
    "iron": ("iron", 0.7),
    "kettle": ("kettle", 4.0),
    "microwave": ("microwave", 2.0),
    "oven": ("stove", 0.7),
    "toaster": ("toaster", 1.5),
}
_WAKING_S = (7 * 3600, 22 * 3600)
_RUNNING_WATTS, _PAUSE_S, _TRACE_PERIOD_S = 300, 300, 6


def read_activations(path: Path) -> dict[str, list[Doubles]]:
    """Each appliance's runs in watts, 6 s a row, from its busiest device: a home has one kettle, not eleven."""
    try:
        traces = pd.read_parquet(path, columns=["appliance", "device", "trace", "watts"]).astype({"watts": float})
    except (OSError, ValueError, TypeError) as error:
        raise InputError("unreadable_signatures", path, error=str(error).splitlines()[0]) from error
    activations = {}
    for name, (kind, _) in PAPER_APPLIANCES.items():
        own = traces[traces["appliance"] == kind]
        devices = own.loc[own["watts"] > _RUNNING_WATTS, "device"].mode()
        if devices.empty:
            raise InputError("signature_missing", path, appliance=kind)
        activations[name] = [
            watts[first:end]
            for _, trace in own[own["device"] == devices.iloc[0]].groupby("trace")
            for watts in [trace["watts"].fillna(0).to_numpy()]
            for first, end in find_runs(watts > _RUNNING_WATTS, _PAUSE_S // _TRACE_PERIOD_S)
        ]
    return activations


def add_activations(home: Recording, activations: dict[str, list[Doubles]], seed: int) -> Recording:
    """A semi-synthetic home: `activations` added to `home`'s mains at random waking times.

    The home's own submeters of these appliances are first taken out of its mains.
    """
    random, channels = np.random.default_rng(seed), {}
    seconds = home.index.tz_convert(home.zone).tz_localize(None).as_unit("s").to_numpy().astype(np.int64) % DAY_S
    waking = np.flatnonzero((seconds >= _WAKING_S[0]) & (seconds < _WAKING_S[1]))
    starts = waking if len(waking) else np.arange(len(home))
    for name, runs in activations.items():
        watts = channels[name] = np.zeros(len(home), np.float32)
        for first in random.choice(starts, int(np.ceil(PAPER_APPLIANCES[name][1] * len(home) * home.period_s / DAY_S))):
            run = _resampled(runs[random.integers(len(runs))], home.period_s)[: len(home) - first]
            watts[first : first + len(run)] = run
    own = sum(np.nan_to_num(home.channels[name]) for name in activations if name in home.channels)
    mains = np.maximum(home.consumption - own, 0) + sum(channels.values())
    return replace(home, channels={"mains": mains.astype(np.float32), **channels}, switches=frozenset())


def _resampled(run: Doubles, period_s: int) -> Floats:
    """The same energy at another period."""
    edges = np.arange(0, len(run) * _TRACE_PERIOD_S + period_s, period_s)
    joules = np.interp(edges, np.arange(len(run) + 1) * _TRACE_PERIOD_S, np.r_[0, np.cumsum(run)] * _TRACE_PERIOD_S)
    return np.asarray(np.diff(joules) / period_s, np.float32)
