"""Learn one appliance's short rules from rows that the engine has called on or off."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, Floats, Int16s, Ints
from wattsieve.engines.context.rule_set import RuleSet
from wattsieve.features.context import CONTEXT
from wattsieve.features.packing import unpack
from wattsieve.features.registry import Feature
from wattsieve.fuzzy.covering import CoverSettings, cover

_ROWS, _ON_SHARE = 24_000, 0.35
# An off row with less power than most on rows is easy, so it is drawn this much less often.
_EASY_CHANCE = 0.15
# Relative noise on watts and on times. It keeps rules from leaning on the exact values of a few runs.
_WATTS_NOISE, _TIME_NOISE = 0.03, 0.15


def _grid(*steps: tuple[int, int]) -> Doubles:
    """Both signs of the values that go up to each limit by its step."""
    starts = (0, *(limit for limit, _ in steps))
    values = np.concatenate([np.arange(start, *step) for start, step in zip(starts, steps, strict=False)])
    return np.union1d(-values, values).astype(np.float64)


_ROUND_WATTS = _grid(
    (10, 1), (100, 5), (300, 10), (1000, 25), (4000, 50), (10_000, 250), (30_000, 1000), (160_000, 5000)
)
_ROUND = {"s": _grid((60, 6), (300, 30), (1800, 60), (3 * 3600, 300), (48 * 3600, 1800)), "‰": _grid((1001, 10))}


def condition_ids(inputs: Sequence[str]) -> list[str]:
    """The features that a rule may read. The sampling period says nothing of an appliance."""
    return [one.id for one in CONTEXT.features(inputs).values() if one.words and one.id != "period"]


def fit_rule_set(
    table: Int16s,
    is_on: Bools,
    weights: Floats,
    inputs: Sequence[str],
    on_watts: int,
    settings: CoverSettings,
    seed: int,
) -> RuleSet:
    """`table` is `condition_ids` × rows."""
    ids, features = condition_ids(inputs), CONTEXT.features(inputs)
    random = np.random.default_rng(seed)
    rows, chances = _draw(is_on, table[ids.index("excess")], weights, random)
    noise = np.array([_TIME_NOISE if features[name].unit in _ROUND else _WATTS_NOISE for name in ids], np.float32)
    values = unpack(table.take(rows, axis=1))
    values = np.rint(values * (1 + noise[:, None] * random.standard_normal(values.shape, np.float32)))
    values = np.maximum(values, np.array([features[name].least for name in ids])[:, None], where=values > 0, out=values)
    grids = [_bounds_for(features[name]) for name in ids]
    rules = cover(values, is_on[rows], weights[rows] / chances, grids, settings, seed)
    used = np.unique(rules.inputs[rules.sides > 0]) if rules.sides.any() else np.zeros(1, np.int64)
    renumbered = replace(rules, inputs=used.searchsorted(rules.inputs) * (rules.sides > 0))
    return RuleSet(list(inputs), [ids[one] for one in used], renumbered, on_watts)


def _bounds_for(feature: Feature) -> Doubles:
    """Round values that it can take. "A large fall of 260 to 3000 W" would puzzle a reader, as none is so small."""
    grid = _ROUND.get(feature.unit, _ROUND_WATTS)
    return grid[(grid == 0) | (grid >= feature.least)] if feature.least else grid


def _draw(is_on: Bools, excess: Int16s, weights: Floats, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Some rows, and the chance that each had of being drawn."""
    usual = np.quantile(excess[is_on], 0.2) if is_on.any() else 0
    on, off = weights * is_on, weights * ~is_on * np.where(excess >= usual, 1, _EASY_CHANCE)
    shares = _ON_SHARE * on / max(on.sum(), 1e-9) + (1 - _ON_SHARE) * off / max(off.sum(), 1e-9)
    chances = np.minimum(shares * _ROWS, 1).astype(np.float32)
    rows = np.flatnonzero(random.random(len(chances)) < chances)
    return rows, chances[rows]
