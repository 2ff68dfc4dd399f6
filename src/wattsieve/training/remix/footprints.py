"""An appliance's footprint: what it adds to the whole-home meter, which differs a little from its submeter's watts.

Plugs lag the mains, and a mains of apparent power overstates a motor. Subtracting the submeters would leave both
errors in the background load, and would teach an engine that the mains has sharper edges than it does.
"""

import numpy as np
from scipy import ndimage

from wattsieve.core.arrays import Floats
from wattsieve.signal.windows import rows_in

# Below this an appliance is taken for a motor, whose power factor differs from a heater's.
_MOTOR_WATTS = 250
_NOISE_WATTS = 10
_FAST_PERIOD_S = 20


def _explained(reading: Floats, submeters: Floats, period_s: int) -> Floats:
    """What each of appliances × rows adds to `reading`, by a least-absolute fit of changes over a few minutes."""
    width = rows_in(120, period_s)

    def changes(values: Floats) -> Floats:
        means = ndimage.uniform_filter1d(values, width, axis=-1)[..., ::width]
        return np.asarray(means[..., 2:] - means[..., :-2])

    motors = np.minimum(submeters, _MOTOR_WATTS)
    causes, effect = np.vstack([changes(submeters), changes(motors)]).astype(np.float64), changes(reading)
    moved = np.abs(causes).max(axis=0) > _NOISE_WATTS
    causes, effect = causes[:, moved], effect[moved]
    gains, ridge = np.zeros(len(causes)), 2000 * np.eye(len(causes))
    # einsum, because the order of a BLAS sum depends on its thread count.
    for _ in range(8):
        weighted = causes / np.maximum(np.abs(effect - np.einsum("a,ar->r", gains, causes)), _NOISE_WATTS)
        gains = np.linalg.solve(
            np.einsum("ar,br->ab", weighted, causes) + ridge, np.einsum("ar,r->a", weighted, effect)
        )
    overall, motor = gains.astype(np.float32).reshape(2, -1, 1)
    return np.asarray(overall * submeters + motor * motors)


def footprints(reading: Floats, submeters: Floats, period_s: int, is_mains: bool) -> tuple[Floats, Floats]:
    """The footprints (appliances × rows) in one of the meter's channels, and the background. They sum to `reading`.

    `submeters` is appliances × rows of watts above standby, with no NaN. `is_mains` says that `reading` is the active
    power, where a footprint is close to the submeter's watts. In any other channel it is wholly fitted.
    """
    if is_mains:
        correction = _explained(reading - submeters.sum(axis=0), submeters, period_s)
        prints = submeters + np.clip(correction, -submeters / 2, submeters * 2)
    else:
        prints = _explained(reading, submeters, period_s)
    background = reading - prints.sum(axis=0)
    # A blip in the background, at the moment when an appliance switches, is that appliance's lag.
    reach, most = (5, 1.0) if period_s <= _FAST_PERIOD_S else (3, 0.5)
    swings = ndimage.morphological_gradient(prints, (1, reach))
    limit = swings.max(axis=0) * np.float32(most)
    lag = np.clip(background - ndimage.median_filter(background, reach + 2), -limit, limit) * (limit > _NOISE_WATTS)
    prints[swings.argmax(axis=0), np.arange(len(background))] += lag
    return prints, background - lag
