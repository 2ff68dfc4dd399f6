"""The engines by name, imported only when asked for."""

import pkgutil

from wattsieve.engines.interface import Engine
from wattsieve.engines.state import State

_ENGINES = {
    "context": "wattsieve.engines.context.engine:ContextEngine",
    "evolved": "wattsieve.engines.papers.evolved:EvolvedEngine",
    "anfis": "wattsieve.engines.papers.anfis:AnfisEngine",
    "joined": "wattsieve.engines.joined:JoinedEngine",
}
# `joined` is put together from trained engines, so only a model file names it.
TRAINABLE = ("context", "evolved", "anfis")


def engine_class(name: str) -> type[Engine]:
    """The class of the engine with this name."""
    found: type[Engine] = pkgutil.resolve_name(_ENGINES[name])
    return found


def engine_state(engine: Engine) -> State:
    """An engine's state, with its name."""
    return {"name": engine.name, **engine.state()}


def engine_from_state(state: State) -> Engine:
    """The inverse of `engine_state`."""
    return engine_class(state["name"]).from_state(state)
