"""A model at the prompt and in a notebook."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from wattsieve.appliances.names import ALWAYS_ON, display_name
from wattsieve.core import plots
from wattsieve.core.clock import time_text
from wattsieve.core.errors import InputError
from wattsieve.core.overview import Overview
from wattsieve.features.registry import in_words
from wattsieve.models.route import Route

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ERRORS = {
    "mae": ("MAE W", ".1f"),
    "mae_of_zero": ("zero's", ".1f"),
    "f1": ("F1", ".2f"),
    "energy_error": ("daily energy", ".0%"),
}


def _usual_watts(route: Route) -> dict[str, float]:
    """The watts that adapting found, for each appliance that it saw."""
    engine = route.engine
    return {
        name: one.watts
        for name, one in engine.profiles.items()
        if name not in engine.absent and (name == ALWAYS_ON or (one.trust and not engine.periods_.is_coarse))
    }


def overview(main: Route, routes: Sequence[Route], span: tuple[str, str], notes: Sequence[str]) -> Overview:
    """The periods that the `routes` take, and what the `main` one knows of each appliance."""
    slowest = [one for one in routes if not one.engine.periods_.needs_weather] or routes
    heading = f"Model for readings up to {in_words(slowest[-1].engine.periods_.slowest_s, 's')} apart"
    if main.engine.can_adapt:
        names = ", ".join(main.engine.appliances_)
        return Overview(f"{heading}, which adapts to each home", pd.DataFrame(), [f"It looks for {names}."])
    watts = _usual_watts(main)
    rows = {
        name: {
            "learnt from": check.learnt_from,
            "verdict": check.verdict,
            "usual W": f"{watts[name]:.0f}" if name in watts else "",
            **{
                column: "" if (error := getattr(check, key)) is None else format(error, form)
                for key, (column, form) in _ERRORS.items()
            },
        }
        for name, check in main.checks.items()
        if name not in main.engine.absent
    }
    has_errors = any(check.mae is not None for check in main.checks.values())
    if has_errors and all(span):
        notes = [f"Trained on {' to '.join(map(time_text, span))} UTC. Errors are on held-back days.", *notes]
    return Overview(heading, pd.DataFrame.from_dict(rows, orient="index"), notes)


def plot_route(route: Route, ax: "Axes | None") -> "Axes":
    """Bars of each appliance's held-back error beside always-zero's or, with none measured, of its usual watts."""
    rows = {name: [one.mae, one.mae_of_zero] for name, one in route.checks.items() if one.mae is not None}
    columns, title = ["model", "always-zero"], "Mean absolute error on held-back days"
    if not rows:
        rows = {name: [watts] for name, watts in _usual_watts(route).items()}
        columns, title = ["watts"], "Usual power, as found in the mains"
    if not rows:
        raise InputError("model_has_no_figures")
    labels = [f"{display_name(name)} ({route.checks[name].verdict})" for name in rows]
    axes = ax or plots.panels(1, 0.6 + 0.45 * len(rows))[0]
    plots.bars(axes, pd.DataFrame(list(rows.values()), labels, columns), title, "W")
    return axes
