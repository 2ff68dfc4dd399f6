"""What the engines for smart-meter readings share."""

from wattsieve.engines.interface import Engine


class EngineWithoutRules(Engine):
    """An engine that has no fuzzy rules to explain it."""

    def rules(self) -> dict[str, list[str]]:
        return {}
