"""Train the context engine, one appliance to a thread."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from wattsieve.appliances.thresholds import learn_threshold, standby_watts
from wattsieve.core.arrays import Bools
from wattsieve.core.recording import FINE_PERIOD_S, Recording
from wattsieve.core.threads import parallel_map, tracked_stream
from wattsieve.engines.context.appliance import ApplianceStats, FirstPass, LearntAppliance, Trees
from wattsieve.engines.context.boosting import Booster, most_useful
from wattsieve.engines.context.engine import ContextEngine
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.context.heaters import Heater, heating_rows
from wattsieve.engines.context.live_fitting import fit_live_trees
from wattsieve.engines.context.prior import Prior
from wattsieve.engines.context.sampling import LabelledRows, Sample, draw_sample
from wattsieve.engines.context.settings import Settings
from wattsieve.engines.decoders.threshold import ThresholdDecoder
from wattsieve.engines.periods import PeriodRange
from wattsieve.features.mains import Mains
from wattsieve.features.matrix import FeatureIds, FeatureMatrix
from wattsieve.signal.runs import find_runs

Result = TypeVar("Result")


def shared_inputs(homes: Sequence[Recording]) -> list[str]:
    """The mains, then the meter's other readings that every home has in nearly all rows that have the mains."""

    def has(home: Recording, name: str) -> bool:
        known = ~np.isnan(home.consumption)
        return name in home.channels and bool(np.isnan(home.channels[name][known]).sum() <= 0.05 * known.sum())

    others = [
        name for name in homes[0].channels if name.startswith("mains_") and name not in ("mains_export", "mains_use")
    ]
    return ["mains", *(name for name in others if all(has(home, name) for home in homes))]


def fit_context_engine(
    homes: Sequence[Recording], names: Sequence[str], settings: Settings, seed: int, prior: Prior | None = None
) -> ContextEngine:
    """Learn the appliances in `names`. Homes may differ in period, may lack an appliance, and may have NaN labels.

    The even homes train the first pass and the odd ones the second, which so learns from the first's errors on new
    readings. Each appliance needs labels in both.
    """
    trainer = _Trainer(homes, names, settings, seed, prior)
    on_watts = {name: stats.on_watts for name, stats in zip(names, trainer.stats, strict=True)}
    live_ids, lives = fit_live_trees(homes, on_watts, trainer.inputs, settings, seed)
    firsts = trainer.run_pass(trainer.fit_first, homes[::2], ())
    seconds = trainer.run_pass(trainer.fit_second, homes[1::2] or homes, firsts)
    learnt = {
        name: LearntAppliance(**vars(first), stats=stats, second=second, live=live, heater=heater)
        for name, first, stats, (second, heater), live in zip(names, firsts, trainer.stats, seconds, lives, strict=True)
    }
    periods = PeriodRange(min(home.period_s for home in homes), FINE_PERIOD_S)
    decoders = [ThresholdDecoder(standby_watts=one.standby_watts) for one in trainer.stats]
    return ContextEngine(
        list(names),
        periods,
        trainer.ids,
        learnt,
        decoders,
        trainer.inputs,
        shortcuts_=settings.shortcuts,
        live_features_=live_ids,
        prior_=prior,
    )


def _stats(homes: Sequence[Recording], name: str) -> ApplianceStats:
    """Runs and pauses are weighted by their length, so that a flicker in the labels counts for little."""
    finest = min(home.period_s for home in homes if name in home.channels)
    watts = np.concatenate([home.labels(name) for home in homes if home.period_s == finest])
    on_watts = learn_threshold(watts)
    rare_rows = 0.01 * int((watts >= on_watts).sum())

    def shortest_s(is_in: Bools) -> float:
        lengths = np.sort(np.diff(find_runs(is_in)).ravel())
        usual = lengths[np.cumsum(lengths) >= rare_rows]
        # A third of it, because smoothing at the full length also removed real runs.
        return float(usual[0]) * finest / 3 if len(usual) else 0.0

    return ApplianceStats(standby_watts(watts), on_watts, shortest_s(watts >= on_watts), shortest_s(watts < on_watts))


class _Trainer:
    def __init__(
        self, homes: Sequence[Recording], names: Sequence[str], settings: Settings, seed: int, prior: Prior | None
    ) -> None:
        self.names, self.settings, self.seed, self.prior = names, settings, seed, prior
        self.inputs = shared_inputs(homes)
        self.ids = FeatureIds.registered(self.inputs, prior.ids if prior else ())
        self.stats = parallel_map(lambda name: _stats(homes, name), names)

    def run_pass(
        self,
        fit_one: Callable[[list[LabelledRows], np.random.Generator], Result],
        homes: Sequence[Recording],
        firsts: Sequence[FirstPass],
    ) -> list[Result]:
        def matrix_of(home: Recording) -> FeatureMatrix:
            prior = partial(self.prior.table, home) if self.prior else None
            matrix = FeatureMatrix(Mains(home, self.inputs), self.ids, self.settings.shortcuts, prior)
            if firsts:
                matrix.add_first_pass([first.estimate(matrix) for first in firsts])
            return matrix

        def fit_appliance(number: int) -> Result:
            name, on_watts = self.names[number], self.stats[number].on_watts
            labelled = [
                LabelledRows(matrix, number, home.labels(name), on_watts)
                for home, matrix in zip(homes, matrices, strict=True)
                if name in home.channels
            ]
            return fit_one(labelled, np.random.default_rng([self.seed, number, len(firsts)]))

        matrices = parallel_map(matrix_of, homes)
        label = f"Training, {'second' if firsts else 'first'} pass"
        return list(tracked_stream(fit_appliance, range(len(self.names)), label))

    def _booster(self, sample: Sample, trees: int, random: np.random.Generator, for_watts: bool = True) -> Booster:
        settings, seed = self.settings, int(random.integers(2**31))
        return Booster(most_useful(sample, settings, seed, for_watts), settings.scaled(trees, 20), settings, seed)

    def _trees(self, sample: Sample, trees: int, random: np.random.Generator) -> Trees:
        booster = self._booster(sample, trees, random)
        return Trees(booster.classifier()[0], booster.regressor()[0])

    def fit_first(self, labelled: list[LabelledRows], random: np.random.Generator) -> FirstPass:
        settings, trees = self.settings, self.settings.first_trees
        rows, never = settings.scaled(settings.rows, 5000), Forest.constant(-9)
        sample, steps = draw_sample(labelled, rows, random), draw_sample(labelled, rows // 2, random, steps=True)
        own_steps = self._booster(steps, trees, random, False).classifier()[0] if steps.is_on.any() else never
        return FirstPass(self._trees(sample, trees, random), own_steps)

    def fit_second(self, labelled: list[LabelledRows], random: np.random.Generator) -> tuple[Trees, Heater | None]:
        sample = draw_sample(labelled, self.settings.scaled(self.settings.rows, 5000), random)
        if (is_heating := heating_rows(sample)) is None:
            return self._trees(sample, self.settings.second_trees, random), None
        booster = self._booster(sample, self.settings.second_trees, random)
        heater, motor = Heater.fit(booster, is_heating)
        return Trees(booster.classifier()[0], motor), heater
