"""A small network that reads a home as days × hours, and estimates each hour's share of the clear-sky output."""

from collections.abc import Mapping
from types import ModuleType
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from wattsieve.core.arrays import Doubles, Floats, Ints
from wattsieve.core.clock import HOUR_S
from wattsieve.solar.days import around, fortnights, quantiles, weighted_mean
from wattsieve.solar.scene import Scene

# Each layer reads an hour, and the two that are so many hours from it.
STRIDES = (1, 2, 4, 1)
_USUAL_WATTS = 3000


class Pools(NamedTuple):
    """Matrices that average days into fortnights and those into homes, and that spread the means out again."""

    to_fortnights: Any
    to_homes: Any
    from_fortnights: Any
    from_homes: Any

    @classmethod
    def of(cls, days_in_fortnights: Ints, fortnights_in_homes: Ints) -> Self:
        """Sparse ones, for consecutive groups of these sizes."""
        spread, means = [], []
        for sizes in (days_in_fortnights, fortnights_in_homes):
            members = csr_array(
                (np.ones(sizes.sum(), np.float32), (np.arange(sizes.sum()), np.repeat(np.arange(len(sizes)), sizes)))
            )
            spread.append(members)
            means.append((members / sizes).T.astype(np.float32))
        return cls(*means, *spread)


def _by_hour(slots: Doubles) -> Doubles:
    return slots.reshape(len(slots), 24, -1)


def _squashed(dip: Doubles) -> Doubles:
    """The dip, with large loads on a log scale."""
    return np.where(dip < 0, -np.log1p(np.abs(dip)), np.minimum(dip, 2))


def _hourly_dip(scene: Scene) -> Doubles:
    """`Scene.dip` as days × 24."""
    return weighted_mean(_by_hour(scene.dip), _by_hour(scene.unit))


def hourly_inputs(scene: Scene) -> Floats:
    """Days × 24 × inputs. The first is the dip that is surely generation, and the second the clear sky's output."""
    days, watts, plain_dip = scene.days, scene.sky.watts, _hourly_dip(scene)
    clear, unit, height = (_by_hour(one).mean(axis=2) for one in (scene.clear, scene.unit, scene.height))
    dip, slots = _squashed(plain_dip), _squashed(scene.dip)
    columns = [np.clip(dip, 0, 1.5), clear / watts, dip, _squashed(plain_dip * unit / watts * 2), np.isnan(dip)]
    columns += [clear / unit, height, days.hours.reshape(24, -1).mean(axis=1) / 12]

    # Within the hour: loads come and go in steps, and only a meter with two registers shows export beside import.
    bend = np.abs(np.roll(slots, 1, axis=1) + np.roll(slots, -1, axis=1) - 2 * slots)
    both_ways = (days.exported - np.maximum(-days.net, 0)) / scene.unit
    columns += [2 * (one - dip) for one in quantiles(_by_hour(slots), [0, 1])]
    columns += [np.sqrt(np.fmax(_by_hour(one).mean(axis=2), 0)) for one in (bend, 4 * both_ways)]

    # The same hour on other days: the brightest show the shade, and the dullest the load.
    near, far = quantiles(around(dip, 4), [0.5, 1]), quantiles(around(dip, 15), [0.1, 0.5, 0.85, 1])
    columns += [*near, *far, *quantiles(dip.T, [0.05, 0.5, 0.95])]
    columns += [np.tanh(5 * (dip - one)) for one in (near[1], far[2], far[3])]
    columns += [np.roll(dip, 1, axis=0), np.roll(dip, -1, axis=0)]

    whole = [np.log(watts / _USUAL_WATTS), np.log(min(len(dip), 365) / 60) / 2, days.slot_s / HOUR_S]
    whole += [min(3 * scene.sky.misfit, 2), abs(scene.sky.location.latitude) / 20 - 2]
    columns += [np.sqrt(scene.base / watts), *map(np.array, whole)]
    return np.nan_to_num(np.stack(np.broadcast_arrays(*columns), axis=-1).astype(np.float32))


def forward(weights: Mapping[str, Any], inputs: Any, pools: Pools, xp: ModuleType = np) -> tuple[Any, Any]:
    """Each hour's share of `Scene.unit`, and how much of the meter's movement within the hour is cloud.

    Each layer sets an hour beside the hours around it, its day, and the same hour over the fortnight and over the whole
    recording. `xp` is NumPy, or PyTorch in training.
    """

    def layer(name: str, *parts: Any) -> Any:
        return xp.concatenate(parts, axis=-1) @ weights[name]

    def pooled(matrix: Any, values: Any) -> Any:
        return (matrix @ values.reshape(len(values), -1)).reshape(-1, *values.shape[1:])

    light = inputs[:, None, :, 1]
    day_and_night = xp.concatenate([light / (light.sum(axis=2, keepdims=True) + 0.01), (light < 0.02) / 12], axis=1)
    state = (inputs @ weights["inputs"] + weights["inputs_bias"]).clip(min=0) @ weights["entry"]
    for number, stride in enumerate(STRIDES):
        fortnight = pooled(pools.to_fortnights, state)
        weeks = xp.concatenate([fortnight, pooled(pools.from_homes, pooled(pools.to_homes, fortnight))], axis=-1)
        usual = layer(f"weeks{number}", weeks, xp.broadcast_to(weeks.mean(axis=1, keepdims=True), weeks.shape))
        day = layer(f"day{number}", (day_and_night @ state).reshape(len(state), 1, -1)) + weights[f"bias{number}"]
        hours = layer(f"hours{number}", state, xp.roll(state, stride, 1), xp.roll(state, -stride, 1))
        state = state + (hours + day + pooled(pools.from_fortnights, usual)).clip(min=0) @ weights[f"exit{number}"]
    outputs = state @ weights["outputs"]
    return inputs[..., 0] + outputs[..., 0], (1 + xp.tanh(outputs[..., 1])) / 2


def ripple(scene: Scene) -> Doubles:
    """How far each slot's dip is from its hour's, as days × 24 × slots."""
    return np.nan_to_num(np.clip(_by_hour(scene.dip) - _hourly_dip(scene)[..., None], -1, 1))


def shares(scene: Scene, weights: Mapping[str, Floats]) -> Doubles:
    """The generation, as days × slots of shares of `Scene.unit`."""
    sizes = np.array([len(one) for one in fortnights(scene.unit)])
    share, cloud = forward(weights, hourly_inputs(scene), Pools.of(sizes, np.array([len(sizes)])))
    return np.asarray(np.maximum(share[..., None] + cloud[..., None] * ripple(scene), 0).reshape(scene.unit.shape))
