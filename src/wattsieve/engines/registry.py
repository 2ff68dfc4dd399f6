"""The engines by name, imported only when asked for."""

import pkgutil

from wattsieve.engines.interface import Engine
from wattsieve.runtime.errors import InputError

_ENGINES = {
    "context": "wattsieve.engines.context.engine:ContextEngine",
    "evolved": "wattsieve.engines.evolved:EvolvedEngine",
    "anfis": "wattsieve.engines.anfis:AnfisEngine",
}


def engine_class(name: str) -> type[Engine]:
    if name not in _ENGINES:
        raise InputError(f"There is no engine called '{name}'. Choose from {', '.join(_ENGINES)}.")
    found: type[Engine] = pkgutil.resolve_name(_ENGINES[name])
    return found
