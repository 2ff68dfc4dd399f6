"""Choose the constants in models/verdicts.py, on spans that hold no row of a trained task's test span.

    WATTSIEVE_DATA=FOLDER python scripts/tune_verdicts.py

It keeps its models in build/verdicts.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from public_homes import data_folder
from sklearn.linear_model import LogisticRegression
from verdict_trials import cached, run_trials

from wattsieve import train
from wattsieve.core.recording import Recording
from wattsieve.models.checks import GOOD, ROUGH, UNRELIABLE
from wattsieve.models.risk import RISK_WEIGHTS
from wattsieve.readings.sources import read_recording

# A file, a period, the first day, the day on which training ends, and the day after the last.
SPANS = {
    "ukdale2-may": ("ukdale2_30s", "60s", "2013-05-21", "2013-06-04", "2013-06-18"),
    "ukdale2-aug": ("ukdale2_30s", "30s", "2013-08-05", "2013-09-20", "2013-10-03"),
    "refit2-mar": ("refit2_30s", "60s", "2014-03-01", "2014-03-29", "2014-04-19"),
    "refit2-aug": ("refit2_30s", "30s", "2014-07-28", "2014-08-11", "2014-09-10"),
    "refit2-oct": ("refit2_30s", "60s", "2014-10-01", "2014-10-29", "2014-12-01"),
    "refit2-dec": ("refit2_30s", "120s", "2014-12-01", "2014-12-15", "2015-01-01"),
    "refit2-fast": ("refit2_8s", "8s", "2014-04-19", "2014-04-23", "2014-04-26"),
    "ukdale1": ("ukdale1_6s", "6s", "2014-12-15", "2014-12-18", "2014-12-20"),
    "ukdale1-slow": ("ukdale1_6s", "30s", "2014-12-15", "2014-12-18", "2014-12-20"),
    "ukdale3": ("ukdale3_6s", "12s", "2013-04-01", "2013-04-05", "2013-04-09"),
    "ukdale4": ("ukdale4_6s", "12s", "2013-09-24", "2013-09-27", "2013-10-02"),
    "ampds": ("ampds_60s", "60s", "2013-11-21", "2013-11-24", "2013-11-26"),
    "emporia1": ("emporia1_60s", "60s", "2026-03-04", "2026-03-07", "2026-03-09"),
    "redd1": ("redd1_3s", "30s", "2011-04-18", "2011-04-25", "2011-04-30"),
    "redd2": ("redd2_3s", "12s", "2011-04-18", "2011-04-26", "2011-05-03"),
    "redd4": ("redd4_3s", "60s", "2011-04-19", "2011-04-30", "2011-05-10"),
    "rhced1": ("rhced1_300s", "300s", "2016-01-19", "2016-03-01", "2016-04-15"),
    "uci1": ("uci1_60s", "60s", "2006-12-16", "2007-01-04", "2007-01-19"),
}
_EFFORT = 0.4
# A limit for good is this share of the least risk at which any trial proved unreliable, to leave room for other homes.
_MARGIN = 0.7


def read_spans(name: str) -> tuple[Recording, Recording]:
    """The days to train on, and the later days."""
    file, period, first, cut, end = SPANS[name]
    home = pd.read_parquet(data_folder() / "homes" / f"{file}.parquet").drop(columns="mains_reactive", errors="ignore")
    home = home[(home.index >= first) & (home.index < end)].resample(period).mean()
    return read_recording(home[home.index < cut]), read_recording(home[home.index >= cut])


def _home(span: str) -> str:
    return span.split("-")[0]


def _best_cut(risks: pd.Series, fails: pd.Series) -> float:
    """The risk above which calling an estimate unreliable costs least. Trusting a bad one costs twice as much."""
    cuts = np.arange(0, 10, 0.1)
    errors = np.array([(((risks > cut) != fails) * (1 + fails)).sum() for cut in cuts])
    return round(float(np.median(cuts[errors == errors.min()])), 1)


def trained_trials(spans: dict[str, tuple[Recording, Recording]]) -> pd.DataFrame:
    """Every trial of a model trained on each span's early days."""
    tables = {}
    for name, (early, later) in spans.items():
        model = cached(Path("build/verdicts", f"{name}.model"), lambda early=early: train(early, effort=_EFFORT))
        others = {_home(other): pair[1] for other, pair in spans.items() if _home(other) != _home(name)}
        tables[name] = run_trials(model, later, others)
    return pd.concat(tables, names=["span"]).reset_index(level=0).reset_index(drop=True)


def main() -> None:
    """Fit the risk weights and limits, and print them as constants."""
    spans = {name: read_spans(name) for name in SPANS}
    every_trial, terms = trained_trials(spans), list(RISK_WEIGHTS)
    # Short windows and changes half-way have limits of their own, in models/verdicts.py.
    trials = every_trial[every_trial.trial.isin(("own", "slower", "rescaled", "removed", "another home"))]
    clear = trials[trials.is_found & (trials.proved != ROUGH)]
    weights = LogisticRegression(C=10).fit(clear[terms], clear.proved == UNRELIABLE).coef_[0].round(1)
    risks, fails = trials[terms] @ weights, trials.proved == UNRELIABLE
    can_be_good = trials.is_found & (trials.stored != UNRELIABLE)
    good, to_rise = (_MARGIN * risks[can_be_good & fails & (trials.stored == one)].min() for one in (GOOD, ROUGH))
    print(f"RISK_WEIGHTS = {dict(zip(terms, weights.tolist(), strict=True))}")
    print(f"MOST_RISK = {{GOOD: {good:.1f}, ROUGH: {_best_cut(risks[can_be_good], fails[can_be_good])}}}")
    print(f"MOST_RISK_TO_RISE = {to_rise:.1f}")
    print(f"USUAL_MISMATCH = {trials.usual_mismatch[trials.trial == 'own'].median():.2f}")

    print(f"\nWith the constants now in the source:\n{pd.crosstab(every_trial.called, every_trial.proved)}")
    every_trial.to_csv("build/verdicts/trained.csv")


if __name__ == "__main__":
    main()
