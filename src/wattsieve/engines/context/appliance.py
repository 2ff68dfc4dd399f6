"""All that the context engine's trees have learnt about one appliance."""

from dataclasses import dataclass, field

import numpy as np

from wattsieve.core.arrays import Int16s, Int32s, Ints
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.context.rulebook import Rulebook
from wattsieve.engines.decoders.probabilities import thousandths
from wattsieve.features.matrix import FeatureMatrix
from wattsieve.features.second_pass import FirstEstimate
from wattsieve.signal import windows

LONGEST_SMOOTHING_S = 600


@dataclass(frozen=True)
class Trees:
    """A forest for on or off, and one for the watts when on."""

    on: Forest
    watts: Forest

    def probability(self, table: Int16s) -> Int32s:
        """That the appliance is on in each row of a table of features, in thousandths."""
        return thousandths(self.on.predict(table))

    def watts_if_on(self, table: Int16s) -> Int32s:
        """For each row of a table of features."""
        return windows.to_whole(np.maximum(self.watts.predict(table), 0))


@dataclass(frozen=True)
class FirstPass:
    """The `first` trees, which read the context features alone.

    `own_steps` tells the appliance's steps from those of other loads. Only a model of format 1 has a `rulebook`.
    """

    first: Trees
    own_steps: Forest
    rulebook: Rulebook | None = field(default=None, kw_only=True)

    def estimate(self, matrix: FeatureMatrix) -> FirstEstimate:
        """What it makes of each row."""
        table, at_steps = matrix.context, np.flatnonzero(matrix.mains.steps.sizes)
        is_own = np.zeros(table.shape[1], np.int32)
        is_own[at_steps] = thousandths(self.own_steps.predict(table.take(at_steps, axis=1)))
        by_rules = thousandths(self.rulebook.logits(table)) if self.rulebook else np.zeros_like(is_own)
        return FirstEstimate(self.first.probability(table), by_rules, self.first.watts_if_on(table), is_own)


@dataclass(frozen=True)
class ApplianceStats:
    """From the labels: the watts at rest and from which it is on, and seconds below which runs and pauses are rare."""

    standby_watts: float
    on_watts: float
    shortest_run_s: float
    shortest_pause_s: float


@dataclass(frozen=True)
class LearntAppliance(FirstPass):
    """The first pass, the `second`, and `live` trees that read only the causal features."""

    stats: ApplianceStats
    second: Trees
    live: Trees

    def second_pass(self, table: Int16s, period_s: int, least_probability: int) -> tuple[Int32s, Int32s]:
        """Its probability in thousandths, less runs and pauses that are too short for it, and its watts if on.

        Rows under `least_probability` get 0 W.
        """
        run, pause = (
            max(int(min(seconds, LONGEST_SMOOTHING_S) // period_s), 1)
            for seconds in (self.stats.shortest_run_s, self.stats.shortest_pause_s)
        )
        probability = windows.opening(windows.closing(self.second.probability(table), pause), run)
        watts, rows = np.zeros_like(probability), np.flatnonzero(probability >= least_probability)
        watts[rows] = self.second.watts_if_on(table if len(rows) == len(watts) else table.take(rows, axis=1))
        return probability, watts

    def require_features(self, context_count: int, full_count: int) -> None:
        """Raise ValueError if it reads past the context features, or its second pass past the full table."""
        first = self.first.on, self.first.watts, self.own_steps, self.live.on, self.live.watts
        reads: list[tuple[Ints | Int16s, int]] = [(self.rulebook.columns, context_count)] if self.rulebook else []
        reads += [(forest.features, context_count) for forest in first]
        reads += [(forest.features, full_count) for forest in (self.second.on, self.second.watts)]
        if any(((columns < 0) | (columns >= count)).any() for columns, count in reads):
            raise ValueError("its trees or rules read features that do not exist")
