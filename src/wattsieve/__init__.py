"""Split one electricity meter's readings into what each appliance used.

    split = wattsieve.disaggregate("readings.csv", zone="Europe/London")
    wattsieve.summarise(split)
    wattsieve.plot(split)

`read` describes the `source` and the reading options that the other functions take.
"""

import importlib
from typing import TYPE_CHECKING

# Imported on first use, so that the command line starts quickly. Static tools read the imports below.
_MODULES = {
    "InputError": "core.errors",
    "Model": "models.model",
    "NilmtkDisaggregator": "workflows.nilmtk_adapter",
    "Report": "report.build",
    "adapt": "workflows.models",
    "benchmark": "services.benchmark.run",
    "disaggregate": "workflows.splitting",
    "discover": "workflows.discovery",
    "evaluate": "workflows.evaluation",
    "explain": "workflows.explaining",
    "inspect": "workflows.inspection",
    "load": "workflows.models",
    "make_report": "report.build",
    "plot": "workflows.viewing",
    "read": "workflows.reading",
    "score": "workflows.predictions",
    "simulate": "workflows.reading",
    "summarise": "workflows.viewing",
    "train": "workflows.training",
}

if TYPE_CHECKING:
    from wattsieve import fuzzy as fuzzy
    from wattsieve.core.errors import InputError as InputError
    from wattsieve.models.model import Model as Model
    from wattsieve.report.build import Report as Report
    from wattsieve.report.build import make_report as make_report
    from wattsieve.services.benchmark.run import benchmark as benchmark
    from wattsieve.workflows.discovery import discover as discover
    from wattsieve.workflows.evaluation import evaluate as evaluate
    from wattsieve.workflows.explaining import explain as explain
    from wattsieve.workflows.inspection import inspect as inspect
    from wattsieve.workflows.models import adapt as adapt
    from wattsieve.workflows.models import load as load
    from wattsieve.workflows.nilmtk_adapter import NilmtkDisaggregator as NilmtkDisaggregator
    from wattsieve.workflows.predictions import score as score
    from wattsieve.workflows.reading import read as read
    from wattsieve.workflows.reading import simulate as simulate
    from wattsieve.workflows.splitting import disaggregate as disaggregate
    from wattsieve.workflows.training import train as train
    from wattsieve.workflows.viewing import plot as plot
    from wattsieve.workflows.viewing import summarise as summarise

    __version__: str
else:
    # Hidden from type checkers, which would otherwise accept any name.
    __all__ = list(_MODULES)

    def __getattr__(name):
        if name == "__version__":
            return importlib.import_module("importlib.metadata").version("wattsieve")
        if name == "fuzzy":
            return importlib.import_module("wattsieve.fuzzy")
        if name not in _MODULES:
            raise AttributeError(f"module 'wattsieve' has no attribute '{name}'")
        return getattr(importlib.import_module(f"wattsieve.{_MODULES[name]}"), name)

    def __dir__():
        return [*__all__, "fuzzy", "__version__", *(name for name in globals() if name.startswith("__"))]
