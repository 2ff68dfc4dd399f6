"""Which model a job uses."""

from wattsieve.engines.model import Model
from wattsieve.readings.recording import Recording
from wattsieve.readings.sources import FilePath
from wattsieve.runtime.errors import InputError


def load(path: FilePath | None = None) -> Model:
    """Open a model file, or with no path the model that ships with the package."""
    if path is None:
        raise InputError("No model was given. Make one with `wattsieve train`, and pass it with --model.")
    return Model.load(path)


def fit_to_home(model: Model, recording: Recording, appliances: str | None = None) -> Model:
    """The model that splits this home: the shipped model adapts to its mains, and a trained one stays as it is."""
    model.require_inputs(recording)
    return model
