"""Train the context engine, one appliance to a thread."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from wattsieve.appliances.thresholds import learn_threshold, standby_watts
from wattsieve.core.arrays import Bools, Floats
from wattsieve.core.progress import track
from wattsieve.core.recording import Recording
from wattsieve.core.threads import parallel_map, parallel_stream
from wattsieve.engines.context.appliance import Appliance, FirstPass, Habits, Trees
from wattsieve.engines.context.boosting import Grower
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.context.rule_fitting import fit_rulebook
from wattsieve.engines.context.sampling import Lesson, Sample, draw_sample
from wattsieve.engines.context.settings import Settings
from wattsieve.features.context import describe_features
from wattsieve.features.matrix import Worktable
from wattsieve.signal.runs import find_runs

Result = TypeVar("Result")


def _labels(home: Recording, name: str) -> Floats:
    watts = home.channels.get(name, np.float32(np.nan))
    return np.where(np.isnan(home.consumption), np.float32(np.nan), watts)


def _habits(homes: Sequence[Recording], name: str) -> Habits:
    """Runs and pauses are weighted by their length, so that a flicker in the labels does not count as a habit."""
    finest = min(home.period_s for home in homes if name in home.channels)
    watts = np.concatenate([_labels(home, name) for home in homes if home.period_s == finest])
    threshold = learn_threshold(watts)
    rare_rows = 0.01 * int((watts >= threshold).sum())

    def shortest_s(is_in: Bools) -> float:
        lengths = np.sort(np.diff(find_runs(is_in)).ravel())
        usual = lengths[np.cumsum(lengths) >= rare_rows]
        # A third of it, because smoothing at the full length also removed real runs.
        return float(usual[0]) * finest / 3 if len(usual) else 0.0

    return Habits(standby_watts(watts), threshold, shortest_s(watts >= threshold), shortest_s(watts < threshold))


class Fitting:
    """Homes are dealt to the two passes in turn, so that the second learns from the first's errors on new mains."""

    def __init__(
        self, homes: Sequence[Recording], names: Sequence[str], inputs: Sequence[str], settings: Settings, seed: int
    ) -> None:
        self.homes, self.names, self.inputs, self.settings, self.seed = homes, names, inputs, settings, seed
        self.features = describe_features(tuple(inputs))
        self.habits = parallel_map(lambda name: _habits(homes, name), names)

    def fit(self) -> list[Appliance]:
        firsts, lives = zip(*self._run_pass(self._fit_first, self.homes[::2], ()), strict=True)
        seconds = self._run_pass(self._fit_second, self.homes[1::2] or self.homes, firsts)
        return [Appliance(*parts) for parts in zip(self.habits, firsts, seconds, lives, strict=True)]

    def _run_pass(
        self,
        fit_one: Callable[[list[Lesson], np.random.Generator], Result],
        homes: Sequence[Recording],
        firsts: Sequence[FirstPass],
    ) -> list[Result]:
        def lay_out(home: Recording) -> Worktable:
            worktable = Worktable(home, self.inputs, len(self.names))
            if firsts:
                worktable.take_in([first.guess(worktable) for first in firsts])
            return worktable

        def fit_appliance(number: int) -> Result:
            name, threshold = self.names[number], self.habits[number].threshold
            lessons = [
                Lesson(worktable, number, _labels(home, name), threshold)
                for home, worktable in zip(homes, worktables, strict=True)
                if name in home.channels
            ]
            return fit_one(lessons, np.random.default_rng([self.seed, number, len(firsts)]))

        worktables = parallel_map(lay_out, homes)
        results = parallel_stream(fit_appliance, range(len(self.names)))
        return list(track(results, f"Training, {'second' if firsts else 'first'} pass", len(self.names)))

    def _grower(self, sample: Sample, trees: int, random: np.random.Generator) -> Grower:
        return Grower(sample, self.settings.scaled(trees, 20), self.settings, int(random.integers(2**31)))

    def _fit_first(self, lessons: list[Lesson], random: np.random.Generator) -> tuple[FirstPass, Trees]:
        settings = self.settings
        rows = settings.scaled(settings.rows, 5000)
        sample = draw_sample(lessons, rows, random)
        grower = self._grower(sample, settings.first_trees, random)
        on, ranking = grower.classifier()
        name = self.names[lessons[0].appliance]
        rulebook = fit_rulebook(name, sample, ranking[: settings.rule_inputs], self.features, settings, self.seed)
        if not settings.use_rules:
            rulebook = replace(rulebook, base=replace(rulebook.base, consequents=0 * rulebook.base.consequents))

        steps = draw_sample(lessons, rows // 2, random, steps=True)
        can_claim = settings.use_claims and steps.is_on.any()
        claims = self._grower(steps, settings.first_trees, random).classifier()[0] if can_claim else Forest.constant(-9)

        causal = sample.narrowed(np.flatnonzero([feature.causal for feature in self.features]), every=2)
        live = self._grower(causal, settings.first_trees, random)
        return FirstPass(rulebook, Trees(on, grower.regressor()), claims), Trees(live.classifier()[0], live.regressor())

    def _fit_second(self, lessons: list[Lesson], random: np.random.Generator) -> Trees:
        sample = draw_sample(lessons, self.settings.scaled(self.settings.rows, 5000), random)
        grower = self._grower(sample, self.settings.second_trees, random)
        return Trees(grower.classifier()[0], grower.regressor())
