"""Decide whether a meter's export comes from an array, and estimate what that generates."""

from dataclasses import replace

import numpy as np

from wattsieve.core.arrays import Bools, Doubles, true_runs
from wattsieve.core.clock import HOUR_S
from wattsieve.core.messages import Message
from wattsieve.core.recording import DAY_S, Recording, SolarEstimate
from wattsieve.core.verdicts import ROUGH, UNRELIABLE
from wattsieve.solar.clear_sky import degrees_east, fit_clear_sky
from wattsieve.solar.days import LEAST_EXPORT_W, Days, quantiles
from wattsieve.solar.detail import row_watts
from wattsieve.solar.model import SolarModel
from wattsieve.solar.network import shares
from wattsieve.solar.scene import Scene
from wattsieve.solar.sun import Location, sun_directions, times_through_a_year

# The sun's path and the base load need a whole day and night.
_SHORTEST_S = 0.9 * DAY_S
# Panels send nothing in the dark. This leaves room for a clock that is an hour out for half the year.
_MOST_DARK_EXPORT = 0.05
# A battery that is not metered takes generation that no dip shows. It holds the meter at zero for much of the night.
_MOST_HELD_AT_ZERO = 0.2
# An array that could give thrice the quiet load, and exports nothing for a fortnight, is not there or not working.
_IDLE_DAYS, _IDLE_RATIO = 14, 3


def scene_of(recording: Recording, location: Location | None = None) -> Scene | None:
    """The readings beside their clear sky. None if they are too short, or export too little, to fit one."""
    days = Days.of(recording)
    if np.count_nonzero(~np.isnan(days.net)) * days.slot_s < _SHORTEST_S:
        return None
    if np.count_nonzero(days.exported > LEAST_EXPORT_W) * days.slot_s < 2 * HOUR_S:
        return None
    scene = Scene(days, fit_clear_sky(days, location))
    return scene if scene.clear[scene.is_lit].any() and not np.isnan(scene.base).any() else None


def could_be_sunshine(scene: Scene) -> bool:
    """Whether physics allows the export to come from an array alone."""
    return scene.dark_export <= _MOST_DARK_EXPORT and scene.held_at_zero <= _MOST_HELD_AT_ZERO


def slot_watts(scene: Scene, model: SolarModel) -> Doubles:
    """The generation as days × slots."""
    is_working = scene.is_lit & (scene.height > 0) & ~_idle_days(scene)[:, None]
    return np.asarray(shares(scene, model.network) * scene.unit * is_working)


def _idle_days(scene: Scene) -> Bools:
    """The days before the panels went up, or on which they were out of order or under snow."""
    idle = np.zeros(len(scene.clear), bool)
    for first, end in true_runs(np.nansum(scene.days.exported, axis=1) == 0):
        clear, net = scene.clear[first:end], scene.days.net[first:end]
        quiet = quantiles(net[clear >= 0.5 * clear.max(axis=1, keepdims=True)], [0.25])[0]
        idle[first:end] = end - first >= _IDLE_DAYS and clear.max() > _IDLE_RATIO * quiet
    return idle


def _noted(recording: Recording, *notes: Message) -> Recording:
    return replace(recording, notes=(*recording.notes, *notes))


def estimate(recording: Recording, location: Location | None, model: SolarModel) -> Recording:
    """The readings of a meter that exports, with their estimated generation, or with a note on why there is none."""
    if (scene := scene_of(recording, location)) is None:
        return _noted(recording, Message("solar_too_little_seen"))
    if scene.held_at_zero > _MOST_HELD_AT_ZERO:
        return _noted(recording, Message("solar_behind_battery"))
    if not could_be_sunshine(scene) or not model.sees_an_array(scene):
        # The trees learnt from curves that were fitted freely, so even the true place can hide an array from them.
        if location and (inferred := estimate(recording, None, model)).solar_estimate:
            return _noted(inferred, Message("location_unused"))
        return _noted(recording, Message("export_unlike_sunshine"))
    by_slot, error = slot_watts(scene, model), float(np.exp(model.error.predict(scene.home_features)[0]))
    watts = row_watts(recording, scene, by_slot, model.ramp_ratio)
    # Nothing that was learnt in other homes is ever called good.
    verdict = ROUGH if error <= model.most_for_rough else UNRELIABLE
    # The curve gives the seasons that the readings lack, and the estimate corrects its height.
    seen, curve = (np.quantile(one[scene.is_lit], 0.995) for one in (by_slot, scene.clear))
    peak_w = scene.sky.output(sun_directions(times_through_a_year())).max() * seen / curve
    home, kwh = recording.with_channels({**recording.channels, "solar": watts}), recording.kwh(watts)
    figures = SolarEstimate(kwh, float(peak_w) / 1000, verdict, error, error * kwh / home.kwh(home.net_use))
    notes = [Message("solar_estimated")]
    if location and (degrees := round(degrees_east(location.longitude - scene.sky.location.longitude))):
        notes.append(Message("location_off_the_clock", hours=abs(degrees) / 15))
    return _noted(replace(home, solar_estimate=figures), *notes)
