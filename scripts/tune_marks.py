"""Choose the constants by which marks become labels, one after another, and print them.

    python scripts/tune_marks.py

Each home is taught from ten loose marks an appliance, and scored on those same days against its submeters, which the
teaching never sees. No trained task's test span is read, and nothing of REFIT 2. It needs WATTSIEVE_DATA and the models
that build_shipped_model.py leaves.
"""

import sys
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from unittest import mock

import numpy as np
from public_homes import left_out_path, read_home

from wattsieve.core.recording import DAY_S
from wattsieve.engines.context.settings import Settings
from wattsieve.scoring.metrics import score_blocks
from wattsieve.training.labels import marks, matching
from wattsieve.training.labels.intervals import read_intervals
from wattsieve.workflows import fitting, teaching
from wattsieve.workflows.fitting import Recipe
from wattsieve.workflows.models import load

sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmarks"))
from loose_intervals import loose_intervals

# Each file, and how many of its first days are used.
_DAYS = {"ukdale1_6s": 4, "ukdale2_30s": 21, "ukdale4_6s": 7, "redd1_3s": 11, "redd2_3s": 14, "redd5_3s": 44}
_APPLIANCES = ("fridge", "kettle", "microwave", "dishwasher", "washing_machine", "oven")
# In every other draw these are marked under names that the model does not know.
_STRANGERS = {"kettle": "press", "microwave": "lathe", "oven": "saw"}
_PERIODS_S, _DRAWS, _RECIPE = (30, 60, 120), 2, Recipe(settings=Settings(effort=0.3, live=False))
# The first of each holds until its turn. A share of 2 is never reached.
_CHOICES = {
    (marks, "LEAST_TELLING_ROWS"): (10, 1, 6, 16),
    (marks, "LEAST_APART"): (0.5, 0.3, 0.7, 2),
    (matching, "LEAST_SHARE"): (0.7, 0.5, 0.85),
}


def cases():
    """Each home at each period, a model that never saw it, and a draw of its marks."""
    for (file, days), period_s, seed in product(_DAYS.items(), _PERIODS_S, range(_DRAWS)):
        home = read_home(file).only(["mains", *_APPLIANCES])
        home = home.between(home.start_s, home.start_s + days * DAY_S).coarsened(period_s // home.period_s)
        rows, names = loose_intervals(home, 10, seed), _STRANGERS if seed % 2 else {}
        home = home.with_channels({names.get(name, name): watts for name, watts in home.channels.items()})
        yield home, load(left_out_path(file.split("_")[0])), read_intervals(rows.replace({"appliance": names}), home)


def ratio(home, model) -> float:
    """The mean MAE over always-zero's."""
    scores = score_blocks(home, [model.split(home.only(["mains"])).watts]).loc[home.appliances]
    return scores.mae.sum() / scores.mae_of_zero.sum()


def remembering(fit):
    """Most choices leave most labels as they were, and those need not be learnt again."""
    models = {}

    def remembered(homes, *rest):
        key = hash(tuple((name, watts.tobytes()) for name, watts in homes[0].channels.items()))
        if key not in models:
            models[key] = fit(homes, *rest)
        return models[key]

    return remembered


def mean_ratio(trials, constants) -> float:
    with ExitStack() as stack:
        for place, value in constants.items():
            stack.enter_context(mock.patch.object(*place, value))
        taught = (teaching.teach(home.only(["mains"]), rows, _RECIPE, start) for home, start, rows in trials)
        return float(np.mean([ratio(trial[0], model) for trial, model in zip(trials, taught, strict=True)]))


def main() -> None:
    trials, best = list(cases()), {place: values[0] for place, values in _CHOICES.items()}
    # The rules take time to fit, and change no estimate.
    fitting.with_rules = lambda route, *_: route
    teaching.fit_switches_and_submeters = remembering(teaching.fit_switches_and_submeters)
    for place, values in _CHOICES.items():
        ratios = {value: round(mean_ratio(trials, best | {place: value}), 4) for value in values}
        best[place] = min(ratios, key=ratios.__getitem__)
        print(f"{place[1]} = {best[place]}  # {ratios}", flush=True)


if __name__ == "__main__":
    main()
