"""Train the trees for live power, which cannot look ahead."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from wattsieve.core.arrays import Floats, Int16s, Ints
from wattsieve.core.recording import Recording
from wattsieve.core.threads import parallel_map
from wattsieve.engines.context.appliance import Trees
from wattsieve.engines.context.boosting import Booster
from wattsieve.engines.context.forest import Forest
from wattsieve.engines.context.sampling import Sample, draw_rows, first_interest
from wattsieve.engines.context.settings import Settings
from wattsieve.features.live import LIVE, Past
from wattsieve.features.matrix import take_rows

# Added to the logit of on. The decoders' thresholds suit trees that see whole runs, and these are less often sure.
_BIAS = 0.3


def fit_live_trees(
    homes: Sequence[Recording], on_watts: Mapping[str, float], inputs: Sequence[str], settings: Settings, seed: int
) -> tuple[list[str], list[Trees]]:
    """The ids of the features that they read, and trees for each appliance in `on_watts`."""
    if not settings.live:
        return [], [Trees(Forest.constant(-9), Forest.constant(0))] * len(on_watts)
    # On held-back days, more rows, leaves or bins only cost time.
    small = replace(settings, rows=16_000, round_rows=6000, leaves=15, bins=31, tree_features=20)

    def fit(sample: Sample) -> Trees:
        booster = Booster(sample, small.scaled(small.first_trees, 20), small, seed % 2**31)
        on, watts = booster.classifier()[0], booster.relabelled(sample.is_on, sample.is_on, 1 / 2).regressor()[0]
        return Trees(Forest.joined([on], _BIAS), watts)

    ids = list(LIVE.features(inputs))
    pasts = parallel_map(lambda home: Past.of(home, inputs), homes)
    return ids, parallel_map(fit, _samples(homes, pasts, ids, on_watts, small.scaled(small.rows, 2500), seed))


def _samples(
    homes: Sequence[Recording],
    pasts: Sequence[Past],
    ids: Sequence[str],
    on_watts: Mapping[str, float],
    count: int,
    seed: int,
) -> list[Sample]:
    """About `count` rows for each appliance. Features are made once for all, and only in the rows that were drawn."""

    def draw(job: tuple[int, str]) -> tuple[list[Ints], Floats, Floats]:
        number, name = job
        labels = [home.labels(name) for home in homes]
        interests = [first_interest(past.excess, one, on_watts[name]) for past, one in zip(pasts, labels, strict=True)]
        drawn, weights = draw_rows(interests, count, np.random.default_rng([seed, number, 0, 1]))
        return drawn, weights, np.concatenate([one[rows] for one, rows in zip(labels, drawn, strict=True)])

    def tables(home: int) -> list[Int16s]:
        wanted = np.unique(np.concatenate([drawn[home] for drawn, _, _ in draws]))
        table = pasts[home].table(ids, wanted)
        return [take_rows(table, wanted.searchsorted(drawn[home])) for drawn, _, _ in draws]

    draws = parallel_map(draw, enumerate(on_watts))
    by_appliance = zip(*parallel_map(tables, range(len(homes))), strict=True)
    return [
        Sample(np.hstack(parts), np.arange(len(ids)), watts, watts >= least, weights)
        for parts, (_, weights, watts), least in zip(by_appliance, draws, on_watts.values(), strict=True)
    ]
