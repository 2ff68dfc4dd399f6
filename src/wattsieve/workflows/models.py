"""Which model a job uses: the user's own, or the shipped one."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from wattsieve.engines.interface import Profile
from wattsieve.features.registry import in_words
from wattsieve.models.model import Model
from wattsieve.readings.sources import FilePath, Source, read_recording

SHIPPED_MODEL = Path(__file__).parents[1] / "models" / "shipped.model"


@cache
def _shipped() -> Model:
    return Model.load(SHIPPED_MODEL)


def load(path: Model | FilePath | None = None) -> Model:
    """Open a model file, or with no path the model that ships with the package. A `Model` is returned as it is."""
    if isinstance(path, Model):
        return path
    return _shipped() if path is None else Model.load(path)


def adapt(source: Source, appliances: str | None = None) -> Model:
    """The shipped model, adapted to one home's mains. Saved, it serves that home's later or live readings."""
    recording = read_recording(source)
    model = load().adapted(recording, appliances)
    verdicts = model.split(recording).verdicts
    return model.with_checks(lambda name, check: replace(check, verdict=verdicts[name]))


def usual_pulses(model: Model) -> dict[str, str]:
    """What adapting found for each appliance, in words."""

    def described(profile: Profile) -> str:
        if not profile.belief:
            return "absent"
        return f"{in_words(profile.watts, 'W')} for {in_words(profile.seconds, 's')}" if profile.trust else "not seen"

    return {name: described(profile) for name, profile in model.engine.profiles.items()}
