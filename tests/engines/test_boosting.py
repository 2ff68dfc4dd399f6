import lightgbm
import numpy as np
import pytest

from wattsieve.engines.context.boosting import Booster, most_useful
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.context.sampling import Sample
from wattsieve.engines.context.settings import Settings

SETTINGS = Settings(round_rows=2000, features=4)


def sample_of(seed, rows=12_000):
    """On follows features 3 and 8, with noise. The watts follow feature 5."""
    random = np.random.default_rng(seed)
    table = random.integers(-1000, 1000, (12, rows)).astype(np.int16)
    is_on = (table[3] + random.normal(0, 60, rows) > 300) & (table[8] < 200)
    watts = ((1500 + table[5]) * is_on).astype(np.float32)
    return Sample(table, np.arange(12), watts, is_on, random.uniform(1, 4, rows).astype(np.float32))


def log_loss(logits, sample):
    return np.average(np.logaddexp(0, logits) - logits * sample.is_on, weights=sample.weights)


def test_rounds_on_a_sixth_of_the_rows_learn_as_much_as_trees_on_all():
    seen, unseen = sample_of(0), sample_of(1)
    booster = Booster(seen, 70, SETTINGS, 0)
    rows = lightgbm.Dataset(seen.table.T.astype(np.float32), seen.is_on, weight=seen.weights)
    plain = lightgbm.train(booster.parameters | {"objective": "binary"}, rows, 70)
    best = log_loss(plain.predict(unseen.table.T.astype(np.float32), raw_score=True), unseen)
    assert log_loss(booster.classifier()[0].predict(unseen.table), unseen) < 1.15 * best
    errors = booster.regressor()[0].predict(unseen.table) - unseen.watts
    assert np.abs(errors[unseen.is_on]).mean() < 40


def test_the_kept_features_are_those_that_matter_and_keep_their_numbers():
    kept, unseen = most_useful(sample_of(0), SETTINGS, 0), sample_of(1)
    assert len(kept.columns) == 4 and {3, 5, 8} <= set(kept.columns)
    said_on = Booster(kept, 40, SETTINGS, 0).classifier()[0].predict(unseen.table) > 0
    assert (said_on == unseen.is_on).mean() > 0.97


def test_joined_forests_add_up():
    sample = sample_of(0, 3000)
    forests = [Booster(sample, 5, Settings(leaves=leaves), 0).classifier()[0] for leaves in (3, 9)]
    forests.append(Forest.constant(2))
    expected = sum(one.predict(sample.table) for one in forests) - 1
    assert Forest.joined(forests, -1).predict(sample.table) == pytest.approx(expected, abs=1e-5)
