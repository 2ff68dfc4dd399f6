"""The engines by the names in model files and on the command line."""

from wattsieve.engines.context.engine import ContextEngine
from wattsieve.engines.found.engine import DiscoveringEngine
from wattsieve.engines.interface import Engine
from wattsieve.engines.interval.daily import DegreeDayEngine
from wattsieve.engines.interval.engine import IntervalEngine
from wattsieve.engines.interval.trained import TrainedIntervalEngine
from wattsieve.engines.joined import JoinedEngine
from wattsieve.engines.network.engine import NetworkEngine
from wattsieve.engines.papers.anfis import AnfisEngine
from wattsieve.engines.papers.evolved import EvolvedEngine
from wattsieve.engines.renamed import RenamedEngine
from wattsieve.engines.state import State

PAPER_ENGINES = {kind.name: kind for kind in (EvolvedEngine, AnfisEngine)}
_FOR_SMART_METERS = (IntervalEngine, TrainedIntervalEngine, DegreeDayEngine)
_WRAPPERS = (DiscoveringEngine, JoinedEngine, RenamedEngine)
_ENGINES = {
    kind.name: kind for kind in (ContextEngine, NetworkEngine, *PAPER_ENGINES.values(), *_FOR_SMART_METERS, *_WRAPPERS)
}


def engine_from_state(state: State) -> Engine:
    """The inverse of `Engine.named_state`."""
    return _ENGINES[state["name"]].from_state(state)
