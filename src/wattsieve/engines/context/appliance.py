"""All that the context engine's trees have learnt about one appliance."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from wattsieve.core.arrays import Bools, Int16s, Int32s, Ints
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.context.heaters import Heater
from wattsieve.engines.context.rulebook import Rulebook
from wattsieve.engines.decoders.probabilities import thousandths
from wattsieve.features.matrix import FeatureMatrix
from wattsieve.features.second_pass import FirstEstimate
from wattsieve.features.shortcuts import Shortcuts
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
        return self.watts_where(table, np.ones(table.shape[1], bool))

    def watts_where(self, table: Int16s, is_wanted: Bools) -> Int32s:
        """As `watts_if_on`, with 0 W in the rows that are not wanted."""
        watts, rows = np.zeros(len(is_wanted), np.int32), np.flatnonzero(is_wanted)
        watts[rows] = windows.to_whole(np.maximum(self.watts.predict_where(table, rows), 0))
        return watts


def _early_probability(forest: Forest, table: Int16s, shortcuts: Shortcuts) -> Int32s:
    """In thousandths, with 0 in the rows that the first few trees rule out."""
    if not shortcuts.exit_probability:
        return thousandths(forest.predict(table))
    early, late = forest.cut(math.ceil(shortcuts.exit_share * len(forest.values)))
    logits = early.predict(table)
    least = math.log(shortcuts.exit_probability / 1000)
    probability, rows = np.zeros(len(logits), np.int32), np.flatnonzero(logits >= least)
    probability[rows] = thousandths(logits[rows] + late.predict_where(table, rows))
    return probability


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
        table, mains, key_rows = matrix.context, matrix.mains, matrix.key_rows
        probability = key_rows.spread(_early_probability(self.first.on, table, matrix.shortcuts))
        is_own, (steps, at_steps) = np.zeros(len(probability), np.int32), matrix.at_steps
        is_own[steps] = _early_probability(self.own_steps, at_steps, matrix.shortcuts)
        by_rules = key_rows.spread(thousandths(self.rulebook.logits(table))) if self.rulebook else 0 * is_own
        watts = self.first.watts_where(table, matrix.shortcuts.may_be_on(probability, mains, key_rows))
        return FirstEstimate(probability, by_rules, key_rows.spread(watts), is_own)


@dataclass(frozen=True)
class ApplianceStats:
    """From the labels: the watts at rest and from which it is on, and seconds below which runs and pauses are rare."""

    standby_watts: float
    on_watts: float
    shortest_run_s: float
    shortest_pause_s: float


@dataclass(frozen=True)
class LearntAppliance(FirstPass):
    """The first pass, the `second`, and `live` trees that do not look ahead.

    Where there is a `heater`, the second pass's watts are those of the machine without it.
    """

    stats: ApplianceStats
    second: Trees
    live: Trees
    heater: Heater | None = None

    @property
    def _second_forests(self) -> list[Forest]:
        return [forest for part in (self.second, self.heater) if part for forest in (part.on, part.watts)]

    @cached_property
    def _compact(self) -> tuple[Ints, Trees, Heater | None]:
        """The features that the second pass reads, and its trees for a table of only those."""
        columns = np.unique(np.concatenate([forest.columns for forest in self._second_forests]))
        second = Trees(self.second.on.among(columns), self.second.watts.among(columns))
        return columns, second, self.heater and self.heater.among(columns)

    def second_pass(self, matrix: FeatureMatrix, number: int, least_probability: int) -> tuple[Int32s, Int32s]:
        """Its probability in thousandths, less runs and pauses that are too short for it, and its watts if on.

        Rows under `least_probability` get 0 W. So do those that are plainly off, which keep their first probability.
        """
        mains, key_rows, first = matrix.mains, matrix.key_rows, matrix.first_estimates[number].probability
        may_be_on = matrix.shortcuts.may_be_on(first, mains, key_rows)
        keys, by_key = np.flatnonzero(may_be_on), first[key_rows.rows]
        columns, second, heater = self._compact
        table = matrix.take(number, keys, columns)
        by_key[keys] = second.probability(table)
        run, pause = (
            max(int(min(seconds, LONGEST_SMOOTHING_S) // mains.period_s), 1)
            for seconds in (self.stats.shortest_run_s, self.stats.shortest_pause_s)
        )
        probability = windows.opening(windows.closing(key_rows.spread(by_key), pause), run)
        is_likely, is_wanted = probability >= least_probability, np.zeros_like(may_be_on)
        likely = np.flatnonzero(is_likely)
        is_wanted[key_rows.keys[likely]] = True
        watts = np.zeros_like(by_key)
        watts[keys] = second.watts_where(table, is_wanted[keys])
        # Smoothing may have filled a pause that is plainly off, and so has no watts.
        lifted = likely[~may_be_on[key_rows.keys[likely]]]
        probability[lifted] = first[lifted]
        watts = key_rows.spread(watts) * is_likely
        return heater.added(probability, watts, matrix, table, keys) if heater else (probability, watts)

    def require_features(self, context_count: int, full_count: int, live_count: int) -> None:
        """Raise ValueError if its first pass, its second or its live trees read past their tables."""
        first = self.first.on, self.first.watts, self.own_steps
        reads: list[tuple[Ints | Int16s, int]] = [(self.rulebook.columns, context_count)] if self.rulebook else []
        reads += [(forest.features, context_count) for forest in first]
        reads += [(forest.features, full_count) for forest in self._second_forests]
        reads += [(forest.features, live_count) for forest in (self.live.on, self.live.watts)]
        if any(((columns < 0) | (columns >= count)).any() for columns, count in reads):
            raise ValueError("its trees or rules read features that do not exist")
