"""What the engines for smart-meter readings share."""

import numpy as np

from wattsieve.core.arrays import Bools
from wattsieve.core.recording import Recording
from wattsieve.engines.interface import Engine


class EngineWithoutRules(Engine):
    """An engine that has no fuzzy rules to explain it."""

    def rules(self) -> dict[str, list[str]]:
        return {}

    def rules_say_on(self, block: Recording) -> Bools:
        return np.zeros((len(self.appliances_), len(block)), bool)
