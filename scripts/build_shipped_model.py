"""Rebuild the model that ships with the package, from the folder that WATTSIEVE_DATA names.

    python scripts/build_shipped_model.py [--effort 1] [--left-out build/left_out]

It first trains without each home that has a week of data, and scores that home. Those scores become the shipped
verdicts, and those models stay in the --left-out folder for benchmarks/no_submeters.py.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from public_homes import LONG_HOMES, read_home, read_library
from synthetic_homes import Library, synthetic_homes

from wattsieve.appliances.catalogue import kind_of
from wattsieve.appliances.thresholds import learn_threshold
from wattsieve.core.recording import DAY_S
from wattsieve.engines.context.fitting import fit_context_engine
from wattsieve.engines.context.settings import Settings
from wattsieve.engines.decoders.pulse import PulseDecoder
from wattsieve.models.checks import GOOD, OTHER_HOMES, ROUGH, UNRELIABLE, Check, verdict_for
from wattsieve.models.model import Model
from wattsieve.models.route import Route
from wattsieve.scoring.metrics import f1_score, score_blocks
from wattsieve.workflows.fitting import span_of
from wattsieve.workflows.models import SHIPPED_MODEL

_REMIXES = 360
_SETTINGS = Settings(rows=85_000, first_trees=64, second_trees=140, leaves=40)
_SEED = 0
_NOTE = "The shipped model learnt mostly from British homes. `train --labels` does better, from a few marked runs."


def train(library: Library, effort: float, span: tuple[str, str]) -> Model:
    """An unchecked shipped model, from synthetic homes. `span` is the training data's start and end."""
    homes = synthetic_homes(library, max(2 * round(_REMIXES * effort / 2), 40), _SEED)
    trees = fit_context_engine(homes, list(library.devices), replace(_SETTINGS, effort=effort), _SEED)
    checks = dict.fromkeys(library.devices, Check(learnt_from=OTHER_HOMES))
    engine = replace(trees, decoders_=[PulseDecoder(prior=kind_of(name).pulse) for name in library.devices])
    return Model([Route(engine, checks)], span, _SEED, (_NOTE,))


def score_home(model: Model, home: str) -> pd.DataFrame:
    """A row for each of the home's submeters that the model knows: its scores, and the verdict that it proved."""
    tables = []
    for file in LONG_HOMES[home]:
        truth = read_home(file)
        adapted = model.adapted(truth)
        split = adapted.split(truth).watts
        week = truth.between(truth.start_s, truth.start_s + 7 * DAY_S)
        fidelity = {
            name: f1_score(watts >= learn_threshold(watts), ruled)
            for name, ruled in zip(adapted.appliances, adapted.engine.rules_say_on(week), strict=True)
            if np.nanmax(watts := split.channels[name][: len(week)]) > 0
        }
        tables.append(score_blocks(truth, [split]).assign(fidelity=pd.Series(fidelity, dtype=float)))
    table = pd.concat(tables).groupby(level=0, sort=False).head(1)
    return table.assign(proved=[verdict_for(row.mae, row.mae_of_zero, row.energy_error) for row in table.itertuples()])


def checks_from(scores: pd.DataFrame) -> dict[str, Check]:
    """The median home's errors and verdict, except that good must have failed in no home."""
    checks = {}
    for name, rows in scores.assign(share=scores.mae / scores.mae_of_zero).groupby("appliance", sort=False):
        share, zero, energy, f1, fidelity = rows[["share", "mae_of_zero", "energy_error", "f1", "fidelity"]].median()
        verdict = verdict_for(share * zero, zero, energy)
        if verdict == GOOD and (rows.proved == UNRELIABLE).any():
            verdict = ROUGH
        checks[name] = Check(
            verdict, share * zero, zero, energy, f1, None if np.isnan(fidelity) else fidelity, learnt_from=OTHER_HOMES
        )
    return checks


def main() -> None:
    """Train without each long home and score it, then train on all of them and save."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--effort", type=float, default=1.0, help="scales the remixes, rows and trees")
    parser.add_argument("--left-out", type=Path, default=Path("build/left_out"))
    parser.add_argument("--resume", action="store_true", help="keep the models already in the --left-out folder")
    parser.add_argument("-o", "--output", type=Path, default=Path(str(SHIPPED_MODEL)))
    arguments = parser.parse_args()

    library = read_library()
    span = span_of([read_home(file) for files in LONG_HOMES.values() for file in files])

    def without(*homes: str) -> Model:
        path = arguments.left_out / f"{'-'.join(homes) or 'none'}.model"
        if not (arguments.resume and path.exists()):
            train(library.without(homes), arguments.effort, span).save(path)
        return Model.load(path)

    scores = pd.concat({home: score_home(without(home), home) for home in LONG_HOMES}, names=["home"])
    print(scores.round(2).to_string())
    checks = checks_from(scores)
    without().with_checks(lambda name, _: checks[name]).save(arguments.output)
    print(f"Wrote {arguments.output}, {arguments.output.stat().st_size / 1e6:.1f} MB.")


if __name__ == "__main__":
    main()
