"""Each appliance as the mains sees it, which is not quite what its submeter says.

Plugs lag the mains, and a mains of apparent power overstates a motor. Subtracting the submeters would leave ghosts of
both in the rest of the home, and would teach an engine that the mains is sharper than it is.
"""

from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from wattsieve.runtime.arrays import Floats

_MOTOR_WATTS = 250
GAIN = True
GHOST = True


def _gain_errors(rest: Floats, parts: Mapping[str, Floats], period_s: int) -> dict[str, Floats]:
    """The watts that stay in `rest` whenever each appliance runs, from a robust fit of changes over two minutes."""
    width = max(1, round(120 / period_s))
    bases = np.array([basis for watts in parts.values() for basis in (watts, np.minimum(watts, _MOTOR_WATTS))])

    def changes(values: Floats) -> Floats:
        means = ndimage.uniform_filter1d(values, width, axis=-1)[..., ::width]
        return np.asarray(means[..., 2:] - means[..., :-2])

    causes, effect = changes(bases).astype(np.float64), changes(rest)
    moved = np.abs(causes).max(axis=0, initial=0) > 10
    causes, effect = causes[:, moved], effect[moved]
    gains = np.zeros(len(bases))
    for _ in range(8):
        weighted = causes / np.maximum(np.abs(effect - gains @ causes), 10)
        gains = np.linalg.solve(np.einsum("ar,br->ab", weighted, causes) + 2000 * np.eye(len(bases)), weighted @ effect)
    errors = (gains[:, None] * bases).reshape(len(parts), 2, -1).sum(axis=1).astype(np.float32)
    return {name: np.clip(error, -parts[name] / 2, parts[name] * 2) for name, error in zip(parts, errors, strict=True)}


def footprints(mains: Floats, parts: Mapping[str, Floats], period_s: int) -> tuple[dict[str, Floats], Floats]:
    """Each appliance's footprint in `mains`, and the rest of the home. They add up to `mains`. Takes no NaN."""
    prints = dict(parts)
    if GAIN:
        errors = _gain_errors(mains - sum(parts.values()), parts, period_s)
        prints = {name: watts + errors[name] for name, watts in parts.items()}
    rest = mains - sum(prints.values())
    if GHOST:
        reach = 3 if period_s > 20 else 5
        swings = np.array([ndimage.morphological_gradient(watts, reach) for watts in prints.values()])
        ghost = rest - ndimage.median_filter(rest, reach + 2)
        limit = swings.max(axis=0) * (1 if period_s <= 20 else 0.5)
        ghost = np.clip(ghost, -limit, limit) * (limit > 10)
        owner = swings.argmax(axis=0)
        prints = {name: watts + ghost * (owner == number) for number, (name, watts) in enumerate(prints.items())}
        rest = rest - ghost
    return prints, rest
