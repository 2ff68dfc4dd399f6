"""Weigh the evidence that a recurring load is real, and check that each one that is found is one circuit.

    python scripts/tune_found_loads.py

build_shipped_model.py fits the weights, on simulated homes and on some recorded ones. This command scores the model
that it leaves, on other simulated homes and on recorded homes that had no part in the choice.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from public_homes import VALIDATION_HOMES, data_folder, left_out_path, read_home
from shipped import household, large_loads, other_loads
from shipped.drawing import WAKING, WEEK, Draw, ramp
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from wattsieve.appliances.catalogue import kind_of
from wattsieve.appliances.names import without_number
from wattsieve.core.recording import DAY_S, Recording
from wattsieve.engines.found.following import Level, Scene, at_working_period
from wattsieve.engines.found.search import Evidence, Judge, candidates, search
from wattsieve.models.model import Model
from wattsieve.readings.sources import read_recording
from wattsieve.signal.pulses import means_over
from wattsieve.signal.windows import gaps_filled
from wattsieve.workflows.models import load

_TUNING_HOMES = ("redd2_3s", "redd4_3s", "redd5_3s", "ukdale3_6s", "ukdale4_6s", "uci1_60s", "rhced1_300s")
_OTHER_HOMES = (
    "ukdale1_6s",
    "ukdale2_6s",
    "refit2_8s",
    "ideal65_60s",
    "ampds_60s",
    "redd1_3s",
    "redd6_3s",
    "emporia1_60s",
)
_SIMULATED_HOMES, _OVERLAYS = 250, 25
# The share of simulated homes that own each.
_OWNED = {
    **dict.fromkeys([large_loads.heating, large_loads.cooling, large_loads.car_charger, household.shower], 0.15),
    **dict.fromkeys([large_loads.water_heater, household.tumble_dryer, household.oven, household.kettle], 0.4),
    **dict.fromkeys([household.microwave, household.dishwasher, household.washing_machine], 0.7),
    household.fridge: 1,
}
# A load is real if one circuit switches with this share of its energy, and is scraps if an appliance that already has a
# share `_NAMED` of that circuit's energy does. A load that is not real costs `_COST` times what a real one gains.
_PURE, _NAMED, _COST = 0.7, 0.25, 1.5
_UNMETERED = "unmetered"
# For a model whose judge is yet to be fitted.
NO_LOADS = Judge(np.zeros(len(Evidence._fields)), 1.0)
# Simulated channels in which every run is another device.
_NO_ONE_LOAD = ("chance", "rare_load", "odd_load")
_CLIMATE = ("heating", "cooling", "heat_pump", "air_conditioner")


class Case(NamedTuple):
    """A home as the search sees it, each circuit's whole watts, and the circuits that the engine has named."""

    name: str
    scene: Scene
    circuits: dict[str, np.ndarray]
    named: set[str]


def drifting(watts: np.ndarray, draw: Draw) -> np.ndarray:
    """Watts that wander from hour to hour, as they do with the voltage and a motor's load."""
    return watts * (1 + draw.between(0.005, 0.04) * draw.wander(draw.scale(20, 300)))


def chance_pulses(draw: Draw) -> np.ndarray:
    """Many different things, each of which runs once."""
    most, minutes = draw.scale(1000, 5000), draw.scale(2, 30)

    def run() -> np.ndarray:
        return ramp(draw.about(minutes, 0.7), 1, 1) * draw.between(200, most)

    return draw.week(run, draw.starts(draw.scale(2, 25), WAKING))


def simulated_home(seed: int) -> Recording:
    """A week with a channel for every device."""
    draw = Draw([7, seed])
    draw.american, factor = draw.chance(0.4), draw.pick([5, 10, 50], [6, 4, 0.5])
    devices = {one.__name__: one(draw) for one, share in _OWNED.items() if draw.chance(share)}
    for one, counts in other_loads.OTHER_LOADS.items():
        devices |= {f"{one.__name__}_{n}": one(draw) for n in range(draw.random.poisson(counts[draw.american]))}
    devices = {name: drifting(watts, draw) for name, watts in devices.items()}
    if draw.chance(0.3):
        devices["chance"] = chance_pulses(draw)
    mains = (draw.scale(30, 400) + sum(devices.values())) * (1 + 0.01 * draw.wander(10))
    channels = {"mains": mains + draw.random.normal(0, 3, len(mains)), **devices}
    return Recording(0, 6 * factor, {n: w.reshape(-1, factor).mean(axis=1).astype("f") for n, w in channels.items()})


def with_devices(home: Recording, seed: int) -> Recording:
    """A recorded home's fullest week, with three simulated devices laid over it."""
    home, draw = at_working_period(home), Draw([8, seed])
    size = 7 * DAY_S // home.period_s
    first = max(range(0, len(home), size), key=lambda row: np.isfinite(home.mains[row : row + size]).sum())
    home, devices = home.rows(first, first + size), {}
    for number in range(3):
        simulator = draw.pick([*_OWNED, *other_loads.OTHER_LOADS])
        sums = np.r_[0, np.cumsum(drifting(simulator(draw), draw))]
        edges = np.interp(np.arange(len(home) + 1) * home.period_s / 6, np.arange(WEEK + 1), sums)
        devices[f"{simulator.__name__}_{number}"] = (np.diff(edges) * 6 / home.period_s).astype("f")
    return home.with_channels({**home.channels, **devices, "mains": home.mains + sum(devices.values())})


