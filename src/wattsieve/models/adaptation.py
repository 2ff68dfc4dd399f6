"""Fit an engine that knows no home in particular to one home's mains."""

import numpy as np

from wattsieve.appliances.names import appliance_list
from wattsieve.core.errors import InputError
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.interface import Engine

_SAMPLE_S, _MOST_SAMPLES = 3 * DAY_S, 7


def mains_samples(recording: Recording, period_s: int) -> list[Recording]:
    """The mains at about `period_s`, on three weeks at most, spread over the parts that have readings."""

    def splittable(sample: Recording) -> Recording:
        watts = sample.without_coarse_rows(sample.consumption)
        return sample.with_channels({"mains": watts}).coarsened(max(round(period_s / recording.period_s), 1))

    size = _SAMPLE_S // recording.period_s
    samples = [part.rows(first, first + size) for part in recording.segments() for first in range(0, len(part), size)]
    if len(samples) > _MOST_SAMPLES:
        readings = np.array([np.count_nonzero(one.mains[::97] >= 0) * ~one.coarse_rows.all() for one in samples])
        full = np.flatnonzero(readings >= readings.max() / 2)
        samples = [samples[at] for at in np.unique(full[np.linspace(0, len(full) - 1, _MOST_SAMPLES).astype(int)])]
    return [splittable(sample) for sample in samples]


def adapt_engine(engine: Engine, recording: Recording, appliances: str | None) -> tuple[Engine, list[str]]:
    """The adapted engine, and notes on it. `appliances` lists those that the home owns, separated by commas."""
    listed, notes = appliance_list(appliances or ""), []
    owned = [name for name in engine.appliances_ if name in listed]
    if unknown := [name for name in listed if name not in owned]:
        advice = f"The shipped model knows {', '.join(engine.appliances_)}. Teach it others with `train --labels`."
        if not owned:
            raise InputError(f"--appliances {', '.join(unknown)}: there is nothing to split. {advice}")
        notes.append(f"{', '.join(unknown)} stays in other. {advice}")
    adapted = engine.adapted(mains_samples(recording, engine.period_s_), owned or None)
    if not owned and (absent := [name for name, presence in adapted.presence.items() if not presence]):
        notes.append(
            f"Not found in these readings, and so left at 0 W: {', '.join(absent)}. If you own one, list all that you "
            "own with --appliances."
        )
    return adapted, notes
