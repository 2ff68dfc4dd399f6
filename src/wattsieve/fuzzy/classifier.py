"""The evolved neuro-fuzzy classifier, for scikit-learn."""

from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal, Self, get_args

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from wattsieve.core.arrays import Doubles, Floats, Ints
from wattsieve.core.threads import limit_threads
from wattsieve.fuzzy.balance import rebalance
from wattsieve.fuzzy.descent import Fit, descend
from wattsieve.fuzzy.genetic import Crossover, GeneticSettings, Mutation, evolve, gene_bounds
from wattsieve.fuzzy.native_threads import one_native_thread
from wattsieve.fuzzy.rules import RuleBase, as_floats, class_ranks
from wattsieve.fuzzy.samples import Samples
from wattsieve.fuzzy.scaling import Scaling
from wattsieve.fuzzy.start import class_start, voting_start, without_redundant
from wattsieve.fuzzy.tabular import as_inputs, draw_seed, rule_outputs

Consequents = Literal["auto", "number", "per_class"]

# The search leaves per-class consequents as shares from 0 to 1. This spreads them into logits for descent.
_LOGIT_SPAN = np.float32(6)


@dataclass(eq=False, repr=False)
class EvolvedFuzzyClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """SMOTE, a k-means start, a genetic search, then gradient descent. Features may be in any units.

    `consequents="number"` is the published form: each rule gives a class number, and their average is rounded.
    `"per_class"` gives each rule a score for every class, clusters each class apart (so there are at least as many
    rules as classes), and descends on cross-entropy with Adam. `"auto"` takes the first for one feature, else the
    second.

    `generations=0` skips the search and `epochs=0` the descent. SMOTE grows classes to a share `oversample` of the
    largest, after k-means centroids shrink that to a share `undersample`. `min_width` bounds the search's widths, in
    the features' units. `n_jobs` is the thread count, all cores by default, and never changes the result.

    After fitting, `order_` lists the indexes into `classes_` as the rules number them, and `class_counts_` their rows
    after resampling. `start_` and `rules_` are the first and last `RuleBase`; `search_` and `descent_` hold each
    stage's rules and curve, or None.
    """

    n_rules: int = 15
    population: int = 350
    generations: int = 200
    _: KW_ONLY
    epochs: int = 50
    learning_rate: float | None = None
    consequents: Consequents = "auto"
    crossover: Crossover = "scattered"
    mutation: Mutation = "chance"
    mutation_rate: float = 0.01
    min_width: float | None = None
    oversample: float = 1 / 3
    undersample: float = 1.0
    n_jobs: int | None = None
    random_state: Any = None

    def fit(self, X: Any, y: Any) -> Self:
        """Learn rules from `X`, as samples × features, and the class labels `y`. Returns the classifier."""
        self._check_parameters()
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        inputs, seed = as_inputs(X), draw_seed(self.random_state)
        self.order_ = _along_main_axis(inputs, labels)
        inputs, ranks = rebalance(
            inputs, self.order_.argsort()[labels], oversample=self.oversample, undersample=self.undersample, seed=seed
        )
        self.class_counts_ = np.bincount(ranks)
        count = len(self.classes_)
        per_class = count > 1 and (self.consequents == "per_class" or (self.consequents == "auto" and len(inputs) > 1))
        codes = as_floats(np.eye(count) if per_class else np.arange(1, count + 1)[:, None])
        targets = as_floats(codes[ranks].T)
        with limit_threads(self.n_jobs):
            rules = self.start_ = self._start(inputs, ranks, codes, seed)
            self.search_ = None
            if self.generations:
                bounds = gene_bounds(rules, (codes.min(), codes.max()), self.min_width)
                operators = {name: getattr(self, name) for name in ("crossover", "mutation", "mutation_rate")}
                settings = GeneticSettings(self.population, self.generations, **operators)
                self.search_ = evolve(rules, bounds, Samples.merged(inputs, targets), settings, seed)
                rules = self.search_.rules
            if per_class:
                rules = replace(rules, consequents=rules.consequents * _LOGIT_SPAN)
            self.descent_ = self._descend(rules, inputs, targets, seed) if self.epochs else None
        self.rules_ = self.descent_.rules if self.descent_ else rules
        return self

    def predict(self, X: Any) -> Any:
        """The class label of each row of `X`."""
        ranks = class_ranks(rule_outputs(self, X), len(self.classes_))
        return self.classes_[self.order_[ranks]]

    def predict_proba(self, X: Any) -> Doubles:
        """The softmax of per-class scores. A class number is instead shared between the two classes beside it."""
        outputs = rule_outputs(self, X).T.astype(np.float64)
        numbers = self.order_.argsort() + 1
        if outputs.shape[1] == 1:
            return np.asarray(np.maximum(1 - np.abs(outputs.clip(1, len(numbers)) - numbers), 0))
        return np.asarray(softmax(outputs, axis=1)[:, numbers - 1])

    def _start(self, inputs: Floats, ranks: Ints, codes: Floats, seed: int) -> RuleBase:
        if codes.shape[1] == 1:
            rules = voting_start(inputs, ranks, self.n_rules, codes, seed=seed)
        else:
            # One rule each, and the rest by the root of the class's size.
            shares = np.cumsum(np.sqrt(self.class_counts_))
            extra = np.diff(np.rint(max(self.n_rules - len(codes), 0) * shares / shares[-1]), prepend=0)
            rules = class_start(inputs, ranks, (1 + extra).astype(int).tolist(), codes, seed=seed)
        return without_redundant(rules) if len(inputs) > 1 else rules

    def _descend(self, rules: RuleBase, inputs: Floats, targets: Floats, seed: int) -> Fit:
        form: dict[str, Any] = {"step": "plain"} if len(targets) == 1 else {"loss": "softmax"}
        return descend(rules, inputs, targets, epochs=self.epochs, seed=seed, rate=self.learning_rate, **form)

    def _check_parameters(self) -> None:
        for name, least in (("n_rules", 1), ("population", 2), ("generations", 0), ("epochs", 0)):
            check_scalar(getattr(self, name), name, Integral, min_val=least)
        for name in ("mutation_rate", "oversample", "undersample"):
            check_scalar(getattr(self, name), name, Real, min_val=0, max_val=1)
        for name in ("learning_rate", "min_width"):
            if getattr(self, name) is not None:
                check_scalar(getattr(self, name), name, Real, min_val=0, include_boundaries="neither")
        for name, kind in (("consequents", Consequents), ("crossover", Crossover), ("mutation", Mutation)):
            if getattr(self, name) not in get_args(kind):
                raise ValueError(f"{name} must be one of {get_args(kind)}, not {getattr(self, name)!r}.")


def _along_main_axis(inputs: Floats, labels: Ints) -> Ints:
    """The classes in order along the line that best separates their means: for one input, by its mean."""
    means = np.array([np.bincount(labels, line) for line in Scaling.standard(inputs).inputs(inputs)]).T
    means = means / np.bincount(labels)[:, None]
    with one_native_thread():
        axis = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[2][0]
    return np.argsort((means * axis).sum(axis=1) * np.sign(axis[np.abs(axis).argmax()]), kind="stable")
