"""The default engine in the shapes that NILMTK's experiment API uses. NILMTK itself is not needed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wattsieve.appliances.catalogue import kind_of
from wattsieve.appliances.names import canonical_name
from wattsieve.core.errors import InputError
from wattsieve.core.messages import Message
from wattsieve.models.model import Model
from wattsieve.readings.sources import FilePath, read_recording
from wattsieve.workflows.training import train

Meter = pd.DataFrame | pd.Series


def _watts(meter: Meter) -> pd.Series:
    """NILMTK gives a table for each meter, and works with its first column."""
    return meter.iloc[:, 0] if isinstance(meter, pd.DataFrame) else meter


class NilmtkDisaggregator:
    """A disaggregator for NILMTK's experiment API. It needs no NILMTK to import.

    - `params`: NILMTK's `save-model-path` and `pretrained-model-path`, and any keyword of `train`. Unless they
      name `prior` or `pretrained` there is no prior, as the shipped network has learnt from NILMTK's usual data sets.
    """

    MODEL_NAME = "wattsieve"
    chunk_wise_training = False

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        self.options = {name: value for name, value in (params or {}).items() if name != "chunk_wise_training"}
        if "pretrained" not in self.options:
            self.options.setdefault("prior", False)
        self.save_model_path = self.options.pop("save-model-path", None)
        # Not `load_model_path`: NILMTK would then skip `partial_fit`, the only call that names the appliances.
        self._pretrained_path = self.options.pop("pretrained-model-path", None)
        self.model = Model.load(self._pretrained_path) if self._pretrained_path else None
        self._homes: list[pd.DataFrame] = []
        self._given_names: dict[str, str] = {}

    def partial_fit(
        self, train_main: Sequence[Meter], train_appliances: Sequence[tuple[str, Sequence[Meter]]], **load_kwargs: Any
    ) -> None:
        """Train on these homes, and on those of earlier calls. A pretrained model takes only the names."""
        self._given_names |= {name: canonical_name(name) for name, _ in train_appliances}
        if self._pretrained_path:
            self._require_known(self._trained())
            return
        for number, mains in enumerate(train_main):
            labels = {name: _watts(meters[number]) for name, meters in train_appliances if len(meters[number])}
            self._homes.append(pd.DataFrame({"mains": _watts(mains), **labels}))
        self.model = train(self._homes, homes=True, **self.options)
        if self.save_model_path:
            self.save_model(self.save_model_path)

    def disaggregate_chunk(self, test_mains: Sequence[Meter]) -> list[pd.DataFrame]:
        """A table of watts for each mains, on its index, with a column under each appliance's NILMTK name."""
        return [self._split(_watts(mains)) for mains in test_mains]

    def save_model(self, path: FilePath) -> None:
        """Write the model to a wattsieve model file."""
        self._trained().save(path)

    def load_model(self, path: FilePath) -> None:
        """Use the model in a wattsieve model file."""
        self.model = Model.load(path)

    def _trained(self) -> Model:
        if self.model is None:
            raise InputError("nilmtk_untrained")
        return self.model

    def _require_known(self, model: Model) -> None:
        # Training may have skipped an appliance that was never on. It is known, and is 0 W.
        skipped = [one for one in self._given_names.values() if Message("appliance_skipped", name=one) in model.notes]
        if unknown := [given for given, name in self._given_names.items() if name not in (*model.appliances, *skipped)]:
            known, missing = ", ".join(model.appliances), ", ".join(unknown)
            raise InputError("nilmtk_unknown_appliances", self._pretrained_path, known=known, unknown=missing)

    def _split(self, mains: pd.Series) -> pd.DataFrame:
        model = self._trained()
        split = model.split(read_recording(mains.to_frame("mains"))).watts
        seconds = pd.DatetimeIndex(mains.index).as_unit("s").astype("int64").to_numpy()
        rows = np.clip(split.row_at(seconds), 0, len(split) - 1)
        # An appliance that was never on in training is 0 W, and a model from a file has NILMTK's usual spellings.
        names = self._given_names or {
            kind_of(name).nilmtk_name or name.replace("_", " "): name for name in model.appliances
        }
        watts = {given: split.channels[name][rows] if name in split.channels else 0.0 for given, name in names.items()}
        # NILMTK's metrics refuse NaN, which gaps and unexplained export would give.
        return pd.DataFrame(watts, index=mains.index).fillna(0)