def case_of(name: str, home: Recording, model: Model) -> Case:
    """The home's first three weeks of readings, as the `model` leaves them."""
    # Gaps are closed up, as they would be by reading for longer.
    home = at_working_period(home)
    rows = np.flatnonzero(~np.isnan(home.consumption))[: 21 * DAY_S // home.period_s]
    home = Recording(home.start_s, home.period_s, {channel: watts[rows] for channel, watts in home.channels.items()})
    engine = model.adapted(home.only(["mains"])).engine
    estimates = dict(
        zip(engine.pretrained.appliances_, np.nan_to_num(engine.pretrained.estimate(home).watts), strict=True)
    )
    by_kind = estimates | dict.fromkeys(_CLIMATE, estimates["heating"] + estimates["cooling"])
    circuits = {circuit: np.nan_to_num(home.channels[circuit]) for circuit in home.appliances}
    named = {
        circuit
        for circuit, watts in circuits.items()
        if np.minimum(by_kind.get(kind_of(without_number(circuit)).name, 0), watts).sum() > _NAMED * watts.sum()
    }
    circuits[_UNMETERED] = home.mains - sum(circuits.values())
    whole = {circuit: gaps_filled(watts, home.period_s) for circuit, watts in circuits.items()}
    return Case(name, Scene.of(home, sum(estimates.values()), engine.floor), whole, named)


def outcome_of(case: Case, level: Level) -> dict:
    """A load, with the circuit that switches with most of its energy, and that share."""
    scene, pulses = case.scene, case.scene.pulses(level)
    pulses = pulses[~scene.is_claimed(pulses, level.watts)]
    lengths, shares = np.diff(pulses).ravel(), {}
    for circuit, watts in case.circuits.items():
        beside = watts.take(pulses[:, [0, 0, 1, 1]] + [-2, -1, 0, 1], mode="clip").reshape(-1, 2, 2).min(axis=2)
        is_its = means_over(watts, pulses) - beside.max(axis=1) > level.watts / 2
        shares[circuit] = lengths[is_its].sum() / lengths.sum()
    circuit = max(shares, key=shares.__getitem__)
    is_mixed = shares[circuit] < _PURE or without_number(circuit) in _NO_ONE_LOAD
    outcome = "mixed" if is_mixed else "scraps" if circuit in case.named else "one circuit"
    return {
        "home": case.name,
        "watts": level.watts,
        "share": level.watts * lengths.sum() / np.nansum(scene.rows.mains),
        "circuit": circuit,
        "purity": shares[circuit],
        "outcome": _UNMETERED if (outcome, circuit) == ("one circuit", _UNMETERED) else outcome,
    }


def tuning_table(model: Model) -> pd.DataFrame:
    """Every candidate in the tuning homes, with its evidence."""
    real = {name: read_home(name) for name in _TUNING_HOMES}
    homes = [("simulated", simulated_home(seed)) for seed in range(_SIMULATED_HOMES)]
    homes += [(f"over {name}", with_devices(real[name], seed)) for seed, name in enumerate([*real] * _OVERLAYS)]
    days = sorted((data_folder() / "homes/refit_days").glob("*.parquet"))
    homes += [*real.items(), *((path.stem, read_recording(path)) for path in days)]
    cases = (case_of(*home, model) for home in homes)
    return pd.DataFrame(
        outcome_of(case, level) | {"evidence": evidence} for case in cases for level, evidence in candidates(case.scene)
    )


def tune(table: pd.DataFrame) -> Judge:
    """The weights, by logistic regression, and the score from which a load gains more than it risks."""
    table = table[table.outcome != _UNMETERED]
    scaler, sizes = StandardScaler().fit(table.evidence.tolist()), np.sqrt(table.share)
    inputs, is_real = scaler.transform(table.evidence.tolist()), table.outcome == "one circuit"
    # The recorded homes count as much as the simulated ones, however many those are.
    sizes /= sizes.groupby(table.home == "simulated").transform("sum")
    fit = LogisticRegression().fit(inputs, is_real, sizes / sizes.mean())
    weights = (fit.coef_[0] / scaler.scale_).round(2)
    return Judge(weights, round(float(np.log(_COST) - fit.intercept_[0] + weights @ scaler.mean_), 2))


def main() -> None:
    """Score the base model's judge."""
    model = load(left_out_path(VALIDATION_HOMES[0]))
    made = [case_of("simulated", simulated_home(_SIMULATED_HOMES + seed), model) for seed in range(100)]
    real = [case_of(name, read_home(name), model) for name in _OTHER_HOMES]
    for title, cases in (("Simulated homes", made), ("Recorded homes", real)):
        loads = pd.DataFrame(
            outcome_of(case, level) for case in cases for level in search(case.scene, model.engine.judge)
        )
        totals = loads.groupby("outcome").share.agg(loads="size", share_of_mains="sum")
        print(title, totals.assign(share_of_mains=totals.share_of_mains / len(cases)).round(3), sep="\n")
    print(loads.round(2).to_string(index=False))


if __name__ == "__main__":
    main()
