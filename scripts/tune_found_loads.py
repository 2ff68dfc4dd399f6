"""Choose what a recurring load must show to be found, and check that each one that is found is one circuit.

    python scripts/tune_found_loads.py [--tune]

--tune searches the thresholds on simulated homes and on some recorded ones, and prints them for
`engines/found/search.py`. Without it, the present thresholds are scored on other simulated homes and on recorded homes
that had no part in the choice. The shipped model names what it can first, so tune again after rebuilding it.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from public_homes import data_folder, read_home
from shipped import household, large_loads, other_loads
from shipped.drawing import Draw

from wattsieve.appliances.catalogue import kind_of
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.found.following import Scene, at_working_period
from wattsieve.engines.found.search import Thresholds, search
from wattsieve.readings.sources import read_recording
from wattsieve.signal.pulses import means_over
from wattsieve.signal.windows import gaps_filled
from wattsieve.workflows.models import load

_TUNING_HOMES = ("redd2_3s", "redd4_3s", "redd5_3s", "ukdale3_6s", "ukdale4_6s", "uci1_60s", "rhced1_300s")
_OTHER_HOMES = ("ukdale1_6s", "ukdale2_6s", "refit2_8s", "ideal65_60s", "ampds_60s", "redd1_3s", "redd6_3s", "emporia1_60s")
_SIMULATED_HOMES = 150
# The share of simulated homes that own each.
_OWNED = {
    **dict.fromkeys([large_loads.heating, large_loads.cooling, large_loads.car_charger, household.shower], 0.15),
    **dict.fromkeys([large_loads.water_heater, household.tumble_dryer, household.oven, household.kettle], 0.4),
    **dict.fromkeys([household.microwave, household.dishwasher, household.washing_machine], 0.7),
    household.fridge: 1,
}
_CHOICES = {
    "tolerance": (0.06, 0.08, 0.1, 0.13),
    "prominence": (1.5, 2, 3, 4.5, 7),
    "significance": (1.2, 1.6, 2.0, 2.5, 3.0),
    "least_clean": (0.3, 0.4, 0.5, 0.6, 0.7, 0.8),
    "most_claimed": (0.05, 0.1, 0.2, 0.3, 0.5),
    "most_scatter": (0.1, 0.2, 0.3, 0.5, 0.8),
    "least_energy": (0.002, 0.005, 0.01, 0.02),
}
# A load is real if one circuit switches with this share of its energy, and is scraps if an appliance that already has a
# share `_NAMED` of that circuit's energy does. A load that is not real costs `_COST` times what a real one gains.
_PURE, _NAMED, _COST = 0.7, 0.25, 3
_UNMETERED = "unmetered"


class Case(NamedTuple):
    """A home as the search sees it, each circuit's whole watts, and the circuits that the engine has named."""

    name: str
    scene: Scene
    circuits: dict[str, np.ndarray]
    named: set[str]


def simulated_home(seed: int) -> Recording:
    """A week with a channel for every device."""
    draw = Draw([7, seed])
    draw.american, factor = draw.chance(0.4), draw.pick([5, 10, 50], [6, 4, 0.5])
    devices = {one.__name__: one(draw) for one, share in _OWNED.items() if draw.chance(share)}
    for one, counts in other_loads.OTHER_LOADS.items():
        devices |= {f"{one.__name__}_{n}": one(draw) for n in range(draw.random.poisson(counts[draw.american]))}
    mains = (draw.scale(30, 400) + sum(devices.values())) * (1 + 0.01 * draw.wander(10))
    channels = {"mains": mains + draw.random.normal(0, 3, len(mains)), **devices}
    return Recording(0, 6 * factor, {n: w.reshape(-1, factor).mean(axis=1).astype("f") for n, w in channels.items()})


