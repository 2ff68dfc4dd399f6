"""Accuracy floors for the shipped model on real homes, averaged to 30 s.

Each limit is the appliance's error as a share of always-zero's, set about a fifth above what the model scores.
"""

import pandas as pd
import pytest

import wattsieve

# The model never saw a REDD home. It finds their fridges, one microwave and no dishwasher, so the limits at 1 and
# above only say that it must not invent much. It did learn from UK-DALE 2.
MOST_ERROR = {
    "redd1_3s": {"fridge": 0.37, "microwave": 0.9, "dishwasher": 1.05},
    "redd2_3s": {"fridge": 0.48, "microwave": 1.05, "dishwasher": 1.05},
    "redd5_3s": {"fridge": 0.3, "microwave": 1.35, "dishwasher": 1.05},
    "redd6_3s": {"fridge": 0.195},
    "ukdale2_6s": {"fridge": 0.38, "kettle": 0.27, "microwave": 0.78, "dishwasher": 0.12, "washing_machine": 0.87},
}


@pytest.mark.parametrize("file", MOST_ERROR)
def test_the_shipped_models_error_against_always_zero(data, file):
    truth = pd.read_parquet(data / "homes" / f"{file}.parquet").resample("30s").mean()
    split = wattsieve.disaggregate(truth[["mains"]]).reindex(truth.index)
    shares = {}
    for name in MOST_ERROR[file]:
        watts = truth[name][truth.mains.notna()].dropna()
        shares[name] = (split[name][watts.index].fillna(0) - watts).abs().mean() / watts.mean()
    assert {name: share for name, share in shares.items() if not share <= MOST_ERROR[file][name]} == {}
