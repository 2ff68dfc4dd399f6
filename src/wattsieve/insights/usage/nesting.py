"""Submeters that lie behind other submeters, as a kettle's plug lies behind the kitchen's circuit."""

from collections.abc import Mapping

import numpy as np

from wattsieve.appliances.names import is_canonical
from wattsieve.core.arrays import Floats, Ints
from wattsieve.core.recording import USE_CHANNELS, Recording

# Meters report up to a minute apart, so a step is the change in a minute's mean over three minutes.
_MEAN_S, _STEP_S = 60, 180
# A smaller change of a meter's reading is noise.
_LEAST_STEP_WATTS, _LEAST_STEP_SHARE = 10, 0.2
# Two meters on one load differ by calibration and timing, by up to this share.
_TOLERANCE = 0.25
# A circuit's clamp may read apparent power, which for a motor is up to this many times its watts.
_MOST_RATIO = 1.5
_LEAST_STEPS = 4
# Standard deviations above chance. A false nesting hides energy, so it takes more evidence than it does to refute one.
_TO_FIND, _TO_REFUTE = 3, 2


def find_nesting(grid: Recording, submeters: Mapping[str, Floats]) -> dict[str, str]:
    """For each submeter that lies behind another, the name of the nearest such circuit.

    A plug lies behind a circuit if the circuit never reads much less, its readings step with the plug's by the same
    watts, and the rest of the mains does not step too, as it would for the two legs of a 240 V load.
    """
    if len(submeters) < 2:
        return {}
    channels = {name: watts for name, watts in grid.channels.items() if name in USE_CHANNELS} | dict(submeters)
    means = grid.with_channels(channels).coarsened(max(_MEAN_S // grid.period_s, 1))
    home = means.consumption if "mains" in channels else None
    watts = {name: means.channels[name] for name in submeters}
    lag = max(_STEP_S // means.period_s, 1)
    steps = {name: _steps(own, lag) for name, own in watts.items()}
    # Smallest first, so that a plug goes to its nearest circuit. Of two equal meters, the appliance is the plug.
    names = sorted(watts, key=lambda name: (np.nanmean(watts[name]), not is_canonical(name)))
    circuits: dict[str, str] = {}

    def is_behind(plug: str, circuit: str, left: Floats) -> bool:
        own = watts[plug]
        if plug == circuit or plug in circuits or _leads_to(circuit, plug, circuits):
            return False
        if not _follows(_ratios(left, own, steps[plug]), lag):
            return False
        both = ~np.isnan(own + left)
        highest = np.fmax.reduce([np.roll(left, rows) for rows in range(-(lag // 2), lag // 2 + 1)])
        if np.maximum(own - highest, 0)[both].sum() > _TOLERANCE * own[both].sum():
            return False
        if home is None:
            # Nothing then tells a second meter on one load from that load's other leg.
            return bool(own[both].sum() < (1 - _TOLERANCE) * watts[circuit][both].sum())
        return _evidence(_ratios(home - watts[circuit], own, steps[plug]), lag) < _TO_REFUTE

    for circuit in sorted(names, key=is_canonical):
        left = watts[circuit]
        # Taking out a large plug uncovers the steps of smaller ones.
        while plug := next((name for name in reversed(names) if is_behind(name, circuit, left)), None):
            circuits[plug] = circuit
            left = left - np.nan_to_num(watts[plug])
    return circuits


def without_plugs(submeters: Mapping[str, Floats], circuits: Mapping[str, str]) -> dict[str, Floats]:
    """The submeters, with each circuit reduced to the load that its plugs leave."""
    own = dict(submeters)
    for plug, circuit in circuits.items():
        own[circuit] = own[circuit] - np.nan_to_num(submeters[plug])
    for circuit in set(circuits.values()):
        # Single rows may fall below zero, because clipping the meters' noise would add energy. The sum may not.
        if np.nansum(own[circuit], dtype=np.float64) < 0:
            own[circuit] = np.where(np.isnan(own[circuit]), own[circuit], np.float32(0))
    return own


def _leads_to(inner: str, outer: str, circuits: Mapping[str, str]) -> bool:
    return inner == outer or (inner in circuits and _leads_to(circuits[inner], outer, circuits))


def _steps(watts: Floats, lag: int) -> Ints:
    """Pairs of rows, `lag` apart, between which a meter's reading steps. Small steps are lost in a circuit."""
    sizes = np.abs(watts[lag:] - watts[:-lag])
    least = np.maximum(_LEAST_STEP_SHARE * np.maximum(watts[lag:], watts[:-lag]), _LEAST_STEP_WATTS)
    rows = np.flatnonzero(sizes >= least)
    if len(rows):
        rows = rows[sizes[rows] >= sizes[rows].mean() / 2]
    return np.array([rows, rows + lag])


def _ratios(outer: Floats, inner: Floats, steps: Ints) -> Floats:
    """The change in `outer` at each step of `inner`, as a share of that step."""
    before, after = steps
    ratios = (outer[after] - outer[before]) / (inner[after] - inner[before])
    return np.asarray(ratios[~np.isnan(ratios)])


def _evidence(ratios: Floats, lag: int) -> float:
    """A sign test that the ratios are nearer to 1 than to 0, in standard deviations. A switch gives `lag` of them."""
    return float(np.sign(ratios - 0.5).sum() / np.sqrt(max(len(ratios), 1) * lag))


def _follows(ratios: Floats, lag: int) -> bool:
    if len(ratios) < _LEAST_STEPS * lag or not 1 - _TOLERANCE <= np.median(ratios) <= _MOST_RATIO:
        return False
    # A load that seldom runs has too few steps for the sign test, but may match closely in most of them.
    return _evidence(ratios, lag) >= _TO_FIND or bool(np.quantile(np.abs(ratios - 1), 0.75) <= _TOLERANCE)
