"""What an array would give under a clear sky, fitted to the deepest dips of a net meter."""

from dataclasses import dataclass

import numpy as np
import scipy

from wattsieve.core.arrays import Doubles
from wattsieve.core.recording import DAY_S
from wattsieve.solar.days import Days, fortnights
from wattsieve.solar.sun import Location, local_axes

# Within this many hours of midnight it is dark, short of the polar circles.
_NIGHT_HOURS = 3.5
# Meinel's clear sky: the beam is 0.7 to the power of (air mass ** 0.678), and the diffuse light a tenth of it.
_TRANSMITTANCE, _AIR_MASS_POWER, _DIFFUSE = 0.7, 0.678, 0.1
# The fit starts from a roof of this slope that faces the equator, at this latitude. Both only settle what is unseen.
_USUAL_SLOPE, _USUAL_LATITUDE = 0.45, 42
# A given longitude further than this from the fitted one, or 50 minutes of the sun, means that the clock is not UTC.
MOST_LONGITUDE_ERROR = 12.5


@dataclass(frozen=True)
class ClearSky:
    """Two equal planes of panels, which give `watts` together when they face a high sun.

    Their normals lean by `north`, and by `east` plus and minus `spread`, for each unit up. `misfit` is how far the
    readings' envelope lies from the curve, as a share of the curve.
    """

    location: Location
    watts: float
    north: float
    east: float = 0.0
    spread: float = 0.0
    misfit: float = 0.0

    def height(self, sun: Doubles) -> Doubles:
        """The sine of the sun's elevation, for `sun_directions`."""
        return np.tensordot(local_axes(self.location)[2], sun, 1)

    def output(self, sun: Doubles) -> Doubles:
        """Watts under a clear sky, for `sun_directions`."""
        normals = np.array([[self.east + side * self.spread, self.north, 1] for side in (-1, 1)] + [[0, 0, 1]])
        normals /= np.sqrt((normals**2).sum(axis=1, keepdims=True))
        first, second, up = np.maximum(normals @ local_axes(self.location) @ sun.reshape(3, -1), 0)
        beam = _TRANSMITTANCE ** ((up + 0.02) ** -_AIR_MASS_POWER - 1)
        light = beam * (first + second) / 2 * np.minimum(up * 20, 1) + _DIFFUSE * np.sqrt(up)
        return np.asarray(self.watts * light.reshape(sun.shape[1:]))


def fit_clear_sky(days: Days, location: Location | None = None) -> ClearSky:
    """The curve that lies along the top of each fortnight's dips below the base load.

    With a `location` its latitude is kept, and its longitude too unless the readings' clock disagrees.
    """
    sun, dips = _envelope(days)
    longitude = 180 - (days.starts[0] + DAY_S / 2) % DAY_S / DAY_S * 360
    if location is None:
        fits = [_fit(sun, dips, Location(side * _USUAL_LATITUDE, longitude), 0) for side in (1, -1)]
        return min(fits, key=lambda one: one[0])[1]
    free = _fit(sun, dips, Location(location.latitude, longitude), 1)[1]
    if abs(degrees_east(free.location.longitude - location.longitude)) > MOST_LONGITUDE_ERROR:
        return free
    return _fit(sun, dips, location, 2)[1]


def degrees_east(longitude: float) -> float:
    """The same longitude, from -180 to 180."""
    return (longitude + 180) % 360 - 180


def _envelope(days: Days) -> tuple[Doubles, Doubles]:
    """The deepest dip in each hour of each fortnight that exports, and the sun's directions then."""
    dips = np.nan_to_num(days.base_load(np.abs(days.hours) > 12 - _NIGHT_HOURS) - days.net, nan=-np.inf)
    dips = np.where(days.exported > 0, np.maximum(dips, days.exported), dips)
    cells = np.arange(dips.size).reshape(len(dips), 24, -1)
    deepest = []
    for part in fortnights(cells):
        if (days.exported.take(part) > 0).any():
            by_hour = part.transpose(1, 0, 2).reshape(24, -1)
            deepest.append(by_hour[np.arange(24), dips.take(by_hour).argmax(axis=1)])
    chosen = np.concatenate(deepest)
    chosen = chosen[np.isfinite(dips.take(chosen))]
    return days.sun.reshape(3, 2, -1)[:, :, chosen], np.maximum(dips.take(chosen), 0)


def _fit(sun: Doubles, dips: Doubles, start: Location, fixed: int) -> tuple[float, ClearSky]:
    """The cost and the curve, with the first `fixed` coordinates kept at `start`."""
    top = float(np.quantile(dips[dips > 0], 0.95))
    usual = np.array([*start, 0, -np.sign(start.latitude) * _USUAL_SLOPE, 0, 0.1])
    # Each parameter moves in steps of its spread among homes.
    steps = np.array([12, 20, 1, 0.25, 0.3, 0.4])

    def curve(moves: Doubles, misfit: float = 0) -> ClearSky:
        latitude, longitude, gain, *leans = (usual + steps * np.concatenate([np.zeros(fixed), moves])).tolist()
        north, east, spread = leans
        watts = top * float(np.exp(min(gain, 3)))
        return ClearSky(Location(latitude, degrees_east(longitude)), watts, north, east, abs(spread), misfit)

    def residuals(moves: Doubles) -> Doubles:
        above = (dips - curve(moves).output(sun).mean(axis=0)) / (0.05 * top)
        # Clouds and loads both make a dip shallower, so a point below the curve says less than one above it.
        return np.concatenate([np.where(above > 0, above, 0.5 * above), moves])

    found = scipy.optimize.least_squares(
        residuals, np.zeros(len(usual) - fixed), loss="soft_l1", ftol=2e-3, max_nfev=20
    )
    fitted = curve(found.x).output(sun).mean(axis=0)
    return float(found.cost), curve(found.x, float(np.abs(dips - fitted).sum() / max(fitted.sum(), 1)))
