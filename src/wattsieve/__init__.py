"""Split one electricity meter's readings into what each appliance used."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wattsieve.core.errors import InputError as InputError
    from wattsieve.models.model import Model as Model
    from wattsieve.report.build import make_report as make_report
    from wattsieve.workflows.discovery import discover as discover
    from wattsieve.workflows.evaluation import evaluate as evaluate
    from wattsieve.workflows.explaining import explain as explain
    from wattsieve.workflows.inspection import inspect as inspect
    from wattsieve.workflows.models import adapt as adapt
    from wattsieve.workflows.models import load as load
    from wattsieve.workflows.nilmtk_adapter import NilmtkDisaggregator as NilmtkDisaggregator
    from wattsieve.workflows.reading import read as read
    from wattsieve.workflows.splitting import disaggregate as disaggregate
    from wattsieve.workflows.training import train as train

# Imported on first use, so that the command line starts quickly.
_MODULES = {
    "InputError": "core.errors",
    "Model": "models.model",
    "NilmtkDisaggregator": "workflows.nilmtk_adapter",
    "adapt": "workflows.models",
    "disaggregate": "workflows.splitting",
    "discover": "workflows.discovery",
    "evaluate": "workflows.evaluation",
    "explain": "workflows.explaining",
    "inspect": "workflows.inspection",
    "load": "workflows.models",
    "make_report": "report.build",
    "read": "workflows.reading",
    "train": "workflows.training",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'wattsieve' has no attribute '{name}'")
    return getattr(importlib.import_module(f"wattsieve.{_MODULES[name]}"), name)
