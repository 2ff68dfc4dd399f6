"""Trials of a model's verdicts: its own home's later days, slower, with an appliance changed, and other homes."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.interface import Profile
from wattsieve.models.checks import verdict_for
from wattsieve.models.model import Model
from wattsieve.models.risk import risk_terms
from wattsieve.scoring.metrics import score_blocks

_SLOWER_PERIODS_S = (60, 120, 300)
# An appliance's watts are multiplied by each of these, in its submeter and in the mains. 0 removes it.
_SCALES = (0, 0.5, 0.7, 0.85, 1.2, 1.5, 2)
_HALF_WAY_SCALES = (0, 0.5, 2)
# Rows of a changed or another home. More would only take longer.
_MOST_ROWS = 30_000


def cached(path: Path, make: Callable[[], Model]) -> Model:
    """The model in `path`, made first if it is not there. Delete the file to train again."""
    if not path.exists():
        make().save(path)
    return Model.load(path)


def _trials(home: Recording, others: Mapping[str, Recording]) -> Iterator[tuple[str, str, Recording]]:
    """The kind of each trial, its detail, and its readings."""
    yield "own", "", home
    for period_s in _SLOWER_PERIODS_S:
        if period_s >= 2 * home.period_s:
            yield "slower", f"{period_s} s", home.coarsened(period_s // home.period_s)
    day = DAY_S // home.period_s
    for days in (2, 7):
        for first in range(0, len(home) - days * day, days * day) if len(home) > 2 * days * day else ():
            yield f"{days} days", f"from row {first}", home.rows(first, first + days * day)
    start = home.rows(0, min(14 * day, _MOST_ROWS))
    for name in home.appliances:
        for scale in map(np.float32, _SCALES):
            mains = np.maximum(start.mains + (scale - 1) * np.nan_to_num(start.channels[name]), 0)
            inputs = {key: watts for key, watts in start.channels.items() if key not in start.appliances}
            changed = start.with_channels({**inputs, "mains": mains, name: start.channels[name] * scale})
            yield "rescaled" if scale else "removed", f"× {scale:.2g}", changed
            if scale in _HALF_WAY_SCALES:
                is_late = np.arange(len(start)) >= len(start) // 2
                mixed = {key: np.where(is_late, watts, start.channels[key]) for key, watts in changed.channels.items()}
                yield "changed half-way", f"× {scale:.2g}", start.with_channels(mixed)
    for name, other in others.items():
        yield "another home", name, other.rows(0, _MOST_ROWS)


def score_verdicts(model: Model, truth: Recording) -> pd.DataFrame:
    """A row for each submetered appliance: what it is `called`, what it `proved`, and the terms of its risk."""
    split = model.split(truth)
    rows = [
        {
            "appliance": name,
            "stored": split.route.checks[name].verdict,
            "called": split.verdicts[name],
            "proved": verdict_for(scores.mae, scores.mae_of_zero, scores.energy_error),
            "presence": split.route.engine.profiles.get(name, Profile()).presence,
            "is_found": split.diagnostics.total(name).on_energy > 0,
            "usual_mismatch": split.route.checks[name].mismatch,
            **scores[["mae", "mae_of_zero", "energy_error"]],
            **risk_terms(split.route.checks[name], split.diagnostics.total(name)),
        }
        for name, scores in score_blocks(truth, split.blocks()).iterrows()
    ]
    return pd.DataFrame(rows)


def run_trials(model: Model, home: Recording, others: Mapping[str, Recording]) -> pd.DataFrame:
    """`score_verdicts` for every trial of `home`, which is the model's own, and of the `others`."""
    return pd.concat(
        score_verdicts(model, truth).assign(trial=kind, detail=detail)
        for kind, detail, truth in _trials(home, others)
        if set(truth.appliances) & set(model.appliances) and set(model.inputs) <= truth.channels.keys()
    )
