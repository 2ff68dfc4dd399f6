"""The engines by name, imported only when asked for."""

import pkgutil

from wattsieve.core.errors import InputError
from wattsieve.engines.interface import Engine

_ENGINES = {
    "context": "wattsieve.engines.context.engine:ContextEngine",
    "evolved": "wattsieve.engines.papers.evolved:EvolvedEngine",
    "anfis": "wattsieve.engines.papers.anfis:AnfisEngine",
}
TRAINABLE = tuple(_ENGINES)
# These are put together from trained engines, so only a model file names them.
_ENGINES |= {
    "shipped": "wattsieve.engines.shipped.engine:ShippedEngine",
    "joined": "wattsieve.engines.joined:JoinedEngine",
}


def engine_class(name: str, trainable: bool = False) -> type[Engine]:
    if name not in (TRAINABLE if trainable else _ENGINES):
        raise InputError(f"There is no engine called '{name}'. Choose from {', '.join(TRAINABLE)}.")
    found: type[Engine] = pkgutil.resolve_name(_ENGINES[name])
    return found
