"""Rebuild the pretrained model for smart-meter readings, from the folder that WATTSIEVE_DATA names.

    python scripts/build_interval_model.py [--effort 1] [--left-out build/interval]

It also trains without each of three groups of recorded homes, and scores that group. The medians become the
model's checks. Those models stay in the --left-out folder, with a table of every score.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from interval.checking import averaged_down, checks, scores
from interval.learning import learn
from interval.recorded import read_library
from interval.remixing import remix

from wattsieve.core.clock import iso_time
from wattsieve.core.recording import DAY_S
from wattsieve.engines.interval.daily import DegreeDayEngine
from wattsieve.engines.interval.engine import IntervalEngine, Trees
from wattsieve.models.model import Model
from wattsieve.models.route import Route
from wattsieve.workflows.models import INTERVAL_MODEL

_FOLDS, _REMIXES = 3, (2000, 5000)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--effort", type=float, default=1.0, help="scales the number of remixes")
    parser.add_argument("--left-out", type=Path, default=Path("build/interval"))
    args = parser.parse_args()
    library = read_library()
    traces = [*library.backgrounds, *library.heat_pumps]
    homes, days = sorted({trace.home for trace in traces}), np.concatenate([trace.days for trace in traces])
    # The Fontana homes share a street, so they are left out together.
    street = [home for home in homes if home.startswith("fontana")]
    folds = [[home for home in homes if home not in street][first::_FOLDS] for first in range(_FOLDS)]
    folds[0] += street

    def remixes(number: int):
        return (remix([number, seed], library) for seed in range(round(_REMIXES[number] * args.effort)))

    def model_of(trees: Trees, table: pd.DataFrame) -> Model:
        routes = [
            Route(IntervalEngine(trees), checks(table, "no weather")),
            Route(DegreeDayEngine(), checks(table, "daily, weather")),
        ]
        return Model(routes, (iso_time(days.min() * DAY_S), iso_time((days.max() + 1) * DAY_S)))

    *left_out, whole = learn(remixes(0), remixes(1), [*folds, []])

    def scored(earlier: pd.DataFrame) -> pd.DataFrame:
        pairs = zip(folds, left_out, strict=True)
        return pd.DataFrame([row for fold, trees in pairs for row in scores(model_of(trees, earlier), fold)])

    # The verdicts need the checks, which need the errors.
    table = scored(scored(pd.DataFrame(columns=["part", "way"])))
    args.left_out.mkdir(parents=True, exist_ok=True)
    for fold, trees in zip(folds, left_out, strict=True):
        model_of(trees, table).save(args.left_out / f"without-{'-'.join(fold)}.model")
    table.to_csv(args.left_out / "scores.csv", index=False)
    model_of(whole, table).save(INTERVAL_MODEL)
    print(averaged_down(model_of(whole, table)).round(2).to_string(na_rep=""))
    print(pd.crosstab([table["part"], table["way"]], [table["verdict"], table["proved"]]).to_string())
    by_part = table.drop(columns=["case", "watts", "verdict", "proved"]).groupby(["part", "way"])
    print(by_part.median().assign(cases=by_part.size()).round(2).to_string(na_rep=""))


if __name__ == "__main__":
    main()
