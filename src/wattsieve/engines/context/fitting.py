"""Train the context engine's rules and trees, one appliance to a thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wattsieve.appliances.thresholds import learn_threshold, standby_watts
from wattsieve.engines.context import evidence, windows
from wattsieve.engines.context.features import describe_features
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.context.passes import Trees, Worktable
from wattsieve.engines.context.rulebook import Rulebook, put_in_words, rule_inputs
from wattsieve.engines.context.settings import Settings
from wattsieve.engines.context.windows import Shorts
from wattsieve.fuzzy.descent import descend
from wattsieve.fuzzy.start import on_off_start
from wattsieve.readings.recording import Recording
from wattsieve.runtime.arrays import Bools, Floats, Ints
from wattsieve.runtime.errors import InputError
from wattsieve.runtime.progress import track
from wattsieve.runtime.threads import parallel_map, parallel_stream


@dataclass(frozen=True)
class Sample:
    """Features × rows for one appliance. `weights` undo the bias of drawing telling rows more often."""

    table: Shorts
    watts: Floats
    is_on: Bools
    weights: Floats


def _boost(
    table: Shorts, targets: Floats | Bools, weights: Floats, trees: int, parameters: dict[str, Any]
) -> tuple[Forest, Ints]:
    """A forest, and the features in order of their use to it."""
    try:
        import lightgbm
    except OSError as error:
        raise InputError(
            f"Training needs the OpenMP library ({error}). Run: apt install libgomp1, or: brew install libomp"
        ) from error
    # One thread each, so that the trees do not depend on the thread count.
    parameters = {"num_threads": 1, "verbose": -1, "force_col_wise": True, "max_bin": 127, "use_missing": False,
                  "bin_construct_sample_cnt": 8000, "enable_bundle": False, "feature_pre_filter": False, **parameters}  # fmt: skip
    rows = lightgbm.Dataset(np.ascontiguousarray(table.T, np.float32), targets, weight=weights / weights.mean())
    booster = lightgbm.train(parameters, rows, trees, keep_training_booster=True)
    ranking = np.argsort(-booster.feature_importance("gain"), kind="stable")
    return Forest.from_lightgbm(booster.model_to_string(), np.arange(len(table))), ranking


def _draw(interest: Floats, count: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """About `count` rows, each with a chance in proportion to its interest, and the inverse of that chance."""
    scale = count / interest.sum(dtype=np.float64)
    for _ in range(3):
        scale *= count / np.minimum(interest * scale, 1).sum()
    chance = np.minimum(interest * scale, 1)
    rows = np.flatnonzero(random.random(len(chance)) < chance)
    return rows, (1 / chance[rows]).astype(np.float32)


class Fitting:
    """The homes' tables and labels, while the passes are trained one after another."""

    def __init__(
        self, homes: Sequence[Recording], appliances: Sequence[str], inputs: Sequence[str], settings: Settings, seed: int
    ) -> None:
        self.appliances, self.settings, self.seed = appliances, settings, seed
        self.features = describe_features(tuple(inputs))
        self.tables = parallel_map(lambda home: Worktable(home, inputs, len(appliances)), homes)
        self.labels = [[self._labels(home, name) for home in homes] for name in appliances]
        pooled = [np.concatenate(labels) for labels in self.labels]
        self.thresholds = [learn_threshold(watts) for watts in pooled]
        self.standby = [standby_watts(watts) for watts in pooled]

    @staticmethod
    def _labels(home: Recording, name: str) -> Floats:
        watts = home.channels.get(name, np.full(len(home), np.nan, np.float32))
        return np.where(np.isnan(home.consumption), np.float32(np.nan), watts)

    def fit(self) -> tuple[list[Rulebook], list[list[Trees]]]:
        first = self._for_each_appliance(0)
        rulebooks = [rulebook for _, rulebook in first if rulebook]
        passes = [[trees for trees, _ in first]]

        def advance(table: Worktable) -> None:
            ruled = table.ruled or [evidence.thousandths(book.logits(table.table) * self.settings.feed_rules) for book in rulebooks]
            table.take_in(table.run(passes[-1]), ruled)

        for number in range(1, self.settings.passes):
            parallel_map(advance, [self.tables[h] for h in range(len(self.tables)) if any(h in self._homes(n) for n in range(number, self.settings.passes))])
            passes.append([trees for trees, _ in self._for_each_appliance(number)])
        return rulebooks, passes

    def _homes(self, number: int) -> range:
        count, passes = len(self.tables), self.settings.passes
        return range((number + 1) % passes, count, passes) if self.settings.disjoint and count > 2 * passes else range(count)

    def _for_each_appliance(self, number: int) -> list[tuple[Trees, Rulebook | None]]:
        results = parallel_stream(lambda appliance: self._fit_one(appliance, number), range(len(self.appliances)))
        return list(track(results, f"Training, pass {number + 1}", len(self.appliances)))

    def _interest(self, appliance: int, home: int) -> Floats:
        """How much each row can teach: more where it is on, where a load could be taken for it, or where it erred."""
        table, watts = self.tables[home], self.labels[appliance][home]
        is_on = watts >= self.thresholds[appliance]
        on_share = max(float(is_on.mean()), 0.01)
        if table.guesses:
            guess = table.guesses[appliance]
            near = windows.highest(guess.chance, 2, 2) * np.float32(0.001)
            doubt = np.abs(guess.chance * np.float32(0.001) - is_on)
            interest = 0.02 + 0.3 * np.maximum(is_on, near) + np.sqrt(doubt)
        else:
            interest = 0.1 + 0.4 * (table.table[1] > 150) + 1.0 * (table.table[1] > 800) + is_on * min(0.3 / on_share, 5)
        interest = interest * (1 + is_on * np.nan_to_num(watts) / 2000)
        return np.where(np.isnan(watts), 0, interest).astype(np.float32)

    def _sample(self, appliance: int, number: int, random: np.random.Generator) -> Sample:
        homes = self._homes(number)
        interest = [self._interest(appliance, home) for home in homes]
        bounds = np.cumsum([0, *map(len, interest)])
        drawn, weights = _draw(np.concatenate(interest), int(self.settings.rows * self.settings.effort), random)
        parts, watts = [], []
        for home, first, end in zip(homes, bounds, bounds[1:], strict=False):
            table, rows = self.tables[home], drawn[(drawn >= first) & (drawn < end)] - first
            if table.guesses:
                own = [values[rows] for values in table.own_rows(appliance)]
                parts.append(np.vstack([table.table[: -len(own)].take(rows, axis=1), *own]))
            else:
                parts.append(table.table[: table.feature_count].take(rows, axis=1))
            watts.append(self.labels[appliance][home][rows])
        labels = np.concatenate(watts)
        return Sample(np.hstack(parts), labels, labels >= self.thresholds[appliance], weights**self.settings.debias)

    def _fit_one(self, appliance: int, number: int) -> tuple[Trees, Rulebook | None]:
        settings, random = self.settings, np.random.default_rng([self.seed, appliance, number])
        sample = self._sample(appliance, number, random)
        count = max(int((settings.trees if number == settings.passes - 1 else settings.first_trees) * settings.effort), 20)
        shared = {
            "num_leaves": settings.leaves, "learning_rate": min(settings.lr / count, 0.3), "feature_fraction": settings.ff,
            "min_data_in_leaf": settings.minleaf, "lambda_l2": settings.l2, "seed": int(random.integers(2**31)), "extra_trees": settings.extra,
        }  # fmt: skip
        on, ranking = _boost(sample.table, sample.is_on, sample.weights, count, {"objective": "binary", "max_delta_step": 3, **shared})
        rows = np.flatnonzero(sample.is_on)
        objective = {"objective": settings.wobj, "alpha": 0.15 * float(np.quantile(sample.watts[rows], 0.98))}
        watts, _ = _boost(sample.table[:, rows], sample.watts[rows], sample.weights[rows], int(count * settings.wtrees), {**objective, **shared})
        return Trees(on, watts), None if number else self._fit_rules(appliance, sample, ranking)

    def _fit_rules(self, appliance: int, sample: Sample, ranking: Ints) -> Rulebook:
        columns = ranking[: self.settings.rule_inputs]
        inputs = rule_inputs(sample.table[columns])
        start = on_off_start(inputs, sample.is_on, self.settings.rules, seed=self.seed)
        targets = sample.is_on.astype(np.float32)
        base = descend(start, inputs, targets, weights=sample.weights, epochs=12, seed=self.seed, loss="logistic").rules
        features = [self.features[column] for column in columns]
        return Rulebook(columns, base, put_in_words(self.appliances[appliance], base, features, inputs, sample.weights))