def case_of(name: str, home: Recording) -> Case:
    """The home's first three weeks, as the shipped model leaves them."""
    home = home.segments()[0]
    home = at_working_period(home.between(home.start_s, home.start_s + 21 * DAY_S))
    engine = load().adapted(home.only(["mains"])).engine
    estimates = dict(zip(engine.pretrained.appliances_, np.nan_to_num(engine.pretrained.estimate(home).watts), strict=True))
    circuits = {circuit: np.nan_to_num(home.channels[circuit]) for circuit in home.appliances}
    named = {
        circuit
        for circuit, watts in circuits.items()
        if np.minimum(estimates.get(kind_of(circuit).name, 0), watts).sum() > _NAMED * watts.sum()
    }
    circuits[_UNMETERED] = home.mains - sum(circuits.values())
    whole = {circuit: gaps_filled(watts, home.period_s) for circuit, watts in circuits.items()}
    return Case(name, Scene.of(home, sum(estimates.values()), engine.floor), whole, named)


def judge_loads(case: Case, thresholds: Thresholds) -> Iterator[dict]:
    """Each found load, with the circuit that switches with most of its energy, and that share."""
    scene = case.scene
    for level in search(scene, thresholds):
        pulses = scene.pulses(level)
        pulses = pulses[~scene.is_claimed(pulses, level)]
        lengths, shares = np.diff(pulses).ravel(), {}
        for circuit, watts in case.circuits.items():
            beside = watts.take(pulses[:, [0, 0, 1, 1]] + [-2, -1, 0, 1], mode="clip").reshape(-1, 2, 2).min(axis=2)
            shares[circuit] = lengths[means_over(watts, pulses) - beside.max(axis=1) > level.watts / 2].sum() / lengths.sum()
        circuit = max(shares, key=shares.__getitem__)
        outcome = "mixed" if shares[circuit] < _PURE else "scraps" if circuit in case.named else "one circuit"
        yield {
            "home": case.name,
            "watts": level.watts,
            "share of mains": level.watts * lengths.sum() / np.nansum(scene.rows.mains),
            "circuit": circuit,
            "purity": shares[circuit],
            "outcome": _UNMETERED if (outcome, circuit) == ("one circuit", _UNMETERED) else outcome,
        }


def gain(cases: list[Case], thresholds: Thresholds) -> float:
    """Real loads less the cost of the others, each weighed by the root of its share of the mains."""
    worth = {"one circuit": 1, _UNMETERED: 0, "mixed": -_COST, "scraps": -_COST}
    loads = [one for case in cases for one in judge_loads(case, thresholds)]
    return sum(worth[one["outcome"]] * one["share of mains"] ** 0.5 for one in loads)


def tune(cases: list[Case]) -> Thresholds:
    """Each threshold in turn, twice over, from the middle of every range."""
    best = Thresholds(**{name: values[len(values) // 2] for name, values in _CHOICES.items()})
    for name, values in [*_CHOICES.items()] * 2:
        gains = {value: gain(cases, replace(best, **{name: value})) for value in values}
        best = replace(best, **{name: max(gains, key=gains.__getitem__)})
        print(name, {value: round(one, 1) for value, one in gains.items()}, flush=True)
    return best


def main() -> None:
    """Tune, or score."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tune", action="store_true")
    is_tuning = parser.parse_args().tune

    seeds = np.arange(_SIMULATED_HOMES) + (0 if is_tuning else _SIMULATED_HOMES)
    made = [case_of("simulated", simulated_home(seed)) for seed in seeds]
    real = [case_of(name, read_home(name)) for name in (_TUNING_HOMES if is_tuning else _OTHER_HOMES)]
    if is_tuning:
        days = sorted((data_folder() / "homes/refit_days").glob("*.parquet"))
        print(tune(made + real + [case_of(path.stem, read_recording(path)) for path in days]))
        return
    for title, cases in (("Simulated homes", made), ("Recorded homes", real)):
        loads = pd.DataFrame(one for case in cases for one in judge_loads(case, Thresholds()))
        totals = loads.groupby("outcome")["share of mains"].agg(loads="size", share_of_mains="sum")
        print(title, totals.assign(share_of_mains=totals.share_of_mains / len(cases)).round(3), sep="\n")
    print(loads.round(2).to_string(index=False))


if __name__ == "__main__":
    main()
