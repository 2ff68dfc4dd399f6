"""The sun's direction. pvlib has the same formulas, and the tests compare with it, but it is slow to import."""

from typing import NamedTuple

import numpy as np

from wattsieve.core.arrays import Doubles
from wattsieve.core.clock import YEAR_DAYS
from wattsieve.core.errors import InputError
from wattsieve.core.recording import DAY_S


class Location(NamedTuple):
    """A place, in degrees north and east."""

    latitude: float
    longitude: float


# As a user gives it: `"52.1,5.2"`, a pair of numbers, or nothing.
Place = str | tuple[float, float] | None


def read_location(place: Place) -> Location | None:
    """The `Location` that a user gave, if any. Raises `InputError` unless it is a latitude and a longitude."""
    if place is None:
        return None
    try:
        parts = place.strip("()[] ").replace("−", "-").replace("°", "").split(",") if isinstance(place, str) else place
        latitude, longitude = map(float, parts)
    except (TypeError, ValueError) as error:
        raise InputError("location_unreadable", text=str(place)) from error
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise InputError("location_unreadable", text=str(place))
    return Location(latitude, longitude)


def sun_directions(seconds: Doubles) -> Doubles:
    """Unit vectors to the sun at Unix times, along a new first axis: to 0° N 0° E, to 0° N 90° E, and to the pole.

    The declination and the equation of time are the first terms of Spencer's series (1971), good to half a degree.
    """
    year = 2 * np.pi * (seconds / DAY_S - 0.5) / 365.2422
    cos1, sin1, cos2, sin2 = np.cos(year), np.sin(year), np.cos(2 * year), np.sin(2 * year)
    declination = 0.006918 - 0.399912 * cos1 + 0.070257 * sin1 - 0.006758 * cos2 + 0.000907 * sin2
    ahead = 0.001868 * cos1 - 0.032077 * sin1 - 0.014615 * cos2 - 0.040849 * sin2
    longitude = np.pi - 2 * np.pi * (seconds % DAY_S) / DAY_S - ahead
    across = np.cos(declination)
    return np.stack([across * np.cos(longitude), across * np.sin(longitude), np.sin(declination)])


def local_axes(location: Location) -> Doubles:
    """The rows east, north and up at a place, in the frame of `sun_directions`."""
    angles = np.radians(location)
    (sin_lat, sin_lon), (cos_lat, cos_lon) = np.sin(angles), np.cos(angles)
    return np.array(
        [
            [-sin_lon, cos_lon, 0],
            [-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat],
            [cos_lat * cos_lon, cos_lat * sin_lon, sin_lat],
        ]
    )


def times_through_a_year() -> Doubles:
    """Unix times every quarter of an hour, on every tenth day of a year."""
    return np.ravel(np.add.outer(np.arange(0, YEAR_DAYS, 10) * DAY_S, np.arange(0, DAY_S, 900.0)))
