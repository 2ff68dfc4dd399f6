"""Add estimated generation to a net meter's readings. A home that never exports pays for one pass over its rows."""

from dataclasses import replace

import numpy as np

from wattsieve.core.messages import Message
from wattsieve.core.recording import Recording
from wattsieve.readings.summary import blocks
from wattsieve.solar.days import LEAST_EXPORT_W, SLOWEST_S
from wattsieve.solar.hemisphere import latitude_by_season
from wattsieve.solar.sun import Location, Place, read_location


def with_solar(recording: Recording, location: Place = None) -> Recording:
    """The recording with a `solar` channel and its `solar_estimate`, if it exports as an array does and has none.

    If it exports and no estimate can be made, it gains only a note that says why. `location` is the home's latitude
    and longitude, which are otherwise inferred. Where the zone does not give the hemisphere, the location or the
    array's seasons give `sun_latitude`.
    """
    place = read_location(location)
    home = _with_estimate(recording, place)
    if home.latitude is not None:
        return home
    latitude = place.latitude if place else latitude_by_season(home)
    return home if latitude is None else replace(home, sun_latitude=latitude)


def _with_estimate(recording: Recording, place: Location | None) -> Recording:
    if recording.shows_all_use or "mains" not in recording.channels or recording.period_s > SLOWEST_S:
        return recording
    if not any(np.any(block.unrecorded_surplus > LEAST_EXPORT_W) for block in blocks(recording)):
        return recording
    # SciPy's optimiser is slow to import.
    from wattsieve.solar.estimate import estimate
    from wattsieve.solar.model import SolarModel

    found = estimate(recording, place, SolarModel.load())
    unrecorded = Message("solar_unrecorded")
    return replace(found, notes=tuple(dict.fromkeys(note for note in found.notes if note != unrecorded)))
