"""Which model a job uses: the user's own, or the shipped one."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib import resources

from wattsieve.engines.shipped.engine import ShippedEngine
from wattsieve.engines.shipped.profiles import Profile
from wattsieve.features.context import in_words
from wattsieve.models.model import Model
from wattsieve.readings.sources import FilePath, Source, read_recording

SHIPPED_MODEL = resources.files("wattsieve.models") / "shipped.model"


@cache
def _shipped() -> Model:
    with resources.as_file(SHIPPED_MODEL) as path:
        return Model.load(path)


def load(path: Model | FilePath | None = None) -> Model:
    """Open a model file, or with no path the model that ships with the package. A `Model` is returned as it is."""
    if isinstance(path, Model):
        return path
    return _shipped() if path is None else Model.load(path)


def profiles_of(model: Model) -> Mapping[str, Profile]:
    """What adapting found. Any other model has none."""
    return (model.engine.profiles if isinstance(model.engine, ShippedEngine) else None) or {}


def adapt(source: Source, appliances: str | None = None) -> Model:
    """The shipped model, adapted to one home's mains. Saved, it serves that home's later or live readings."""
    recording = read_recording(source)
    model = load().adapted(recording, appliances)
    verdicts = model.split(recording).verdicts
    return replace(model, checks={name: replace(model.checks[name], verdict=verdicts[name]) for name in verdicts})


def usual_pulses(model: Model) -> dict[str, str]:
    """What adapting found for each appliance, in words."""

    def described(profile: Profile) -> str:
        if not profile.presence and not profile.is_owned:
            return "absent"
        return f"{in_words(profile.watts, 'W')} for {in_words(profile.seconds, 's')}" if profile.trust else "not seen"

    return {name: described(profile) for name, profile in profiles_of(model).items()}
