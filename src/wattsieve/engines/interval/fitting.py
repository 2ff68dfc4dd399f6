"""Grow a pass's forests."""

import numpy as np

from wattsieve.core.arrays import Floats, Int16s, Ints
from wattsieve.engines.context.boosting import Booster
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.context.sampling import Sample
from wattsieve.engines.context.settings import Settings

# A small forest picks the features for the real one, which halves the time.
_MOST_FEATURES, _TRIAL_TREES, _TRIAL_ROWS = 100, 40, 30_000


def share_forest(
    table: Int16s, shares: Floats, trees: int, leaves: int, least_rows: int, seed: int, weights: Floats | None = None
) -> Forest:
    """A forest for the logit of `shares`, from a features × rows `table`. A leaf holds `least_rows` rows or more."""
    weights = np.ones(len(shares), np.float32) if weights is None else weights.astype(np.float32)
    shares = shares.astype(np.float32)
    sample = Sample(table, np.arange(len(table)), shares, shares > 0, weights)

    def grown(sample: Sample, trees: int) -> tuple[Forest, Ints]:
        booster = Booster(sample, trees, Settings(leaves=leaves), seed)
        rate = min(16 / trees, 0.2)
        booster.parameters |= {"min_data_in_leaf": least_rows, "feature_fraction": 0.35, "learning_rate": rate}
        return booster.share_regressor()

    if len(table) > _MOST_FEATURES:
        ranking = grown(sample.narrowed(sample.columns, len(shares) // _TRIAL_ROWS + 1), _TRIAL_TREES)[1]
        sample = sample.narrowed(np.sort(ranking[:_MOST_FEATURES]), 1)
    return grown(sample, trees)[0]
