import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine, make_friedman1
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from wattsieve.fuzzy import AnfisRegressor, EvolvedFuzzyClassifier

QUICK = {"population": 20, "generations": 5, "epochs": 20, "random_state": 0}
ESTIMATORS = [
    AnfisRegressor(30, 5, random_state=0),
    EvolvedFuzzyClassifier(**QUICK),
    EvolvedFuzzyClassifier(consequents="number", **QUICK),
]
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=["anfis", "evolved", "evolved-number"])


@each_estimator
def test_scikit_learns_contract(estimator):
    check_estimator(estimator, on_skip=None)


def test_classifier_in_a_grid_search():
    pipeline = make_pipeline(StandardScaler(), EvolvedFuzzyClassifier(**QUICK))
    search = GridSearchCV(pipeline, {"evolvedfuzzyclassifier__n_rules": [3, 9]}, cv=3, error_score="raise")
    assert search.fit(*load_wine(return_X_y=True)).best_score_ > 0.9  # The commonest class holds 0.4.


def test_regressor_on_several_features():
    X, y = make_friedman1(1500, 5, random_state=0)
    assert cross_val_score(make_pipeline(AnfisRegressor(60, random_state=0)), X, y, cv=2).mean() > 0.85


def test_class_numbers_follow_the_input_not_the_names():
    names = np.repeat(["b", "c", "a"], 40)
    watts = np.repeat([100, 900, 2500], 40)[:, None] + np.random.default_rng(0).normal(0, 20, (120, 1))
    model = EvolvedFuzzyClassifier(6, **QUICK).fit(watts, names)
    assert model.classes_[model.order_].tolist() == ["b", "c", "a"]
    assert model.score(watts, names) == 1


@each_estimator
@pytest.mark.parametrize("features", [1, 20])
def test_thread_count_changes_nothing(estimator, features):
    X = np.random.default_rng(0).normal(size=(9000 if features > 1 else 70_000, features))
    quick = clone(estimator).set_params(epochs=1)
    one, three = (vars(clone(quick).set_params(n_jobs=jobs).fit(X, X[:, 0] > 0.8).rules_) for jobs in (1, 3))
    np.testing.assert_equal(one, three)


@each_estimator
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("features", [1, 3])
@pytest.mark.parametrize("scale", [0, 1e-35, 1, 1e29])
def test_constant_and_extreme_inputs_and_a_class_of_one(estimator, features, scale):
    X, y = np.random.default_rng(0).normal(size=(40, features)) * scale, np.repeat([0, 1, 2], [30, 9, 1])
    model = clone(estimator).fit(X, y)
    answers = getattr(model, "predict_proba", model.predict)(np.vstack([X, np.full((1, features), 1e29)]))
    assert np.isfinite(answers).all()


@each_estimator
def test_values_beyond_float32_are_a_clear_error(estimator):
    with pytest.raises(ValueError, match="Scale them"):
        clone(estimator).fit([[0], [1e200]], [0, 1])


def test_ridge_tames_sparse_tails():
    random = np.random.default_rng(0)
    mains = random.lognormal(5.5, 1, (5000, 1))
    kettle = np.where(mains[:, 0] > 2000, 2000 * random.integers(2, size=5000), 0)
    assert np.abs(AnfisRegressor().fit(mains, kettle).predict(np.linspace(0, mains.max(), 9999)[:, None])).max() < 4000


@pytest.mark.parametrize("setting", [{"mutation": "wild"}, {"population": 1}, {"oversample": 2}, {"min_width": 0}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        EvolvedFuzzyClassifier(**setting).fit([[0], [1]], [0, 1])
