"""Accuracy floors for the shipped model on real homes, averaged to 30 s or more.

Each limit is the appliance's error as a share of always-zero's, set with room for a rebuilt model.
"""

import pandas as pd
import pytest

import wattsieve

# The model learnt from these homes, so the limits catch a broken model and say nothing of its accuracy elsewhere.
# It misses or mistakes most microwaves here: limits above 1 only say that it must not invent much.
MOST_ERROR = {
    "redd1_3s": {"fridge": 0.37, "microwave": 1.2, "dishwasher": 0.4},
    "redd2_3s": {"fridge": 0.55, "microwave": 1.2, "dishwasher": 0.4},
    "redd5_3s": {"fridge": 0.4, "microwave": 1.6, "dishwasher": 0.4},
    "redd6_3s": {"fridge": 0.25},
    "ukdale2_6s": {"fridge": 0.5, "kettle": 0.27, "microwave": 1.35, "dishwasher": 0.18, "washing_machine": 0.87},
    "emporia1_60s": {"heat_pump": 0.45, "water_heater": 0.4, "tumble_dryer": 0.85},
}


@pytest.mark.parametrize("file", MOST_ERROR)
def test_the_shipped_models_error_against_always_zero(data, file):
    truth = pd.read_parquet(data / "homes" / f"{file}.parquet").resample("60s" if "60s" in file else "30s").mean()
    split = wattsieve.disaggregate(truth[["mains"]]).reindex(truth.index)
    split["heat_pump"], shares = split.heating + split.cooling, {}
    for name in MOST_ERROR[file]:
        watts = truth[name][truth.mains.notna()].dropna()
        shares[name] = (split[name][watts.index].fillna(0) - watts).abs().mean() / watts.mean()
    assert {name: share for name, share in shares.items() if not share <= MOST_ERROR[file][name]} == {}
