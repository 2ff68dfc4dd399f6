"""The engines by the names in model files. Each is imported when asked for, since `joined` imports this module."""

import pkgutil

from wattsieve.engines.interface import Engine
from wattsieve.engines.state import State

_ENGINES = {
    "context": "wattsieve.engines.context.engine:ContextEngine",
    "evolved": "wattsieve.engines.papers.evolved:EvolvedEngine",
    "anfis": "wattsieve.engines.papers.anfis:AnfisEngine",
    "joined": "wattsieve.engines.joined:JoinedEngine",
}


def engine_state(engine: Engine) -> State:
    """An engine's state, with its name."""
    return {"name": engine.name, **engine.state()}


def engine_from_state(state: State) -> Engine:
    """The inverse of `engine_state`."""
    kind: type[Engine] = pkgutil.resolve_name(_ENGINES[state["name"]])
    return kind.from_state(state)
