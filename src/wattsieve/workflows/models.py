"""Which model a job uses: the user's own, or the shipped one adapted to the home."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib import resources

import numpy as np

from wattsieve.engines.context.features import in_words
from wattsieve.engines.model import Model
from wattsieve.engines.shipped.engine import ShippedEngine
from wattsieve.engines.shipped.profiles import Profile
from wattsieve.engines.verdicts import UNRELIABLE
from wattsieve.readings.names import appliance_list
from wattsieve.readings.recording import DAY_S, Recording
from wattsieve.readings.sources import FilePath, Source, read_recording
from wattsieve.runtime.errors import InputError

SHIPPED_MODEL = resources.files("wattsieve.engines.shipped") / "five_appliances.model"
_STRETCH_S, _MOST_STRETCHES = 3 * DAY_S, 7
# Under this presence, the shipped verdict says more about other homes than about this one.
_SURE_PRESENCE = 0.5


@cache
def _shipped() -> Model:
    with resources.as_file(SHIPPED_MODEL) as path:
        return Model.load(path)


def load(path: FilePath | None = None) -> Model:
    """Open a model file, or with no path the model that ships with the package."""
    return _shipped() if path is None else Model.load(path)


def _sampled(recording: Recording, period_s: int) -> list[Recording]:
    """The mains on three weeks at most, spread over the parts of the recording that have readings."""

    def splittable(stretch: Recording) -> Recording:
        watts = stretch.without_coarse_rows(stretch.consumption)
        return stretch.with_channels({"mains": watts}).coarsened(max(round(period_s / recording.period_s), 1))

    size = _STRETCH_S // recording.period_s
    stretches = [recording.rows(first, first + size) for first in range(0, len(recording), size)]
    if len(stretches) > _MOST_STRETCHES:
        readings = np.array([np.count_nonzero(one.mains[::97] >= 0) * ~one.coarse_rows.all() for one in stretches])
        full = np.flatnonzero(readings >= readings.max() / 2)
        stretches = [
            stretches[at] for at in np.unique(full[np.linspace(0, len(full) - 1, _MOST_STRETCHES).astype(int)])
        ]
    return [splittable(stretch) for stretch in stretches]


def profiles_of(model: Model) -> Mapping[str, Profile]:
    """What adapting found. Any other model has none."""
    return (model.engine.profiles if isinstance(model.engine, ShippedEngine) else None) or {}


def _findings(profiles: Mapping[str, Profile]) -> list[str]:
    notes = []
    if absent := [name for name, profile in profiles.items() if not profile.presence]:
        notes.append(
            f"Not found in these readings, and so left at 0 W: {', '.join(absent)}. If you own one, list all that you "
            "own with --appliances."
        )
    if faint := [name for name, profile in profiles.items() if 0 < profile.presence < _SURE_PRESENCE]:
        notes.append(f"Barely seen in these readings, and so {UNRELIABLE}: {', '.join(faint)}.")
    return notes


def fit_to_home(model: Model, recording: Recording, appliances: str | None = None) -> Model:
    """The model that splits this home: the shipped model adapts to its mains, and any other stays as it is.

    `appliances` lists, separated by commas, those that the home owns. The shipped model then reports only these.
    """
    model.require_inputs(recording)
    if not isinstance(model.engine, ShippedEngine) or model.engine.profiles is not None:
        return model
    listed = appliance_list(appliances or "")
    owned = [name for name in model.appliances if name in listed]
    notes = list(model.notes)
    if unknown := [name for name in listed if name not in owned]:
        advice = f"The shipped model knows {', '.join(model.appliances)}. Teach it others with `train --labels`."
        if not owned:
            raise InputError(f"--appliances {', '.join(unknown)}: there is nothing to split. {advice}")
        notes.append(f"{', '.join(unknown)} stays in other. {advice}")
    engine = model.engine.adapted(_sampled(recording, model.period_s), owned or None)
    profiles = engine.profiles or {}
    checks = {
        name: check if profiles[name].presence >= _SURE_PRESENCE else replace(check, verdict=UNRELIABLE)
        for name, check in model.checks.items()
        if name in profiles
    }
    return replace(model, engine=engine, checks=checks, notes=(*notes, *_findings(profiles)))


def adapt(source: Source, appliances: str | None = None) -> Model:
    """The shipped model, adapted to one home's mains. Saved, it serves that home's later or live readings."""
    return fit_to_home(load(), read_recording(source), appliances)


def usual_pulses(model: Model) -> dict[str, str]:
    """What adapting found for each appliance, in words."""

    def described(profile: Profile) -> str:
        if not profile.presence:
            return "absent"
        return f"{in_words(profile.watts, 'W')} for {in_words(profile.seconds, 's')}" if profile.trust else "not seen"

    return {name: described(profile) for name, profile in profiles_of(model).items()}
